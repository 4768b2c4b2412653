"""Unicode properties exactly as the reference has them, which is several versions of Unicode at once.

tools/generate_unicode_tables.py writes the files. The lists are cached and shared: do not change them.
"""

from collections.abc import KeysView
from functools import cache
from pathlib import Path

import msgspec


def _read(name: str) -> bytes:
    return Path(__file__).with_name(f"{name}.json").read_bytes()


@cache
def ranges(name: str) -> list[tuple[int, int]]:
    """A set of code points, as sorted (first, last) with both ends included."""
    return msgspec.json.decode(_read(name), type=list[tuple[int, int]])


@cache
def valued_ranges(name: str) -> list[tuple[int, int, int]]:
    """A property, as sorted (first, last, value). Code points left out have the value 0.

    combining_class: the rank of the class, for marks that do not decompose.
    grapheme_break: from 1, CR LF Control Extend ZWJ Regional_Indicator Prepend SpacingMark L V T LV LVT.
    conjunct_break: from 1, Consonant Linker Extend.
    script: a number for each script that UnicodeScripts tells apart.
    """
    return msgspec.json.decode(_read(name), type=list[tuple[int, int, int]])


@cache
def mapping(name: str) -> list[list[int]]:
    """Sorted rows of [code point, *result]; in `composition`, of [first, second, composed].

    Hangul syllables are left out, since arithmetic gives them.
    """
    return msgspec.json.decode(_read(name), type=list[list[int]])


@cache
def _pattern_sets() -> dict[str, msgspec.Raw]:
    rows = msgspec.json.decode(_read("pattern_sets"), type=list[tuple[list[str], msgspec.Raw]])
    return {name: edges for names, edges in rows for name in names}


def pattern_names() -> KeysView[str]:
    """The sets that patterns can name: escapes, and the properties on which both references agree.

    A property goes by its name in lower case, without spaces or underscores.
    """
    return _pattern_sets().keys()


def pattern_set(name: str) -> list[int]:
    """Where one of the sets of `pattern_names` starts and stops, in turn."""
    return msgspec.json.decode(_pattern_sets()[name], type=list[int])
