"""One whole `diff`, from the settings to the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from lodestar_harness.compare.comparison import Comparison
from lodestar_harness.compare.coverage import unmet
from lodestar_harness.diff.documents import compare_documents
from lodestar_harness.diff.findings import findings_in
from lodestar_harness.diff.plan import DEFAULT_CASES, plan
from lodestar_harness.diff.replaying import replay_argument
from lodestar_harness.diff.searcher import Searcher
from lodestar_harness.diff.sides import Sides
from lodestar_harness.diff.subject import Subject, read_subject
from lodestar_harness.diff.tally import Tally
from lodestar_harness.diff.waivers import Waiver, read_waivers
from lodestar_harness.inputs.texts import read_documents, total_bytes
from lodestar_harness.protocol import Outcome, Request, failed, load_request
from lodestar_harness.report import Check, Finding, Report, Section
from lodestar_harness.terminal import progress


@dataclass(frozen=True)
class Settings:
    name: str
    """The model, as the user named it."""
    command: Sequence[str]
    """What a replay command starts with."""
    seed: int = 0
    cases: int = DEFAULT_CASES
    thorough: bool = False
    replay: Request | None = None
    waivers: Path | None = None
    require: Sequence[str] = ()
    texts: Sequence[Path] = ()
    field: str | None = None
    scheduler: str | None = None


def run_diff(sides: Sides, settings: Settings) -> Report:
    with sides.opened() as (comparison, loaded):
        return _search(sides, comparison, loaded, settings)


def _search(sides: Sides, comparison: Comparison, loaded: Outcome, settings: Settings) -> Report:
    if failed(loaded):
        checks = [_refusal(sides, loaded, settings)]
    else:
        subject = read_subject(sides.model)
        waivers = read_waivers(settings.waivers, subject.lexicon) if settings.waivers else []
        checks = [_replay_waiver(waiver, comparison, subject, settings) for waiver in waivers]
        # The user's files first, so that a fault in one of them is reported at once.
        tally = _documents(sides, settings) if settings.texts else Tally()
        tally.absorb(_generated(comparison, subject, settings))
        checks.insert(0, _check(tally, comparison, subject, waivers, settings))
    return Report(
        command="diff",
        candidate=comparison.candidate.tokenizer.label,
        oracle=comparison.oracle.tokenizer.label,
        sections=[Section(name="search", checks=checks)],
    )


def _generated(comparison: Comparison, subject: Subject, settings: Settings) -> Tally:
    searcher = Searcher(comparison, subject)
    if settings.replay:
        searcher.check([settings.replay])
        return searcher.tally
    steps = list(plan(subject, seed=settings.seed, cases=settings.cases, thorough=settings.thorough))
    with progress("Searching", sum(step.size for step in steps)) as advance:
        for step in steps:
            step.work(searcher)
            advance(step.size)
    searcher.confirm()
    return searcher.tally


def _documents(sides: Sides, settings: Settings) -> Tally:
    with progress("Comparing your text", total_bytes(settings.texts)) as advance:
        files = (read_documents(path, field=settings.field, advance=advance) for path in settings.texts)
        return compare_documents(sides, chain.from_iterable(files), settings.scheduler)


def _refusal(sides: Sides, loaded: Outcome, settings: Settings) -> Check:
    finding = Finding(
        field="load",
        request=load_request(sides.candidate.model),
        expected={},
        actual=loaded,
        replay=list(settings.command),
        cause="refuses the model",
        stage="loader",
    )
    return Check(model=settings.name, name="load", compared=1, differing=1, findings=[finding])


def _replay_waiver(waiver: Waiver, comparison: Comparison, subject: Subject, settings: Settings) -> Check:
    searcher = Searcher(comparison, subject)
    waiver.causes = frozenset(searcher.check(waiver.requests))
    check = Check(model=settings.name, name=f"waiver {waiver.id}", compared=searcher.tally.compared)
    if not check.compared:
        check.failure = "its input cannot be compared with this candidate. Remove the waiver"
    elif not waiver.causes:
        check.failure = "its input no longer differs. Remove the waiver"
        check.replay = [*settings.command, "--replay", replay_argument(waiver.requests[0])]
    return check


def _check(
    tally: Tally, comparison: Comparison, subject: Subject, waivers: list[Waiver], settings: Settings
) -> Check:
    affected = sum(group.documents for group in tally.groups.values())
    left_out = {
        **tally.not_offered,
        **{f"{name}, which the oracle lacks": count for name, count in tally.oracle_lacks.items()},
        "inputs on which the oracle panics": tally.no_verdict,
        "inputs spared after a hang or thousands of differences": tally.spared,
    }
    shortfalls = (
        unmet(tally.not_offered, settings.require, comparison.candidate.tokenizer),
        unmet(tally.oracle_lacks, settings.require, comparison.oracle.tokenizer),
        f"the candidate kept breaking down, so {tally.abandoned:,} inputs were left" * bool(tally.abandoned),
    )
    return Check(
        model=settings.name,
        name="replay" if settings.replay else f"seed {settings.seed}",
        compared=tally.compared,
        differing=sum(group.count for group in tally.groups.values()),
        findings=findings_in(tally, subject, waivers, settings.command),
        not_compared={name: count for name, count in left_out.items() if count},
        failure="; ".join(filter(None, shortfalls)),
        figures={"share of documents": affected / tally.documents} if tally.documents else {},
        note=f"{affected:,} of your {tally.documents:,} documents differ" if tally.documents else "",
    )
