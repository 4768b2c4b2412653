"""`lodestar bench`."""

import platform
import tempfile
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lodestar_harness.bench import report, series
from lodestar_harness.bench.inputs import bench_models, natural_texts
from lodestar_harness.bench.machine import describe_machine
from lodestar_harness.bench.plan import SECOND_OF_FAMILY, TITLES, plan
from lodestar_harness.bench.results import Results
from lodestar_harness.bench.runner import Runner
from lodestar_harness.cli.options import TextField, TextFiles
from lodestar_harness.errors import CannotRunError
from lodestar_harness.terminal import escape, progress


def bench(
    text: TextFiles = None,
    field: TextField = None,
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
    runs: Annotated[int, Option(min=1, metavar="N", help="Runs of each row. A row in doubt gets more.")] = 3,
    cpu_time: Annotated[bool, Option("--cpu-time", help="Count CPU time, for a busy machine.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write benchmark.md and its chart here.")] = None,
    record: Annotated[Path | None, Option(metavar="FILE", help="Append the run to this series.")] = None,
    check: Annotated[
        bool, Option("--check", help="Exit 1 if an incumbent is faster beyond the noise.")
    ] = False,
) -> None:
    """Measure Lodestar's speed beside the incumbents that give the same ids."""
    if check and runs < 3:
        raise CannotRunError("--check needs three runs or more to tell a loss from noise. Raise --runs.")
    if cpu_time and "threads" in (row or []):
        raise CannotRunError("CPU time cannot show what threads gain. Leave out --cpu-time or that row.")
    # What cannot be written should fail now, not after minutes of measuring.
    if out:
        out.mkdir(parents=True, exist_ok=True)
    if record:
        record.parent.mkdir(parents=True, exist_ok=True)
        series.read_series(record)
    contests = plan(
        bench_models(model or [], models),
        natural_texts(text or [], field),
        row or [kind for kind in TITLES if not (cpu_time and kind == "threads")],
        in_depth=lambda chosen: bool(model) or chosen.name not in SECOND_OF_FAMILY,
    )
    with tempfile.TemporaryDirectory() as scratch, progress("Measuring", len(contests)) as advance:
        rows = Runner(Path(scratch), runs=runs, cpu_time=cpu_time).measure(contests, advance)
    jobs = [contest.ours for contest in contests]
    results = Results(
        version=1,
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        machine=describe_machine(),
        python=f"{platform.python_implementation()} {platform.python_version()}",
        lodestar=version("lodestar-tokenizers"),
        clock="cpu" if cpu_time else "wall",
        models={job.model.name: job.model.digest for job in jobs},
        texts={job.text.name: job.text.digest for job in jobs},
        rows=rows,
    )
    report.show(results)
    if record:
        print("\n".join(map(escape, series.record(record, results))) or "No step against earlier runs.")
    if out:
        report.write_report(out, results, {job.text.name: job.text.size for job in jobs})
    failing = ("wrong", "slower") if check else ("wrong",)
    raise typer.Exit(int(any(measured.verdict in failing for measured in rows)))
