"""Asks the oracle for a fixture's contents, and says how they differ from the file's."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from lodestar import CannotRunError
from lodestar_harness.adapters.secrets import public_candidate
from lodestar_harness.compare.loop import compare
from lodestar_harness.compare.outcomes import differing_field
from lodestar_harness.compare.side import Loader, Recorded, Side
from lodestar_harness.inputs.probes import Probe, are_conversations
from lodestar_harness.models.source import model_digest
from lodestar_harness.protocol import broke_down, failed
from lodestar_harness.report.evidence import describe
from lodestar_harness.report.sentences import counted, left_out
from lodestar_harness.suites.fixture import Fixture, Header, corpus_digest, read_fixture, render
from lodestar_harness.suites.records import SUMMED, Record, checksums, differing_sum, fields_in, record_of
from lodestar_harness.suites.seals import UnusableFixtureError
from lodestar_harness.suites.suite import Job

_MOST_CASES_NAMED = 10
_OUT_OF_REACH = (
    "the file changed in a way that no case tests, so other texts may get different ids. "
    "`lodestar diff OLD NEW` compares the two files"
)


class Case(NamedTuple):
    """One that both the fixture and the oracle have an outcome for."""

    job: Job
    probe: Probe
    was: Record
    now: Record
    moved: str | None
    """The first field that both have, and that differs."""


@dataclass
class Drift:
    """What a fixture should hold, and how that differs from its file."""

    job: Job
    text: str
    oracle: str
    old_oracle: str = ""
    cases: list[Case] = field(default_factory=list)
    lost: Counter[str] = field(default_factory=Counter)
    """For each field or option that the fixture covered and the oracle does not, the number of cases."""
    changes: list[str] = field(default_factory=list)
    """All else that is different."""

    def __bool__(self) -> bool:
        return bool(self.changes or self.lost or any(case.moved for case in self.cases))


def _records(job: Job, oracle: Side, probes: list[Probe]) -> dict[str, Record]:
    """What the oracle gives today."""
    label = oracle.tokenizer.label
    if failed(refusal := oracle.load()):
        raise CannotRunError(
            f"{label} cannot load {job.model['path']}: {refusal['message']}\n"
            "There is nothing to freeze. Run `lodestar inspect` on the file to see what is wrong."
        )
    records = {}
    for probe, trial in zip(probes, compare(Recorded({}), oracle, probes, lambda *_: None), strict=True):
        if broke_down(outcome := trial.actual):
            raise CannotRunError(
                f"{label} broke down on {job.name}/{job.corpus_name}/{probe.id} "
                f"({outcome['failure']}: {outcome['message']}). That cannot be frozen: remove the case."
            )
        records[probe.id] = record_of(probe, outcome)
    if are_conversations(probes) and all(map(failed, records.values())):
        raise CannotRunError(
            f"{label} renders none of the conversations in {job.name}/{job.corpus_name}: "
            f"{outcome['message']}\n"
            "Run `lodestar audit` on the model's folder to see what is wrong."
        )
    return records


def _agree(was: Record, now: Record) -> bool:
    return was.keys() == now.keys() and was["reserved"] == now["reserved"] and not differing_field(was, now)


def _moved_field(was: Record, now: Record) -> str | None:
    """A field that only one of them has is a change of coverage, and none of output."""
    if was == now:
        return None
    if failed(was) or failed(now):
        return "load" if "at" in was or "at" in now else "failure"
    if "paths" in was or "scores" in was:
        return differing_field(was, now) or next(iter(was))
    was, now = (each if "sums" in each else checksums(each) for each in (was, now))
    return differing_sum(was, now, set(fields_in(was)) & set(fields_in(now)))


def _covered(record: Record) -> set[str]:
    return {"decode" if name == "text" else name for name in fields_in(record) if name in SUMMED}


def _named(what: str, cases: list[str]) -> list[str]:
    rest = len(cases) - _MOST_CASES_NAMED
    lines = [f"{what} {case}" for case in cases[:_MOST_CASES_NAMED]]
    return [*lines, f"{what} {rest:,} more"] if rest > 0 else lines


def _compare(drift: Drift, old: Fixture, probes: list[Probe], records: dict[str, Record]) -> None:
    added, gained = [], set[str]()
    for probe in probes:
        was, now = old.records.get(probe.id), records[probe.id]
        if not was:
            added.append(f"{probe.id}: {describe(probe.request)}")
        elif "unasked" in was:
            if was != now:
                gained.add(was["unasked"])
        elif "unasked" in now:
            drift.lost[now["unasked"]] += 1
        else:
            drift.cases.append(Case(drift.job, probe, was, now, _moved_field(was, now)))
            if was != now and not (failed(was) or failed(now)):
                drift.lost.update(_covered(was) - _covered(now))
                gained |= _covered(now) - _covered(was)
    drift.changes += _named("added", added)
    drift.changes += _named("removed", [case for case in old.records if case not in records])
    if gained:
        drift.changes.append(f"the oracle now covers more of: {', '.join(sorted(gained))}")


def freeze_job(job: Job, probes: list[Probe], loader: Loader) -> Drift:
    """What the job's fixture should hold, by the oracle in `loader`. Nothing is written."""
    try:
        old, damage = read_fixture(job.fixture), ""
    except UnusableFixtureError as error:
        old, damage = None, str(error) if job.fixture.exists() else ""
    oracle = Side(loader, job.model, decodes=True, reference=True)
    records = _records(job, oracle, probes)
    if old:
        # Unigram training rounds its scores and orders equal ones anew in each run.
        unigrams = {case: was for case, was in old.records.items() if "reserved" in was and case in records}
        records |= {case: was for case, was in unigrams.items() if _agree(was, records[case])}
    offer = oracle.offer
    name = f"{offer.name}=={offer.version}" if offer.version else offer.name
    header = Header(name, model_digest(job.model), corpus_digest(probes))
    drift = Drift(job, render(header, records), name)
    if old is None:
        drift.changes.append(damage or f"new, {counted(len(records), 'case')}")
        drift.changes += [f"{cases}, which the gate will leave out" for cases in left_out(records.values())]
        return drift
    drift.old_oracle = public_candidate(old.header.oracle)
    if old.header.oracle != name:
        drift.changes.append(f"the oracle was {drift.old_oracle}, and is {name}")
    if old.header.corpus_sha256 != header.corpus_sha256:
        drift.changes.append("the inputs changed, so an earlier output may belong to a different input")
    _compare(drift, old, probes, records)
    if old.header.model_sha256 != header.model_sha256:
        drift.changes.append(
            "the model changed" if any(case.moved for case in drift.cases) else _OUT_OF_REACH
        )
    if not drift and old.records != records:
        drift.changes.append("the same outputs are stored in another form")
    return drift
