"""Whole columns of texts in, arrays out. Truncation and padding can belong to the call."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Iterable

from lodestar import spec
from lodestar.arguments import DIRECTIONS, MAX_PADDED_LENGTH, one_of, whole_number
from lodestar.compile.assembly import Assembly
from lodestar.encoding import Encoding, IdBatch, array_of
from lodestar.errors import InputTypeError, InputValueError
from lodestar.field_types import STRATEGIES
from lodestar.kernels.postprocess.rows import DETAILED_FIELDS, FIELDS, field_of
from lodestar.kernels.runtime.batch import Batch, Stream
from lodestar.kernels.runtime.engine import Engine, items_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    import numpy as np
    from numpy.typing import NDArray

MAX_THREADS = 4096
_ARROW_OFFSETS = {"string": "int32", "large_string": "int64"}


class ArrayEncoder:
    """The part of `Tokenizer` that encodes whole columns."""

    _assembly: Assembly

    def encode_ids(
        self, texts: Iterable[str], add_special_tokens: bool = False, threads: int | None = None
    ) -> IdBatch:
        """The ids that `encode_batch` gives, in one flat array. This is the fastest call.

        Args:
            texts: Single texts. An Arrow string array is read in place.
            add_special_tokens: As for `encode`, but off by default.
            threads: The most that may work at once. By default, one for each core.

        >>> tokenizer.encode_ids(["north star", "star"])[0].tolist()
        [4, 5]
        """
        return id_batch(self._assembly.engine, texts, add_special_tokens, threads, None)

    def encode_arrays(
        self,
        texts: Iterable[str],
        pairs: Iterable[str] | None = None,
        max_length: int | None = None,
        padding: bool | str = True,
        fields: Iterable[str] = ("ids", "attention_mask"),
        *,
        add_special_tokens: bool = True,
        strategy: str = "longest_first",
        truncation_direction: str = "right",
        overflow: bool = False,
        stride: int = 0,
        pad_id: int | None = None,
        padding_direction: str | None = None,
        pad_to_multiple_of: int | None = None,
        threads: int | None = None,
    ) -> dict[str, NDArray[np.int64]]:
        """An array of 64-bit integers for each field, with a row for each text.

        Lengths belong to the call: those of `enable_truncation` and `enable_padding` play no part.

        Args:
            texts: A list, or an Arrow string array, which is read in place.
            pairs: The second text of each row.
            max_length: The most tokens in a row, special ones included. By default, nothing is cut.
            padding: True or "longest" for the longest row, "max_length", or False for rows of one length.
            fields: Any of "ids", "type_ids", "attention_mask", "special_tokens_mask", "word_ids", where
                -1 stands for None, and "offsets", which has a third axis.
            add_special_tokens: As for `encode`.
            strategy, truncation_direction, stride: As for `enable_truncation`.
            overflow: Whether the windows that overflow follow their row. "overflow_to_sample_mapping"
                then gives the number of each row's text.
            pad_id, padding_direction: By default as in the tokenizer's `padding`, or else 0 and "right".
            pad_to_multiple_of: Rounds the padded length up.
            threads: As for `encode_ids`.

        >>> arrays = tokenizer.encode_arrays(["north star", "star"])
        >>> arrays["ids"].tolist(), arrays["attention_mask"].tolist()
        ([[1, 4, 5, 2], [1, 5, 2, 0]], [[1, 1, 1, 1], [1, 1, 1, 0]])
        """
        now = self._assembly
        names = [one_of("A field", name, FIELDS) for name in items_of(fields)]
        truncation = None
        if max_length is not None:
            added = now.matchers.stages.added_counts[pairs is not None] * bool(add_special_tokens)
            truncation = spec.Truncation(
                whole_number("max_length", max_length, least=added),
                whole_number("stride", stride),
                one_of("strategy", strategy, STRATEGIES),
                one_of("truncation_direction", truncation_direction, DIRECTIONS),
            )
        filling = _padding(
            now.spec.padding, padding, max_length, pad_id, padding_direction, pad_to_multiple_of
        )
        engine = now.matchers.engine(truncation, filling)
        if overflow:
            second = None if pairs is None else _column(pairs)
            rows = engine.encode_windows(_column(texts), second, add_special_tokens, _threads(threads))
            return _stacked(rows, names)
        detailed = any(name in DETAILED_FIELDS for name in names)
        batch = encode_columns(engine, texts, pairs, add_special_tokens, detailed, threads)
        starts = array_of(batch.starts(), "int64")
        lengths = starts[1:] - starts[:-1]
        return {name: _shaped(name, batch.field(name), lengths) for name in names}


def encode_columns(
    engine: Engine,
    texts: Iterable[str],
    pairs: Iterable[str] | None,
    add_special_tokens: bool,
    detailed: bool,
    threads: int | None = None,
    stream: Stream | None = None,
) -> Batch:
    """The columnar result. Word ids and offsets need it to be `detailed`."""
    second = None if pairs is None else _column(pairs)
    return engine.encode_columns(
        _column(texts), second, add_special_tokens, detailed, _threads(threads), stream
    )


def id_batch(
    engine: Engine, texts: Iterable[str], add_special_tokens: bool, threads: int | None, stream: Stream | None
) -> IdBatch:
    """The `encode_ids` of a tokenizer, or with a `stream` that of a sampler."""
    batch = encode_columns(engine, texts, None, add_special_tokens, False, threads, stream)
    starts = batch.starts()
    return IdBatch(batch.take_ids(), starts)


def _threads(threads: int | None) -> int | None:
    return None if threads is None else whole_number("threads", threads, MAX_THREADS, least=1)


def _column(texts: Any) -> tuple[object, ...] | list[tuple[object, object]]:
    """The strings, or the offsets and the bytes of each Arrow chunk."""
    # Whoever has an Arrow array has imported pyarrow.
    arrow = sys.modules.get("pyarrow")
    if arrow is None or not isinstance(texts, arrow.Array | arrow.ChunkedArray):
        return items_of(texts)
    if texts.null_count:
        raise InputTypeError(f"The Arrow array has {texts.null_count:,} nulls. Use drop_null or fill_null.")
    kind = _ARROW_OFFSETS.get(str(texts.type))
    if kind is None:
        return tuple(texts.to_pylist())
    chunks: list[tuple[object, object]] = []
    for chunk in filter(len, getattr(texts, "chunks", [texts])):
        _, offsets, data = chunk.buffers()
        ends = array_of(offsets, kind, chunk.offset + len(chunk) + 1)[chunk.offset :]
        chunks.append((ends, data or b""))
    return chunks


def _padding(
    stored: spec.Padding | None,
    padding: bool | str,
    max_length: int | None,
    pad_id: int | None,
    direction: str | None,
    multiple: int | None,
) -> spec.Padding | None:
    if not padding:
        return None
    to_max_length = padding is not True and one_of("padding", padding, ("longest", "max_length")) != "longest"
    if to_max_length and max_length is None:
        raise InputValueError('padding="max_length" needs a max_length. Give one, or pad to the "longest".')
    stored = stored or spec.Padding(None, None, 0, "[PAD]", 0, "right")
    return stored.replace(
        length=whole_number("max_length", max_length, MAX_PADDED_LENGTH) if to_max_length else None,
        pad_to_multiple_of=multiple and whole_number("pad_to_multiple_of", multiple, MAX_PADDED_LENGTH),
        pad_id=stored.pad_id if pad_id is None else whole_number("pad_id", pad_id, 2**32 - 1),
        direction=one_of("padding_direction", direction or stored.direction, DIRECTIONS),
    )


def _shaped(name: str, values: object, lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    width = lengths.max(initial=0)
    if (lengths != width).any():
        raise InputValueError(
            f"The rows have from {lengths.min():,} to {width:,} tokens, and so make no array. "
            "Pass padding=True, or use encode_ids."
        )
    return array_of(values, "int64").reshape(len(lengths), width, *([2] if name == "offsets" else []))


def _stacked(rows: list[list[Encoding]], names: list[str]) -> dict[str, NDArray[np.int64]]:
    """Each row is an encoding and its windows."""
    windows = [window for row in rows for window in row]
    samples = array("q", [sample for sample, row in enumerate(rows) for _ in row])
    lengths = array_of(array("q", map(len, windows)), "int64")
    arrays = {name: _shaped(name, field_of(windows, name), lengths) for name in names}
    return arrays | {"overflow_to_sample_mapping": array_of(samples, "int64")}
