"""Writing files without loss: never over an input, and so that a crash leaves the old content whole."""

import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lodestar.errors import CannotRunError

if sys.platform != "win32":
    import fcntl

__all__ = ["guard_outputs", "replacing", "replacing_all", "write_atomically", "write_together"]

StrPath = str | os.PathLike[str]

_DRAFTS = f".{'[0-9a-f]' * 32}.draft"
_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1
# A file's device and number; or its real path, while it does not exist.
_Identity = tuple[int, int] | str


def _lock(path: Path, stack: ExitStack) -> None:
    """Raises `OSError` if a living writer has the draft. On Windows, deleting it does that."""
    if sys.platform != "win32":
        fcntl.flock(stack.enter_context(path.open("r+b")), fcntl.LOCK_EX | fcntl.LOCK_NB)


def _new_draft(folder: Path) -> Path:
    return folder / f".{os.urandom(16).hex()}.draft"


def _remove_abandoned_drafts(folder: Path) -> None:
    """Deletes the drafts of runs that were killed."""
    for draft in folder.glob(_DRAFTS):
        with suppress(OSError), ExitStack() as stack:
            # An empty one may be too new to be locked.
            if draft.stat().st_size or draft.stat().st_mtime < time.time() - 60:
                _lock(draft, stack)
                draft.unlink()


@contextmanager
def _naming(path: Path, draft: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise


@contextmanager
def replacing_all(paths: Sequence[StrPath]) -> Iterator[list[BinaryIO]]:
    """Opens a draft beside each path. All take their places only if the block ends without an error.

    The first file is the one that readers open. It is away while the others change, so that even a crash at
    that moment cannot pair old content with new.
    """
    streams: list[BinaryIO] = []
    drafts: list[tuple[BinaryIO, Path, Path]] = []
    with ExitStack() as stack:
        for path in reversed([Path(each) for each in paths]):
            if path.exists() and not path.is_file():
                # A pipe or a device, such as /dev/stdout, cannot be replaced. A folder fails here, by name.
                streams.insert(0, stack.enter_context(path.open("wb")))
                continue
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            _remove_abandoned_drafts(target.parent)
            draft = _new_draft(target.parent)
            stack.enter_context(_naming(path, draft))
            stack.callback(draft.unlink, missing_ok=True)
            streams.insert(0, stack.enter_context(draft.open("xb")))
            # Where the file system has no locks, nobody can take this for abandoned either.
            with suppress(OSError):
                _lock(draft, stack)
            drafts.append((streams[0], draft, target))
        yield streams
        for stream, draft, target in drafts:
            stream.flush()
            os.fsync(stream.fileno())
            stream.close()
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
        if len(drafts) > 1:
            drafts[-1][2].unlink(missing_ok=True)
        for _, draft, target in drafts:
            draft.replace(target)


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """The same for one file."""
    with replacing_all([path]) as (stream,):
        yield stream


def write_atomically(path: Path, content: str | bytes) -> None:
    """Text is written as UTF-8, with its line ends as they are on every platform."""
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)


def write_together(contents: Mapping[Path, str | bytes]) -> None:
    """The same for files that belong together: none is replaced unless all can be."""
    with replacing_all(list(contents)) as streams:
        for stream, content in zip(streams, contents.values(), strict=True):
            stream.write(content.encode() if isinstance(content, str) else content)


def guard_outputs(outputs: Iterable[str | Path | None], inputs: Iterable[str | Path]) -> None:
    """Raises `CannotRunError` if an output is an input, is another output, or cannot be written.

    Files are told apart by identity, so links and other spellings count. The string `-` stands for the file
    that standard input, or among the outputs standard output, is redirected to. An input that is no local
    file is passed over, and a folder is not searched. Nothing is created.
    """
    written: dict[_Identity, str | Path] = {}
    for output in filter(None, outputs):
        if output != "-":
            _check_writable(Path(output))
        if (identity := _identity(_STANDARD_OUTPUT if output == "-" else output)) is None:
            continue
        if identity in written:
            raise CannotRunError(
                f"Two outputs are one file, {written[identity]} and {output}. Give each a name of its own."
            )
        written[identity] = output
    for identity, output in written.items():
        for folder in Path(identity).parents if isinstance(identity, str) else ():
            if str(folder) in written:
                raise CannotRunError(
                    f"{written[str(folder)]} cannot be both a file and the folder of {output}. Rename either."
                )
    for source in inputs if written else ():
        is_standard = str(source) == "-"
        if (identity := _identity(_STANDARD_INPUT if is_standard else source)) in written:
            output = written[identity]
            named = "standard input" if is_standard else source
            alias = "" if str(output) == str(named) else f" ({named})"
            raise CannotRunError(
                f"{'Standard output' if output == '-' else output} is an input of this command{alias}, and "
                "writing it would destroy that. Give the output another name."
            )


def _identity(file: str | Path | int) -> _Identity | None:
    """None for a pipe or a device, where a write replaces nothing."""
    try:
        # Resolved first, as the writer does: `new/../x` is `x`, although there is no `new`.
        status = os.fstat(file) if isinstance(file, int) else _existing(Path(file)).stat()
    except (OSError, ValueError):
        return (
            None if isinstance(file, int) or "\0" in str(file) else os.path.normcase(os.path.realpath(file))
        )
    if not stat.S_ISREG(status.st_mode):
        return None
    # Some network file systems number no files.
    if status.st_ino or isinstance(file, int):
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(file))


def _existing(path: Path) -> Path:
    return path if path.exists() else Path(os.path.realpath(path))


def _check_writable(output: Path) -> None:
    try:
        target = _existing(output)
        if target.is_dir():
            raise CannotRunError(f"{output} is a folder. Give the name of a file to write.")
        if target.exists() and not os.access(target, os.W_OK):
            raise CannotRunError(f"{output} is read-only. Give another name, or allow writing to it.")
        if target.is_file() or not target.exists():
            # A draft is written beside the file, in folders that are made as needed.
            folder = next(each for each in Path(os.path.realpath(target)).parents if each.exists())
            draft = _new_draft(folder)
            draft.touch(exist_ok=False)
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CannotRunError(f"{output} cannot be written: {error.strerror}. Give another place.") from None
