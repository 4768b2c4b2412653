"""`lodestar bench`."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lodestar import CannotRunError
from lodestar.corpus import Reading
from lodestar.files import guard_outputs
from lodestar_bench.plan import TITLES, BenchOptions
from lodestar_bench.run import outputs_of, run_bench
from lodestar_cli.guarding import check_names, text_files
from lodestar_cli.options import Documents, TextField, TextSources


def bench(
    text: TextSources = None,
    field: TextField = None,
    documents: Documents = None,
    steady: Annotated[
        str | None, Option(metavar="FILE", help="A large text, for the rows steady and training.")
    ] = None,
    corpus: Annotated[
        str | None, Option(metavar="FILE", help="A text of 1 GB or more, for the rows from file to file.")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="MODEL", help="Of the real suite, or a file, folder or hub name. Repeatable."),
    ] = None,
    models: Annotated[
        Path | None, Option(metavar="DIR", help="Local copies of the real suite's models.")
    ] = None,
    row: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"Only these rows. Repeatable: {', '.join(TITLES)}.")
    ] = None,
    peer: Annotated[
        list[str] | None, Option(metavar="NAME", help="Of several peers, only these. Repeatable.")
    ] = None,
    baseline: Annotated[
        Path | None,
        Option(metavar="PYTHON", help="An interpreter with another Lodestar build, to alternate with this."),
    ] = None,
    minutes: Annotated[
        float | None, Option(min=0, metavar="N", help="Repeat no row after this long; each is run once.")
    ] = None,
    prepare: Annotated[
        bool, Option("--prepare", help="Only install and screen the peers, and ask the references.")
    ] = False,
    runs: Annotated[int, Option(min=1, metavar="N", help="Runs of each row. A row in doubt gets more.")] = 3,
    cpu_time: Annotated[bool, Option("--cpu-time", help="Count CPU time, for a busy machine.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write benchmark.md and its chart here.")] = None,
    record: Annotated[Path | None, Option(metavar="FILE", help="Append the run to this series.")] = None,
    check: Annotated[
        bool, Option("--check", help="Exit 1 if another library is faster beyond the noise.")
    ] = False,
) -> None:
    """Measure Lodestar's speed beside other libraries that give the same ids.

    It uses the first 8.4 MB of distinct documents of each --text. The default is the source of Python's
    standard library. --corpus needs pyarrow, and four times the text's size in the temporary folder. It exits
    with 1 if Lodestar fails or its output differs from the reference's.

    The first run takes some minutes more, to install the other libraries and compute the reference's outputs.
    Those results are kept in the folder benchmark/ of Lodestar's cache.
    """
    if check and runs < 3:
        raise CannotRunError("--check needs three runs or more to tell a loss from noise. Raise --runs.")
    if cpu_time and "threads" in (row or []):
        raise CannotRunError("CPU time cannot show what threads gain. Leave out --cpu-time or that row.")
    if baseline and not (baseline.is_file() and os.access(baseline, os.X_OK)):
        raise CannotRunError(
            f"{baseline} is no program. Give the other build's Python, as in VENV/bin/python."
        )
    check_names(record)
    reading = Reading(tuple(field or ()), documents)
    texts = text_files([*(text or ()), steady, corpus], reading)
    guard_outputs(outputs_of(out, record), [*texts, *filter(None, [baseline])])
    options = BenchOptions(
        model or [], models, text or [], steady, reading, row or [], peer or [], baseline, corpus
    )
    status = run_bench(
        options,
        runs=runs,
        minutes=minutes,
        cpu_time=cpu_time,
        prepare=prepare,
        out=out,
        record=record,
        check=check,
    )
    raise typer.Exit(status)
