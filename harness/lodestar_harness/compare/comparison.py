"""Puts the same requests to the oracle and the candidate."""

from collections.abc import Sequence
from typing import NamedTuple

from lodestar_harness.adapters.candidate import Candidate
from lodestar_harness.compare.outcomes import differing_field
from lodestar_harness.protocol import FIELDS, Outcome, Request, broke_down, failed


class Trial(NamedTuple):
    request: Request
    expected: Outcome
    actual: Outcome
    field: str | None
    """The first that differs."""

    @property
    def symptom(self) -> tuple[str | None, str | None]:
        return self.field, self.actual.get("failure")

    @property
    def untried(self) -> bool:
        return self.actual.get("failure") == "untried"

    @property
    def fatal(self) -> bool:
        """Whether the candidate had to be restarted, which makes each repeat of this input slow."""
        return self.actual.get("failure") in ("crash", "hang", "flood")


class Comparison:
    """Both sides have the model loaded."""

    def __init__(self, oracle: Candidate, candidate: Candidate) -> None:
        self.oracle, self.candidate = oracle, candidate
        self._shared = [field for field in oracle.offer.fields if field in candidate.offer.fields]

    def offers(self, option: str) -> bool:
        return option in self.oracle.offer.options and option in self.candidate.offer.options

    def admits(self, request: Request) -> bool:
        return not (self.oracle.offer.lacks(request) or self.candidate.offer.lacks(request))

    def run(self, requests: Sequence[Request]) -> list[Trial]:
        """After a fatal trial, the rest are untried."""
        asked = list(map(self._with_shared_fields, requests))
        actual = self.candidate.run(asked, patient=False)
        tried = sum(outcome.get("failure") != "untried" for outcome in actual)
        expected = self.oracle.run(asked[:tried]) + [{}] * (len(asked) - tried)
        return list(map(self._judge, requests, expected, actual))

    def run_one(self, request: Request) -> Trial:
        return self.run([request])[0]

    def _with_shared_fields(self, request: Request) -> Request:
        if request["op"] != "encode":
            return request
        wanted = request.get("fields", FIELDS)
        return {**request, "fields": [field for field in self._shared if field in wanted]}

    def _judge(self, request: Request, expected: Outcome, actual: Outcome) -> Trial:
        field = (
            None if actual.get("failure") == "untried" else differing_field(expected, actual, self._shared)
        )
        if field == "text" and self._matches_the_other_mode(request, expected, actual):
            field = None
        return Trial(request, expected, actual, field)

    def _matches_the_other_mode(self, request: Request, expected: Outcome, actual: Outcome) -> bool:
        """A decoder with no switch for special tokens is free to keep them or to skip them."""
        sides = ((self.oracle, self.candidate, actual), (self.candidate, self.oracle, expected))
        return any(
            "skip_special_tokens" in one.offer.options
            and "skip_special_tokens" not in other.offer.options
            and one.run([{**request, "skip_special_tokens": True}]) == [outcome]
            for one, other, outcome in sides
        )


def has_verdict(trial: Trial) -> bool:
    """An oracle that panics or breaks down says nothing of what is right."""
    silent = broke_down(trial.expected) or (failed(trial.expected) and trial.expected["failure"] == "panic")
    return bool(trial.field) or not (silent or trial.untried)
