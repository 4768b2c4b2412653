"""`lodestar diff`: search live for differences between two tokenizers."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lodestar_harness.cli.options import (
    HtmlFile,
    JsonFile,
    JunitFile,
    Lowercase,
    ModelName,
    Pattern,
    TextField,
    TextSources,
)
from lodestar_harness.compare.coverage import required_names
from lodestar_harness.diff.invocation import Invocation, diff_and_publish
from lodestar_harness.diff.plan import DEFAULT_CASES
from lodestar_harness.diff.replaying import read_replay
from lodestar_harness.diff.run import Settings
from lodestar_harness.diff.sides import TIMEOUT
from lodestar_harness.errors import CannotRunError
from lodestar_harness.protocol import FIELDS


def diff(
    model: ModelName,
    other: Annotated[
        str | None, Argument(metavar="[OTHER]", help="A second model, which the candidate reads instead.")
    ] = None,
    candidate: Annotated[
        str | None,
        Option(
            help="lodestar, a library (tokie, tokenizers==1.0.0), FILE.py or cmd:PROGRAM. By default "
            "lodestar, or the pinned reference of OTHER."
        ),
    ] = None,
    oracle: Annotated[
        str | None, Option(help="Any of those. By default, the pinned reference of the model's format.")
    ] = None,
    text: TextSources = None,
    field: TextField = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run --text on this Dask cluster.")
    ] = None,
    seed: Annotated[int, Option(help="Chooses the random inputs.")] = 0,
    cases: Annotated[
        int | None,
        Option(
            min=0,
            help="Random inputs, beside the fixed sweeps. With 0, only --text and the witnesses of two files "
            f"are compared. By default {DEFAULT_CASES:,}, or a few once two files are proved equal.",
        ),
    ] = None,
    thorough: Annotated[
        bool, Option("--thorough", help="Every code point and vocabulary entry, and five times the cases.")
    ] = False,
    ids_only: Annotated[bool, Option("--ids-only", help="Compare ids and decoded text alone.")] = False,
    replay: Annotated[str | None, Option(metavar="REQUEST", help="Compare this one input.")] = None,
    waivers: Annotated[Path | None, Option(help="A YAML file of accepted differences.")] = None,
    require: Annotated[
        list[str] | None, Option(help="Fail if this field, option or operation is not offered; or `all`.")
    ] = None,
    timeout: Annotated[
        float, Option(min=0.1, help="Seconds after which a short input counts as a hang.")
    ] = TIMEOUT,
    lowercase: Lowercase = None,
    pattern: Pattern = None,
    save: Annotated[Path | None, Option(help="Write the findings as a corpus, ready to freeze.")] = None,
    json: JsonFile = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
) -> None:
    """Search for inputs on which a candidate departs from the oracle, shrink them and name their causes."""
    required = required_names(require or ())
    if ids_only and (left_out := required & {*FIELDS[1:], "scores", "nbest"}):
        raise CannotRunError(f"--ids-only leaves out {min(left_out)}, which --require asks for. Drop either.")
    if scheduler and not text:
        raise CannotRunError("--scheduler spreads the work of --text. Give --text too.")
    if cases == 0 and not (text or replay or other):
        raise CannotRunError("With --cases 0, nothing would be compared. Give --text too.")
    if replay is not None and text:
        raise CannotRunError("--replay compares one input alone. Leave out --text.")
    invocation = Invocation(model, candidate, oracle, timeout, lowercase, pattern, ids_only, other, required)
    settings = Settings(
        model,
        invocation.command,
        seed=seed,
        cases=cases,
        thorough=thorough,
        replay=None if replay is None else read_replay(replay),
        waivers=waivers,
        require=require or (),
        texts=text or (),
        field=field,
        scheduler=scheduler,
    )
    raise typer.Exit(diff_and_publish(invocation, settings, save=save, json=json, junit=junit, html=html))
