"""A tokenizer's file as it was read. It is all that pickling and saving need."""

import codecs
from pathlib import Path
from typing import Literal

from msgspec import Struct

from lodestar.errors import InvalidTokenizerError

MAX_FILE_BYTES = 1 << 29


class Source(Struct, frozen=True):
    format: Literal["tokenizer.json", "sentencepiece", "tiktoken"]
    data: bytes
    # What messages call it.
    name: str
    # For tiktoken, whose files hold neither.
    pattern: str = ""
    special_tokens: dict[str, int] = {}


def read_bytes(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InvalidTokenizerError(f"{path} is not a regular file. Give the path of a tokenizer file.")
        if size > MAX_FILE_BYTES:
            raise InvalidTokenizerError(
                f"{path} has {size:,} bytes, over the limit of 512 MiB for a tokenizer file. "
                "Check that it is the tokenizer and not the model's weights."
            )
        return checked(path.read_bytes(), str(path))
    except OSError as error:
        raise InvalidTokenizerError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def checked(data: bytes, name: str) -> bytes:
    """Drops a byte-order mark, and names what failed downloads leave in a file's place."""
    data = data.removeprefix(codecs.BOM_UTF8)
    start = data[:256].lstrip().lower()
    if not start and not data.strip():
        raise InvalidTokenizerError(f"{name} is empty. Download or save it again.")
    if start.startswith(b"version https://git-lfs"):
        raise InvalidTokenizerError(f"{name} is a Git LFS pointer, not the file. Run `git lfs pull`.")
    if start.startswith((b"<!doctype html", b"<html")):
        raise InvalidTokenizerError(
            f"{name} is an HTML page, probably an error or sign-in page. Download the raw file again."
        )
    return data


def text_of(data: bytes, name: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidTokenizerError(f"{name}, line {line}, is not UTF-8. Save it as UTF-8.") from None
