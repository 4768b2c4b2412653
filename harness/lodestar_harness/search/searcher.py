"""Feeds inputs to both sides, and hands what differs to the explainer."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, pairwise

from lodestar_harness.adapters import Request, failed
from lodestar_harness.adapters.coverage import Coverage
from lodestar_harness.corpus.sweeps import in_context, is_scalar

from .causes import Cause
from .comparison import Comparison, Trial, has_verdict
from .explaining import Explainer
from .subject import Subject
from .tally import Tally

# For bulk text. Tokens follow from ids and the rest from the template, which the short inputs check.
BULK_FIELDS = ["ids", "offsets", "word_ids"]
_PACK = 32
_MOST_FILLED = 4096
# A candidate that keeps finding new ways to die is given up on.
_PATIENCE = 24
_HANG_COST = 8


class Searcher:
    def __init__(self, comparison: Comparison, subject: Subject, *, shrinks: int = 3000) -> None:
        self.tally = Tally()
        self._comparison = comparison
        self._explainer = Explainer(comparison, subject, self.tally, shrinks)
        self._coverages = Coverage(comparison.candidate), Coverage(comparison.oracle)
        self.tally.not_offered, self.tally.oracle_lacks = (each.not_compared for each in self._coverages)
        self._patience = _PATIENCE
        self._swept: list[int] = []
        self._differing: set[int] = set()
        # A file's own truncation would hide the end of each text, and its padding would only cost time.
        stored = [key for key in ("truncation", "padding") if key in subject.parts and comparison.offers(key)]
        self._plain: Request = {"add_special_tokens": False, **dict.fromkeys(stored)}

    def plain(self, request: Request) -> Request:
        """`request` with only the text at work, so that a fault in the template hides no other."""
        return self._plain | request if request["op"] == "encode" else request

    def bulk(self, text: str) -> Request:
        return self.plain({"op": "encode", "text": text, "fields": BULK_FIELDS})

    def check(self, requests: Iterable[Request], *, round_trip: bool = False) -> list[Cause]:
        """Compares, and gives the cause of each difference. A round trip also decodes the oracle's ids."""
        causes, decodes = [], []
        for trial in self._trials(requests):
            if trial.field:
                causes.append(self._explainer.explain(trial))
            if round_trip and not failed(trial.expected) and "ids" in trial.expected:
                decodes.append({"op": "decode", "ids": trial.expected["ids"], "skip_special_tokens": False})
        return causes + (self.check(decodes) if decodes else [])

    def sweep(self, code_points: Sequence[int]) -> None:
        """Compares code points many to an input, and one by one where that differs."""
        packs = [code_points[start : start + _PACK] for start in range(0, len(code_points), _PACK)]
        self._swept += code_points
        differing: dict[str, Trial] = {}
        for trial in self._trials(self.bulk(in_context(pack)) for pack in packs):
            if trial.fatal:
                self._explainer.explain(trial)
            elif trial.field:
                characters = list(dict.fromkeys(trial.request["text"]))
                singles = self._comparison.run([self.bulk(in_context([ord(each)])) for each in characters])
                found = {
                    each: single for each, single in zip(characters, singles, strict=True) if single.field
                }
                differing |= found
                self.tally.compared += max(0, len(found) - 1)
                if not found:
                    self._explainer.explain(trial)
        self._differing.update(map(ord, differing))
        self._explainer.explain_sweep(differing)

    def fill_ranges(self) -> None:
        """Sweeps what lies between swept neighbours that both differ, so that findings name ranges."""
        gaps = (range(a + 1, b) for a, b in pairwise(sorted(self._swept)) if {a, b} <= self._differing)
        between = filter(is_scalar, chain.from_iterable(sorted(gaps, key=len)))
        self.sweep(list(islice(between, _MOST_FILLED)))

    def _trials(self, requests: Iterable[Request]) -> Iterable[Trial]:
        """The trials with a verdict. A fatal one is explained before the rest go on without its cause."""
        pending = [request for request in requests if self._admits(request)]
        while pending:
            if self._patience <= 0 or "" in self._explainer.fatal_texts:
                self.tally.no_verdict["inputs left when the candidate kept breaking down"] += len(pending)
                return
            trials = self._comparison.run(list(map(self._defused, pending)))
            pending = [trial.request for trial in trials if trial.untried]
            if len(pending) == len(trials):
                self._patience = 0
            for trial in trials:
                if trial.fatal:
                    self._patience -= _HANG_COST if trial.actual["failure"] == "hang" else 1
                if has_verdict(trial):
                    self.tally.compared += 1
                    yield trial
                elif not trial.untried:
                    self.tally.no_verdict["inputs on which the oracle panics or breaks down"] += 1

    def _admits(self, request: Request) -> bool:
        if not all(coverage.admits(request) for coverage in self._coverages):
            return False
        if request["op"] == "encode":
            sides = (self._comparison.oracle, self._comparison.candidate)
            wanted = request.get("fields", sides[0].offer.fields + sides[1].offer.fields)
            for coverage, other in zip(self._coverages, sides, strict=True):
                coverage.saw({field: [] for field in other.offer.fields if field in wanted})
        return True

    def _defused(self, request: Request) -> Request:
        """`request` without the texts that are known to kill the candidate."""
        for fatal in self._explainer.fatal_texts:
            for key in ("text", "pair"):
                if key in request:
                    value = request[key]
                    words = [
                        word.replace(fatal, "") for word in ([value] if isinstance(value, str) else value)
                    ]
                    request = {**request, key: words[0] if isinstance(value, str) else words}
        return request
