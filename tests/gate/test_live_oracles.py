"""The gate and the fixtures, against the real libraries."""

import pytest

from lodestar_harness.corpus.suites import FIXTURES

pytestmark = pytest.mark.nightly


@pytest.mark.parametrize("oracle", ["tokenizers==0.23.3", "sentencepiece", "tiktoken"])
def test_an_oracle_passes_its_own_fixtures(run, oracle):
    assert run("gate", "--candidate", oracle).status == 0


def test_the_gate_finds_the_truncation_defect_of_0_23_1(run):
    result = run("gate", "--model", "wordpiece", "--corpus", "windows", "--candidate", "tokenizers==0.23.1")
    assert result.status == 1
    assert all(case in result.out for case in ("overflow-to-the-end", "left-keeps-word-ids", "odd-budget"))


def test_explain_shows_the_oracles_side_of_a_checksum(run):
    arguments = [
        "gate",
        "--model",
        "wordpiece",
        "--case",
        "truncation-grid",
        "--candidate",
        "tokenizers==0.23.1",
    ]
    assert "checksum" in run(*arguments).out
    explained = run(*arguments, "--explain")
    assert (explained.status, "checksum" in explained.out) == (1, False)


def test_freezing_into_an_empty_folder_gives_the_committed_bytes(run, tmp_path):
    selection = ["--corpus", "generated", "--corpus", "pipelines", "--corpus", "panics"]
    assert run("freeze", *selection, "--fixtures", tmp_path).status == 0
    written = list(tmp_path.glob("*/*.jsonl"))
    assert len(written) > 20
    for path in written:
        assert path.read_bytes() == (FIXTURES / "default" / path.relative_to(tmp_path)).read_bytes(), path
