"""The copy of a release that is to be mended. Its weights are linked or streamed, never loaded."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from lodestar import CannotRunError
from lodestar.files import guard_outputs
from lodestar.formats import download
from lodestar_harness.audit.folder import Folder, local_names
from lodestar_harness.audit.patches import copy_from

# A larger file is linked, where the file system can do that.
_LARGEST_COPIED = 64 << 20
_TAKEN_FROM_THE_HUB = re.compile(r"(?!.*\.index\.json$).*\.(json|txt|jinja|md|tiktoken|model(\.v\w+)?)")


def check_destination(folder: Folder, out: Path, outputs: Sequence[Path | None]) -> None:
    """`outputs` are the reports that will be written too."""
    target = out.resolve()
    if not folder.on_hub and target.is_relative_to(Path(folder.name).resolve()):
        raise CannotRunError(f"{out} is within {folder.name}, which must stay as it is. Give another --out.")
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise CannotRunError(f"{out} exists already. Give a new or an empty folder as --out.")
    for output in filter(None, outputs):
        if output.resolve().is_relative_to(target):
            raise CannotRunError(f"{output} would lie among the files of the release. Put it outside {out}.")
    if folder.on_hub and any(name.lower().endswith(".gguf") for name in folder.names):
        raise CannotRunError(
            f"--fix downloads no weights, and {folder.name} has GGUF files. Download it first."
        )
    guard_outputs([out / "tokenizer.json"], [])


def _files_of(folder: Folder) -> Iterator[tuple[str, Path]]:
    """Hidden folders, such as .git, are no part of a release."""
    if folder.on_hub:
        taken = (name for name in folder.names if _TAKEN_FROM_THE_HUB.fullmatch(name.lower()))
        yield from ((name, download(folder.name, name)) for name in taken)
    else:
        names = local_names(Path(folder.name), lambda place: not place.name.startswith("."))
        yield from ((name, Path(folder.name, name)) for name in names)


def _link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.stat().st_size > _LARGEST_COPIED:
        with suppress(OSError):  # It may lie on another file system.
            os.link(source.resolve(), target)
            return
    with source.open("rb", buffering=0) as reader, target.open("wb") as writer:
        copy_from(reader, 0, writer)


def copy_release(folder: Folder, out: Path) -> dict[str, Path]:
    """`out` appears whole or not at all. Gives the source of each file, by its name there."""
    sources, target = dict(_files_of(folder)), out.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".lodestar-", dir=target.parent) as drafts:
        (draft := Path(drafts, "copy")).mkdir()
        for name, source in sources.items():
            _link_or_copy(source, draft / name)
        if target.exists():
            target.rmdir()
        draft.rename(target)
    return sources
