"""`lodestar train`."""

import json
import os
import signal
from pathlib import Path

import pytest

from cli.running import run  # noqa: F401
from lodestar import Tokenizer, models
from lodestar.adaptation import corpus_counts, extend
from lodestar.corpus import lines
from lodestar.trainers import WordCounts

MODELS = Path(__file__).parents[2] / "fixtures/models"
WORDS = "Der Polarstern leuchtet über Ærø, полярная звезда"
TEXTS = [" ".join(f"{word}{number % 37}" for word in WORDS.split()) for number in range(300)]
UNSEEN = "Zebra 🦓 中文\tx"


@pytest.fixture
def train(run):  # noqa: F811
    Path("text.txt").write_text("\n".join(TEXTS), "utf-8")

    def train(model, size, *options, out="new.json", status=0):
        arguments = MODELS / model, "--text", "text.txt", "--vocab-size", size, "--out", out
        return run("train", *arguments, *options, status=status)

    return train


@pytest.mark.parametrize(
    "model",
    ["bytelevel.json", "prepend.json", "wordpiece.json", "bpe.model", "unigram.json", "unigram-bytes.model"],
)
def test_the_result_is_like_the_model(train, model):
    train(model, 330)
    old, new = Tokenizer.from_file(MODELS / model), Tokenizer.from_file("new.json")
    assert new.get_vocab_size() <= 330
    assert len(new.encode(TEXTS[0]).ids) < len(old.encode(TEXTS[0]).ids)
    encoding = new.encode(TEXTS[0])
    assert encoding.tokens == list(map(new.id_to_token, encoding.ids))
    added = [{token.content for token in each.get_added_tokens_decoder().values()} for each in (old, new)]
    assert added[0] <= added[1]
    assert not [token for token in new.get_vocab() if "▁" in token.lstrip("▁")]
    if old.decode(old.encode(UNSEEN).ids) == UNSEEN:
        assert new.decode(new.encode(UNSEEN).ids) == UNSEEN


def test_threads_and_special_tokens_in_the_text_change_nothing(train, monkeypatch):
    train("bytelevel.json", 320, "--threads", 1, out="one.json")
    [special, *_] = Tokenizer.from_file("one.json").get_added_tokens_decoder().values()
    Path("text.txt").write_text("".join(f"{text}{special}\r\n" for text in TEXTS[::-1]), "utf-8")
    monkeypatch.setattr(lines, "BLOCK_BYTES", 500)
    train("bytelevel.json", 320, "--threads", 3)
    assert Path("new.json").read_bytes() == Path("one.json").read_bytes()


@pytest.mark.parametrize("model", ["bytelevel.json", "prepend.json"])
def test_an_extension_keeps_the_old_ids_and_reaches_the_new(train, model):
    old = Tokenizer.from_file(MODELS / model)
    size = old.get_vocab_size()
    train(model, size + 10, "--extend")
    new, spellings = Tokenizer.from_file("new.json"), json.loads(Path("new.new-tokens.json").read_text())
    assert old.get_vocab().items() <= new.get_vocab().items()
    assert list(spellings) == [str(id) for id in range(size, size + 10)]
    for id, old_ids in spellings.items():
        token = new.id_to_token(int(id))
        assert [each.id for each in new.model.tokenize(token)] == [int(id)]
        assert [each.id for each in old.model.tokenize(token)] == old_ids
    assert len(new.encode(TEXTS[0]).ids) < len(old.encode(TEXTS[0]).ids)


@pytest.mark.parametrize(
    ("settings", "first_spelling"),
    [
        ({}, ["<0xE1>", "<0x9A>", "<0xA0>"]),
        ({"byte_fallback": False}, ["<unk>"]),
        ({"byte_fallback": False, "unk_token": None}, []),
    ],
)
def test_an_extension_learns_a_new_script(train, settings, first_spelling):
    document = json.loads((MODELS / "prepend.json").read_bytes())
    document["model"] |= settings
    Path("old.json").write_text(json.dumps(document))
    Path("text.txt").write_text("ᚠᚢᚦ ᚠᚢᚦ\x01 ᚠᚠ\n" * 50 + "ᛟ", "utf-8")
    old = Tokenizer.from_file("old.json")
    size = old.get_vocab_size()
    train(Path("old.json").absolute(), size + 7, "--extend")
    new, spellings = Tokenizer.from_file("new.json"), json.loads(Path("new.new-tokens.json").read_text())
    assert old.get_vocab().items() <= new.get_vocab().items()
    assert new.encode("ᚠᚢᚦ", add_special_tokens=False).tokens == ["▁ᚠᚢᚦ"]
    assert new.decode(new.encode("ᚦᚢ ᚠᚢᚦ").ids) == "ᚦᚢ ᚠᚢᚦ"
    assert (new.id_to_token(size), list(map(old.id_to_token, spellings[str(size)]))) == ("ᚠ", first_spelling)
    # A rare character loses to frequent merges, and one byte needs no second token.
    assert new.token_to_id("ᛟ") is None
    assert (new.token_to_id("\x01") is None) == (not settings)
    for id, old_ids in spellings.items():
        token = new.id_to_token(int(id))
        assert [each.id for each in new.model.tokenize(token)] == [int(id)]
        assert old_ids == [each.id for character in token for each in old.model.tokenize(character)]


