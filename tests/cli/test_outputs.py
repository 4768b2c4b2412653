"""No output of any command replaces an input, another output or another program's file."""

import json
import os
import shutil
import sys
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import get_args

import pytest

from lodestar_cli.main import COMMANDS
from lodestar_harness.packaged import SMALL_MODELS

SIDES = "--oracle lodestar --cases 0 --text in.jsonl"
# For each command, a line that reads `in.jsonl` and `model/`, and the options that name what it writes.
REPORTS = ("json", "junit", "html")
WRITES = {
    "diff": (f"diff model {SIDES}", (*REPORTS, "save")),
    "audit": ("audit model --only configuration --text in.jsonl", (*REPORTS, "save")),
    "gate": ("gate suite.yaml", REPORTS),
    "freeze": ("freeze suite.yaml --oracle lodestar", ("fixtures", "json", "html")),
    "convert": ("convert model --text in.jsonl --out model.gguf", ("out", "json")),
    "export": ("export model --oracle lodestar --out vectors.jsonl", ("out", "schema")),
    "study": ("study model --text in.jsonl", ("out",)),
    "bench": ("bench --model model --row import --text in.jsonl", ("out", "record")),
    "encode": ("encode model --text in.jsonl", ("out",)),
    "train": ("train model --text in.jsonl --vocab-size 300 --out new.json", ("out", "save_counts")),
    "decode": ("decode model --ids in.jsonl", ("out",)),
    "inspect": ("inspect model --text in.jsonl", ("json", "html")),
}
ONLY_READ = {"text", "waivers", "models", "subfolder", "audit.original", "gate.fixtures", "decode.ids"}
# It must be a new folder, which the tests of `audit --fix` try.
ONLY_READ |= {"audit.out"}
ONLY_READ |= {"bench.baseline", "bench.steady", "bench.corpus", "train.counts"}
# Where an option names a folder, one file that is written there.
INSIDE = {"freeze.fixtures": "mine/in.jsonl", "study.out": "curves.csv", "bench.out": "benchmark.png"}


