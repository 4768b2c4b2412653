"""The drift of a whole suite as a report: ids first, then other fields, lost coverage, and the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from lodestar_harness.protocol import size_of
from lodestar_harness.report import Check, Finding, Report, Section
from lodestar_harness.report.sentences import counted, finding_lines, title
from lodestar_harness.suites.freeze.causes import by_cause
from lodestar_harness.suites.freeze.drift import Case, Drift
from lodestar_harness.suites.records import as_outcome
from lodestar_harness.terminal import escape

# A text that is refused, or a model that no longer loads, has lost its ids too.
_OF_IDS = ("ids", "paths", "merges", "vocab", "failure", "load")
_MOST_FIXTURES_NAMED = 3
_MOST_FINDINGS_SHOWN = 20


def _finding(cause: str, field: str, cases: list[Case], oracle: str) -> Finding:
    """A short case that was frozen whole shows the most."""
    case = min(cases, key=lambda each: ("sums" in each.was, size_of(each.probe.request)))
    return Finding(
        field=field,
        request=case.probe.request,
        expected=as_outcome(case.was, field),
        actual=as_outcome(case.now, field),
        replay=[*case.job.replay, "--case", case.probe.id, "--candidate", oracle, "--explain"],
        case=f"{case.job.name}/{case.job.corpus_name}/{case.probe.id}",
        cause=f"{'what is refused' if field == 'failure' else field} changed {cause}",
        count=len(cases),
    )


def _moved(name: str, drifts: list[Drift], *, of_ids: bool) -> Section:
    every = [case for drift in drifts for case in drift.cases]
    oracles = {drift.job.fixture: drift.oracle for drift in drifts}
    by_field = defaultdict(list)
    for case in every:
        if case.moved and (case.moved in _OF_IDS) == of_ids:
            by_field[case.moved].append(case)
    check = Check(model="suite", name=name, compared=len(every), differing=sum(map(len, by_field.values())))
    for field, moved in by_field.items():
        for cause, cases in by_cause(moved, every):
            check.findings.append(_finding(cause, field, cases, oracles[cases[0].job.fixture]))
    check.findings.sort(key=lambda finding: -finding.count)
    return Section(name=name, checks=[check])


def _lost(drifts: list[Drift]) -> Section:
    lost = sum((drift.lost for drift in drifts), Counter[str]())
    checks = [
        Check(model="suite", name=name, failure=f"no longer compared in {counted(count, 'case')}")
        for name, count in lost.most_common()
    ]
    return Section(name="lost coverage", checks=checks)


def _changes(changes: list[tuple[str, str]]) -> Section:
    """One that many fixtures share is told once."""
    fixtures = defaultdict(list)
    for fixture, change in changes:
        fixtures[change].append(fixture)
    checks = []
    for change, names in fixtures.items():
        named = counted(len(names), "fixture") if names[_MOST_FIXTURES_NAMED:] else ", ".join(names)
        checks.append(Check(model="suite", name=named, failure=change))
    return Section(name="other changes", checks=checks)


def drift_report(drifts: list[Drift], other_changes: list[tuple[str, str]]) -> Report:
    """`other_changes` are those of files that are no exact fixtures, each after its name."""
    changes = [
        (f"{each.job.name}/{each.job.corpus_name}", change) for each in drifts for change in each.changes
    ]
    was = ", ".join(sorted({drift.old_oracle for drift in drifts} - {""})) or "no oracle"
    return Report(
        command="freeze",
        candidate=", ".join(sorted({drift.oracle for drift in drifts})) or "the oracles",
        oracle=f"the frozen outputs of {was}",
        sections=[
            _moved("ids", drifts, of_ids=True),
            _moved("decoded text and other fields", drifts, of_ids=False),
            _lost(drifts),
            _changes(changes + other_changes),
        ],
    )


def drift_lines(report: Report) -> Iterator[str]:
    """For the terminal. An oracle's side is what was frozen, and a candidate's is what would be."""
    ids, fields, lost, changes = report.sections
    for section in (ids, fields):
        [check] = section.checks
        if check.compared:
            moved = f"{check.differing:,} of {counted(check.compared, 'case')} moved"
            yield f"{section.name}: {moved if check.differing else 'no output moved'}"
        for finding in check.findings[:_MOST_FINDINGS_SHOWN]:
            yield f"  {title(finding)}"
            yield from (f"    {line}" for line in finding_lines(finding))
        if more := check.findings[_MOST_FINDINGS_SHOWN:]:
            yield f"  {counted(len(more), 'more cause')}: see --html or --json"
    if lost.checks:
        yield "lost coverage, which the new oracle does not offer and the gate will not compare:"
        yield from (escape(f"  {check.name}: {check.failure}") for check in lost.checks)
    yield from (escape(f"{check.name}: {check.failure}") for check in changes.checks)
