"""The arguments with which `gate` and `freeze` both pick their work."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SuiteName = Annotated[str, Argument(metavar="[SUITE]", help="`default`, `real`, or a YAML file.")]
Models = Annotated[list[str] | None, Option("--model", metavar="NAME", help="Only this model. Repeatable.")]
Corpora = Annotated[
    list[str] | None, Option("--corpus", metavar="NAME", help="Only this corpus. Repeatable.")
]
ModelFolder = Annotated[
    Path | None, Option("--models", metavar="DIR", help="Look here first for model files.")
]
FixtureFolder = Annotated[
    Path | None, Option("--fixtures", metavar="DIR", help="The fixtures' folder, if not the suite's own.")
]
AllowMissing = Annotated[bool, Option("--allow-missing", help="Skip the models that cannot be had.")]
