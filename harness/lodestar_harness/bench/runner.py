"""Runs the jobs, in turn and each in a fresh process, until every row has enough runs."""

import hashlib
import os
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from lodestar_harness.adapters.environments import ORACLES_FOLDER
from lodestar_harness.adapters.launching import WorkerFailedError, run_once, worker_command
from lodestar_harness.bench.inputs import Text
from lodestar_harness.bench.plan import SLOW_SHARE, Contest, Job
from lodestar_harness.bench.results import Entry, Row
from lodestar_harness.errors import CannotRunError
from lodestar_harness.files import write_atomically

WORKER = Path(__file__).with_name("worker.py")
TIMEOUT_SECONDS = 600
# A peer this far behind the best is not run again.
CONTENDER_RATIO = 1.4
# Single runs differ by this factor on a shared machine, so a peer gets that much grace until it has a few.
SINGLE_RUN_NOISE = 1.9
RUNS_OF_GRACE = 3
# The length of 100,000 sampled tokens varies by far less; a rate that is off by a fifth moves it by more.
DROPOUT_LENGTH_TOLERANCE = 0.015
_ONE_THREAD = {
    "RAYON_NUM_THREADS": "1",
    "FASTOKENS_BPE_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


class _Reply(msgspec.Struct):
    figures: dict[str, float]
    checksums: list[int]


def _disagreement(job: Job, expected: list[int], actual: list[int]) -> str:
    if job.task == "dropout":
        ratio = sum(actual) / sum(expected)
        tolerance = DROPOUT_LENGTH_TOLERANCE * max(1.0, (100_000 / sum(expected)) ** 0.5)
        return f"samples are {ratio:.3f} times as long" if abs(ratio - 1) > tolerance else ""
    differing = sum(map(int.__ne__, expected, actual)) + len(expected) - len(actual)
    return f"differs on {differing} of {len(expected)} documents" if differing else ""


class Runner:
    def __init__(self, scratch: Path, *, runs: int, cpu_time: bool) -> None:
        self._scratch = scratch
        self._runs = runs
        self._cpu_time = cpu_time
        self._shares: dict[tuple[Text, int | None], Text] = {}
        self._figures: dict[Job, list[dict[str, float]]] = defaultdict(list)
        self._differences: dict[Job, str] = {}
        self._failures: dict[Job, str] = {}
        self._compiled: set[str] = set()
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("LODESTAR_")}
        # Some installers leave no bytecode, and an import would then time Python's compiler.
        bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(scratch)}
        self._environment = inherited | bytecode | _ONE_THREAD

    def measure(self, contests: Sequence[Contest], advance: Callable[[float], None]) -> list[Row]:
        """Rivals run back to back, in an order that is reversed each round, so that drift falls on both."""
        for model in dict.fromkeys(contest.ours.model for contest in contests):
            group = [contest for contest in contests if contest.ours.model == model]
            for round_number in range(3 * self._runs - 2):
                due = dict.fromkeys(job for c in group for job in self._due(c, round_number))
                for job in sorted(due, key=lambda job: (job.text.name, job.task))[:: (-1) ** round_number]:
                    self._run(job)
            advance(len(group))
        return [self._row(contest) for contest in contests]

    def _due(self, contest: Contest, round_number: int) -> Iterator[Job]:
        row = self._row(contest)
        if round_number >= self._runs and not row.in_doubt:
            return
        if round_number and contest.ours.task == "stream":
            return
        bar = row.bar
        for entry, (_, job) in zip(
            [row.ours, *row.others], [("", contest.ours), *contest.others], strict=True
        ):
            if entry.problem or len(self._figures[job]) > round_number:
                continue
            reach = CONTENDER_RATIO * (SINGLE_RUN_NOISE if len(entry.samples) < RUNS_OF_GRACE else 1)
            if (
                not entry.samples
                or job is contest.ours
                or (bar and contest.kind != "memory" and row.advantage(bar, entry).median < reach)
            ):
                yield job

    def _row(self, contest: Contest) -> Row:
        def entry(name: str, job: Job) -> Entry:
            samples = [
                float(f"{run[contest.figure]:.4g}") for run in self._figures[job] if contest.figure in run
            ]
            # A load time holds even where the library goes on to give other ids on some text.
            difference = "" if contest.kind in ("load", "import") else self._differences.get(job, "")
            partial = contest.unit == "MB/s" and self._share(job).size < job.text.size
            return Entry(name, samples, self._failures.get(job, difference), bool(difference), partial)

        ours = contest.ours
        return Row(
            contest.kind,
            ours.model.name,
            contest.caption or ours.text.name,
            contest.unit,
            entry("lodestar", ours),
            [entry(name, job) for name, job in contest.others],
            contest.target,
            any(job.library != "lodestar" for _, job in contest.others),
        )

    def _run(self, job: Job) -> None:
        """A job's first run is held to the reference's outputs, before any time of it counts."""
        checked = not self._figures[job] and job.task != "stream"
        expected = self._reference(job)[: len(self._share(job).documents)] if checked else []
        try:
            if job.library not in self._compiled:
                self._launch(replace(job, task="ids", limit=1), 0)
                self._compiled.add(job.library)
            reply = self._launch(job, len(expected))
        except WorkerFailedError as error:
            self._failures[job] = str(error)
            return
        self._figures[job].append(reply.figures)
        if difference := _disagreement(job, expected, reply.checksums) if expected else "":
            self._differences[job] = difference

    def _reference(self, job: Job) -> list[int]:
        """The oracle's checksums: of the whole text for ids, else of its start. Kept, as they take long."""
        sampling = job.options if job.task == "dropout" else ()
        limit = None if job.task == "ids" else SLOW_SHARE
        oracle = replace(job, library=job.model.oracle, options=sampling, switch="", limit=limit)
        text = self._share(oracle)
        key = repr((oracle.library, job.model.digest, text.digest, job.task, sampling)).encode()
        path = Path(ORACLES_FOLDER, "checksums", hashlib.sha256(key + WORKER.read_bytes()).hexdigest())
        if not path.exists():
            try:
                write_atomically(
                    path, msgspec.json.encode(self._launch(oracle, len(text.documents)).checksums)
                )
            except WorkerFailedError as error:
                raise CannotRunError(
                    f"The reference, {oracle.library}, fails on {job.model.name} with {text.name}: {error}"
                ) from None
        return msgspec.json.decode(path.read_bytes(), type=list[int])

    def _share(self, job: Job) -> Text:
        key = (job.text, job.limit)
        if key not in self._shares:
            text = Text.of(job.text.name, job.text.documents, job.limit) if job.limit else job.text
            (self._scratch / text.digest).write_bytes(pickle.dumps(text.documents))
            self._shares[key] = text
        return self._shares[key]

    def _launch(self, job: Job, checked: int) -> _Reply:
        order = {
            "library": job.library.partition("==")[0],
            "model": job.model.path,
            "documents": str(self._scratch / self._share(job).digest),
            "task": job.task,
            "options": dict(job.options),
            "checked": checked,
            "cpu_time": self._cpu_time,
        }
        # Not isolated, since the variables that place the bytecode must count.
        command = worker_command(job.library, WORKER, isolated=False)
        environment = self._environment | ({job.switch: "1"} if job.switch else {})
        reply = run_once(command, msgspec.json.encode(order), TIMEOUT_SECONDS, environment)
        return msgspec.json.decode(reply, type=_Reply)
