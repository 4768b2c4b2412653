"""Streaming documents from text or JSON Lines files, gzipped or not, and from standard input."""

import codecs
import gzip
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec

from lodestar_harness.errors import CannotRunError
from lodestar_harness.inputs.json_records import LoneSurrogateError, decode_record

STANDARD_INPUT = Path("-")
MAX_LINE_BYTES = 256 << 20
_PROGRESS_STEP = 1 << 18

Advance = Callable[[float], None]


def total_bytes(paths: Sequence[Path]) -> int | None:
    """What `advance` will add up to over these files, or None if one of them is a stream."""
    if any(path == STANDARD_INPUT or not path.is_file() for path in paths):
        return None
    return sum(path.stat().st_size for path in paths)


def is_json_lines(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json"))


def read_lines(path: Path, advance: Advance | None = None) -> Iterator[tuple[int, str]]:
    """Numbered lines. Only the line's end (LF or CRLF) and a leading byte-order mark are taken off."""
    with ExitStack() as stack:
        stored = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
        stream = (
            stack.enter_context(gzip.GzipFile(fileobj=stored)) if path.suffix.lower() == ".gz" else stored
        )
        advance = advance if stored.seekable() else None
        number = reported = unreported = 0
        try:
            while line := stream.readline(MAX_LINE_BYTES + 1):
                number += 1
                if len(line) > MAX_LINE_BYTES:
                    raise CannotRunError(
                        f"{place(path, number)} is over the limit of {MAX_LINE_BYTES >> 20} MiB. "
                        "Split it into several documents, one to a line."
                    )
                unreported += len(line)
                if advance and unreported > _PROGRESS_STEP:
                    advance(stored.tell() - reported)
                    reported, unreported = stored.tell(), 0
                if number == 1:
                    line = line.removeprefix(codecs.BOM_UTF8)
                if line.endswith(b"\n"):
                    line = line[: -2 if line.endswith(b"\r\n") else -1]
                yield number, line.decode()
        except UnicodeDecodeError as error:
            raise CannotRunError(
                f"{place(path, number)} is not UTF-8: byte {error.start + 1} is "
                f"0x{error.object[error.start]:02X}. Save the text as UTF-8."
            ) from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise CannotRunError(f"{path} is not a whole gzip file ({error}). Copy it again.") from None
        if advance:
            advance(stored.tell() - reported)


def read_records(path: Path, advance: Advance | None = None) -> Iterator[tuple[int, str]]:
    """The lines of a file of JSON or numbers that are not blank. Unlike in text, a lone CR ends one too."""
    for number, line in read_lines(path, advance):
        yield from ((number, part) for part in line.split("\r") if part and not part.isspace())


def read_field(
    path: Path, field: str, kind: Any, advance: Advance | None = None
) -> Iterator[tuple[int, Any]]:
    """Line numbers, each with one field of that line's JSON object. Blank lines are skipped."""
    record = msgspec.defstruct("Record", [("value", kind)], rename={"value": field})
    decoder = msgspec.json.Decoder(record)
    for number, line in read_records(path, advance):
        try:
            value = decode_record(decoder, line).value
        except LoneSurrogateError as error:
            raise CannotRunError(f"{place(path, number)}: {error}") from None
        except ValueError as error:
            raise CannotRunError(
                f'{place(path, number)}: {error}. Each line must be one JSON object with a "{field}" field.'
            ) from None
        yield number, value


def read_documents(path: Path, *, field: str | None = None, advance: Advance | None = None) -> Iterator[str]:
    """One document to a line, in bounded memory.

    The file is JSON Lines if its name says so or `field` is given; the default field is "text".
    In plain text an empty line is an empty document, so that results line up with the file.
    """
    if field is not None or is_json_lines(path):
        return (text for _, text in read_field(path, field or "text", str, advance))
    return (line for _, line in read_lines(path, advance))


def batches(documents: Iterable[str], characters: int = 1 << 20) -> Iterator[list[str]]:
    """Consecutive documents, in lists of about that many characters. Empty documents take room too."""
    batch: list[str] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document) + 16
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def place(path: Path, line: int) -> str:
    return f"{'standard input' if path == STANDARD_INPUT else path}, line {line}"
