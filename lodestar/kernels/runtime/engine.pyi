from collections.abc import Iterable

from lodestar.kernels.postprocess.encoding import Encoding
from lodestar.kernels.postprocess.finishing import Finisher
from lodestar.kernels.runtime.batch import Batch, Stream
from lodestar.kernels.runtime.pipeline import Pipeline

class Engine:
    finisher: Finisher
    def __init__(self, pipeline: Pipeline, finisher: Finisher, cutter: object = None) -> None: ...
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
    def encode_columns(
        self,
        texts: object,
        pairs: object,
        add_special_tokens: bool,
        detailed: bool,
        threads: int | None,
        stream: Stream | None,
    ) -> Batch: ...
    def encode_windows(
        self, texts: object, pairs: object, add_special_tokens: bool, threads: int | None
    ) -> list[list[Encoding]]: ...

def items_of(batch: object) -> tuple[object, ...]: ...
