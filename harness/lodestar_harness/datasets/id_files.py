"""Ids on disk: lines of text, or a pair of numpy files that hold all the ids and each document's start."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.lib.format import open_memmap, write_array_header_1_0
from numpy.typing import ArrayLike

from lodestar.tooling import replacing
from lodestar_harness.errors import CannotRunError
from lodestar_harness.inputs.json_records import decode_record
from lodestar_harness.inputs.texts import Advance, place, read_records

Ids = list[Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)]]


class _Record(msgspec.Struct):
    ids: Ids


_RECORDS = msgspec.json.Decoder(_Record)


def is_numpy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def _starts_of(path: Path) -> Path:
    return path.with_suffix(".starts.npy")


@contextmanager
def _growing_array(path: Path, dtype: str) -> Iterator[Callable[[ArrayLike], int]]:
    """Yields `extend(values)`, which gives the length so far. numpy pads its header for just this use."""
    length = 0
    with replacing(path) as stream:

        def write_header() -> None:
            stream.seek(0)
            write_array_header_1_0(stream, {"descr": dtype, "fortran_order": False, "shape": (length,)})

        def extend(values: ArrayLike) -> int:
            nonlocal length
            array = np.ascontiguousarray(values, dtype)
            stream.write(array.data)
            length += len(array)
            return length

        write_header()
        yield extend
        write_header()


@contextmanager
def numpy_writer(path: Path) -> Iterator[Callable[[ArrayLike, ArrayLike], None]]:
    """Yields `write(ids, lengths)`, for the ids of some documents and the number that each has."""
    with _growing_array(_starts_of(path), "<i8") as add_starts, _growing_array(path, "<u4") as add_ids:

        def write(ids: ArrayLike, lengths: ArrayLike) -> None:
            ends = np.cumsum(lengths, dtype=np.int64)
            add_starts(add_ids(ids) - ends[-1] + ends)

        add_starts([0])
        yield write


def parse_ids(line: str, where: str) -> list[int]:
    """Reads `{"ids": [1, 2]}`, `[1, 2]`, `1, 2` or `1 2`."""
    line = line.strip()
    try:
        if line.startswith("{"):
            return list(decode_record(_RECORDS, line).ids)
        if not line.startswith("["):
            line = "[" + re.sub(r"\s*,\s*|\s+", ",", line) + "]"
        return msgspec.json.decode(line, type=Ids)
    except (ValueError, RecursionError) as error:
        raise CannotRunError(
            f"{where}: {error}. Give whole numbers from 0 to 4294967295, "
            'as `1 2`, `[1, 2]` or `{"ids": [1, 2]}`.'
        ) from None


def _integers(path: Path) -> Any:
    try:
        array = open_memmap(path, "r")
    except ValueError as error:
        raise CannotRunError(f"{path} is not a whole numpy file ({error}). Write it again.") from None
    if array.ndim != 1 or array.dtype.kind not in "iu":
        raise CannotRunError(f"{path} holds {array.dtype} of shape {array.shape}. Give one row of integers.")
    return array


def _read_numpy(path: Path, advance: Advance) -> Iterator[tuple[str, list[int]]]:
    ids = _integers(path)
    starts = _integers(_starts_of(path)) if _starts_of(path).exists() else np.array([0, len(ids)])
    if not len(starts) or starts[0] != 0 or starts[-1] != len(ids) or (starts[1:] < starts[:-1]).any():
        raise CannotRunError(
            f"{_starts_of(path)} does not fit the {len(ids)} ids of {path}. Write both again."
        )
    for number, (start, end) in enumerate(pairwise(map(int, starts)), 1):
        yield f"{path}, document {number}", ids[start:end].tolist()
        advance((end - start) * ids.itemsize)


def read_ids(path: Path, advance: Advance) -> Iterator[tuple[str, list[int]]]:
    """Each document's place, for messages, and its ids. Blank lines are skipped."""
    if is_numpy(path):
        yield from _read_numpy(path, advance)
        return
    for number, line in read_records(path, advance):
        yield place(path, number), parse_ids(line, place(path, number))
