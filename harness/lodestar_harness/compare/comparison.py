"""Two live sides, compared in what both of them offer."""

from collections.abc import Sequence
from dataclasses import replace

from lodestar_harness.compare.loop import Trial, compare
from lodestar_harness.compare.outcomes import differing_field
from lodestar_harness.compare.side import Side, alone
from lodestar_harness.inputs.probes import Probe
from lodestar_harness.protocol import ENCODING, FIELDS, Outcome, Request


class Comparison:
    """Each side has its model loaded."""

    def __init__(
        self, oracle: Side, candidate: Side, *, ids_only: bool = False, left_out: frozenset[str] = frozenset()
    ) -> None:
        """`left_out` names fields and operations that are not to be compared."""
        self.left_out = left_out.union(FIELDS[1:], ("scores", "nbest")) if ids_only else left_out
        self.oracle, self.candidate, self.ids_only = replace(oracle, reference=True), candidate, ids_only
        self._shared = [field for field in oracle.offer.fields if field in candidate.offer.fields]

    def concerns(self, request: Request) -> bool:
        """Whether the user wants such a request compared."""
        return request["op"] not in self.left_out

    def wanted(self, request: Request) -> Sequence[str]:
        """The fields to compare, as far as both sides offer them."""
        return [field for field in request.get("fields", FIELDS) if field not in self.left_out] or ["ids"]

    def offers(self, option: str) -> bool:
        return option in self.oracle.offer.options and option in self.candidate.offer.options

    def admits(self, request: Request) -> bool:
        return not (self.oracle.lacks(request) or self.candidate.lacks(request))

    def run(self, requests: Sequence[Request]) -> list[Trial]:
        """After a fatal trial, the rest are untried."""
        probes = [Probe("", "", self._with_shared_fields(request)) for request in requests]
        trials = list(compare(self.oracle, self.candidate, probes, self._judge, patient=False))
        pasts = iter(self.candidate.pasts)
        return [
            trial._replace(request=request, past=None if "unasked" in trial.actual else next(pasts, None))
            for request, trial in zip(requests, trials, strict=True)
        ]

    def run_one(self, request: Request) -> Trial:
        return self.run([request])[0]

    def _with_shared_fields(self, request: Request) -> Request:
        if request["op"] not in (*ENCODING, "threads"):
            return request
        wanted = self.wanted(request)
        return {**request, "fields": [field for field in self._shared if field in wanted]}

    def _judge(self, probe: Probe, expected: Outcome, actual: Outcome) -> str | None:
        field = differing_field(expected, actual, probe.request.get("fields", self._shared))
        if field == "text" and self._matches_the_other_mode(probe.request, expected, actual):
            return None
        return field

    def _matches_the_other_mode(self, request: Request, expected: Outcome, actual: Outcome) -> bool:
        """A decoder with no switch for special tokens is free to keep them or to skip them."""
        sides = ((self.oracle, self.candidate, actual), (self.candidate, self.oracle, expected))
        return any(
            "skip_special_tokens" in one.offer.options
            and "skip_special_tokens" not in other.offer.options
            and one.loader.ask([{**alone(request), "skip_special_tokens": True}])[0][0] == outcome
            for one, other, outcome in sides
        )
