"""The shapes of a model's tensors, from the header of a safetensors or GGUF file. No weights are read."""

import json
import os
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from lodestar.errors import InvalidTokenizerError
from lodestar.formats import gguf
from lodestar.formats.files import ModelFile, checked_content, is_gguf
from lodestar.formats.gguf import metadata

_LENGTH = struct.Struct("<Q")
# The format's own limit.
_LONGEST_HEADER = 100_000_000
_TELLING_BYTES = 256


class WeightsHeader(NamedTuple):
    """What a file of weights says before them."""

    shapes: dict[str, tuple[int, ...]]
    """By the tensor's name, the outermost dimension first."""
    least_size: int
    """A file of fewer bytes was cut short."""
    values: dict[str, Any]
    """The keys and values of a GGUF file."""


def header_bytes(read: Callable[[int], bytes], name: str) -> bytes:
    """The start of a file, with all of its header if that is whole. `read` gives its next bytes."""
    if name.lower().endswith(".gguf"):
        return metadata.header_bytes(read, name)
    data = read(_TELLING_BYTES)
    wanted = _header_end(data) or 0
    while len(data) < wanted and (more := read(wanted - len(data))):
        data += more
    return data


def read_weights_header(path: str | os.PathLike[str]) -> WeightsHeader:
    """Raises `InvalidTokenizerError` if the header is damaged, or something else stands in its place."""
    file = ModelFile(path)
    if is_gguf(file):
        header = gguf.read_header(path)
        shapes = {name: tensor.shape for name, tensor in header.tensors.items()}
        least_size = max((header.size + tensor.offset + 1 for tensor in header.tensors.values()), default=0)
        return WeightsHeader(shapes, least_size, header.values)
    checked_content(file.start(), file.path)
    with open(path, "rb") as stream:
        data = header_bytes(stream.read, file.path)
    try:
        return _safetensors(data)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InvalidTokenizerError(
            f"{file.path} does not start with a whole safetensors header. Download or save it again."
        ) from None


def _header_end(data: bytes) -> int | None:
    if len(data) < _LENGTH.size or (length := _LENGTH.unpack_from(data)[0]) > _LONGEST_HEADER:
        return None
    return int(_LENGTH.size + length)


def _safetensors(data: bytes) -> WeightsHeader:
    end = _header_end(data) or 0
    tensors = json.loads(data[_LENGTH.size : end])
    tensors.pop("__metadata__", None)
    shapes = {name: tuple(map(int, tensor["shape"])) for name, tensor in tensors.items()}
    length = max((int(tensor["data_offsets"][1]) for tensor in tensors.values()), default=0)
    return WeightsHeader(shapes, end + length, {})
