"""When two outcomes are the same."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import count
from typing import Any

from lodestar_harness.protocol import FIELDS, TRAINED, Outcome, broke_down, failed, keyed

TOLERANCE = 1e-9
_ORDER = (*FIELDS, "text", "paths", *TRAINED, "scores", "rows", "chunks")
# The characters that Unigram training dropped get the lowest score plus steps of this size, in hash order.
_SCORE_STEP = 0.0001


def differing_field(expected: Outcome, actual: Outcome, fields: Collection[str] = FIELDS) -> str | None:
    """The first field in which `actual` departs from the oracle's `expected`, among those that it offers.

    Error messages are not compared. Where the oracle panics, an error and a result are both sound.
    """
    if broke_down(actual):
        return "failure"
    if failed(expected):
        return "failure" if expected["failure"] == "error" and not failed(actual) else None
    if failed(actual):
        return "failure"
    if expected == actual:
        return None
    actual = aligned(expected, actual)
    for field in _ORDER:
        compared = field in expected and (field in fields or field not in FIELDS)
        if compared and not (
            field in actual and _same(field, keyed(expected)[field], keyed(actual)[field], fields)
        ):
            return field
    return None


def _same(field: str, expected: Any, actual: Any, fields: Collection[str]) -> bool:
    if field not in ("overflowing", "rows", "scores"):
        return bool(expected == actual)
    if len(expected) != len(actual):
        return False
    pairs = zip(expected, actual, strict=True)
    if field == "scores":
        return all(same_float(*pair) for pair in pairs)
    return not any(differing_field(left, right, fields) for left, right in pairs)


def aligned(expected: Outcome, actual: Outcome) -> Outcome:
    """`actual`, with the tokens of a trained Unigram model put back wherever the reference may swap them.

    It may swap two of equal score, and two characters that training dropped. Scores stay where they are.
    """
    if "reserved" not in expected or "vocab" not in actual:
        return actual
    first, tokens, scores = expected["reserved"], expected["vocab"], expected["scores"]
    places = {tokens[place]: place for place in range(first, len(tokens))}
    on_steps, vocab = _on_steps(places, scores), list(actual["vocab"])
    dropped = {place for place in on_steps if len(tokens[place]) == 1}
    # A token that is there twice must not stand in for one that is missing.
    counts = Counter(map(str, vocab[first:]))
    for place in range(first, min(len(vocab), len(tokens))):
        token = str(vocab[place])
        origin = places.get(token) if counts[token] == 1 else None
        if origin is None:
            continue
        if same_float(scores[origin], scores[place]) or (origin in dropped and place in on_steps):
            vocab[place] = tokens[place]
    return {**actual, "vocab": vocab}


def _on_steps(places: dict[str, int], scores: list[float]) -> set[int]:
    """The ids whose scores are on the steps from the lowest one up, as far as each step has a character."""
    lowest = min((scores[place] for place in places.values()), default=0.0)
    steps = defaultdict(list)
    for token, place in places.items():
        step = round((scores[place] - lowest) / _SCORE_STEP)
        if same_float(scores[place], lowest + step * _SCORE_STEP):
            steps[step].append(token)
    found: set[int] = set()
    for step in count():
        if not any(len(token) == 1 for token in steps[step]):
            break
        found.update(places[token] for token in steps[step])
    return found


def same_float(expected: float, actual: float) -> bool:
    return math.isclose(expected, actual, rel_tol=0, abs_tol=TOLERANCE)
