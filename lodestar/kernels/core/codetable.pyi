class CodeTable:
    def __init__(
        self, ranges: list[tuple[int, int, int]], default: int = 0, *, as_bits: bool = False
    ) -> None: ...
