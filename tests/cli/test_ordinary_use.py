"""Files, folders and installs as users have them."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from lodestar.corpus import Workers
from lodestar_harness.adapters import environments, registry
from lodestar_harness.diff.search import documents
from lodestar_harness.suites.suite import SMALL_MODELS

BPE, RANKS = SMALL_MODELS / "bytelevel.json", SMALL_MODELS / "ranks.tiktoken"
FREEZE = ("freeze", "suite.yaml", "--oracle", "lodestar")
CONFIGURATIONS = [
    ({"do_lower_case": True, "strip_accents": False}, {"lowercase": True, "strip_accents": False}),
    ({"do_lower_case": False, "strip_accents": True}, {"lowercase": False, "strip_accents": True}),
    ({"do_lower_case": True, "strip_accents": True}, {"lowercase": True}),
    (
        {"do_lower_case": True, "tokenize_chinese_chars": False},
        {"lowercase": True, "handle_chinese_chars": False},
    ),
]
RECORDER = """
import json, lodestar
FORMATS = ["vocab.txt"]
def load(path, lowercase, strip_accents=None, handle_chinese_chars=None):
    given = dict(lowercase=lowercase, strip_accents=strip_accents, handle_chinese_chars=handle_chinese_chars)
    with open("given.json", "w") as file:
        json.dump({key: value for key, value in given.items() if value is not None}, file)
    return lodestar.Tokenizer.from_file(path, lowercase=lowercase)
"""


def write_suite(corpus="texts.txt", **model):
    Path(corpus).write_text("Café 漢字 naïve\n", "utf-8")
    suite = {"models": [{"name": "mine", "file": str(BPE), "corpora": [corpus], **model}]}
    Path("suite.yaml").write_text(json.dumps(suite, ensure_ascii=False), "utf-8")


def configure(configuration, **model):
    shutil.copy(SMALL_MODELS / "vocab.txt", ".")
    Path("tokenizer_config.json").write_text(json.dumps(configuration), "utf-8-sig")
    write_suite(file="vocab.txt", **model)


@pytest.mark.parametrize(("configuration", "settings"), CONFIGURATIONS)
def test_a_side_is_told_what_the_configuration_changes(run, configuration, settings):
    configure(configuration)
    Path("recorder.py").write_text(RECORDER)
    run(*FREEZE)
    run("gate", "suite.yaml", "--candidate", "recorder.py")
    assert json.loads(Path("given.json").read_text()) == settings


def test_a_fixture_is_stale_only_if_the_configuration_changes_the_model(run):
    configure({}, lowercase=True)
    run(*FREEZE)
    configure({"strip_accents": True, "tokenize_chinese_chars": True}, lowercase=True)
    run("gate", "suite.yaml")
    configure({"strip_accents": False}, lowercase=True)
    assert "freeze it again" in run("gate", "suite.yaml", status=2)


@pytest.mark.nightly
@pytest.mark.parametrize("configuration", [each for each, _ in CONFIGURATIONS])
def test_a_configured_vocabulary_passes_against_the_oracle(
    run, configuration, tmp_path, monkeypatch, request
):
    configure(configuration, lowercase=configuration["do_lower_case"], corpora=["texts.txt", "awkward"])
    monkeypatch.chdir(request.config.rootpath)
    run("freeze", tmp_path / "suite.yaml")
    run("gate", tmp_path / "suite.yaml")


@pytest.mark.parametrize(
    ("name", "token", "number"),
    [
        ("gpt2", "endoftext", 50256),
        ("P50K_edit", "fim_suffix", 50283),
        ("cl100k_base", "endofprompt", 100276),
    ],
)
def test_a_rank_file_takes_its_encodings_name(run, name, token, number):
    model, text = (RANKS, "--pattern", name), f"Hello<|{token}|>"
    ids = run("encode", *model, text)
    assert json.loads(ids)["ids"][-1] == number
    assert run("decode", *model, "--special-tokens", stdin=ids.encode()) == f"{text}\n"
    assert f" {number}\n" in run("inspect", *model, text)


def test_a_rank_file_takes_a_pattern_but_no_misspelt_name(run):
    assert len(json.loads(run("encode", RANKS, "--pattern", "[a-z]", "the"))["ids"]) == 3
    assert "--pattern" in run("encode", RANKS, "a", status=2)
    assert "cl100k_base" in run("diff", RANKS, "--pattern", "cl100k", "--oracle", "lodestar", status=2)


@pytest.mark.nightly
def test_the_named_encodings_are_tiktokens():
    from lodestar.formats import ENCODINGS

    source = """
