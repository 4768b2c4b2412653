from lodestar.kernels.postprocess.processors import Processor

class PostProcessor:
    def __init__(
        self, processors: tuple[Processor, ...] | None = None, added: tuple[int, ...] = (0, 0)
    ) -> None: ...
