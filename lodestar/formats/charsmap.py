"""The layout of a precompiled character map: a size, that many bytes of double array, then replacements."""

from lodestar import spec
from lodestar.errors import InvalidTokenizerError


def split_charsmap(blob: bytes, place: str) -> spec.CharsMap:
    size = int.from_bytes(blob[:4], "little")
    if size < 4 or size % 4 or 4 + size > len(blob):
        raise _damaged(place, f"it has {len(blob):,} bytes, and claims a table of {size:,}")
    replacements = blob[4 + size :]
    try:
        replacements.decode()
    except UnicodeDecodeError:
        raise _damaged(place, "its replacements are not UTF-8") from None
    return spec.CharsMap(blob[4 : 4 + size], replacements)


def _damaged(place: str, problem: str) -> InvalidTokenizerError:
    return InvalidTokenizerError(f"{place}: the character map is damaged: {problem}. Get the file again.")
