from typing import Protocol

from lodestar.kernels.core.codetable import CodeTable

UNMATCHED: int
ALONE: int
RUN: int
OTHER_RUN: int

class _Engine(Protocol):
    addresses: tuple[int, ...]
    def error(self, code: int | None) -> Exception: ...

class Pattern: ...

class Literal(Pattern):
    def __init__(self, literal: str) -> None: ...

class CharClasses(Pattern):
    def __init__(self, classes: CodeTable) -> None: ...

class SpaceRuns(Pattern): ...

class Oniguruma(Pattern):
    def __init__(self, engine: _Engine) -> None: ...
