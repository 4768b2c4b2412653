"""`lodestar encode`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lodestar_harness.cli.options import Lowercase, ModelName, Pattern, TextField, TextFiles
from lodestar_harness.datasets.encoding import encode_documents
from lodestar_harness.datasets.id_files import is_numpy
from lodestar_harness.errors import CannotRunError
from lodestar_harness.models.loading import model_to_load
from lodestar_harness.protocol import FIELDS

_EXTRA_FIELDS = [field for field in FIELDS if field not in ("ids", "overflowing")]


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
    pattern: Pattern = None,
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
    encode_documents(
        model_to_load(model, lowercase, pattern),
        texts or [],
        text or [],
        out,
        field=field,
        extras=extras,
        special_tokens=special_tokens,
        whole=whole,
    )
