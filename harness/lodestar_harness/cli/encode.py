"""`lodestar encode`."""

import sys
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from typer import Argument, Option

from lodestar import Tokenizer
from lodestar_harness.cli.options import Lowercase, ModelName, TextField, TextFiles
from lodestar_harness.datasets.id_files import is_numpy, numpy_writer
from lodestar_harness.datasets.streaming import line_writer, load, progress_over
from lodestar_harness.errors import CannotRunError
from lodestar_harness.inputs.texts import STANDARD_INPUT, batches, read_documents
from lodestar_harness.protocol import FIELDS

_EXTRA_FIELDS = [field for field in FIELDS if field not in ("ids", "overflowing")]


def _flat_ids(tokenizer: Tokenizer, texts: list[str], special: bool) -> tuple[NDArray[Any], list[int]]:
    """The ids of all, and the number that each text has."""
    if tokenizer.padding:
        # One by one, or the padding would depend on which texts happen to share a batch.
        rows = [tokenizer.encode(text, add_special_tokens=special).ids for text in texts]
        return np.fromiter(chain.from_iterable(rows), np.uint32), list(map(len, rows))
    batch = tokenizer.encode_ids(texts, add_special_tokens=special)
    return batch.ids, np.diff(batch.starts).tolist()


def _records(tokenizer: Tokenizer, texts: list[str], special: bool, extras: Sequence[str]) -> Iterable[Any]:
    if extras:
        encodings = (tokenizer.encode(text, add_special_tokens=special) for text in texts)
        return ({name: getattr(encoding, name) for name in ("ids", *extras)} for encoding in encodings)
    ids, lengths = _flat_ids(tokenizer, texts, special)
    return ({"ids": ids[start:end].tolist()} for start, end in pairwise(accumulate(lengths, initial=0)))


def encode(
    model: ModelName,
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", help="A document each.")] = None,
    text: TextFiles = None,
    field: TextField = None,
    extra: Annotated[
        list[str] | None, Option("--with", metavar="NAME", help=f"Also write {', '.join(_EXTRA_FIELDS)}.")
    ] = None,
    special_tokens: Annotated[bool, Option(help="Add the model's template, such as [CLS].")] = True,
    whole: Annotated[bool, Option("--whole", help="Ignore the file's truncation and padding.")] = False,
    lowercase: Lowercase = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="JSON Lines, or .npy for numpy.")] = None,
) -> None:
    """Turn text into ids: the arguments, the files, or else standard input."""
    extras = [name.strip() for names in extra or [] for name in names.split(",")]
    if unknown := [name for name in extras if name not in ("ids", *_EXTRA_FIELDS)]:
        raise CannotRunError(f"--with {unknown[0]!r} is no field. Give some of: {', '.join(_EXTRA_FIELDS)}.")
    if extras and out and is_numpy(out):
        raise CannotRunError(f"{out} can hold only ids. Leave out --with, or write a .jsonl file.")
    if texts and text:
        raise CannotRunError("Give texts as arguments or files with --text, not both.")
    tokenizer = load(model, lowercase)
    if whole:
        tokenizer.no_truncation()
        tokenizer.no_padding()
    elif tokenizer.truncation:
        limit = tokenizer.truncation["max_length"]
        print(f"note: the model's file cuts documents at {limit} tokens; --whole does not.", file=sys.stderr)
    paths = [] if texts else text or [STANDARD_INPUT]
    with progress_over("Encoding", paths, out) as advance:
        documents = chain(
            texts or [], *(read_documents(path, field=field, advance=advance) for path in paths)
        )
        typed_in = STANDARD_INPUT in paths and sys.stdin.isatty()
        groups = batches(documents, 0) if typed_in else batches(documents)
        if out and is_numpy(out):
            with numpy_writer(out) as write_ids:
                for group in groups:
                    write_ids(*_flat_ids(tokenizer, group, special_tokens))
        else:
            as_lines = msgspec.json.Encoder().encode_lines
            with line_writer(out) as write:
                for group in groups:
                    write(as_lines(_records(tokenizer, group, special_tokens, extras)))
