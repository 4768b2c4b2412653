import json
from pathlib import Path

import pytest

from cli.running import run  # noqa: F401


@pytest.fixture
def diff(run, tmp_path, monkeypatch):  # noqa: F811
    """Runs `lodestar diff`, which must exit with `status`. Gives the report's one check."""
    monkeypatch.chdir(Path(__file__).parents[2])  # where the oracles are installed already

    def check(*arguments, status):
        run("diff", *arguments, "--json", tmp_path / "report.json", status=status)
        [only] = json.loads((tmp_path / "report.json").read_bytes())["sections"][0]["checks"]
        return only

    return check
