from lodestar.kernels.pretokenize.splitters import Splitter

class Automaton(Splitter):
    def __init__(self, tables: object) -> None: ...
