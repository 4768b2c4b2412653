from lodestar.kernels.core.codetable import CodeTable
from lodestar.kernels.core.patterns import Pattern

KEPT: int
PADDED: int
REPLACED: int

class Normalizer:
    def can_cut(self, before: str, after: str) -> bool: ...

class CharMap(Normalizer):
    def __init__(self, actions: CodeTable, replacements: list[str]) -> None: ...

class Alphabet(Normalizer): ...

class Strip(Normalizer):
    def __init__(self, left: bool, right: bool) -> None: ...

class Prepend(Normalizer):
    def __init__(self, prefix: str) -> None: ...

class Replace(Normalizer):
    def __init__(self, pattern: Pattern, content: str) -> None: ...

def normalize_all(steps: tuple[Normalizer, ...], texts: list[str], continued: bool = False) -> list[str]: ...
