"""The row `training`: its conduct with scripted libraries, and its worker with Lodestar."""

import zlib
from collections import Counter
from pathlib import Path

import pytest

from cli.running import run  # noqa: F401
from lodestar_bench.launcher import Launcher, Reply
from lodestar_bench.plan import BenchOptions, plan
from lodestar_bench.sections import training
from lodestar_bench.series import read_series
from lodestar_harness.packaged import SMALL_MODELS

BPE, WORDPIECE = (str(SMALL_MODELS / name) for name in ("bytelevel.json", "wordpiece.json"))
SECONDS = {"lodestar": 1, "tokenizers": 30, "gigabpe": 1.5}


@pytest.fixture
def scripted(run, monkeypatch, tmp_path):  # noqa: F811
    """Runs the row with the given merges, by library. Gives its lines, and how often each library trained."""
    monkeypatch.setenv("LODESTAR_CACHE", str(tmp_path / "cache"))
    Path("mine.txt").write_text("".join(f"star {number:05}\n" for number in range(1000)))

    def bench(status=0, **merges):
        runs = Counter()

        def launch(_, jobs, check):
            name = jobs[0].library.partition("==")[0]
            runs[name] += jobs[0].task == "training"
            figures = {"seconds": SECONDS[name], "peak": SECONDS[name], "speed": jobs[0].text.size}
            return [Reply(figures, merges.get(name, [1, 2, 3]) if check else [])]

        monkeypatch.setattr(Launcher, "_launch", launch)
        options = "--row", "training", "--steady", "mine.txt", "--text", "mine.txt", "--record", "s.jsonl"
        run("bench", "--model", BPE, *options, status=status)
        return read_series(Path("s.jsonl"))[-1].rows, runs

    return bench


def test_each_target_has_a_line_and_the_slow_reference_one_run(scripted):
    scripted()  # The reference's merges are kept from here on.
    rows, runs = scripted()
    assert [(row.text, row.bar.name, row.target, row.verdict) for row in rows] == [
        ("0.01 MB of mine", "tokenizers 0.23.3", 20, "met"),
        ("0.01 MB of mine, against the fastest peer", "gigabpe 0.1.0", 2, "missed"),
        ("0.01 MB of mine, peak memory", "tokenizers 0.23.3", 1, "met"),
        ("0.01 MB of mine, against a tenth", "0.001 MB of mine", 1, "met"),
    ]
    assert (runs["tokenizers"], runs["gigabpe"], len(rows[0].ours.samples)) == (1, 3, 3)


@pytest.mark.parametrize(("merges", "first"), [([1, 3, 2], 2), ([1, 2], 3), ([1, 2, 3, 4], 4)])
def test_different_merges_fail_lodestar_and_put_a_peer_out(scripted, merges, first):
    rows, _ = scripted(status=1, lodestar=merges)
    assert rows[0].ours.problem == f"differs first at merge {first} of 3"
    rows, _ = scripted(gigabpe=merges)
    assert rows[1].bar is None


def test_the_worker_trains_on_the_first_distinct_documents(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CORPUS_BYTES", 6)
    (text := tmp_path / "mine.txt").write_text("ab\nab\nabab\ncd\n")
    options = BenchOptions([BPE, WORDPIECE], texts=[str(text)], steady=str(text), kinds=["training"])
    first, *_, last = (contest.ours for contest in plan(options, tmp_path))
    assert (first.model.name, last.model.name) == ("BPE", "WordPiece")
    launcher = Launcher(tmp_path)
    launcher._environment["PYTHONPYCACHEPREFIX"] = ""
    [reply] = launcher._launch([first], check=True)
    assert reply.checksums == [zlib.crc32(b"a b"), zlib.crc32(b"ab ab")]
    assert reply.figures["speed"] == pytest.approx(8 / reply.figures["seconds"] / 1e6)
