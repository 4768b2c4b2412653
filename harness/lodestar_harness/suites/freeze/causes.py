"""Groups the cases that moved by what they have in common, and the cases that stayed do not."""

from collections import Counter
from collections.abc import Iterator

from lodestar_harness.protocol import options_used
from lodestar_harness.suites.freeze.drift import Case

_OPERATIONS = {
    "encode_batch": "batches",
    "decode_stream": "streams",
    "decode": "decoding",
    "chat": "conversations",
    "train": "training",
}
_NO_CAUSE = "in cases like this one"


def _traits(case: Case) -> list[str]:
    """Of two that fit alike, the earlier names the cause."""
    request = case.probe.request
    traits = [f"with {option}" for option in options_used(request) if request.get(option, True) is not None]
    if request["op"] != "encode":
        traits.append(f"in {_OPERATIONS.get(request['op'], request['op'])}")
    if case.probe.catches:
        traits.append(f"in the cases for “{case.probe.catches}”")
    return [*traits, f"in the corpus {case.job.corpus_name}", f"under the model {case.job.name}"]


def by_cause(moved: list[Case], every: list[Case]) -> Iterator[tuple[str, list[Case]]]:
    """The largest groups tend to come first.

    The old oracle may no longer be at hand to experiment on, so a cause is the trait that best parts the
    cases that moved from those that did not: many of them have it, and few of the others.
    """
    unmoved = Counter(trait for case in every if not case.moved for trait in _traits(case))
    # What every case has, moved or not, explains nothing.
    shared = set.intersection(*(set(_traits(case)) for case in every))
    left = [(case, [each for each in _traits(case) if each not in shared] or [_NO_CAUSE]) for case in moved]
    while left:
        counts = Counter(trait for _, traits in left for trait in traits)
        best = max(
            counts, key=lambda trait: counts[trait] * (counts[trait] / (counts[trait] + unmoved[trait])) ** 2
        )
        yield best, [case for case, traits in left if best in traits]
        left = [(case, traits) for case, traits in left if best not in traits]