@pytest.fixture(autouse=True)
def folder(run, tmp_path, monkeypatch):
    monkeypatch.setenv("LODESTAR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    Path("model").mkdir()
    shutil.copy(SMALL_MODELS / "bytelevel.json", "model/tokenizer.json")
    Path("model/tokenizer_config.json").write_text("{}")
    Path("in.jsonl").write_text('{"text": "a star"}\n')
    Path("suite.yaml").write_text("corpora: [in.jsonl]\nmodels: [{name: mine, file: model/tokenizer.json}]")


def holds_a_path(annotation):
    named_so = getattr(annotation, "metavar", None) in ("FILE", "DIR", "PATH", "PREFIX")
    return named_so or annotation is Path or any(map(holds_a_path, get_args(annotation)))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(run, line, **more):
    before = contents()
    message = run(*line.split(), status=2, **more)
    assert contents() == before
    return message


@pytest.mark.parametrize("command", COMMANDS)
def test_every_path_option_is_known_to_be_read_or_written(command):
    function = getattr(import_module(f"lodestar_cli.{command}"), command)
    paths = {name for name, each in signature(function).parameters.items() if holds_a_path(each.annotation)}
    written = {name for name in paths if not {name, f"{command}.{name}"} & ONLY_READ}
    assert written == set(WRITES[command][1]), "Put a new output behind guard_outputs, and list it in WRITES."


@pytest.mark.parametrize(
    ("command", "option", "victim"),
    [
        (command, option, victim)
        for command, (_, options) in WRITES.items()
        for option in options
        for victim in ("in.jsonl", "model/tokenizer.json", "model/tokenizer_config.json")
        if (command, victim) != ("export", "in.jsonl")
    ],
)
def test_no_output_replaces_an_input(run, command, option, victim):
    name = Path("alias.yaml" if option == "save" else "alias.json" if command == "train" else "alias.jsonl")
    alias = name / INSIDE.get(f"{command}.{option}", "")
    alias.parent.mkdir(parents=True, exist_ok=True)
    os.link(victim, alias)
    message = refused(run, f"{WRITES[command][0]} --{option.replace('_', '-')} {name}")
    # The benchmark sees that a file is not its own before it has found its models.
    assert "is an input" in message or (command == "bench" and str(alias) in message)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (f"diff model {SIDES} --json new/../in.jsonl", "is an input"),
        (f"diff model {SIDES} --text texts --json texts/b.jsonl", "is an input"),
        (f"diff model {SIDES} --text texts/*.jsonl --json texts/b.jsonl", "is an input"),
        (f"diff model {SIDES} --text file://texts/b.jsonl --json texts/b.jsonl", "is an input"),
        (f"diff model {SIDES} --waivers w.yaml --save w.yaml", "is an input"),
        (f"diff model {SIDES} --candidate mine.py --html mine.py", "is an input"),
        (f"diff model {SIDES} --candidate cmd:./mine.py --html mine.py", "is an input"),
        (f"diff model {SIDES} --json report --html ./report", "Two outputs"),
        (f"diff model {SIDES} --json report --html report/page", "both a file and the folder"),
        (f"diff model {SIDES} --json texts", "is a folder"),
        (f"diff model {SIDES} --json w.yaml/report", "cannot be written"),
        (f"diff model {SIDES} --json report.json.gz", "would not be compressed"),
        (f"diff model {SIDES} --save found.jsonl", "writes YAML"),
        ("gate suite.yaml --json suite.yaml", "is an input"),
        ("export model --oracle lodestar --out a.inp --schema a.out", "is not from"),
        ("export model --oracle lodestar --out b.inp --schema b.out", "Two outputs"),
        ("export model --oracle lodestar --out a.inp", "a.out would be replaced"),
        ("study model --out .", "words.csv would be replaced"),
        ("bench --model model --row import --out .", "benchmark.md would be replaced"),
        ("freeze suite.yaml --oracle lodestar --fixtures .", "in.jsonl would be replaced"),
    ],
)
def test_what_would_lose_a_file_is_refused(run, line, problem):
    for name in ("texts/a.jsonl", "texts/b.jsonl", "mine/in.jsonl"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy("in.jsonl", name)
    for name in ("w.yaml", "mine.py", "a.out", "words.csv", "benchmark.md"):
        Path(name).write_text("mine")
    assert problem in refused(run, line)


@pytest.mark.skipif(sys.platform == "win32", reason="the shell's redirection is POSIX's")
def test_a_redirected_standard_input_is_an_input(run):
    kept = os.dup(0)
    try:
        with Path("in.jsonl").open() as stream:
            os.dup2(stream.fileno(), 0)
        assert "standard input" in refused(run, "diff model --oracle lodestar --text - --json in.jsonl")
    finally:
        os.dup2(kept, 0)
        os.close(kept)


@pytest.mark.parametrize("fault", ["--text absent.txt", "--misspelt", "--candidate cmd:./absent"])
def test_a_run_that_fails_leaves_no_earlier_verdict(run, fault):
    line = f"diff model {SIDES} --json r.json --junit r.xml --html=r.html"
    run(*line.split())
    run(*line.split(), "--help")
    assert len(list(Path().glob("r.*"))) == 3
    run(*f"{line} {fault}".split(), status=2)
    assert not list(Path().glob("r.*"))


def test_a_run_that_fails_takes_away_nothing_but_a_report_that_it_does_not_read(run):
    run(*f"diff model {SIDES} --json r.json".split())
    refused(run, "diff absent.json --json in.jsonl")
    refused(run, "diff model --oracle lodestar --text r.json --field command --json r.json")


def test_a_gate_does_not_write_over_its_fixtures(run):
    run("freeze", "suite.yaml", "--oracle", "lodestar")
    assert "is an input" in refused(run, "gate suite.yaml --json suite.fixtures/mine/in.jsonl")


def test_fixtures_of_a_chosen_oracle_are_not_replaced_unasked(run):
    run("freeze", "suite.yaml", "--oracle", "lodestar")
    assert "--oracle tokenizers" in refused(run, "freeze suite.yaml")


def test_several_fields_are_all_compared(run):
    Path("in.jsonl").write_text('{"text": "a star"}\n{"content": "a moon"}\n')
    run(*f"diff model {SIDES} --field text --field content --json r.json".split())
    assert json.loads(Path("r.json").read_text())["sections"][0]["checks"][0]["note"].startswith(
        "0 of your 2 "
    )


def test_a_whole_file_can_be_one_document(run):
    Path("a.txt").write_text("one\ntwo\n")
    assert "of your 1 " in run(
        *["diff", "model", "--oracle", "lodestar", "--cases", "0", "--text", "a.txt", "--documents", "files"]
    )


@pytest.mark.parametrize("field", ["body", "[text, body]"])
def test_a_suites_corpus_takes_fields(run, field):
    run("freeze", "suite.yaml", "--oracle", "lodestar")
    Path("in.jsonl").write_text('{"body": "a star"}\n')
    suite = Path("suite.yaml")
    suite.write_text(suite.read_text().replace("in.jsonl", f"{{file: in.jsonl, field: {field}}}"))
    run("gate", "suite.yaml")
    run("freeze", "suite.yaml", "--oracle", "lodestar", "--check")
