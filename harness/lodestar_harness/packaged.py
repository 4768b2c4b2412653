"""Where the corpora, fixtures and small models that ship with the harness are."""

from importlib.resources import files
from pathlib import Path

CORPORA = Path(str(files("lodestar_corpora")))
FIXTURES = Path(str(files("lodestar_fixtures")))
SMALL_MODELS = FIXTURES / "models"
