"""The command's conduct with scripted libraries, then its worker with the real ones."""

import json
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lodestar import Tokenizer
from lodestar.corpus import Reading
from lodestar_bench.contests import BenchJob
from lodestar_bench.inputs import BenchText, bench_models, joined, natural_texts
from lodestar_bench.launcher import Launcher, Reply
from lodestar_bench.plan import TITLES, BenchOptions, plan
from lodestar_bench.series import read_series
from lodestar_cli.main import main
from lodestar_harness.adapters.scripts import WorkerFailedError
from lodestar_harness.suites.suite import SMALL_MODELS

BPE, UNIGRAM, PROTO = (str(SMALL_MODELS / n) for n in ("bytelevel.json", "unigram.json", "unigram.model"))
DOCUMENTS = ["The first document.", "Und noch ein Text, mit Umlauten: äöü.", "def third(): return 3"]


def bench(*arguments):
    with pytest.raises(SystemExit) as exit_:
        main(["bench", *arguments])
    return exit_.value.code


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    """Runs a row with the given speeds, by library. Gives the status, the row and who was timed on it.

    Those that are `inexact` differ on a document that the reference is given; `late`, on one that it is not.
    """
    monkeypatch.chdir(tmp_path)
    # Scripted speeds must not be kept where a real benchmark would find them.
    monkeypatch.setenv("LODESTAR_CACHE", str(tmp_path / "cache"))
    letters = BenchText.of("letters", ["qzx"])
    monkeypatch.setattr("lodestar_bench.sections.ids.random_letters", lambda: letters)
    documents = ["long " * 100_000, *DOCUMENTS]
    Path("mine.txt").write_text("\n".join(documents), "utf-8")

    def run(speeds, *arguments, row="ids", screened=None, inexact=(), late=(), refusing=()):
        order = []

        def reply(launcher, job, check):
            name = job.library.partition("==")[0]
            order.extend([name] * (job.text.name == "mine" and job.task == "ids"))
            if name in refusing:
                raise WorkerFailedError("cannot load")
            wrong = {documents[0]: name in inexact, documents[-1]: name in late}
            checked = job.text.documents[: launcher._text(job, check)[1]]
            figure = (speeds | (screened or {}) if job.task == "screen" else speeds).get(name, 1)
            figures = dict.fromkeys(["speed", "load", "import", "short", "peak"], figure)
            return Reply(figures, [len(document) + wrong.get(document, 0) for document in checked])

        monkeypatch.setattr(
            Launcher, "_launch", lambda self, jobs, check: [reply(self, j, check) for j in jobs]
        )
        status = bench("--model", BPE, "--text", "mine.txt", "--row", row, "--record", "s.jsonl", *arguments)
        return status, read_series(Path("s.jsonl"))[-1].rows[0], order

    return run


def test_contenders_alternate_and_laggards_are_only_screened(scripted):
    status, row, order = scripted({"lodestar": 200, "gigatoken": 100}, "--check")
    assert (status, row.verdict, row.bar.name) == (0, "met", "gigatoken 0.10.0")
    assert order == ["lodestar", "gigatoken", "gigatoken", "lodestar", "lodestar", "gigatoken"]
    assert [entry.name for entry in row.others if not entry.screened] == [row.bar.name]


def test_a_flattering_screening_neither_sets_the_bar_nor_hides_the_best_peer(scripted):
    _, row, order = scripted({"lodestar": 200, "gigatoken": 100, "tokie": 50}, screened={"tokie": 900})
    assert (row.bar.name, row.bar.samples, order.count("tokie")) == ("gigatoken 0.10.0", [100] * 3, 1)


def test_a_screening_is_kept_and_no_timing_is(scripted):
    scripted({"lodestar": 200, "gigatoken": 100, "tokie": 10})
    _, row, _ = scripted({"lodestar": 200, "gigatoken": 90, "tokie": 20})
    samples = {entry.name.split()[0]: entry.samples for entry in row.others}
    assert (samples["gigatoken"], samples["tokie"]) == ([90] * 3, [10])


def test_a_loss_fails_only_a_check(scripted):
    status, row, _ = scripted({"lodestar": 80, "tokie": 100})
    assert (status, row.verdict, len(row.ours.samples)) == (0, "slower", 7)
    assert scripted({"lodestar": 80, "tokie": 100}, "--check")[0] == 1


def test_a_clear_row_gets_its_runs_unless_the_time_is_up(scripted):
    assert len(scripted({"lodestar": 900, "tokie": 100})[1].bar.samples) == 3
    assert scripted({"lodestar": 900, "tokie": 100}, "--minutes", "0")[2] == ["lodestar", "tokie"]


def test_peers_can_be_named(scripted):
    _, row, _ = scripted({"lodestar": 200, "tokie": 100}, "--peer", "gigatoken")
    assert [entry.name for entry in row.others] == ["gigatoken 0.10.0"]


