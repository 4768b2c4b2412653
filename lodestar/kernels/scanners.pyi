from enum import IntEnum

from lodestar.kernels.codetable import CodeTable
from lodestar.kernels.patterns import Pattern

LETTER: int
NUMBER: int
WHITE: int
OTHER: int
UPPER: int
LOWER: int

class Family(IntEnum):
    GPT2 = ...
    LLAMA3 = ...
    O200K = ...
    CLIP = ...

class Scanner(Pattern):
    def __init__(
        self,
        classes: CodeTable,
        family: Family,
        max_digits: int = 3,
        whole_tail: bool = False,
        specials: bool = False,
    ) -> None: ...

def uses_vectors() -> bool: ...
