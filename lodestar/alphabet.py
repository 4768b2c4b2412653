"""The byte-level alphabet, in which every byte is a printable character."""

_UNPRINTABLE = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_LETTERS = {byte: 0x100 + index for index, byte in enumerate(_UNPRINTABLE)}


def spell(data: bytes) -> str:
    return data.decode("latin-1").translate(_LETTERS)
