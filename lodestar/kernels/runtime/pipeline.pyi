from lodestar.kernels.core.work import Scratch
from lodestar.kernels.models.model import Model
from lodestar.kernels.normalize.normalizers import Normalizer
from lodestar.kernels.pretokenize.added import AddedTokens
from lodestar.kernels.pretokenize.splitters import Splitter
from lodestar.kernels.runtime.pool import Pool

class Workspace(Scratch): ...

class Pipeline:
    def __init__(
        self,
        raw_tokens: AddedTokens,
        normalizers: tuple[Normalizer, ...],
        normalized_tokens: AddedTokens,
        splitters: tuple[Splitter, ...],
        model: Model,
        *,
        always_tracked: bool,
        needs_anchor: bool,
        cuts_pieces: bool,
        workspaces: Pool[Workspace],
    ) -> None: ...
