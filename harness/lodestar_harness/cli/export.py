"""`lodestar export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from lodestar_harness.cli.options import Lowercase, ModelName, Pattern, Seed
from lodestar_harness.export import vectors
from lodestar_harness.export.run import check_destination, run_export
from lodestar_harness.files import write_atomically
from lodestar_harness.models.loading import model_to_load


def export(
    model: ModelName,
    out: Annotated[
        Path,
        Option(metavar="FILE", help="NAME.jsonl or NAME.jsonl.gz; or NAME.inp, with NAME.out beside it."),
    ],
    schema: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the JSON Schema of a line.")
    ] = None,
    oracle: Annotated[
        str | None, Option(help="Who gives the outputs. By default, the pinned reference of the format.")
    ] = None,
    seed: Seed = 0,
    longest: Annotated[
        int | None, Option(min=1, metavar="N", help="Leave out inputs of more than N characters or ids.")
    ] = None,
    lowercase: Lowercase = None,
    pattern: Pattern = None,
) -> None:
    """Write test vectors: inputs with the oracle's whole outputs, for a tokenizer in any language."""
    check_destination(out)
    run_export(model_to_load(model, lowercase, pattern), out, oracle=oracle, seed=seed, longest=longest)
    if schema:
        write_atomically(schema, vectors.schema())
