from lodestar.kernels.codetable import CodeTable
from lodestar.kernels.normalizers import Normalizer
from lodestar.kernels.pairs import PairTable

UNSTABLE: int
DECOMPOSITION_SHIFT: int

class NormalForm(Normalizer):
    def __init__(
        self, entries: CodeTable, decompositions: list[int], compositions: PairTable | None
    ) -> None: ...
