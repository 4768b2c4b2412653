"""The kinds of character that causes are named after."""

from bisect import bisect_right
from enum import Enum
from functools import cache

from lodestar_harness.inputs.sweeps import newest


class Kind(Enum):
    """The least usual first: an input is named after the first that it holds."""

    UNASSIGNED = "unassigned code points"
    PRIVATE_USE = "private-use characters"
    FORMAT = "format characters"
    CONTROL = "control characters"
    MARK = "marks"
    OTHER_SPACE = "non-ASCII white space"
    OTHER_SYMBOL = "non-ASCII symbols"
    OTHER_PUNCTUATION = "non-ASCII punctuation"
    OTHER_NUMBER = "non-ASCII numbers"
    OTHER_LETTER = "non-ASCII letters"
    WHITE_SPACE = "white space"
    PUNCTUATION = "punctuation"
    DIGIT = "digits"
    SPACE = "spaces"
    LETTER = "letters"


# The kinds that another version of Unicode changes.
UNICODE_KINDS = frozenset(
    {Kind.UNASSIGNED, Kind.PRIVATE_USE, Kind.FORMAT, Kind.MARK}
    | {Kind.OTHER_SYMBOL, Kind.OTHER_PUNCTUATION, Kind.OTHER_NUMBER, Kind.OTHER_LETTER}
)
# The kind of each general category, in the order of corpora/unicode/classes.json.
_BY_CATEGORY = (
    *(Kind.UNASSIGNED, Kind.CONTROL, Kind.FORMAT, Kind.PRIVATE_USE),
    *[Kind.OTHER_LETTER] * 5,
    *[Kind.MARK] * 3,
    *[Kind.OTHER_NUMBER] * 3,
    *[Kind.OTHER_PUNCTUATION] * 7,
    *[Kind.OTHER_SYMBOL] * 4,
    *[Kind.OTHER_SPACE] * 3,
)


@cache
def _newest_categories() -> tuple[list[int], list[int]]:
    rows = newest("classes")
    return [row[0] for row in rows], [row[2] for row in rows]


def kind_of(character: str) -> Kind:
    """By the latest Unicode, whichever the running Python has."""
    if character == " ":
        return Kind.SPACE
    if character in "\t\n\v\f\r":
        return Kind.WHITE_SPACE
    if character.isascii() and character.isprintable():
        return Kind.LETTER if character.isalpha() else Kind.DIGIT if character.isdigit() else Kind.PUNCTUATION
    starts, categories = _newest_categories()
    return _BY_CATEGORY[categories[bisect_right(starts, ord(character)) - 1]]


def least_usual_kind(text: str) -> Kind:
    """The kind that a text, which is not empty, is named after."""
    held = set(map(kind_of, text))
    return next(kind for kind in Kind if kind in held)
