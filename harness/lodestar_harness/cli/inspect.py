"""`lodestar inspect`."""

from typing import Annotated

from typer import Argument

from lodestar_harness.cli.options import Lowercase, ModelName
from lodestar_harness.inspection import show_model


def inspect(
    model: ModelName,
    text: Annotated[str | None, Argument(help="Show what each stage does to this text.")] = None,
    lowercase: Lowercase = None,
) -> None:
    """Show which file a model is read from, its pipeline, and why it is refused if it is."""
    show_model(model, text, lowercase)
