"""Text to ids as one stream: JSON Lines, or a pair of numpy files."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from lodestar_harness.datasets.encoder import Encoded, Encoder, Encoding, specials_warning
from lodestar_harness.datasets.id_files import is_numpy, numpy_writer
from lodestar_harness.datasets.streaming import line_writer, meter_over
from lodestar_harness.datasets.threads import in_order
from lodestar_harness.errors import CannotRunError
from lodestar_harness.inputs.blocks import Block, Rows
from lodestar_harness.inputs.sources import STANDARD_INPUT, Source, find_sources
from lodestar_harness.inputs.texts import Part, size_of_all
from lodestar_harness.models.loading import load_tokenizer
from lodestar_harness.protocol import Model
from lodestar_harness.terminal import escape


def _blocks(texts: Sequence[str], sources: list[Source], field: str | None) -> Iterator[tuple[Part, Block]]:
    if texts:
        numbers = range(1, len(texts) + 1)
        yield Part(Source("The arguments")), Block(numbers, 0, lambda: Rows(list(texts), numbers, []))
    for part in map(Part, sources):
        yield from ((part, block) for block in part.blocks(field))


@contextmanager
def _writer(
    out: Path | None, record: Callable[[str], Any] | None
) -> Iterator[Callable[[Rows, Encoded], object]]:
    """`record` gives what is written for a text, if that is more than its ids."""
    if out and is_numpy(out):
        with numpy_writer(out) as write_ids:
            yield lambda _, encoded: write_ids(*encoded)
        return

    def records(rows: Rows, encoded: Encoded) -> Iterator[Any]:
        if record:
            return map(record, rows.texts)
        return ({"ids": encoded.ids[start:end].tolist()} for start, end in pairwise(encoded.starts.tolist()))

    as_lines = msgspec.json.Encoder().encode_lines
    with line_writer(out) as write:
        yield lambda rows, encoded: write(as_lines(records(rows, encoded)))


def encode_documents(
    model: Model,
    texts: Sequence[str],
    files: Sequence[str],
    out: Path | None,
    encoding: Encoding,
    *,
    field: str | None,
    extras: Sequence[str],
    whole: bool,
    skip_bad: bool,
    threads: int,
) -> None:
    """Encodes the texts, or the files, or else standard input. `extras` are fields to write beside ids."""
    tokenizer = load_tokenizer(model)
    if whole:
        tokenizer.no_truncation()
        tokenizer.no_padding()
    elif tokenizer.truncation:
        limit = tokenizer.truncation["max_length"]
        print(f"note: the model's file cuts documents at {limit} tokens; --whole does not.", file=sys.stderr)
    encoder = Encoder(tokenizer, encoding)

    def record(text: str) -> dict[str, Any]:
        full = tokenizer.encode(text, add_special_tokens=encoding.special_tokens)
        return {name: getattr(full, name) for name in ("ids", *extras)}

    def encode(item: tuple[Part, Block]) -> tuple[Part, int, Rows, Encoded, int]:
        part, block = item
        return part, block.stored_bytes, *encoder.encode(block.parse(), "<u4")

    names: Sequence[str | Path] = [] if texts else files or [STANDARD_INPUT]
    sources = [source for name in names for source in find_sources(name)]
    typed_in = Source(str(STANDARD_INPUT)) in sources and sys.stdin.isatty()
    skipped = specials = 0
    with (
        meter_over("Encoding", size_of_all(sources), out) as advance,
        _writer(out, record if extras else None) as write,
        in_order(encode, _blocks(texts, sources, field), 1 if typed_in else threads) as results,
    ):
        for part, stored_bytes, rows, encoded, found in results:
            for problem in map(part.describe, rows.bad):
                if not skip_bad:
                    raise CannotRunError(problem)
                print(f"skipped: {escape(problem)}", file=sys.stderr)
            write(rows, encoded)
            advance(stored_bytes, len(encoded.ids))
            skipped += len(rows.bad)
            specials += found
    if skipped:
        print(f"warning: bad rows skipped: {skipped:,}.", file=sys.stderr)
    if specials:
        print(specials_warning(specials, encoding), file=sys.stderr)