def test_new_characters_take_the_models_prefix_and_suffix():
    model = models.BPE({"?": 0}, [], unk_token="?", continuing_subword_prefix="##", end_of_word_suffix="$")
    longer, spellings = extend(Tokenizer(model), WordCounts({"жук": 3, "ж": 1}), 100)
    assert longer.get_vocab().keys() == {"?", "ж", "##у", "##к$", "ж$", "##ук$", "жук$"}
    assert spellings[longer.encode("жук").ids[0]] == [0, 0, 0]


@pytest.mark.parametrize(
    ("model", "size", "options", "out", "message"),
    [
        ("bytelevel.json", 100, [], "new.json", "Raise --vocab-size"),
        ("wordpiece.json", 20, [], "new.json", "Raise --vocab-size"),
        ("bytelevel.json", 100, ["--extend"], "new.json", "counts the old ids too"),
        ("wordpiece.json", 9000, ["--extend"], "new.json", "merges of a BPE"),
        ("bytelevel.json", 300, [], "new.gguf", "lodestar convert"),
        ("bytelevel.json", 300, ["--field", "text"], "new.json", "line 1"),
    ],
)
def test_a_refusal_writes_nothing(train, model, size, options, out, message):
    assert message in train(model, size, *options, out=out, status=2)
    assert [path.name for path in Path().iterdir()] == ["text.txt"]


@pytest.mark.parametrize(
    ("model", "options"),
    [("bytelevel.json", [320]), ("unigram.json", [90]), ("prepend.json", [1220, "--extend"])],
)
def test_saved_counts_stand_for_their_text(run, train, model, options):  # noqa: F811
    train(model, *options, "--save-counts", "all.json", out="direct.json")
    for name, part in {"a": TEXTS[:100], "b": TEXTS[100:250], "c": TEXTS[250:]}.items():
        Path(f"{name}.txt").write_text("\n".join(part), "utf-8")
        run("train", MODELS / model, "--text", f"{name}.txt", "--save-counts", f"{name}.json")
    two = "--counts", "a.json", "--counts", "b.json"
    for sources in (["--counts", "all.json"], [*two, "--text", "c.txt", "--counts", "./a.json"]):
        outputs = "--out", "new.json", "--save-counts", "sum.json"
        run("train", MODELS / model, *sources, *outputs, "--vocab-size", *options)
        assert Path("new.json").read_bytes() == Path("direct.json").read_bytes()
        assert Path("sum.json").read_bytes() == Path("all.json").read_bytes()


def test_counts_outlive_a_size_that_is_too_small(train):
    assert "Raise --vocab-size" in train("wordpiece.json", 20, "--save-counts", "counts.json", status=2)
    assert WordCounts.load("counts.json")["der0"] == 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--counts bert.json --save-counts x.json", "bert.json was counted with a different normalizer"),
        ("--counts whole.json --save-counts x.json", "whole.json holds whole texts"),
        ("--counts text.txt --save-counts x.json", "text.txt is no file of word counts"),
        ("--counts gone.json --save-counts x.json", "gone.json: No such file"),
        ("--counts empty.json --save-counts x.json", "hold no words"),
        ("--counts bert.json --save-counts bert.json", "is an input"),
        ("--counts bert.json --vocab-size 400 --out bert.json", "is an input"),
        ("--text text.txt --save-counts text.txt", "is an input"),
        ("--text text.txt --save-counts x.json --vocab-size 400 --out x.json", "Two outputs"),
        ("--text text.txt --save-counts x.json.gz", "would not be compressed"),
        ("--text text.txt --save-counts tokenizer.json", "a model's file"),
        ("--text text.txt --save-counts x.json --vocab-size 400", "Give --vocab-size and --out"),
        ("--text text.txt --save-counts x.json --extend", "Give --vocab-size and --out"),
        ("--text text.txt", "Give --vocab-size and --out"),
        ("--vocab-size 400 --out x.json", "nothing to train on"),
    ],
)
def test_a_bad_use_of_counts_changes_no_file(run, train, arguments, message):  # noqa: F811
    Tokenizer.from_file(MODELS / "wordpiece.json").count_words(TEXTS).save("bert.json")
    Tokenizer.from_file(MODELS / "prepend.json").count_words(TEXTS).save("whole.json")
    WordCounts().save("empty.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run("train", MODELS / "prepend.json", *arguments.split(), status=2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.nightly
def test_two_workers_of_which_one_is_killed_give_the_bytes_of_one_thread(train, tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    def die_once_within_a_shard(mark):
        count_block = corpus_counts._count_block

        def count_and_die(tally, item):
            size = count_block(tally, item)
            if item[0].start > 8000 and not mark.exists():
                mark.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return size

        corpus_counts._count_block = count_and_die

    train("bytelevel.json", 330, "--threads", 1, out="one.json")
    monkeypatch.setattr(corpus_counts, "SHARD_BYTES", 2000)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as watcher:
        watcher.run(die_once_within_a_shard, tmp_path / "killed", workers=list(watcher.nthreads())[:1])
        train("bytelevel.json", 330, "--scheduler", cluster.scheduler_address)
    assert (tmp_path / "killed").exists()
    assert Path("new.json").read_bytes() == Path("one.json").read_bytes()
