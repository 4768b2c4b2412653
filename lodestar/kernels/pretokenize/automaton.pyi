from lodestar.kernels.pretokenize.splitters import Splitter

MAX_CLASSES: int
MAX_BACKWARD_STATES: int
MAX_FORWARD_STATES: int

class Automaton(Splitter):
    def __init__(self, tables: object) -> None: ...
