"""`lodestar decode`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lodestar_harness.cli.options import Lowercase, ModelName, Pattern
from lodestar_harness.datasets.decoding import decode_documents
from lodestar_harness.errors import CannotRunError
from lodestar_harness.models.loading import model_to_load


def decode(
    model: ModelName,
    numbers: Annotated[list[str] | None, Argument(metavar="[ID]...", help="One document's ids.")] = None,
    ids: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A document's ids a line, or what encode wrote. Repeatable."),
    ] = None,
    special_tokens: Annotated[bool, Option(help="Keep special tokens in the text.")] = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Write JSON Lines, as a .jsonl name does too.")] = False,
    lowercase: Lowercase = None,
    pattern: Pattern = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="In place of standard output.")] = None,
) -> None:
    """Turn ids into text: the arguments, the files, or else standard input."""
    if numbers and ids:
        raise CannotRunError("Give ids as arguments or files with --ids, not both.")
    decode_documents(
        model_to_load(model, lowercase, pattern),
        numbers or [],
        ids or [],
        out,
        special_tokens=special_tokens,
        jsonl=jsonl,
    )
