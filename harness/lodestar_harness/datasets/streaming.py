"""What `encode` and `decode` share: a progress bar, and lines out."""

import gzip
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from lodestar.tooling import replacing
from lodestar_harness.inputs.texts import Advance, total_bytes
from lodestar_harness.terminal import escape, progress


def progress_over(label: str, paths: Sequence[Path], out: Path | None) -> AbstractContextManager[Advance]:
    """No bar where it would run into the output, or where the input's size is unknown."""
    total = total_bytes(paths)
    if not total or (out is None and sys.stdout.isatty()):
        return nullcontext(lambda _: None)
    return progress(label, total)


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
