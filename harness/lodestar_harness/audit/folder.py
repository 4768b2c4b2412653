"""The tokenizer files and the configuration that a folder or a hub repository holds."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from lodestar.tooling import choose_file, download, hub_files, is_hub_name, is_versioned_model
from lodestar_harness.errors import CannotRunError
from lodestar_harness.models.formats.base import read_json

_TOKENIZER_FILE = re.compile(
    r"tokenizer\.json|vocab\.json|vocab\.txt|.*tekken.*\.json|.*\.(model|tiktoken|gguf)"
)
# The images' encoder of a model, and the later parts of one in several, hold no vocabulary.
_WEIGHTS_ALONE = re.compile(r".*mmproj.*\.gguf|.*-(?!00001)\d{5}-of-\d{5}\.gguf")
# Whatever is read beside a tokenizer file, by its reference, by `AutoTokenizer` or by the audit.
_READ_BESIDE = re.compile(
    r"(tokenizer_config|special_tokens_map|added_tokens|generation_config|config|normalizer)\.json|merges\.txt"
)
_DEEPEST = 3
_NOT_THE_MODELS = ("node_modules", "site-packages", "__pycache__")


def _is_tokenizer_file(name: str) -> bool:
    last = PurePosixPath(name).name.lower()
    return bool(_TOKENIZER_FILE.fullmatch(last) or is_versioned_model(last)) and not _WEIGHTS_ALONE.fullmatch(
        last
    )


def _is_searched(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return len(parts) <= _DEEPEST and not any(part[0] == "." or part in _NOT_THE_MODELS for part in parts)


def _local_names(root: Path) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        place = PurePosixPath(Path(parent).relative_to(root).as_posix())
        folders[:] = [name for name in folders if _is_searched(str(place / name / "file"))]
        yield from (str(place / name) for name in files)


class Folder:
    """Files go by their names within it, such as "onnx/tokenizer.json". No weights are downloaded."""

    def __init__(self, name: str) -> None:
        self.name, self._on_hub = name, is_hub_name(name)
        if not self._on_hub and Path(name).is_file():
            raise CannotRunError(
                f"{name} is a file, and audit takes a folder. Give its folder, with --original to choose "
                "this file; or compare two files with `lodestar diff`."
            )
        names = hub_files(name) if self._on_hub else _local_names(Path(name))
        self._names = sorted(filter(_is_searched, names), key=lambda each: (each.count("/"), each))
        self.tokenizer_files = [
            name for name in self._names if _is_tokenizer_file(name) or self._is_lone_merges(name)
        ]

    def _is_lone_merges(self, name: str) -> bool:
        """Beside a vocab.json, it is checked with that."""
        path = PurePosixPath(name)
        return path.name.lower() == "merges.txt" and not self.find(str(path.with_name("vocab.json")))

    def is_at_hand(self, name: str) -> bool:
        """Not if reading it would take a download of the model's weights."""
        return not (self._on_hub and name.lower().endswith(".gguf"))

    def path(self, name: str) -> Path:
        """Where a file is on this machine, with all that is read beside it."""
        if not self._on_hub:
            return Path(self.name, name).absolute()
        for other in map(PurePosixPath, self._names):
            if other.parent == PurePosixPath(name).parent and _READ_BESIDE.fullmatch(other.name.lower()):
                download(self.name, str(other))
        return download(self.name, name)

    def find(self, name: str) -> str | None:
        """The file of that name, in any case."""
        alike = [each for each in self._names if each.lower() == name.lower()]
        return name if name in alike else next(iter(alike), None)

    def name_of(self, path: Path) -> str | None:
        """The name of a tokenizer file of the folder, from its path."""
        local = () if self._on_hub else self.tokenizer_files
        # Only the folder is resolved: a hub snapshot's files are links, and copies share a target.
        place = (path.parent.resolve(), path.name)
        return next((n for n in local if (self.path(n).parent.resolve(), self.path(n).name) == place), None)

    def main_file(self) -> str | None:
        """The one that the folder stands for in other commands. Of several equals, the first."""
        top = [name for name in self.tokenizer_files if "/" not in name and self.is_at_hand(name)]
        # A vocab.json without merges belongs to a tokenizer of characters, which has no reference here.
        unpaired = {"merges.txt"} if self.find("merges.txt") else {"vocab.json"}
        top = [name for name in top if name.lower() not in unpaired]
        if top and all(name.lower().endswith(".gguf") for name in top):
            return top[0]
        return choose_file(top, self.name) if len(top) > 1 else next(iter(top), None)

    def configuration(self, name: str) -> dict[str, Any] | None:
        """A JSON file's object, or None if there is no such file."""
        if (found := self.find(name)) is None:
            return None
        path = download(self.name, found) if self._on_hub else self.path(found)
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
