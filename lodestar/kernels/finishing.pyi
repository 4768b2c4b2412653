from lodestar.kernels.encoding import Encoding
from lodestar.kernels.processors import Processor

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
