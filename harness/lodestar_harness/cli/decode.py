"""`lodestar decode`."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option

from lodestar import LodestarError
from lodestar_harness.cli.options import Lowercase, ModelName
from lodestar_harness.datasets.id_files import parse_ids, read_ids
from lodestar_harness.datasets.streaming import line_writer, load, progress_over
from lodestar_harness.errors import CannotRunError
from lodestar_harness.inputs.texts import STANDARD_INPUT, is_json_lines


def decode(
    model: ModelName,
    numbers: Annotated[list[str] | None, Argument(metavar="[ID]...", help="One document's ids.")] = None,
    ids: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A document's ids a line, or .npy. Repeatable.")
    ] = None,
    special_tokens: Annotated[bool, Option(help="Keep special tokens in the text.")] = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Write JSON Lines, as a .jsonl name does too.")] = False,
    lowercase: Lowercase = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="In place of standard output.")] = None,
) -> None:
    """Turn ids into text: the arguments, the files, or else standard input."""
    if numbers and ids:
        raise CannotRunError("Give ids as arguments or files with --ids, not both.")
    given = [("The arguments", parse_ids(" ".join(numbers), "The arguments"))] if numbers else []
    paths = [] if numbers else ids or [STANDARD_INPUT]
    as_json = jsonl or (out is not None and is_json_lines(out))
    tokenizer = load(model, lowercase)
    with progress_over("Decoding", paths, out) as advance, line_writer(out) as write:
        for where, row in chain(given, *(read_ids(path, advance) for path in paths)):
            try:
                text = tokenizer.decode(row, skip_special_tokens=not special_tokens)
            except LodestarError as error:
                raise CannotRunError(f"{where}: {error}") from None
            write((msgspec.json.encode({"text": text}) if as_json else text.encode()) + b"\n")
