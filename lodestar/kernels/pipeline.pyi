from lodestar.kernels.added import AddedTokens
from lodestar.kernels.model import Model
from lodestar.kernels.normalizers import Normalizer
from lodestar.kernels.splitters import Splitter

class Workspace: ...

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
        workspaces: list[Workspace],
    ) -> None: ...
