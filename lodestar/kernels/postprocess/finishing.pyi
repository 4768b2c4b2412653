from lodestar.kernels.postprocess.encoding import Encoding
from lodestar.kernels.postprocess.frames import PostProcessor

class Finisher:
    def __init__(
        self, post_processor: PostProcessor | None = None, truncation: object = None, padding: object = None
    ) -> None: ...
    def finish_copies(
        self, first: Encoding, second: Encoding | None, add_special_tokens: bool
    ) -> Encoding: ...
