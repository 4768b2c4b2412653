from lodestar.kernels.core.codetable import CodeTable
from lodestar.kernels.core.patterns import Pattern

REMOVED: int
ISOLATED: int
MERGED_WITH_PREVIOUS: int
MERGED_WITH_NEXT: int
CONTIGUOUS: int

NEVER: int
FIRST: int
ALWAYS: int

class Splitter: ...

class Split(Splitter):
    def __init__(self, pattern: Pattern, behavior: int, invert: bool = False) -> None: ...

class Metaspace(Splitter):
    def __init__(self, marker: str, prefixing: int, splits: bool) -> None: ...

class AlphabetPieces(Splitter): ...

class Scripts(Splitter):
    def __init__(self, scripts: CodeTable) -> None: ...

class FixedLength(Splitter):
    def __init__(self, length: int) -> None: ...

def split_text(step: Splitter, text: str) -> list[str]: ...
