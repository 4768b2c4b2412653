"""Compares outputs with the reference's: on the start of a text, and wherever two libraries differ."""

from collections import defaultdict
from dataclasses import replace
from itertools import zip_longest

from lodestar import CannotRunError
from lodestar_bench.contests import BenchJob
from lodestar_bench.inputs import SLOW_SHARE, BenchText
from lodestar_bench.launcher import IDS_TASKS, Launcher, screening
from lodestar_harness.adapters.scripts import WorkerFailedError

# The length of 100,000 sampled tokens varies by far less; a rate that is off by a fifth moves it by more.
DROPOUT_LENGTH_TOLERANCE = 0.015


def _question(job: BenchJob) -> BenchJob:
    """The reference's job that gives the same outputs."""
    if job.task == "training":
        return replace(job, library=job.model.oracle, needs=())
    if job.task == "files":
        job = BenchJob(job.library, job.model, job.text)
    options = tuple(option for option in job.options if option[0] != "threads")
    asked = replace(job, library=job.model.oracle, options=options, limit=SLOW_SHARE)
    return screening(asked) if job.task in (*IDS_TASKS, "screen") else asked


def _disagreement(job: BenchJob, expected: list[int], actual: list[int]) -> str:
    if job.task == "training":
        pairs = enumerate(zip_longest(expected, actual), 1)
        first = next((number for number, (theirs, ours) in pairs if theirs != ours), None)
        return f"differs first at merge {first:,} of {len(expected):,}" if first else ""
    if job.task == "dropout":
        ratio = sum(actual) / sum(expected)
        tolerance = DROPOUT_LENGTH_TOLERANCE * max(1.0, (100_000 / sum(expected)) ** 0.5)
        return f"samples are {ratio:.3f} times as long" if abs(ratio - 1) > tolerance else ""
    differing = sum(map(int.__ne__, expected, actual)) + max(0, len(expected) - len(actual))
    return f"differs on {differing} of {len(expected)} documents" if differing else ""


class Referee:
    """`differences` says of each job that was found wrong how it differs."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._answers: dict[BenchJob, dict[BenchJob, list[int]]] = defaultdict(dict)
        self.differences: dict[BenchJob, str] = {}

    def expected(self, job: BenchJob) -> list[int]:
        """The reference's checksums for the start of the job's text."""
        question = _question(job)
        try:
            return self._launcher.kept([question])[0].checksums
        except WorkerFailedError as error:
            raise CannotRunError(
                f"The reference, {question.library}, fails on {job.model.name} with {job.text.name}: {error}"
            ) from None

    def hear(self, job: BenchJob, checksums: list[int]) -> None:
        """Judges a job's outputs. They can also show up an earlier job's."""
        if difference := _disagreement(job, self.expected(job), checksums):
            self.differences[job] = difference
        elif job.task in IDS_TASKS:
            answers = self._answers[_question(job)]
            answers[job] = checksums
            for other in list(answers):
                if other in answers and job in answers:
                    self._settle(answers, job, other)

    def _settle(self, answers: dict[BenchJob, list[int]], one: BenchJob, other: BenchJob) -> None:
        pairs = enumerate(zip(answers[one], answers[other], strict=False))
        if not (disputed := [at for at, (first, second) in pairs if first != second]):
            return
        documents = BenchText.of(one.text.name, (one.text.documents[at] for at in disputed), SLOW_SHARE)
        expected = self.expected(replace(one, text=documents))
        for job in (one, other):
            if difference := _disagreement(job, expected, [answers[job][at] for at in disputed]):
                self.differences[job] = f"{difference} in dispute"
                del answers[job]
