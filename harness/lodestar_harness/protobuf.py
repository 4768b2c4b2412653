"""Reads the Protocol Buffers wire format. Like `protocol`, it also runs in other libraries' environments."""

from collections.abc import Iterator
from typing import Any


def message_fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """The numbered fields of a message: a varint as a number, any other as its bytes."""
    position = 0

    def varint() -> int:
        nonlocal position
        value = 0
        for shift in range(0, 70, 7):
            value |= (message[position] & 0x7F) << shift
            position += 1
            if message[position - 1] < 0x80:
                break
        return value

    while position < len(message):
        number, kind = divmod(varint(), 8)
        if kind == 0:
            yield number, varint()
        else:
            length = varint() if kind == 2 else {1: 8, 5: 4}[kind]
            position += length
            yield number, message[position - length : position]
