from lodestar.kernels.postprocess.encoding import Encoding
from lodestar.kernels.postprocess.processors import Processor

class Finisher:
    def __init__(
        self,
        processors: tuple[Processor, ...] | None,
        added: tuple[int, ...],
        truncation: object,
        padding: object,
    ) -> None: ...
    def finish_copies(
        self, first: Encoding, second: Encoding | None, add_special_tokens: bool
    ) -> Encoding: ...
