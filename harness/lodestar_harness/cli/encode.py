"""`lodestar encode`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from lodestar.tooling import available_cores
from lodestar_harness.cli.options import Lowercase, ModelName, Pattern, TextField, TextSources
from lodestar_harness.datasets.encoder import Encoding
from lodestar_harness.datasets.encoding import encode_documents
from lodestar_harness.datasets.id_files import is_numpy
from lodestar_harness.datasets.layouts import LAYOUTS
from lodestar_harness.datasets.manifest import Names, Settings
from lodestar_harness.datasets.planning import parse_size
from lodestar_harness.errors import CannotRunError
from lodestar_harness.inputs.sources import is_url
from lodestar_harness.models.loading import model_to_load
from lodestar_harness.protocol import FIELDS

_EXTRA_FIELDS = [field for field in FIELDS if field not in ("ids", "overflowing")]
_FORMATS = ", ".join(LAYOUTS)


def _extras(given: list[str], holds_only_ids: bool, eod: str | None) -> list[str]:
    extras = [name.strip() for names in given for name in names.split(",")]
    if unknown := [name for name in extras if name not in ("ids", *_EXTRA_FIELDS)]:
        raise CannotRunError(f"--with {unknown[0]!r} is no field. Give some of: {', '.join(_EXTRA_FIELDS)}.")
    if extras and holds_only_ids:
        raise CannotRunError("That file can hold only ids. Leave out --with, or write a .jsonl file.")
    if extras and eod is not None:
        raise CannotRunError("--eod adds an id that has no other field. Leave out --with or --eod.")
    return extras


def _names(out: str | None, settings: Settings) -> Names:
    if settings.format not in LAYOUTS:
        raise CannotRunError(f"--format {settings.format!r} is not known. Give one of {_FORMATS}.")
    if not out or is_url(out) or Path(out).is_dir() or out.endswith("/"):
        example = f"data/train{LAYOUTS[settings.format].suffix}"
        raise CannotRunError(f"--format needs --out with a file's name on a mounted disk, such as {example}.")
    if not 0 <= settings.validation < 1:
        raise CannotRunError("--validation takes a fraction from 0 to below 1, such as 0.001.")
    return Names.of(Path(out), settings)


def encode(
    model: ModelName,
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", help="A document each.")] = None,
    text: TextSources = None,
    field: TextField = None,
    extra: Annotated[
        list[str] | None, Option("--with", metavar="NAME", help=f"Also write {', '.join(_EXTRA_FIELDS)}.")
    ] = None,
    special_tokens: Annotated[bool, Option(help="Add the model's template, such as [CLS].")] = True,
    specials_as_text: Annotated[
        bool, Option("--specials-as-text", help="Encode special tokens in the text as ordinary text.")
    ] = False,
    eod: Annotated[str | None, Option(metavar="TOKEN", help="End each document with this token.")] = None,
    whole: Annotated[bool, Option("--whole", help="Ignore the file's truncation and padding.")] = False,
    skip_bad: Annotated[bool, Option("--skip-bad", help="List bad rows and go on without them.")] = False,
    lowercase: Lowercase = None,
    pattern: Pattern = None,
    out: Annotated[
        str | None, Option(metavar="FILE", help="Without --format: JSON Lines, or .npy for numpy.")
    ] = None,
    threads: Annotated[int | None, Option(min=1, max=4096, help="By default, one for each core.")] = None,
    format: Annotated[
        str | None, Option(metavar="NAME", help=f"Write a data set with a manifest: {_FORMATS}.")
    ] = None,
    shard_size: Annotated[
        str | None, Option(metavar="SIZE", help="A shard for about this much input, such as 1GB.")
    ] = None,
    validation: Annotated[float, Option(metavar="FRACTION", help="Hold these documents out.")] = 0.0,
    verify: Annotated[
        float | None, Option(metavar="FRACTION", help="Compare these documents, as written, with the oracle.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**63 - 1, help="For --validation and --verify.")] = 0,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the shards on this Dask cluster.")
    ] = None,
) -> None:
    """Turn text into ids: the arguments, the files, or else standard input."""
    extras = _extras(extra or [], format is not None or is_numpy(Path(out or "")), eod)
    if texts and text:
        # The shell turns `--text *.parquet` into one option and further arguments.
        if len(text) > 1 or not all(map(os.path.exists, texts)):
            raise CannotRunError("Give texts as arguments or files with --text, not both. Quote a glob.")
        text, texts = [*text, *texts], None
    encoding, threads = Encoding(special_tokens, specials_as_text, eod), threads or available_cores()
    if format is not None:
        from lodestar_harness.datasets.building import build_dataset

        size = None if shard_size is None else parse_size(shard_size)
        names = _names(
            out, Settings(format.strip().lower(), encoding, field, size, validation, seed, skip_bad)
        )
        if not text:
            raise CannotRunError("--format reads files. Give them with --text.")
        if verify is not None and not 0 < verify <= 1:
            raise CannotRunError("--verify takes a fraction above 0 and up to 1, such as 0.001.")
        found = model_to_load(model, lowercase, pattern)
        raise Exit(
            build_dataset(found, text, names, verify=verify or 0, scheduler=scheduler, threads=threads)
        )
    if shard_size or validation or verify is not None or seed or scheduler:
        raise CannotRunError(
            f"--shard-size, --validation, --verify, --seed and --scheduler need --format: {_FORMATS}."
        )
    if (suffix := Path(out or "").suffix.lower()) in (".bin", ".parquet"):
        formats = " or ".join(f"--format {name}" for name, each in LAYOUTS.items() if each.suffix == suffix)
        print(f"warning: this {suffix} file gets JSON Lines. For a trainer, give {formats}.", file=sys.stderr)
    encode_documents(
        model_to_load(model, lowercase, pattern),
        texts or [],
        text or [],
        None if out is None else Path(out),
        encoding,
        field=field,
        extras=extras,
        whole=whole,
        skip_bad=skip_bad,
        threads=threads,
    )
