"""Unicode properties exactly as the reference has them, which is several versions of Unicode at once.

tools/generate_unicode_tables.py writes the files. The results are cached and shared: do not change them.
"""

import os
from collections.abc import KeysView
from functools import cache

from lodestar.kernels.core.json_reader import parse, read_mapping

__all__ = ["compositions", "mapping", "ranges", "valued_ranges"]


def _read(name: str) -> bytes:
    with open(os.path.join(os.path.dirname(__file__), f"{name}.json"), "rb") as stream:
        return stream.read()


@cache
def ranges(name: str) -> list[tuple[int, int]]:
    """A set of code points, as sorted (first, last) with both ends included."""
    return list(map(tuple, parse(_read(name))))


@cache
def valued_ranges(name: str) -> list[tuple[int, int, int]]:
    """A property, as sorted (first, last, value). Code points left out have the value 0.

    combining_class: the rank of the class, for marks that do not decompose.
    grapheme_break: from 1, CR LF Control Extend ZWJ Regional_Indicator Prepend SpacingMark L V T LV LVT.
    conjunct_break: from 1, Consonant Linker Extend.
    script: a number for each script that UnicodeScripts tells apart.
    """
    return list(map(tuple, parse(_read(name))))


@cache
def mapping(name: str) -> dict[int, str]:
    """What each code point becomes, in their order. Hangul syllables are left out: arithmetic gives them."""
    return read_mapping(_read(name))


@cache
def compositions() -> list[list[int]]:
    """Sorted rows of [first, second, composed], again without Hangul."""
    return list(parse(_read("composition")))


@cache
def _pattern_sets() -> dict[str, bytes]:
    """Each line holds the names of a set, and then its edges, which are only parsed if they are wanted."""
    rows = (line[1:].rstrip(b",")[:-1].partition(b"],") for line in _read("pattern_sets").splitlines()[1:-1])
    return {name: edges for names, _, edges in rows for name in parse(names + b"]")}


def pattern_names() -> KeysView[str]:
    """The sets that patterns can name: escapes, and the properties on which both references agree.

    A property goes by its name in lower case, without spaces or underscores.
    """
    return _pattern_sets().keys()


def pattern_set(name: str) -> list[int]:
    """Where one of the sets of `pattern_names` starts and stops, in turn."""
    return list(parse(_pattern_sets()[name]))
