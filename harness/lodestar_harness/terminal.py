"""Showing text, other people's included, on a terminal."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

# Letters and symbols by category, which nevertheless print as nothing.
_BLANKS = frozenset("\u115f\u1160\u2800\u3164\uffa0\ufffc")


def escape(text: str) -> str:
    r"""Spells out what a terminal would hide or obey: a tab becomes `\t`, a zero-width space `\u200b`."""
    return "".join(c if c.isprintable() and c not in _BLANKS else _spell(c) for c in text)


def quote(text: str) -> str:
    """A Python literal of exactly `text`. Marks are spelt out too, so that look-alikes differ."""
    body = escape(text.replace("\\", "\\\\").replace('"', '\\"'))
    return '"' + "".join(_spell(c) if unicodedata.category(c)[0] == "M" else c for c in body) + '"'


def _spell(character: str) -> str:
    return character.encode("unicode_escape").decode()


def console(*, stderr: bool = False) -> "Console":
    """A console that prints strings as they are: no markup, no emoji codes, no wrapping of commands."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yields `advance(amount)`. The bar is drawn on standard error, and only if that is a terminal."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    screen = console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=screen,
        transient=True,
        redirect_stdout=False,
        disable=not screen.is_terminal,
    ) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda amount: bar.advance(task, amount)
