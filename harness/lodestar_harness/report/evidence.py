"""Cuts a finding down to what a person needs: the input, and both sides around the first difference.

Every string made here is already escaped for display.
"""

import json
import shlex
from collections.abc import Sequence
from itertools import count, groupby
from typing import Any, NamedTuple, cast

from lodestar_harness.compare.outcomes import aligned, differing_field, same_float
from lodestar_harness.protocol import FIELDS, Outcome, Request, failed, keyed
from lodestar_harness.report.model import Finding
from lodestar_harness.terminal import escape, quote

_BEFORE, _AFTER = 3, 6  # tokens shown around the first difference
_TEXT_WINDOW = 160
_LONG_RUN = 24
_MOST_RANGES = 12
_NESTED = ("overflowing", "rows")


class Cell(NamedTuple):
    value: str
    piece: str = ""
    differs: bool = False


_GAP = Cell("…")


class Row(NamedTuple):
    label: str
    cells: list[Cell]
    message: str = ""  # in place of cells


class Evidence(NamedTuple):
    input: str
    place: str
    sides: tuple[Row, Row]


def evidence(finding: Finding) -> Evidence:
    field, expected, actual = finding.field, finding.expected, aligned(finding.expected, finding.actual)
    place = ""
    while field in _NESTED and len(keyed(expected).get(field, ())) == len(keyed(actual).get(field, ())) > 0:
        for index, windows in enumerate(zip(keyed(expected)[field], keyed(actual)[field], strict=True)):
            if inner := differing_field(*windows, fields=windows[1]):
                place, field, (expected, actual) = f"{place}{field}[{index}].", inner, windows
                break
        else:
            break
    if failed(expected) or failed(actual) or field not in expected:
        fields = [] if field == "failure" else [field]
        shown = next(
            (
                key
                for key in (*fields, "ids", "text", "paths", "vocab", "scores", "rows", "chunks")
                if key in expected | actual
            ),
            field,
        )
        first, last, place = 0, (0, 0), place + escape(field)
    else:
        shown, (first, last) = (
            field,
            _differing_span(field, keyed(expected)[field], keyed(actual).get(field, [])),
        )
        place += f"{field}[{first}]"
    offsets = expected.get("offsets", ()) if shown in FIELDS else ()
    focus = offsets[first][0] if first < len(offsets) else 0
    pieces = finding.pieces | dict(zip(expected.get("ids", ()), expected.get("tokens", ()), strict=False))
    other_pieces = pieces if finding.other_pieces is None else finding.other_pieces
    return Evidence(
        describe(finding.request, focus),
        place,
        (
            _side("oracle", expected, shown, range(first, last[0]), pieces),
            _side("candidate", actual, shown, range(first, last[1]), other_pieces),
        ),
    )


def _differing_span(field: str, left: Sequence[Any], right: Sequence[Any]) -> tuple[int, tuple[int, int]]:
    """Where the two start to differ, and where each has only their common ending left."""
    same = same_float if field == "scores" else lambda a, b: a == b
    shorter = min(len(left), len(right))
    first = next(i for i in count() if i == shorter or not same(left[i], right[i]))
    tail = next(i for i in count() if i == shorter - first or not same(left[-1 - i], right[-1 - i]))
    return first, (len(left) - tail, len(right) - tail)


def _side(label: str, outcome: Outcome, field: str, differing: range, pieces: dict[int, str]) -> Row:
    if failed(outcome):
        return Row(label, [], escape(f"{outcome['failure']}: {outcome['message'][:600]}".removesuffix(": ")))
    if "checksum" in outcome:
        return Row(
            label, [], f"frozen as checksum {escape(outcome['checksum'])}; the replay command shows it"
        )
    if field not in outcome:
        return Row(label, [], f"gives no {escape(field)}" if outcome else "loads it")
    values = keyed(outcome)[field]
    if field == "text":
        return Row(label, [], _text(values, differing.start))
    tokens: Sequence[str | None] = outcome.get("tokens") or [
        pieces.get(token) for token in outcome.get("ids", ())
    ]
    if field == "scores" and "vocab" in outcome:
        tokens = [str(token) for token in outcome["vocab"]]
    start, end = max(0, differing.start - _BEFORE), min(len(values), differing.start + _AFTER)
    cells = []
    for index in range(start, end):
        token = tokens[index] if field not in ("tokens", "overflowing") and index < len(tokens) else None
        value = values[index].get("ids") if field in _NESTED else values[index]
        cells.append(Cell(_value(value), "" if token is None else _text(token), index in differing))
    cells = [_GAP] * (start > 0) + cells + [_GAP] * (end < len(values))
    return Row(label, cells, "" if cells else "(none)")


def _value(value: Any) -> str:
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, dict) and "op" in value:  # An earlier call, or one in another thread.
        return describe(cast(Request, value))
    if isinstance(value, list) and len(value) > _LONG_RUN:
        return f"[{', '.join(map(_value, value[:_LONG_RUN]))}, … {len(value):,} in all]"
    return f"[{', '.join(map(_value, value))}]" if isinstance(value, list) else json.dumps(value)


def _text(text: str, focus: int = 0) -> str:
    """`text` as a Python expression, or if that would be long, the part around `focus`."""
    if (
        len(text) > _LONG_RUN
        and (period := (text + text).find(text, 1)) * 4 <= len(text)
        and period < _LONG_RUN
    ):
        return f"{quote(text[:period])} * {len(text) // period}"
    if len(text) <= _TEXT_WINDOW:
        return quote(text)
    start = max(0, min(focus - _TEXT_WINDOW // 2, len(text) - _TEXT_WINDOW))
    end = start + _TEXT_WINDOW
    return f"{'…' * (start > 0)}{quote(text[start:end])}{'…' * (end < len(text))} ({len(text):,} characters)"


def describe(request: Request, focus: int = 0) -> str:
    """A request on one line: `"a" pair="b" truncation={"max_length": 2}`."""
    parts = [] if request.get("op") == "encode" else [escape(request.get("op", ""))]
    for key, value in sorted(request.items(), key=lambda item: item[0] != "text"):
        if key == "text":
            parts.append(_text(value, focus) if isinstance(value, str) else _value(value))
        elif key not in ("op", "fields"):
            parts.append(f"{escape(key)}={_value(value)}")
    return " ".join(parts)


def code_point_ranges(code_points: Sequence[int], most: int | None = _MOST_RANGES) -> str:
    runs = [
        [point for _, point in run]
        for _, run in groupby(enumerate(sorted(code_points)), key=lambda pair: pair[1] - pair[0])
    ]
    shown = [f"U+{run[0]:04X}" + f"..U+{run[-1]:04X}" * (len(run) > 1) for run in runs[:most]]
    return " ".join(shown) + f" … ({len(code_points):,} in all)" * (len(runs) > len(shown))


def command(arguments: Sequence[str]) -> str:
    return escape(shlex.join(arguments))
