"""Asks the oracle for a fixture's contents, and says how they differ from the file's."""

import json
from collections import Counter
from typing import Any, NamedTuple

from lodestar_harness.adapters import failed
from lodestar_harness.adapters.protocol import broke_down
from lodestar_harness.corpus.models import model_digest
from lodestar_harness.corpus.probes import Probe, read_probes
from lodestar_harness.corpus.sealed import UnusableFixtureError
from lodestar_harness.corpus.suites import Job
from lodestar_harness.errors import CannotRunError
from lodestar_harness.exact.asking import Asker
from lodestar_harness.exact.fixture import Fixture, Header, corpus_digest, read_fixture, render
from lodestar_harness.exact.records import CHECKED, Record, differing_sum, record_of
from lodestar_harness.report.evidence import describe
from lodestar_harness.report.wording import counted

_MOST_LINES = 50
_SHOWN = 4


class Frozen(NamedTuple):
    text: str
    moved: list[str]
    """Empty if the file already says this."""


def _records(job: Job, oracle: Asker, probes: list[Probe]) -> dict[str, Record]:
    label = oracle.candidate.label
    if failed(refusal := oracle.load(job.model)):
        raise CannotRunError(
            f"{label} cannot load {job.model['path']}: {refusal['message']}\n"
            "There is nothing to freeze. Run `lodestar inspect` on the file to see what is wrong."
        )
    records = {}
    for probe, outcome in zip(probes, oracle.ask(job.model, probes), strict=True):
        if broke_down(outcome):
            raise CannotRunError(
                f"{label} broke down on {job.name}/{job.corpus_name}/{probe.id} "
                f"({outcome['failure']}: {outcome['message']}). That cannot be frozen: remove the case."
            )
        records[probe.id] = record_of(probe, outcome)
    return records


def _excerpt(values: Any, start: int) -> str:
    width = _SHOWN * (8 if isinstance(values, str) else 1)
    shown = json.dumps(values[start : start + width], ensure_ascii=False)[:200]
    return shown + "…" * (len(values) > start + width)


def _change(old: Record, new: Record) -> tuple[str, str]:
    """The first field that differs, and how."""
    if "sums" in old and "sums" in new:
        field = differing_sum(old, new, CHECKED) or differing_sum(new, old, CHECKED) or "a field"
        return field, f"the checksum of {field} changed"
    was, now = (r.get("failure") or ("unasked" if "unasked" in r else "a result") for r in (old, new))
    if was != now or failed(new) or "unasked" in new or "sums" in old | new:
        return "the outcome", f"{was} became {now}" if was != now else f"{was} changed"
    field = next(key for key in old | new if old.get(key) != new.get(key))
    left, right = old.get(field, []), new.get(field, [])
    pairs = enumerate(zip(left, right, strict=False))
    first = next((i for i, (a, b) in pairs if a != b), min(len(left), len(right)))
    return field, f"{field}[{first}:] was {_excerpt(left, first)}, is {_excerpt(right, first)}"


def _moved_cases(old: Fixture, records: dict[str, Record], probes: list[Probe]) -> tuple[list[str], str]:
    """A line for each of the first cases, and the sum of them all."""
    lines, fields = [], Counter[str]()
    for probe in probes:
        if probe.id not in old.records:
            lines.append(f"added {probe.id}: {describe(probe.request)}")
        elif old.records[probe.id] != records[probe.id]:
            field, change = _change(old.records[probe.id], records[probe.id])
            lines.append(f"moved {probe.id}: {describe(probe.request)}: {change}")
            fields[field] += 1
    lines += [f"removed {case}" for case in old.records if case not in records]
    lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES:,} more"] * (len(lines) > _MOST_LINES)
    by_field = ", ".join(f"{field} ({count:,})" for field, count in fields.most_common())
    total = f"{fields.total():,} of {counted(len(probes), 'case')} moved, first in {by_field}"
    return lines, total if fields else "no output moved"


def freeze_job(job: Job, oracle: Asker) -> Frozen:
    probes = read_probes(job.corpus, job.model)
    records = _records(job, oracle, probes)
    offer = oracle.candidate.offer
    name = f"{offer.name}=={offer.version}" if offer.version else offer.name
    model_sha256, corpus_sha256 = model_digest(job.model), corpus_digest(probes)
    text = render(Header(name, model_sha256, corpus_sha256), records)
    unasked = sum("unasked" in record for record in records.values())
    beyond = [f"{counted(unasked, 'case')} beyond the oracle, which the gate will leave out"] * bool(unasked)
    try:
        old = read_fixture(job.fixture)
    except UnusableFixtureError as error:
        state = str(error) if job.fixture.exists() else f"new, {counted(len(records), 'case')}"
        return Frozen(text, [state, *beyond])
    moved = [f"the oracle was {old.header.oracle}, and is {name}"] * (old.header.oracle != name)
    moved += ["the model changed"] * (old.header.model_sha256 != model_sha256)
    if old.header.corpus_sha256 != corpus_sha256:
        moved.append("the inputs changed, so what a case was may be the output of another input")
    cases, total = _moved_cases(old, records, probes)
    return Frozen(text, [*moved, *cases, total, *beyond] if moved or cases else [])
