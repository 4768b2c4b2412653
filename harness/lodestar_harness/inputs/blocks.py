"""What every reader gives: runs of rows that are read in order, and can be parsed on any thread."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

# Small enough for the text, its strings and its ids to stay in the processor's cache.
BLOCK_BYTES = 1 << 19


class BadRow(NamedTuple):
    """A row that is no document."""

    number: int
    problem: str
    """It follows the row's place in a message."""


class Rows(NamedTuple):
    """Documents, each with the number of its line or row, and the rows among them that are bad."""

    texts: list[str]
    numbers: Sequence[int]
    bad: list[BadRow]


class Block(NamedTuple):
    """Rows that are read, but not yet parsed. They are numbered from 1, where the reading began."""

    numbers: range
    stored_bytes: int
    """Its share of the file's size."""
    parse: Callable[[], Rows]


def not_utf8(error: UnicodeDecodeError) -> str:
    """The problem of a row in another encoding."""
    return (
        f" is not UTF-8: byte {error.start + 1} is 0x{error.object[error.start]:02X}. Save the text as UTF-8."
    )
