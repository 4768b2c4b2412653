"""A file that may hold a tokenizer, and the ways in which readers take its content."""

from __future__ import annotations

import codecs
import json
import os
from typing import Any

from lodestar.errors import InvalidTokenizerError
from lodestar.kernels.core import json_reader
from lodestar.spec.records import invalid

MAX_FILE_BYTES = 1 << 29
_HEAD_BYTES = 256


class ModelFile:
    """Nothing is read until it is asked for, so a reader may take as little as its format needs."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        self.lowered_name = os.path.basename(self.path).lower()

    def head(self) -> bytes:
        """Its first bytes, to recognise it by. None of them if it cannot be read, which reading reports."""
        try:
            return self.start().removeprefix(codecs.BOM_UTF8)
        except InvalidTokenizerError:
            return b""

    def start(self) -> bytes:
        """Its first bytes as they are, or the error that says why it cannot be read."""
        return self._read(_HEAD_BYTES)

    def content(self) -> bytes:
        """All of it, without a byte-order mark."""
        return checked_content(self._read(None), self.path)

    def text(self) -> str:
        """All of it, as UTF-8."""
        data = self.content()
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise InvalidTokenizerError(
                f"{self.path}, line {line}, is not UTF-8. Save it as UTF-8."
            ) from None

    def settings(self) -> dict[str, Any]:
        """The object of a configuration file. Python writes those, so `Infinity` and `NaN` are read."""
        try:
            document = json.loads(self.text())
        except (ValueError, RecursionError) as error:
            raise invalid(self.path, f"it is not whole JSON ({error})") from None
        if not isinstance(document, dict):
            raise invalid(self.path, "it must hold one JSON object")
        return document

    def beside(self, name: str) -> ModelFile | None:
        """The file of that name in the same folder, in any letter case."""
        folder = os.path.dirname(self.path)
        if not os.path.exists(os.path.join(folder, name)):
            name = next((entry for entry in os.listdir(folder or ".") if entry.lower() == name.lower()), "")
        return ModelFile(os.path.join(folder, name)) if name else None

    def _read(self, count: int | None) -> bytes:
        try:
            size = os.stat(self.path).st_size
            if not os.path.isfile(self.path):
                raise InvalidTokenizerError(
                    f"{self.path} is not a regular file. Give the path of a tokenizer file."
                )
            if count is None and size > MAX_FILE_BYTES:
                raise InvalidTokenizerError(
                    f"{self.path} has {size:,} bytes, over the limit of 512 MiB for a tokenizer file. "
                    "Check that it is the tokenizer and not the model's weights."
                )
            with open(self.path, "rb") as stream:
                return stream.read(count)
        except OSError as error:
            raise InvalidTokenizerError(
                f"{self.path} cannot be read: {error.strerror}. Check the path."
            ) from error


def checked_content(data: bytes, name: str) -> bytes:
    """Drops a byte-order mark, and names what failed downloads leave in a file's place."""
    data = data.removeprefix(codecs.BOM_UTF8)
    start = data[:_HEAD_BYTES].lstrip().lower()
    if not start and not data.strip():
        raise InvalidTokenizerError(f"{name} is empty. Download or save it again.")
    if start.startswith(b"version https://git-lfs"):
        raise InvalidTokenizerError(f"{name} is a Git LFS pointer, not the file. Run `git lfs pull`.")
    if start.startswith((b"<!doctype html", b"<html")):
        raise InvalidTokenizerError(
            f"{name} is an HTML page, probably an error or sign-in page. Download the raw file again."
        )
    return data


def parse_json(data: bytes, name: str, tables: object = None) -> Any:
    """Every JSON file that holds a vocabulary is read here. `json_reader.parse` says what `tables` is."""
    try:
        return json_reader.parse(data, tables)
    except json_reader.NestedTooDeeply:
        raise invalid(name, "the JSON is nested too deeply") from None
    except json_reader.MalformedJson as error:
        raise InvalidTokenizerError(
            f"{name} is not whole JSON in UTF-8 ({error}). If it was cut short or converted, "
            "download it again."
        ) from None


def is_gguf(file: ModelFile) -> bool:
    """By its name, or its first bytes."""
    return file.lowered_name.endswith(".gguf") or file.head().startswith((b"GGUF\2\0", b"GGUF\3\0"))
