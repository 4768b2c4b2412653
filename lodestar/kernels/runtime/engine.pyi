from collections.abc import Iterable

from lodestar.kernels.core.memory import Block
from lodestar.kernels.postprocess.encoding import Encoding
from lodestar.kernels.postprocess.finishing import Finisher
from lodestar.kernels.runtime.batch import Stream
from lodestar.kernels.runtime.pipeline import Pipeline

class Engine:
    def __init__(self, pipeline: Pipeline, finisher: Finisher) -> None: ...
    def encode(
        self,
        sequence: object,
        pair: object,
        is_pretokenized: bool,
        add_special_tokens: bool,
        stream: Stream | None,
    ) -> Encoding: ...
    def encode_batch(
        self, inputs: Iterable[object], is_pretokenized: bool, add_special_tokens: bool, stream: Stream | None
    ) -> list[Encoding]: ...
    def encode_ids(
        self, texts: Iterable[str], add_special_tokens: bool, threads: int | None, stream: Stream | None
    ) -> tuple[Block, Block]: ...
