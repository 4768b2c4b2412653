"""When two outcomes are the same."""

import math
from collections.abc import Collection
from typing import Any

from lodestar_harness.protocol import FIELDS, Outcome, broke_down, failed, keyed

TOLERANCE = 1e-9
_ORDER = (*FIELDS, "text", "paths", "scores", "rows", "chunks")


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


def same_float(expected: float, actual: float) -> bool:
    return math.isclose(expected, actual, rel_tol=0, abs_tol=TOLERANCE)
