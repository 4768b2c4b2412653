"""One whole benchmark, from the options to its report and its record."""

import platform
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from lodestar_harness.bench import report, series
from lodestar_harness.bench.inputs import bench_models, natural_texts
from lodestar_harness.bench.machine import describe_machine
from lodestar_harness.bench.plan import SECOND_OF_FAMILY, TITLES, plan
from lodestar_harness.bench.results import Results
from lodestar_harness.bench.runner import Runner
from lodestar_harness.terminal import escape, progress


def run_bench(
    models: Sequence[str],
    texts: Sequence[Path],
    kinds: Sequence[str],
    *,
    field: str | None,
    folder: Path | None,
    runs: int,
    cpu_time: bool,
    out: Path | None,
    record: Path | None,
    check: bool,
) -> int:
    """Measures the rows of those `kinds`, or all, and gives the exit status. `folder` holds local models."""
    # What cannot be written should fail now, not after minutes of measuring.
    if out:
        out.mkdir(parents=True, exist_ok=True)
    if record:
        record.parent.mkdir(parents=True, exist_ok=True)
        series.read_series(record)
    contests = plan(
        bench_models(models, folder),
        natural_texts(texts, field),
        kinds or [kind for kind in TITLES if not (cpu_time and kind == "threads")],
        in_depth=lambda chosen: bool(models) or chosen.name not in SECOND_OF_FAMILY,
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
    return int(any(measured.verdict in failing for measured in rows))
