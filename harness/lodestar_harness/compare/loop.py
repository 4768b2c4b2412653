"""The one loop that asks two sides and compares their answers. Callers differ in their sides and judge."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from lodestar_harness.compare.outcomes import differing_field
from lodestar_harness.compare.side import FATAL, Past, Respondent
from lodestar_harness.inputs.generators import chunks
from lodestar_harness.inputs.probes import Probe
from lodestar_harness.protocol import Outcome, Request, broke_down, failed

_BATCH = 512

# From a probe, the oracle's outcome and the candidate's, to the first field that differs.
Judge = Callable[[Probe, Outcome, Outcome], str | None]


class Trial(NamedTuple):
    """One request, with what each side made of it."""

    request: Request
    expected: Outcome
    actual: Outcome
    field: str | None
    """The first that differs."""
    past: Past | None = None
    """What the candidate had been asked until then."""

    @property
    def symptom(self) -> tuple[str | None, str | None]:
        return self.field, self.actual.get("failure")

    @property
    def untried(self) -> bool:
        return self.actual.get("failure") == "untried"

    @property
    def fatal(self) -> bool:
        """Whether the candidate had to be restarted, which makes each repeat of this input slow."""
        return self.actual.get("failure") in FATAL


def every_field(_: Probe, expected: Outcome, actual: Outcome) -> str | None:
    """The judge for a candidate that offers all that the oracle does."""
    return differing_field(expected, actual)


def compare(
    oracle: Respondent,
    candidate: Respondent,
    probes: Iterable[Probe],
    judge: Judge = every_field,
    *,
    patient: bool = True,
) -> Iterator[Trial]:
    """One trial for each probe, in order. Each is judged while its variant is still loaded.

    Unless `patient`, the probes after a breakdown of the candidate go to neither side: they are untried.
    """
    for _, alike in groupby(probes, lambda probe: probe.variant):
        for batch in chunks(alike, _BATCH) if patient else [list(alike)]:
            actual = candidate.answer(batch, patient=patient)
            tried = len(batch) if patient else sum(each.get("failure") != "untried" for each in actual)
            for probe, theirs, ours in zip(batch, oracle.answer(batch[:tried]), actual, strict=False):
                yield Trial(probe.request, theirs, ours, judge(probe, theirs, ours))
            for probe, ours in zip(batch[tried:], actual[tried:], strict=True):
                yield Trial(probe.request, {}, ours, None)


def has_verdict(trial: Trial) -> bool:
    """An oracle that panics or breaks down says nothing of what is right."""
    silent = broke_down(trial.expected) or (failed(trial.expected) and trial.expected["failure"] == "panic")
    return bool(trial.field) or not (silent or trial.untried)
