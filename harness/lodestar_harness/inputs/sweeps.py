"""Which code points are worth trying, from pinned tables and never from the running Python."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

from lodestar import unicode

_SETS = (
    *("bert_accent", "bert_cjk", "bert_removed", "bert_space", "combining_mark", "extended_pictographic"),
    *("numeric", "onig_letter", "onig_mark", "onig_number", "punctuation", "white_space", "word"),
)
_PROPERTIES = ("combining_class", "conjunct_break", "grapheme_break", "script")
_HANGUL_SYLLABLES = range(0xAC02, 0xD7A3)


@cache
def newest(name: str) -> Any:
    """A table of the latest Unicode, which other libraries follow and the references do not."""
    return msgspec.json.decode((files("lodestar_corpora") / "unicode" / f"{name}.json").read_bytes())


def is_scalar(code_point: int) -> bool:
    return 0 <= code_point < 0xD800 or 0xE000 <= code_point < 0x110000


@cache
def boundaries() -> list[int]:
    """The code points on both sides of every edge of every table, old and new."""
    tables: list[Any] = [newest("classes")]
    tables += [*map(unicode.ranges, _SETS), *map(unicode.valued_ranges, _PROPERTIES)]
    points = {edge for rows in tables for a, b, *_ in rows for edge in (a - 1, a, b, b + 1)}
    points.update(range(256))
    # Syllables alternate between two grapheme classes all through their block: a few stand for the rest.
    return sorted(c for c in points if is_scalar(c) and (c not in _HANGUL_SYLLABLES or c % 97 == 0))


@cache
def marks() -> list[str]:
    """Every character that canonical ordering moves in the latest Unicode."""
    rows = newest("classes")
    return [chr(c) for first, last, _, ordering, _ in rows if ordering for c in range(first, last + 1)]


@cache
def decompositions() -> list[tuple[str, str]]:
    """Each character that decomposes canonically, with its parts."""
    return [(chr(whole), "".join(map(chr, parts))) for whole, *parts in newest("decompositions")]


@cache
def rewritten() -> list[str]:
    """The characters that lowercasing or a compatibility form changes."""
    return sorted(map(chr, unicode.mapping("lowercase") | unicode.mapping("compatibility_decomposition")))


def in_context(code_points: Iterable[int]) -> str:
    """A wrong character class changes ids only where a merge crosses the split, as that of `'s` does."""
    return " ".join(f"a{c}b {c}'s 1{c}" for c in map(chr, code_points))
