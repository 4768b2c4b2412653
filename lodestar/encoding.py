"""What encoding returns."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lodestar.arguments import whole_number
from lodestar.kernels.postprocess.encoding import Encoding
from lodestar.kernels.runtime.batch import Stream
from lodestar.kernels.runtime.engine import Engine

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

__all__ = ["Encoding", "IdBatch"]


def _array(buffer: Any, kind: str) -> "NDArray[Any]":
    # numpy takes longer to import than all the rest, and many callers never need it.
    import numpy as np

    return np.frombuffer(buffer, kind)


class IdBatch:
    """The ids of many texts in one array. Row i is `ids[starts[i]:starts[i + 1]]`, and also `batch[i]`."""

    def __init__(self, ids: Any, starts: Any) -> None:
        self._ids, self._starts = ids, starts

    @cached_property
    def ids(self) -> "NDArray[np.uint32]":
        return _array(self._ids, "uint32")

    @cached_property
    def starts(self) -> "NDArray[np.int64]":
        return _array(self._starts, "int64")

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> "NDArray[np.uint32]":
        row = range(len(self))[row]
        return self.ids[self.starts[row] : self.starts[row + 1]]

    def __iter__(self) -> "Iterator[NDArray[np.uint32]]":
        return map(self.__getitem__, range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return IdBatch, (self.ids, self.starts)

    def __repr__(self) -> str:
        return f"IdBatch(rows={len(self)}, ids={len(self.ids)})"


def encode_ids(
    engine: Engine, texts: Iterable[str], add_special_tokens: bool, threads: int | None, stream: Stream | None
) -> IdBatch:
    if threads is not None:
        threads = whole_number("threads", threads, 4096, least=1)
    return IdBatch(*engine.encode_ids(texts, add_special_tokens, threads, stream))
