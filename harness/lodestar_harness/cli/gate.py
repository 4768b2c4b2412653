"""`lodestar gate`."""

from dataclasses import replace
from typing import Annotated

from typer import Exit, Option

from lodestar_harness.adapters.candidate import Candidate
from lodestar_harness.adapters.opening import TIMEOUT, open_candidate
from lodestar_harness.cli.options import (
    AllowMissing,
    Corpora,
    FixtureFolder,
    HtmlFile,
    JsonFile,
    JunitFile,
    ModelFolder,
    Models,
    SuiteName,
)
from lodestar_harness.compare.coverage import required_names
from lodestar_harness.compare.side import Asker
from lodestar_harness.errors import CannotRunError
from lodestar_harness.fixtures.selection import select
from lodestar_harness.fixtures.suites import Job, read_suite
from lodestar_harness.gate.replay import Replayer
from lodestar_harness.processes import process_pool
from lodestar_harness.report import Check, Report, Section, publish
from lodestar_harness.terminal import progress


def _sampled(
    jobs: list[Job], require: list[str], unseeded: bool, candidate: Candidate | None = None
) -> Section:
    from lodestar_harness.sampling.suite import gate_sampling

    return gate_sampling(candidate or open_candidate("lodestar"), jobs, require=require, unseeded=unseeded)


def gate(
    suite: SuiteName = "default",
    candidate: Annotated[
        str, Option(metavar="NAME", help="lodestar, LIBRARY[==VERSION], FILE.py or cmd:PROGRAM.")
    ] = "lodestar",
    model: Models = None,
    corpus: Corpora = None,
    case: Annotated[list[str] | None, Option(metavar="ID", help="Only this case. Repeatable.")] = None,
    models: ModelFolder = None,
    fixtures: FixtureFolder = None,
    allow_missing: AllowMissing = False,
    require: Annotated[
        list[str] | None, Option(metavar="NAME", help="Fail if this field, option or format is not offered.")
    ] = None,
    explain: Annotated[
        bool,
        Option("--explain", help="Ask the oracle for its side of each mismatch, installing it if need be."),
    ] = False,
    unseeded: Annotated[
        bool, Option("--unseeded", help="Also test a sampler that takes no seed. The verdict can then vary.")
    ] = False,
    timeout: Annotated[
        float, Option(min=0.001, help="Seconds that a candidate may take over an input.")
    ] = TIMEOUT,
    json: JsonFile = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
) -> None:
    """Replay the frozen fixtures against a tokenizer."""
    cases, required = case or [], sorted(required_names(require or []))
    selection = select(
        read_suite(suite, fixtures),
        models=model or [],
        corpora=corpus or [],
        folder=models,
        allow_missing=allow_missing,
    )
    if candidate != "lodestar":
        for jobs in (selection.exact, selection.sampling):
            jobs[:] = [replace(job, candidate=candidate) for job in jobs]

    exact = Section(name="exact")
    exact.checks = [Check(model=name, name="model", skipped=why) for name, why in selection.missing.items()]
    sections = [exact] if selection.exact or selection.missing else []
    sampling = [] if cases else selection.sampling
    with Asker(open_candidate(candidate, timeout=timeout)) as asker, process_pool(1) as pool:
        # Both sections at once, but not for another's program, which may not bear being run twice.
        at_once = sampling and selection.exact and candidate == "lodestar"
        aside = pool.submit(_sampled, sampling, required, unseeded) if at_once else None
        replayer = Replayer(asker, require=required, explain=explain)
        with progress("Replaying", len(selection.exact)) as advance:
            for job in selection.exact:
                exact.checks += filter(None, [replayer.replay(job, cases)])
                advance(1)
        if unknown := [name for name in cases if name not in replayer.cases_seen]:
            raise CannotRunError(f"No selected corpus has the case {unknown[0]!r}. Give an `id` from one.")
        if sampling:
            sections.append(
                aside.result() if aside else _sampled(sampling, required, unseeded, asker.candidate)
            )

    sources = ", ".join(sorted(replayer.oracles)).replace("==", " ")
    oracle = f"the frozen outputs of {sources}" if sources else "the frozen fixtures"
    report = Report(command="gate", candidate=asker.candidate.label, oracle=oracle, sections=sections)
    raise Exit(publish(report, json=json, junit=junit, html=html))
