from lodestar.kernels.core.vocabulary import Vocabulary
from lodestar.kernels.models.merges import Merges
from lodestar.kernels.models.model import Model

class Merging(Model):
    def can_cut(self, before: str, after: str) -> bool: ...

class BPE(Merging):
    def __init__(
        self,
        vocabulary: Vocabulary,
        merges: Merges,
        *,
        unknown: str | None = None,
        no_unknown: str | None = None,
        prefix: str = "",
        suffix: str = "",
        fuse_unknown: bool = False,
        byte_fallback: bool = False,
        ignore_merges: bool = False,
    ) -> None: ...
    def allow_cuts(self) -> None: ...

class ByteBPE(BPE): ...
