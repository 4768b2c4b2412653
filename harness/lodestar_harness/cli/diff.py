"""`lodestar diff`: search live for differences between two tokenizers."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lodestar_harness.adapters.environments import oracle_for
from lodestar_harness.cli.options import (
    HtmlFile,
    JsonFile,
    JunitFile,
    Lowercase,
    ModelName,
    TextField,
    TextFiles,
)
from lodestar_harness.compare.coverage import required_names
from lodestar_harness.diff.plan import DEFAULT_CASES
from lodestar_harness.diff.replaying import as_cases, read_replay
from lodestar_harness.diff.run import Settings, run_diff
from lodestar_harness.diff.sides import TIMEOUT, Sides
from lodestar_harness.errors import CannotRunError
from lodestar_harness.inputs.cases import write_corpus
from lodestar_harness.models.finding import find_model
from lodestar_harness.protocol import Model, model_at
from lodestar_harness.report import publish


def diff(
    model: ModelName,
    candidate: Annotated[
        str, Option(help="lodestar, a library (tokie, tokenizers==1.0.0), FILE.py or cmd:PROGRAM.")
    ] = "lodestar",
    oracle: Annotated[
        str | None, Option(help="Any of those. By default, the pinned reference of the model's format.")
    ] = None,
    text: TextFiles = None,
    field: TextField = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run --text on this Dask cluster.")
    ] = None,
    seed: Annotated[int, Option(help="Chooses the random inputs.")] = 0,
    cases: Annotated[
        int, Option(min=0, help="Random inputs, beside the fixed sweeps. With 0, only --text is compared.")
    ] = DEFAULT_CASES,
    thorough: Annotated[
        bool, Option("--thorough", help="Every code point and vocabulary entry, and five times the cases.")
    ] = False,
    replay: Annotated[str | None, Option(metavar="REQUEST", help="Compare this one input.")] = None,
    waivers: Annotated[Path | None, Option(help="A YAML file of accepted differences.")] = None,
    require: Annotated[
        list[str] | None, Option(help="Fail if this field, option or operation is not offered; or `all`.")
    ] = None,
    timeout: Annotated[
        float, Option(min=0.1, help="Seconds after which a short input counts as a hang.")
    ] = TIMEOUT,
    lowercase: Lowercase = None,
    pattern: Annotated[str | None, Option(help="For a tiktoken rank file: its split pattern.")] = None,
    save: Annotated[Path | None, Option(help="Write the findings as a corpus, ready to freeze.")] = None,
    json: JsonFile = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
) -> None:
    """Search for inputs on which a candidate departs from the oracle, shrink them and name their causes."""
    required_names(require or ())
    if scheduler and not text:
        raise CannotRunError("--scheduler spreads the work of --text. Give --text too.")
    if not (cases or text or replay):
        raise CannotRunError("With --cases 0, nothing would be compared. Give --text too.")
    if replay is not None and text:
        raise CannotRunError("--replay compares one input alone. Leave out --text.")
    described = _model(model, lowercase, pattern)
    command = ["lodestar", "diff", model, "--candidate", candidate]
    for flag, value in (("--oracle", oracle), ("--pattern", pattern), ("--timeout", timeout)):
        command += [] if value in (None, TIMEOUT) else [flag, str(value)]
    command += [] if lowercase is None else ["--lowercase" if lowercase else "--no-lowercase"]
    report = run_diff(
        Sides(described, oracle or oracle_for(described), candidate, timeout),
        Settings(
            model,
            command,
            seed=seed,
            cases=cases,
            thorough=thorough,
            replay=None if replay is None else read_replay(replay),
            waivers=waivers,
            require=require or (),
            texts=text or (),
            field=field,
            scheduler=scheduler,
        ),
    )
    status = publish(report, json=json, junit=junit, html=html)
    findings = [finding for check in report.checks() for finding in check.findings]
    if save and findings:
        write_corpus(save, as_cases(findings))
    raise typer.Exit(status)


def _model(name: str, lowercase: bool | None, pattern: str | None) -> Model:
    model = find_model(name, lowercase) if pattern is None else model_at(name, pattern=pattern)
    if model["format"] == "vocab.txt" and model["lowercase"] is None:
        raise CannotRunError(
            f"{model['path']} does not say whether to lowercase. Give --lowercase or --no-lowercase."
        )
    if model["format"] == "tiktoken" and pattern is None:
        raise CannotRunError(f"{model['path']} does not hold its split pattern. Give it with --pattern.")
    return model
