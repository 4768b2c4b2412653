"""Explains differences in batches, streams and threads, apart from those of the plain calls inside them."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations, islice

from lodestar_harness.compare.comparison import Comparison
from lodestar_harness.compare.loop import Trial
from lodestar_harness.compare.side import alone
from lodestar_harness.diff.causes import STATE, Cause, Topic
from lodestar_harness.diff.diagnosis import cause_about
from lodestar_harness.diff.shrinking import Shrinker
from lodestar_harness.diff.tally import Tally
from lodestar_harness.diff.waivers import Waiver, judged
from lodestar_harness.protocol import Request, calls_of, settings_of, size_of

OPERATIONS = ("encode_batch", "decode_stream", "threads")
_EXAMPLES = 2
_MOST_PAIRS = 6
_RACE_CHARACTERS, _MOST_REPEATS = 100_000, 1_000


def _parts(request: Request) -> list[Request]:
    """The plain calls that do the same work."""
    if request["op"] == "encode_batch":
        return [{**settings_of(request), "text": text} for text in request["texts"]]
    if request["op"] == "threads":
        return calls_of(request)
    ids = [*request.get("prompt", ()), *request["ids"]]
    return [{"op": "decode", "ids": ids, "skip_special_tokens": request.get("skip_special_tokens", True)}]


def _cause(trial: Trial) -> Cause:
    request = trial.request
    if request["op"] == "threads":
        return Cause(Topic.THREADS, stage=STATE)
    if request["op"] == "encode_batch":
        stage = next((key for key in ("padding", "truncation") if request.get(key) is not None), "batching")
        return cause_about(Topic.BATCHES, trial, stage)
    topic = Topic.PROMPTED_STREAMS if "prompt" in request else Topic.STREAMS
    return cause_about(Topic.STREAMS_AT_ONCE if "beside" in request else topic, trial, "stream")


class Compounds:
    """`explain_parts` gives the first cause, waived or not, of plain calls that differ."""

    def __init__(
        self,
        comparison: Comparison,
        tally: Tally,
        waivers: Sequence[Waiver],
        explain_parts: Callable[[list[Trial]], Cause],
    ) -> None:
        self._comparison, self._tally, self._waivers = comparison, tally, waivers
        self._explain_parts = explain_parts
        self._shrinker = Shrinker(comparison, lambda request: bool(self._wrong_parts(request)))
        self._shrunk: Counter[Cause] = Counter()

    def explain(self, trial: Trial) -> Cause:
        """Counts one differing request."""
        trial = trial._replace(request=alone(request := trial.request))
        if wrong := self._wrong_parts(trial.request):
            cause = self._explain_parts(wrong)
            rest = self._without(trial.request, [each.request for each in wrong])
            if not (rest and (trial := self._comparison.run_one(rest)).field):
                return cause
        if request["op"] != "threads":
            trial = self._shrinker.without_settings(trial)
        cause = judged(_cause(trial), (), self._waivers)
        if self._shrunk[cause] < (1 if request["op"] == "threads" else _EXAMPLES):
            self._shrunk[cause] += 1
            if request["op"] == "threads":
                trial = self._fewer_threads(trial._replace(request={**trial.request, "fresh": True}))
            else:
                trial = self._shrinker.shrink(trial)
            cause = judged(_cause(trial), (), self._waivers)
            self._tally.group(cause).add_example(trial)
        group = self._tally.group(cause)
        group.count += 1
        if not group.examples:
            group.add_example(trial)
        return cause

    def _wrong_parts(self, request: Request) -> list[Trial]:
        parts = list(filter(self._comparison.admits, _parts(request)))
        # Twice over, so that a fault on a repeated call is not taken for a race.
        trials = self._comparison.run(parts * (2 if request["op"] == "threads" else 1))
        return [trial for trial in trials if trial.field]

    @staticmethod
    def _without(request: Request, wrong: list[Request]) -> Request | None:
        if request["op"] != "encode_batch":
            return None
        texts = {str(part["text"]) for part in wrong}
        rest = [text for text in request["texts"] if text not in texts]
        return {**request, "texts": rest} if rest else None

    def _fewer_threads(self, trial: Trial) -> Trial:
        """Two calls, repeated often enough that the replay is likely to show the race too."""
        request = alone(trial.request)
        for pair in islice(combinations(request["calls"], 2), 0 if trial.fatal else _MOST_PAIRS):
            repeats = min(_MOST_REPEATS, _RACE_CHARACTERS // (sum(map(size_of, pair)) + 1) + 1)
            found = self._comparison.run_one({**request, "calls": list(pair), "n": repeats})
            if found.field:
                return found
        return trial