@pytest.mark.parametrize(("fault", "runs"), [("inexact", 0), ("late", 1)])
def test_a_peer_with_other_ids_is_no_bar(scripted, fault, runs):
    speeds = {"lodestar": 200, "tokie": 900, "gigatoken": 100}
    status, row, order = scripted(speeds, refusing=["fastokens"], **{fault: ["tokie"]})
    assert (status, row.bar.name, order.count("tokie")) == (0, "gigatoken 0.10.0", runs)
    assert [entry.name for entry in row.others if entry.wrong] == ["tokie 0.1.4"]
    assert "cannot load" in {entry.problem for entry in row.others}


@pytest.mark.parametrize(("ours", "status", "verdict"), [(98, 0, "met"), (80, 1, "slower")])
def test_a_draw_with_the_baseline_is_no_loss(scripted, ours, status, verdict):
    arguments = ["--baseline", sys.executable, "--check"]
    found, row, _ = scripted({"lodestar": ours, "baseline": 100}, *arguments, row="baseline")
    assert (found, row.text, row.verdict) == (status, "ids, mine", verdict)


def test_a_baseline_that_cannot_run_fails_a_check(scripted):
    arguments = ["--baseline", sys.executable, "--check"]
    assert scripted({}, *arguments, row="baseline", refusing=["baseline"])[0] == 1


@pytest.mark.parametrize("fault", ["inexact", "late", "refusing"])
def test_our_own_fault_always_fails(scripted, fault):
    status, row, _ = scripted({"lodestar": 200, "tokie": 100}, **{fault: ["lodestar"]})
    assert (status, row.verdict) == (1, "wrong")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--row", "id"], "no row 'id'"),
        (["--peer", "none"], "no peer 'none'"),
        (["--row", "steady"], "Give --steady"),
        (["--row", "training"], "Give --steady"),
        (["--baseline", "mine.txt"], "is no program"),
        (["--row", "sentencepiece"], "applies to these models"),
        (["--check", "--runs", "1"], "three runs"),
        (["--cpu-time", "--row", "threads"], "what threads gain"),
        (["--text", "empty.txt"], "is empty"),
        (["--text", "mine.txt"], "Rename one"),
        (["--record", "mine.txt"], "is an input"),
        (["--record", "notes.txt"], "not a benchmark record"),
    ],
)
def test_bad_requests_end_before_any_run(scripted, capsys, arguments, message):
    Path("empty.txt").write_text("\n\n")
    Path("notes.txt").write_text("notes\n")
    assert bench("--model", BPE, "--text", "mine.txt", *arguments) == 2
    assert message in capsys.readouterr().err


def test_documents_are_distinct():
    assert BenchText.of("t", ["a", "", "b", "a", "c"], limit=2).documents == ["a", "b"]
    [built_in] = natural_texts([], Reading())
    assert built_in.size > 1_000_000


def test_joining_keeps_all_the_text():
    text = BenchText.of("t", [f"{number} " * 500 for number in range(1000)])
    start, rest = joined(text).documents
    assert len(rest) > len(start) >= 500_000
    assert f"{start}\n{rest}" == "\n".join(text.documents)


@pytest.mark.parametrize("task", ["ids", "steady", "long", "screen"])
def test_the_worker_reports_checksums_of_the_ids(tmp_path, task):
    job = BenchJob("lodestar", bench_models([BPE], None)[0], BenchText.of("mine", DOCUMENTS), task)
    launcher = Launcher(tmp_path)
    launcher._environment["PYTHONPYCACHEPREFIX"] = ""
    [reply] = launcher._launch([job], check=True)
    rows = [Tokenizer.from_file(BPE).encode(text, add_special_tokens=False).ids for text in DOCUMENTS]
    assert reply.checksums == [zlib.crc32(np.array(ids, "<u4")) for ids in rows]
    assert {"speed", "load"} <= reply.figures.keys()


def test_every_phase_has_a_time_and_a_floor(tmp_path):
    contests = plan(BenchOptions([BPE], kinds=["phases"]), tmp_path)
    launcher = Launcher(tmp_path)
    launcher._environment["PYTHONPYCACHEPREFIX"] = ""
    for job in (contests[0].ours, contests[0].others[0][1]):
        [reply] = launcher._launch([replace(job, limit=100_000)], check=False)
        *phases, whole = (reply.figures[contest.figure] for contest in contests)
        assert min(phases) > 0
        assert sum(phases) == pytest.approx(whole)


@pytest.mark.nightly
def test_every_row_runs_with_the_real_peers(tmp_path):
    text = tmp_path / "code.jsonl"
    text.write_text(
        "\n".join(json.dumps({"text": d}) for d in natural_texts([], Reading())[0].documents[:400])
    )
    models = ["--model", "gpt2", "--model", UNIGRAM, "--model", PROTO, "--model", "smollm2"]
    files = ["--text", str(text), "--out", str(tmp_path), "--record", str(tmp_path / "series.jsonl")]
    large = ["--steady", str(text), "--corpus", str(text)]
    assert bench(*models, *files, *large, "--baseline", sys.executable, "--runs", "1") == 0
    [results] = read_series(tmp_path / "series.jsonl")
    assert {row.kind for row in results.rows} == set(TITLES)
    assert all(row.ours.counts for row in results.rows)
    assert all(row.verdict for row in results.rows if row.target)
    assert all(entry.samples for entry in results.rows[0].others), "every peer runs GPT-2"
