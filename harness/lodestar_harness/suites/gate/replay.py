"""Compares a candidate with one fixture."""

from collections import Counter
from collections.abc import Collection, Sequence

from lodestar_harness.adapters.environments import chat_oracle, oracle_for
from lodestar_harness.adapters.registry import open_library
from lodestar_harness.compare.coverage import unmet
from lodestar_harness.compare.loop import Trial, compare
from lodestar_harness.compare.side import Loader, Recorded, Side
from lodestar_harness.compare.training import TIED_ALPHABET
from lodestar_harness.inputs.probes import Probe
from lodestar_harness.models.formats import format_for
from lodestar_harness.protocol import TRAINED, Offer, Outcome, failed, load_request
from lodestar_harness.report import Check, Finding
from lodestar_harness.report.sentences import left_out
from lodestar_harness.suites.fixture import Fixture, read_current
from lodestar_harness.suites.records import CHECKED, Record, as_outcome, departure, fields_in
from lodestar_harness.suites.suite import Job

_MOST_FINDINGS = 3
_MOST_RESTARTS = 24


def _selected(probe: Probe, cases: Collection[str]) -> bool:
    return not cases or any(f"{probe.id}/".lower().startswith(f"{case.lower()}/") for case in cases)


def _gaps(job: Job, fixture: Fixture, probes: list[Probe]) -> Counter[str]:
    """For each field or option that the pinned reference would have frozen, the cases that lack it."""
    gaps = Counter[str]()
    if fixture.header.oracle in (oracle_for(job.model), chat_oracle()):
        return gaps
    for probe in probes:
        record = fixture.records[probe.id]
        if "unasked" in record:
            gaps.update({record["unasked"]} - {TIED_ALPHABET})
        elif probe.request["op"] == "encode" and not failed(record):
            wanted = probe.request.get("fields", format_for(job.model).fields)
            gaps.update(set(wanted) - set(fields_in(record)))
    return gaps


class _FixtureJudge:
    """Compares a side with frozen records in the fields that it offers, and counts the other fields."""

    def __init__(self, side: Side) -> None:
        self._side = side
        self._offer: Offer | None = None
        self.not_compared: Counter[str] = Counter()

    def __call__(self, _: Probe, record: Record, actual: Outcome) -> str | None:
        if "unasked" in actual:
            self.not_compared[actual["unasked"]] += 1
            return None
        if self._offer is not self._side.offer:
            self._offer = offer = self._side.offer
            self._fields = {*offer.fields, "chunks", *TRAINED}
            if "decode" in offer.operations:
                self._fields.add("text")
            self._missing = [field for field in CHECKED if field not in self._fields]
        if self._missing and not failed(actual):
            present = fields_in(record)
            self.not_compared.update("decode" if f == "text" else f for f in self._missing if f in present)
        return departure(record, actual, self._fields)


class Replayer:
    def __init__(self, loader: Loader, *, require: Sequence[str] = (), explain: bool = False) -> None:
        self._loader, self._require, self._explain = loader, require, explain
        self._restarts = 0
        self.oracles: set[str] = set()
        self.cases_seen: set[str] = set()
        self.gaps: Counter[str] = Counter()
        """What the fixtures lack, because their oracle offered less than the pinned one does."""

    def replay(self, job: Job, cases: Collection[str] = ()) -> Check | None:
        """None if `cases` are named and the job has none of them."""
        everything = job.probes()
        chosen = [probe for probe in everything if _selected(probe, cases)]
        if cases and not chosen:
            return None
        self.cases_seen.update(case for case in cases if any(_selected(p, [case]) for p in chosen))
        fixture = read_current(job, everything)
        frozen = [probe for probe in chosen if "unasked" not in fixture.records[probe.id]]

        check = Check(model=job.name, name=job.corpus_name)
        side = Side(self._loader, job.model, decodes=True)
        if not frozen:
            check.skipped = "no case applies to this model and its oracle"
        elif job.model["format"] not in side.offer.formats:
            check.skipped = f"does not read {job.model['format']} files"
            check.not_compared = {job.model["format"]: len(frozen)}
        elif frozen[0].variant is None and failed(refusal := side.load()):
            check.compared = check.differing = 1
            request = load_request(job.model)
            check.findings = [
                Finding(field="load", request=request, expected={}, actual=refusal, replay=job.replay)
            ]
        else:
            self._compare(job, fixture, side, frozen, check)
        if check.compared:
            self.oracles.add(fixture.header.oracle)
        check.note = "; ".join(left_out(fixture.records[probe.id] for probe in chosen))
        check.failure = unmet(check.not_compared, self._require, side.tokenizer)
        if check.compared and (gaps := _gaps(job, fixture, chosen)):
            self.gaps.update(gaps)
            check.not_compared = dict(Counter(check.not_compared) + gaps)
            if required := [name for name in gaps if name in self._require or "all" in self._require]:
                check.failure = f"required, but not in the fixture: {', '.join(required)}. Freeze it again"
        return check

    def _compare(self, job: Job, fixture: Fixture, side: Side, probes: list[Probe], check: Check) -> None:
        judge = _FixtureJudge(side)
        shown: dict[str, tuple[Probe, Trial]] = {}
        for probe, trial in zip(probes, compare(Recorded(fixture.records), side, probes, judge), strict=True):
            check.compared += "unasked" not in trial.actual
            if trial.field:
                check.differing += 1
                # One input of each case says more than several of the first.
                if len(shown) < _MOST_FINDINGS:
                    shown.setdefault(probe.id.partition("/")[0], (probe, trial))
        check.not_compared = dict(judge.not_compared)
        check.findings = [self._finding(job, fixture.header.oracle, *each) for each in shown.values()]

    def _differs_alone(self, job: Job, probe: Probe, record: Record) -> bool:
        """Whether a restarted candidate gets it wrong too. A race needs no earlier case."""
        if probe.request["op"] == "threads" or self._restarts >= _MOST_RESTARTS:
            return True
        self._restarts += 1
        self._loader.forget()
        side = Side(self._loader, job.model, decodes=True)
        [trial] = compare(Recorded({probe.id: record}), side, [probe], _FixtureJudge(side))
        return bool(trial.field)

    def _finding(self, job: Job, oracle: str, probe: Probe, trial: Trial) -> Finding:
        record, actual, field = trial.expected, trial.actual, trial.field or ""
        expected, replay = as_outcome(record, field), [*job.replay, "--case", probe.id]
        if "sums" in record:
            replay.append("--explain")
        cause = probe.catches
        if not trial.fatal and not self._differs_alone(job, probe, record):
            cause, replay = f"only after the cases before it: {cause}", job.replay_of_model
        if self._explain:
            with Loader(open_library(oracle)) as reference:
                [expected] = Side(reference, job.model, decodes=True, reference=True).answer([probe])
        if field == "text" and "undecodable" in actual:
            actual = actual["undecodable"]
        return Finding(
            field="load" if "at" in actual or "at" in record else field,
            request=probe.request,
            expected=expected,
            actual=actual,
            replay=replay,
            case=f"{job.corpus_name}/{probe.id}",
            cause=cause,
        )
