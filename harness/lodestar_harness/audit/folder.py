"""The tokenizer files and the configuration that a folder or a hub repository holds."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from lodestar import CannotRunError, InvalidTokenizerError
from lodestar.files import write_atomically
from lodestar.formats import (
    choose_file,
    download,
    is_hub_name,
    is_versioned_model,
    repository,
)
from lodestar.formats.gguf import without_weights
from lodestar_harness.models.formats.base import read_json

_TOKENIZER_FILE = re.compile(
    r"tokenizer\.json|vocab\.json|vocab\.txt|.*tekken.*\.json|.*\.(model|tiktoken|gguf)"
)
# The images' encoder of a model, and the later parts of one in several, hold no vocabulary.
_WEIGHTS_ALONE = re.compile(r".*mmproj.*\.gguf|.*-(?!00001)\d{5}-of-\d{5}\.gguf")
# Whatever is read beside a tokenizer file, by its reference, by `AutoTokenizer` or by the audit.
_READ_BESIDE = re.compile(
    r"(tokenizer_config|special_tokens_map|added_tokens|generation_config|config|normalizer)\.json|merges\.txt"
    r"|chat_template\.jinja|additional_chat_templates/[^/]*\.jinja"
)
_DEEPEST = 3
_NOT_THE_MODELS = ("node_modules", "site-packages", "__pycache__")


def _is_tokenizer_file(name: str) -> bool:
    last = PurePosixPath(name).name.lower()
    is_named_so = _TOKENIZER_FILE.fullmatch(last) or is_versioned_model(last)
    return bool(is_named_so) and not _WEIGHTS_ALONE.fullmatch(last)


def _is_searched(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return len(parts) <= _DEEPEST and not any(part[0] == "." or part in _NOT_THE_MODELS for part in parts)


def _is_searched_folder(folder: PurePosixPath) -> bool:
    return _is_searched(str(folder / "file"))


def local_names(root: Path, enters: Callable[[PurePosixPath], bool]) -> Iterator[str]:
    """The files below `root`, in the folders that `enters` accepts. One that cannot be listed is an error."""

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        place = PurePosixPath(Path(parent).relative_to(root).as_posix())
        folders[:] = [name for name in folders if enters(place / name)]
        yield from (str(place / name) for name in files)


class Folder:
    """Files go by their names within it, such as "onnx/tokenizer.json". No weights are downloaded."""

    def __init__(self, name: str, scratch: Path) -> None:
        """`scratch` takes the headers of the hub's files of weights."""
        self.name, self.on_hub, self.scratch = name, is_hub_name(name), scratch
        if not self.on_hub and Path(name).is_file():
            raise CannotRunError(
                f"{name} is a file, and audit takes a folder. Give its folder, with --original to choose "
                "this file; or compare two files with `lodestar diff`."
            )
        names = repository(name).names() if self.on_hub else local_names(Path(name), _is_searched_folder)
        self.names = sorted(filter(_is_searched, names), key=lambda each: (each.count("/"), each))
        self.tokenizer_files = [
            name for name in self.names if _is_tokenizer_file(name) or self._is_lone_merges(name)
        ]

    def _is_lone_merges(self, name: str) -> bool:
        """Beside a vocab.json, it is checked with that."""
        path = PurePosixPath(name)
        return path.name.lower() == "merges.txt" and not self.find(str(path.with_name("vocab.json")))

    def path(self, name: str) -> Path:
        """Where a file is on this machine, with all that is read beside it."""
        if not self.on_hub:
            return Path(self.name, name).absolute()
        if name.lower().endswith(".gguf"):
            header = self.header_path(name)
            if not (path := header.parent / "vocabulary" / header.name).exists():
                with header.open("rb") as stream:
                    write_atomically(path, without_weights(stream.read, name))
            return path
        home = PurePosixPath(name).parent
        for other in map(PurePosixPath, self.names):
            if other.is_relative_to(home) and _READ_BESIDE.fullmatch(str(other.relative_to(home)).lower()):
                download(self.name, str(other))
        return download(self.name, name)

    def header_path(self, name: str) -> Path:
        """Where a file of weights is on this machine. Of one on the hub, only the start is there."""
        if not self.on_hub:
            return self.path(name)
        # The hub chose the name, so only its last part goes into a path.
        path = self.scratch / self.name / str(self.names.index(name)) / Path(name).name
        if not path.exists():
            write_atomically(path, repository(self.name).header(name))
        return path

    def text(self, name: str) -> str | None:
        """A text file's content, or None if there is no such file."""
        if (found := self.find(name)) is None:
            return None
        path = download(self.name, found) if self.on_hub else self.path(found)
        return path.read_text("utf-8-sig", errors="replace")

    def find(self, name: str) -> str | None:
        """The file of that name, in any case."""
        alike = [each for each in self.names if each.lower() == name.lower()]
        return name if name in alike else next(iter(alike), None)

    def name_of(self, path: Path) -> str | None:
        """The name of a tokenizer file of the folder, from its path."""
        local = () if self.on_hub else self.tokenizer_files
        # Only the folder is resolved: a hub snapshot's files are links, and copies share a target.
        place = (path.parent.resolve(), path.name)
        return next((n for n in local if (self.path(n).parent.resolve(), self.path(n).name) == place), None)

    def main_file(self) -> str | None:
        """The one that the folder stands for in other commands, if any. Of several GGUF files, the first."""
        top = [name for name in self.tokenizer_files if "/" not in name]
        # A vocab.json without merges belongs to a tokenizer of characters, which has no reference here.
        unpaired = {"merges.txt"} if self.find("merges.txt") else {"vocab.json"}
        top = [name for name in top if name.lower() not in unpaired]
        if top and all(name.lower().endswith(".gguf") for name in top):
            return top[0]
        try:
            return top[0] if len(top) == 1 else choose_file(top, self.name)
        except InvalidTokenizerError:
            return None

    def configuration(self, name: str) -> dict[str, Any] | None:
        """A JSON file's object, or None if there is no such file."""
        if (found := self.find(name)) is None:
            return None
        path = download(self.name, found) if self.on_hub else self.path(found)
        try:
            document = read_json(path)
        except (ValueError, RecursionError) as error:
            raise CannotRunError(f"{path} is not JSON in UTF-8: {error}. Mend it.") from None
        if not isinstance(document, dict):
            raise CannotRunError(f"{path} must hold one JSON object. Mend it.")
        return document

    def belongs_to_another_model(self, name: str) -> bool:
        """Whether it lies in a subfolder whose configuration names another kind of model."""
        configurations = ("config.json", str(PurePosixPath(name).with_name("config.json")))
        kinds = {(self.configuration(each) or {}).get("model_type") for each in configurations}
        return len(kinds - {None}) > 1


class FolderFile(NamedTuple):
    """A tokenizer file by its name in a folder, or by the path that the user gave."""

    name: str
    folder: Folder | None = None


def files_of(folder: Folder, others: Iterable[str], scratch: Path) -> dict[str, FolderFile]:
    """By the names that the report gives them. An OTHER is a file, or stands for all those in it."""
    files = {name: FolderFile(name, folder) for name in folder.tokenizer_files}
    for other in dict.fromkeys(others):
        if Path(other).is_file():
            found = {other: FolderFile(other)}
        else:
            inside = Folder(other, scratch)
            found = {
                f"{other.rstrip('/')}/{name}": FolderFile(name, inside) for name in inside.tokenizer_files
            }
        if not found:
            raise CannotRunError(f"{other} holds no tokenizer file. Check the name, or give a file's path.")
        # A file of the folder may have the same name, and must not drop out.
        files |= {
            f"./{name}" if name in folder.tokenizer_files else name: each for name, each in found.items()
        }
    return files
