from lodestar.kernels.core.codetable import CodeTable
from lodestar.kernels.core.patterns import Pattern

LETTER: int
NUMBER: int
WHITE: int
OTHER: int
UPPER: int
LOWER: int

GPT2: int
LLAMA3: int
O200K: int

class Scanner(Pattern):
    def __init__(
        self,
        classes: CodeTable,
        family: int,
        max_digits: int = 3,
        *,
        whole_tail: bool = False,
        contractions: bool = True,
    ) -> None: ...
