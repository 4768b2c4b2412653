"""The command's conduct with scripted libraries, then its worker with the real ones."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest

from lodestar import Tokenizer
from lodestar_harness.adapters.launching import WorkerFailedError
from lodestar_harness.bench import runner
from lodestar_harness.bench.inputs import Text, bench_models, natural_texts
from lodestar_harness.bench.plan import TITLES, Job
from lodestar_harness.bench.series import read_series
from lodestar_harness.cli.main import main
from lodestar_harness.fixtures.suites import SMALL_MODELS

BPE, UNIGRAM, PROTO = (str(SMALL_MODELS / n) for n in ("bytelevel.json", "unigram.json", "unigram.model"))
DOCUMENTS = ["The first document.", "Und noch ein Text, mit Umlauten: äöü.", "def third(): return 3"]


def bench(*arguments):
    with pytest.raises(SystemExit) as exit_:
        main(["bench", *arguments])
    return exit_.value.code


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    """Runs the row `ids` with the given speeds, by library. Gives the status, the row and who ran on it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lodestar_harness.bench.plan.random_letters", lambda: Text.of("letters", ["qzx"]))
    Path("mine.txt").write_text("\n".join(DOCUMENTS), "utf-8")

    def run(speeds, *arguments, inexact=(), refusing=()):
        order = []

        def launch(self, job, checked):
            name = job.library.partition("==")[0]
            order.extend([name] * (job.text.name == "mine" and job.limit != 1))
            if name in refusing:
                raise WorkerFailedError("cannot load")
            checksums = [*range(checked - 1), int(name in inexact)] if checked else []
            return runner._Reply({"speed": speeds.get(name, 1)}, checksums)

        monkeypatch.setattr(runner.Runner, "_launch", launch)
        status = bench(
            "--model", BPE, "--text", "mine.txt", "--row", "ids", "--record", "s.jsonl", *arguments
        )
        return status, read_series(Path("s.jsonl"))[-1].rows[0], order

    return run


def test_contenders_alternate_and_laggards_run_once(scripted):
    status, row, order = scripted({"lodestar": 200, "gigatoken": 100}, "--check")
    assert (status, row.verdict, row.bar.name) == (0, "met", "gigatoken 0.10.0")
    assert order[0] == "tokenizers", "the reference comes first"
    assert order[-4:] == ["gigatoken", "lodestar", "lodestar", "gigatoken"]
    assert order.count("tokie") == 1


def test_one_slow_run_does_not_put_a_peer_out(scripted):
    _, row, order = scripted({"lodestar": 400, "gigatoken": 100, "tokie": 50}, "--runs", "5")
    assert (len(row.bar.samples), order.count("tokie")) == (5, 3)


def test_a_loss_fails_only_a_check(scripted):
    status, row, _ = scripted({"lodestar": 80, "tokie": 100})
    assert (status, row.verdict, len(row.ours.samples)) == (0, "slower", 7)
    assert scripted({"lodestar": 80, "tokie": 100}, "--check")[0] == 1


def test_a_peer_with_other_ids_is_no_bar(scripted):
    speeds = {"lodestar": 200, "tokie": 900, "gigatoken": 100}
    status, row, order = scripted(speeds, "--check", inexact=["tokie"], refusing=["fastokens"])
    assert (status, row.bar.name, order.count("tokie")) == (0, "gigatoken 0.10.0", 1)
    assert {entry.problem for entry in row.others} == {"", "cannot load", "differs on 1 of 3 documents"}


@pytest.mark.parametrize("fault", ["inexact", "refusing"])
def test_our_own_fault_always_fails(scripted, fault):
    status, row, _ = scripted({"lodestar": 200}, **{fault: ["lodestar"]})
    assert (status, row.verdict) == (1, "wrong")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--row", "id"], "no row 'id'"),
        (["--row", "sentencepiece"], "applies to these models"),
        (["--check", "--runs", "1"], "three runs"),
        (["--cpu-time", "--row", "threads"], "what threads gain"),
        (["--text", "empty.txt"], "is empty"),
        (["--text", "mine.txt"], "Rename one"),
        (["--record", "mine.txt"], "not a benchmark record"),
    ],
)
def test_bad_requests_end_before_any_run(scripted, capsys, arguments, message):
    Path("empty.txt").write_text("\n\n")
    assert bench("--model", BPE, "--text", "mine.txt", *arguments) == 2
    assert message in capsys.readouterr().err


def test_documents_are_distinct():
    assert Text.of("t", ["a", "", "b", "a", "c"], limit=2).documents == ["a", "b"]
    [built_in] = natural_texts([], None)
    assert built_in.size > 1_000_000


def test_the_worker_reports_checksums_of_the_ids(tmp_path):
    job = Job("lodestar", bench_models([BPE], None)[0], Text.of("mine", DOCUMENTS))
    reply = runner.Runner(tmp_path, runs=1, cpu_time=False)._launch(job, 2)
    rows = [Tokenizer.from_file(BPE).encode(text, add_special_tokens=False).ids for text in DOCUMENTS[:2]]
    assert reply.checksums == [zlib.crc32(np.array(ids, "<u4")) for ids in rows]
    assert {"speed", "load", "import", "allocations"} <= reply.figures.keys()


@pytest.mark.nightly
def test_every_row_runs_with_the_real_peers(tmp_path):
    text = tmp_path / "code.jsonl"
    text.write_text("\n".join(json.dumps({"text": d}) for d in natural_texts([], None)[0].documents[:400]))
    models = ["--model", "gpt2", "--model", UNIGRAM, "--model", PROTO]
    files = ["--text", str(text), "--out", str(tmp_path), "--record", str(tmp_path / "series.jsonl")]
    assert bench(*models, *files, "--runs", "1") == 0
    [results] = read_series(tmp_path / "series.jsonl")
    assert {row.kind for row in results.rows} == set(TITLES)
    assert all(row.ours.counts for row in results.rows)
    assert all(row.verdict for row in results.rows if row.target)
    assert all(entry.samples for entry in results.rows[0].others), "every peer runs GPT-2"
