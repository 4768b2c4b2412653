"""`lodestar study`."""

from pathlib import Path
from typing import Annotated

import typer

from lodestar_harness.cli.options import TextField, TextFiles
from lodestar_harness.terminal import escape


def study(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A BPE model: a file, a folder or a hub name.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the page, figures and data.")],
    text: TextFiles = None,
    field: TextField = None,
    word: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A word whose exact probabilities to show. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same study.")] = 0,
) -> None:
    """Study what BPE-dropout does to a text, under each library's process. The default is built-in prose."""
    from lodestar_harness.study.run import run_study
    from lodestar_harness.study.writing import PAGE

    print(*run_study(model, text or [], word or [], seed, out, field), sep="\n")
    print("Wrote", escape(str(out / PAGE)))
