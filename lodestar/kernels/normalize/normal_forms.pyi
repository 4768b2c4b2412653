from lodestar.kernels.core.pairs import PairTable
from lodestar.kernels.normalize.normalizers import Normalizer

UNSTABLE: int

class NormalForm(Normalizer):
    def __init__(
        self,
        entries: list[tuple[int, int, int]],
        decompositions: dict[int, str],
        stable: set[int],
        compositions: PairTable | None,
    ) -> None: ...
