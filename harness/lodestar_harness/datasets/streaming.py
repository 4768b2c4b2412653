"""What `encode` and `decode` share: a progress bar, and lines out."""

import gzip
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from lodestar.tooling import replacing
from lodestar_harness.terminal import console, escape

Meter = Callable[[float, int], None]


@contextmanager
def meter(label: str, total: int | None) -> Iterator[Meter]:
    """Yields `advance(bytes, tokens)`. The bar is drawn on standard error, and only if that is a terminal."""
    if not total or not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich import progress

    columns: list[str | progress.ProgressColumn] = [
        label,
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
    ]
    columns += ["{task.fields[tokens]:,} tokens", progress.TimeRemainingColumn(), "left"]
    with progress.Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task, tokens = bar.add_task(label, total=total, tokens=0), 0

        def advance(more_bytes: float, more_tokens: int) -> None:
            nonlocal tokens
            tokens += more_tokens
            bar.update(task, advance=more_bytes, tokens=tokens)

        yield advance


def meter_over(label: str, total: int | None, out: Path | None) -> AbstractContextManager[Meter]:
    """No bar where it would run into the output."""
    return meter(label, None if out is None and sys.stdout.isatty() else total)


def _show(lines: bytes) -> None:
    print("\n".join(map(escape, lines.decode().split("\n"))), end="", flush=True)


@contextmanager
def line_writer(out: Path | None) -> Iterator[Callable[[bytes], object]]:
    """A file or a pipe gets the exact bytes. A terminal gets control characters spelt out."""
    if out is None:
        try:
            yield _show if sys.stdout.isatty() else sys.stdout.buffer.write
            sys.stdout.flush()
        except BrokenPipeError:
            # A reader such as `head` has what it wants. The flush at exit must not fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    elif out.suffix.lower() == ".gz":
        with replacing(out) as stream, gzip.GzipFile("", "wb", 4, stream, mtime=0) as compressed:
            yield compressed.write
    else:
        with replacing(out) as stream:
            yield stream.write
