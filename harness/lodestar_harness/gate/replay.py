"""Holds a candidate to one fixture."""

from collections import Counter
from collections.abc import Collection, Sequence

from lodestar_harness.adapters.opening import open_library
from lodestar_harness.compare.coverage import unmet
from lodestar_harness.compare.side import Asker
from lodestar_harness.fixtures.exact import read_current
from lodestar_harness.fixtures.records import CHECKED, Record, as_outcome, departure, fields_in
from lodestar_harness.fixtures.suites import Job
from lodestar_harness.inputs.probes import Probe, read_probes
from lodestar_harness.protocol import Outcome, failed
from lodestar_harness.report import Check, Finding
from lodestar_harness.report.wording import counted

_MOST_FINDINGS = 3


def _selected(probe: Probe, cases: Collection[str]) -> bool:
    return not cases or any(f"{probe.id}/".lower().startswith(f"{case.lower()}/") for case in cases)


class Replayer:
    def __init__(self, asker: Asker, *, require: Sequence[str] = (), explain: bool = False) -> None:
        self._asker, self._require, self._explain = asker, require, explain
        self.oracles: set[str] = set()
        self.cases_seen: set[str] = set()

    def replay(self, job: Job, cases: Collection[str] = ()) -> Check | None:
        """None if `cases` are named and the job has none of them."""
        everything = read_probes(job.corpus, job.model)
        chosen = [probe for probe in everything if _selected(probe, cases)]
        if cases and not chosen:
            return None
        self.cases_seen.update(case for case in cases if any(_selected(p, [case]) for p in chosen))
        fixture = read_current(job, everything)
        frozen = [(probe, fixture.records[probe.id]) for probe in chosen]
        frozen = [(probe, record) for probe, record in frozen if "unasked" not in record]

        check = Check(model=job.name, name=job.corpus_name)
        candidate = self._asker.candidate
        if not frozen:
            check.skipped = "no case applies to this model and its oracle"
        elif job.model["format"] not in candidate.offer.formats:
            check.skipped = f"does not read {job.model['format']} files"
            check.not_compared = {job.model["format"]: len(frozen)}
        elif frozen[0][0].variant is None and failed(refusal := self._asker.load(job.model)):
            check.compared = check.differing = 1
            request = {"op": "load", **job.model}
            check.findings = [
                Finding(field="load", request=request, expected={}, actual=refusal, replay=job.replay)
            ]
        else:
            self._compare(job, fixture.header.oracle, frozen, check)
        if check.compared:
            self.oracles.add(fixture.header.oracle)
        if len(frozen) < len(chosen):
            check.note = f"{counted(len(chosen) - len(frozen), 'case')} beyond the oracle"
        check.failure = unmet(check.not_compared, self._require, candidate)
        return check

    def _compare(self, job: Job, oracle: str, frozen: list[tuple[Probe, Record]], check: Check) -> None:
        not_compared: Counter[str] = Counter()
        shown: dict[str, tuple[Probe, Record, Outcome, str]] = {}
        outcomes = self._asker.ask(job.model, (probe for probe, _ in frozen))
        offer = None
        for (probe, record), actual in zip(frozen, outcomes, strict=True):
            if "unasked" in actual:
                not_compared[actual["unasked"]] += 1
                continue
            if offer is not self._asker.candidate.offer:
                offer = self._asker.candidate.offer
                fields = {*offer.fields, *["text"] * ("decode" in offer.operations)}
                missing = [field for field in CHECKED if field not in fields]
            if missing and not failed(actual) and not fields.issuperset(present := fields_in(record)):
                not_compared.update("decode" if f == "text" else f for f in missing if f in present)
            check.compared += 1
            if field := departure(record, actual, fields):
                check.differing += 1
                # One input of each case says more than several of the first.
                if len(shown) < _MOST_FINDINGS:
                    shown.setdefault(probe.id.partition("/")[0], (probe, record, actual, field))
        check.not_compared = dict(not_compared)
        check.findings = [self._finding(job, oracle, *mismatch) for mismatch in shown.values()]

    def _finding(
        self, job: Job, oracle: str, probe: Probe, record: Record, actual: Outcome, field: str
    ) -> Finding:
        expected, replay = as_outcome(record, field), [*job.replay, "--case", probe.id]
        if "sums" in record:
            replay.append("--explain")
        if self._explain:
            with Asker(open_library(oracle)) as reference:
                [expected] = reference.ask(job.model, [probe])
        if field == "text" and "undecodable" in actual:
            actual = actual["undecodable"]
        return Finding(
            field="load" if "at" in actual or "at" in record else field,
            request=probe.request,
            expected=expected,
            actual=actual,
            replay=replay,
            case=f"{job.corpus_name}/{probe.id}",
            cause=probe.catches,
        )
