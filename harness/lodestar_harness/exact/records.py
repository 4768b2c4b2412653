"""One frozen outcome: whole if it is short and was asked for by name, otherwise a checksum for each field."""

import zlib
from collections.abc import Collection
from typing import Any

import msgspec

from lodestar_harness.adapters import FIELDS, Outcome, failed
from lodestar_harness.adapters.compare import differing_field
from lodestar_harness.corpus.probes import Probe

Record = dict[str, Any]

CHECKED = (*FIELDS, "text")
_ABSENT = "-"
_LARGEST_WHOLE = 4096
_encode = msgspec.json.Encoder().encode


def _checksum(value: Any) -> str:
    try:
        return f"{zlib.crc32(_encode(value)):08x}"
    except UnicodeEncodeError:
        return "surrogate"


def _tree(windows: list[Outcome], field: str) -> list[Any]:
    return [[window.get(field), _tree(window.get("overflowing", []), field)] for window in windows]


def checksums(outcome: Outcome) -> Record:
    """Fields are summed apart, in the overflow windows too, since a candidate may offer only some."""
    windows = outcome.get("overflowing")
    own = {**outcome, "overflowing": _tree(windows, "")} if windows else outcome
    record = {"sums": " ".join([_checksum(own[field]) if field in own else _ABSENT for field in CHECKED])}
    if windows:
        sums = (_checksum(_tree(windows, field)) if field in own else _ABSENT for field in FIELDS[:-1])
        record["window_sums"] = " ".join(sums)
    return record


def record_of(probe: Probe, outcome: Outcome) -> Record:
    if failed(outcome):
        # Messages hold paths and addresses, which differ from one machine to the next.
        return {key: outcome[key] for key in ("failure", "at") if key in outcome}
    outcome = {key: value for key, value in outcome.items() if key != "undecodable"}
    summable = "ids" in outcome or "text" in outcome
    if summable and (probe.generated or len(_encode(outcome)) > _LARGEST_WHOLE):
        return checksums(outcome)
    return outcome


def _sums(record: Record, key: str = "sums") -> dict[str, str]:
    return {f: s for f, s in zip(CHECKED, record.get(key, "").split(), strict=False) if s != _ABSENT}


def fields_in(record: Record) -> Collection[str]:
    return _sums(record) if "sums" in record else record


def as_outcome(record: Record, field: str) -> Outcome:
    """What a report can show of the oracle's side."""
    if "sums" in record:
        sums = _sums(record)
        return {"checksum": sums.get(field) or next(iter(sums.values()), "")}
    return {"message": "", **record} if failed(record) else record


def differing_sum(frozen: Record, summed: Record, fields: Collection[str]) -> str | None:
    expected, actual = _sums(frozen), _sums(summed)
    if field := next((f for f in expected if f in fields and expected[f] != actual.get(f)), None):
        return field
    expected, actual = _sums(frozen, "window_sums"), _sums(summed, "window_sums")
    if "overflowing" in fields and any(f in fields and expected[f] != actual.get(f) for f in expected):
        return "overflowing"
    return None


def departure(record: Record, actual: Outcome, fields: Collection[str]) -> str | None:
    """The first of `fields` (from CHECKED) in which `actual` is not what was frozen."""
    if "sums" not in record or failed(actual):
        if "text" in record and "text" not in fields:
            record = {key: value for key, value in record.items() if key != "text"}
        return differing_field(record, actual, fields)
    summed = checksums(actual)
    return None if summed == record else differing_sum(record, summed, fields)
