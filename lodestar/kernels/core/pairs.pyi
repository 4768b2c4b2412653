from collections.abc import Sequence

class PairTable:
    def __init__(self, rows: Sequence[Sequence[int]] = ()) -> None: ...
