"""As much of the Protocol Buffers wire format as a SentencePiece model needs."""

from collections.abc import Iterator

VARINT, FIXED64, SIZED, FIXED32 = 0, 1, 2, 5


class WireError(ValueError):
    pass


def tag(field: int, wire_type: int) -> int:
    return field << 3 | wire_type


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * shift
        if byte < 0x80:
            return value, at + shift + 1
    raise WireError(f"the number at byte {at} does not end")


def fields(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Each field's tag, then its value as a number (varints) and as bytes (all others)."""
    at, end = 0, len(data)
    while at < end:
        # Nearly every tag and size is one byte, and a model has a million of them.
        key, at = (data[at], at + 1) if data[at] < 0x80 else _varint(data, at)
        wire_type = key & 7
        if key < 8 or wire_type not in (VARINT, FIXED64, SIZED, FIXED32):
            raise WireError(f"there is no field at byte {at - 1}")
        if wire_type in (VARINT, SIZED):
            size, at = (data[at], at + 1) if at < end and data[at] < 0x80 else _varint(data, at)
        else:
            size = 4 if wire_type == FIXED32 else 8
        if wire_type == VARINT:
            yield key, size, b""
            continue
        if at + size > end:
            raise WireError(f"the field at byte {at} runs past the end")
        yield key, 0, data[at : at + size]
        at += size
