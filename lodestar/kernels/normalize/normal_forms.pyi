from lodestar.kernels.core.codetable import CodeTable
from lodestar.kernels.core.pairs import PairTable
from lodestar.kernels.normalize.normalizers import Normalizer

UNSTABLE: int
DECOMPOSITION_SHIFT: int

class NormalForm(Normalizer):
    def __init__(
        self, entries: CodeTable, decompositions: list[int], compositions: PairTable | None
    ) -> None: ...