import json, tiktoken_ext.openai_public as public
public.load_tiktoken_bpe = public.data_gym_to_mergeable_bpe_ranks = lambda *_, **__: {}
print(json.dumps({name: make() for name, make in public.ENCODING_CONSTRUCTORS.items()}))
"""
    theirs = json.loads(subprocess.check_output([environments.python_for("tiktoken"), "-c", source]))
    assert {name: (each["pat_str"], each["special_tokens"]) for name, each in theirs.items()} == ENCODINGS
    for tokens in (theirs["o200k_harmony"]["special_tokens"], ENCODINGS["o200k_harmony"].special_tokens):
        assert [text for text in tokens if tokens[text] == 200018] == [
            "<|endofprompt|>",
            "<|reserved_200018|>",
        ]


@pytest.mark.parametrize(
    "other", ["NaN", "-Infinity", r'"\ud83d"', r'{"\udc00": [NaN, ' + "9" * 5000 + "]}"], ids=range(4)
)
def test_a_field_that_is_not_read_may_hold_whatever_python_writes(run, other):
    line = f'{{"other": {other}, "text": "a", "ids": [300]}}'.encode()
    assert run("encode", BPE, "--field", "text", stdin=line) == run("encode", BPE, "a")
    assert run("decode", BPE, stdin=line) == run("decode", BPE, "300")


@pytest.mark.parametrize("text", [r"a\ud83d", r"a\ud83d and more", r"a\ud83d\ud83d"])
def test_a_lone_surrogate_in_the_text_is_named(run, text):
    error = run("encode", BPE, "--field", "text", stdin=f'\n{{"text": "{text}"}}'.encode(), status=2)
    assert "line 2: character 2 of the text is the lone surrogate U+D83D" in error


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("frases_español.txt", "frases_español"),
        (unicodedata.normalize("NFD", "español.txt"), "español"),
        ("हिन्दी.txt", "हिन्दी"),
        ("_c++ (1).txt", "c----1-"),
    ],
)
def test_a_corpus_file_may_have_any_name(run, file, name):
    write_suite(file, name="modèle")
    run(*FREEZE)
    assert Path("suite.fixtures", "modèle", f"{name}.jsonl").is_file()
    run("gate", "suite.yaml", "--corpus", name)


def test_a_package_that_is_missing_is_no_difference(run, monkeypatch, tmp_path):
    document = json.loads(BPE.read_bytes())
    split = {"type": "Split", "pattern": {"Regex": r"(\w+)\1"}, "behavior": "Isolated", "invert": False}
    document["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [split, document["pre_tokenizer"]]}
    Path("model.json").write_text(json.dumps(document))
    write_suite(file="model.json")
    run(*FREEZE)
    Path("onigurumacffi.py").write_text("raise ImportError")
    command = [sys.executable, "-m", "lodestar_cli.main", "gate", "suite.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "pip install" in done.stderr) == (2, True)
    Path("lacking.py").write_text("def load(path):\n    import not_installed")
    assert "not_installed" in run("gate", "suite.yaml", "--candidate", "lacking.py", status=2)


def test_a_pattern_with_no_place_in_its_file_is_named_when_oniguruma_is_missing(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "onigurumacffi", None)
    error = run("encode", BPE.with_name("t5.gguf"), "star", status=2)
    assert error.startswith("error: The model's pipeline: the pattern")


def test_uv_takes_paths_from_the_working_folder_but_no_settings(run, monkeypatch, tmp_path):
    Path("uv.toml").write_text("a stranger's settings")
    monkeypatch.setenv("UV_CACHE_DIR", "cache")
    environments._uv(tmp_path, "venv", "--no-project", "--python", sys.executable, str(tmp_path / "first"))
    assert Path("cache").is_dir()


@pytest.mark.parametrize("candidate", ["mine.py", f"cmd:{sys.executable} {registry._WORKER} mine.py"])
def test_a_cluster_finds_a_candidate_from_where_the_command_ran(run, monkeypatch, candidate):
    Path("mine.py").write_text("from lodestar import Tokenizer\nload = Tokenizer.from_file")
    Path("texts.txt").write_text("one\n")
    Path("elsewhere").mkdir()
    with ThreadPoolExecutor(1, initializer=lambda: os.chdir("elsewhere")) as worker:
        monkeypatch.setattr(
            documents, "on_cluster", lambda _: nullcontext(Workers(SimpleNamespace(submit=worker.submit), 1))
        )
        sides = ["--oracle", "lodestar", "--candidate", candidate]
        run("diff", BPE, *sides, "--cases", 0, "--text", "texts.txt", "--scheduler", "stand-in")


def test_junit_has_only_the_attributes_that_jenkins_allows(run):
    write_suite()
    run(*FREEZE)
    run("gate", "suite.yaml", "--junit", "report.xml")
    totals = {"name", "tests", "failures", "errors"}
    allowed = {"testsuites": totals, "testsuite": {*totals, "skipped"}, "testcase": {"name", "classname"}}
    assert {tag: set(next(ElementTree.parse("report.xml").iter(tag)).attrib) for tag in allowed} == allowed


def test_windows_reads_the_quotes_of_a_command_itself(monkeypatch):
    line = r'"C:\Program Files\node.exe" --model="a b" C:\O' + "'Neil.mjs"
    monkeypatch.setattr(registry, "os", SimpleNamespace(name="nt"))
    assert registry._command(f"cmd:{line}") == line


def test_on_windows_a_worker_waits_for_the_harness_itself(monkeypatch):
    calls = []
    windows = SimpleNamespace(
        SYNCHRONIZE=0,
        INFINITE=0,
        OpenProcess=lambda *given: given[2],
        WaitForSingleObject=lambda pid, _: calls.append(pid),
    )
    watch = runpy.run_path(registry._WORKER)["_exit_with_parent"]
    monkeypatch.setitem(sys.modules, "_winapi", windows)
    watch.__globals__.update(
        sys=SimpleNamespace(platform="win32"),
        os=SimpleNamespace(getppid=lambda: 7, environ={"LODESTAR_PARENT": "5"}, _exit=calls.append),
        time=SimpleNamespace(sleep=lambda _: pytest.fail("It waits for an id that never changes.")),
    )
    watch()
    assert calls == [5, 1]
