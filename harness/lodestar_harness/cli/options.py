"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelName = Annotated[str, Argument(metavar="MODEL", help="A file, a folder or a hub name.")]
Lowercase = Annotated[bool | None, Option(help="For a vocab.txt, which does not say.", show_default=False)]
Pattern = Annotated[
    str | None,
    Option(help="For a tiktoken rank file: its encoding's name, such as o200k_base, or its split pattern."),
]

TextFiles = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Text or JSON Lines, a document a line. Repeatable.")
]
TextSources = Annotated[
    list[str] | None,
    Option(
        metavar="FILE", help="Text, JSON Lines, Parquet or Arrow: a file, folder, glob or URL. Repeatable."
    ),
]
TextField = Annotated[
    str | None, Option(metavar="NAME", help="The field or column that holds the text. [default: text]")
]

JsonFile = Annotated[Path | None, Option(metavar="FILE", help="Write the report as JSON.")]
JunitFile = Annotated[Path | None, Option(metavar="FILE", help="Write the report as JUnit XML.")]
HtmlFile = Annotated[Path | None, Option(metavar="FILE", help="Write the report as one HTML page.")]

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
