"""Trainers under `freeze` and `gate`: planted faults fail, and what the reference leaves open passes."""

import json
from collections import Counter
from itertools import count, pairwise
from pathlib import Path

import pytest

from lodestar import trainers
from lodestar_harness.adapters.candidate import InProcess
from lodestar_harness.adapters.drivers import lodestar as driver
from lodestar_harness.compare.outcomes import differing_field
from lodestar_harness.compare.side import Loader
from lodestar_harness.report.sentences import finding_lines
from lodestar_harness.suites.gate.replay import Replayer
from lodestar_harness.suites.selection import select
from lodestar_harness.suites.suite import read_suite

[JOB] = select(read_suite("default"), corpora=["training-rules"]).exact
PROSE = ("--model", "bytelevel", "--corpus", "training")


def replayed(cases, spoil=lambda trained, request: None):
    """The check of a Lodestar whose trained tokenizer.json is then edited."""

    class Spoilt(driver.Lodestar):
        def train(self, request):
            outcome = super().train(request)
            spoil(outcome["trained"], request)
            return outcome

    with Loader(InProcess("spoilt", Spoilt())) as loader:
        return Replayer(loader).replay(JOB, cases)


def shown(check):
    assert check.status == "failed"
    return "\n".join(finding_lines(check.findings[0]))


def merging(choose):
    """Learns the merges again, taking the pair that `choose` picks from the most frequent."""

    def spoil(trained, request):
        vocab = {
            token: id for token, id in trained["model"]["vocab"].items() if len(token) == 1 or "<" in token
        }
        words, merges = [list(word) for word in request["texts"][0].split()], []
        while pairs := Counter(pair for word in words for pair in pairwise(word)):
            left, right = choose([pair for pair in pairs if pairs[pair] == max(pairs.values())], vocab)
            merges.append([left, right])
            vocab[left + right] = len(vocab)
            for word in words:
                for at in range(len(word)):
                    if word[at : at + 2] == [left, right]:
                        word[at : at + 2] = [left + right]
        trained["model"] |= {"vocab": vocab, "merges": merges}

    return spoil


def test_a_wrong_tie_break_is_named_by_its_first_merge():
    def by_ids(pairs, vocab):
        return min(pairs, key=lambda pair: [vocab[token] for token in pair])

    assert replayed(["ties", "ties-by-id"], merging(by_ids)).status == "passed"
    first_seen = shown(replayed(["ties"], merging(lambda pairs, _: pairs[0])))
    assert "merges[0]" in first_seen and '»["a", "b"]«' in first_seen and '»["c", "d"]«' in first_seen
    assert "merges[2]" in shown(replayed(["ties-by-id"], merging(lambda pairs, _: min(pairs))))


def move_score(by):
    def spoil(trained, _):
        trained["model"]["vocab"][5][1] += by

    return spoil


def swap_tokens(first, second):
    def spoil(trained, _):
        vocab = trained["model"]["vocab"]
        vocab[first][0], vocab[second][0] = vocab[second][0], vocab[first][0]

    return spoil


def edit_model(change):
    return lambda trained, _: change(trained["model"])


@pytest.mark.parametrize(
    ("case", "spoil", "place"),
    [
        ("unigram", move_score(1e-8), "scores[5]"),
        ("unigram", move_score(-2e-9), "scores[5]"),
        ("unigram", move_score(float("nan")), "scores[5]"),
        ("unigram", swap_tokens(0, 1), "vocab[0]"),
        ("unigram", swap_tokens(2, -1), "vocab[2]"),
        ("unigram", edit_model(lambda model: model["vocab"].pop()), "vocab["),
        ("unigram", edit_model(lambda model: model.update(unk_id=1)), "settings[1]"),
        ("words", edit_model(lambda model: model["vocab"].update(Z=3, a=2)), "vocab[2]"),
        ("special-word", edit_model(lambda model: model["vocab"].update(star=0)), "vocab[0]"),
        ("word-pieces", edit_model(lambda model: model["vocab"].pop("st")), "vocab["),
        ("affixes", edit_model(lambda model: model.update(end_of_word_suffix=None)), "settings[2]"),
        ("overlaps", edit_model(lambda model: model.pop("merges")), "merges[0]"),
        ("ties-by-id", lambda trained, _: trained["added_tokens"].pop(), "added_tokens[0]"),
        ("ties-by-id", lambda trained, _: trained["added_tokens"][0].update(id=9), "added_tokens[1]"),
        (
            "ties-by-id",
            lambda trained, _: trained["added_tokens"][0].update(special=False),
            "added_tokens[1]",
        ),
        ("random/1", edit_model(lambda model: model.update(dropout=0.1)), "settings"),
    ],
)
def test_a_planted_fault_fails_at_its_place(case, spoil, place):
    assert f"field        {place}" in shown(replayed([case], spoil))


def test_a_score_within_the_tolerance_passes():
    assert replayed(["unigram"], move_score(5e-10)).status == "passed"


@pytest.mark.parametrize(
    ("vocab", "field"),
    [
        ("<s> b a c ab y x", None),
        ("<s> a b c y ab x", "vocab"),
        ("<s> a b c x ab y", "vocab"),
        ("<s> a b c ab x x", "vocab"),
        ("<s> a a c ab x y", "vocab"),
        ("<s> a b x ab c y", "vocab"),
    ],
)
def test_only_equal_scores_and_dropped_characters_may_swap(vocab, field):
    frozen = {"reserved": 1, "scores": [0, -1, -1, -2, -2.9998, -2.9999, -3]}
    assert (
        differing_field(
            frozen | {"vocab": ["<s>", "a", "b", "c", "ab", "x", "y"]}, frozen | {"vocab": vocab.split()}
        )
        == field
    )


def test_a_dropped_character_may_take_the_place_of_a_piece_with_the_lowest_score():
    frozen = {"reserved": 0, "scores": [-2.9999, -3, -3]}
    assert differing_field(frozen | {"vocab": ["x", "ab", "y"]}, frozen | {"vocab": ["y", "x", "ab"]}) is None


@pytest.fixture
def other_hash_order(monkeypatch):
    order = [f"##{letter}{suffix}" for letter in "tsronhea" for suffix in ("", "</w>")]
    monkeypatch.setattr(trainers.WordPieceTrainer, "alphabet_order", order)
    monkeypatch.setattr(trainers.BpeTrainer, "alphabet_order", order)


def test_any_order_of_the_affixed_characters_passes(other_hash_order):
    asked = []
    check = replayed(["affixes", "word-pieces"], lambda _, request: asked.append(request))
    assert (check.status, len(asked)) == ("passed", 6)


def test_a_fault_only_in_the_candidates_own_order_fails(other_hash_order):
    def spoil(trained, request):
        if "special_tokens" not in request["trainer"]:
            trained["model"]["merges"].reverse()

    assert "inconsistent: with its alphabet given as special tokens, merges[0]" in shown(
        replayed(["affixes"], spoil)
    )


CANDIDATE = """
import json, lodestar

class Encoder:
    def __init__(self, path):
        self.path, self.tokenizer = path, lodestar.Tokenizer.from_file(path)
        if not self.tokenizer.get_vocab_size(with_added_tokens=False):
            raise ValueError("the vocabulary is empty")
        self.encode, self.train = self.tokenizer.encode, self.tokenizer.train

class Trainer(Encoder):
    def train_copy(self, texts, **settings):
        copy = lodestar.Tokenizer.from_file(self.path)
        copy.train_from_iterator(texts, lodestar.trainers.BpeTrainer(**settings))
        return copy.to_str()
"""


def test_a_python_file_is_compared_if_it_trains(run, project):
    Path("mine.py").write_text(f"{CANDIDATE}\nload = Trainer")
    result = run("gate", *PROSE, "--candidate", "mine.py", "--require", "train")
    assert result.status == 0 and "2 compared" in result.out


def test_one_that_cannot_train_is_not_compared_and_raises_no_alarm(run, project):
    Path("mine.py").write_text(f"{CANDIDATE}\nload = Encoder")
    gate = ("gate", "--model", "characters", "--candidate", "mine.py", "--case", "ties", "--case", "words")
    result = run(*gate, "--corpus", "training-rules", "--json", "report.json")
    assert "NOTHING COMPARED" in result.out and result.status != 0
    [check] = json.loads(Path("report.json").read_text())["sections"][0]["checks"]
    assert (check["status"], check["not_compared"]) == ("skipped", {"train": 2})
    assert "not offered" in run(*gate, "--corpus", "training-rules", "--require", "train").out


UNIGRAM = "patch: {model: {type: Unigram, vocab: [], unk_id: null}}"


def test_freeze_keeps_scores_that_agree_and_reports_those_that_moved(freeze, project, monkeypatch):
    Path("cases.yaml").write_text(f"cases: [{{id: stars, train: [star stars start], {UNIGRAM}}}]")
    assert freeze().status == 0
    train = driver.Lodestar.train

    def check(by):
        def moved(self, request):
            outcome = train(self, request)
            outcome["trained"]["model"]["vocab"][0][1] += by
            return outcome

        monkeypatch.setattr(driver.Lodestar, "train", moved)
        return freeze("--check")

    assert check(1e-14).status == 0
    result = check(1e-8)
    assert result.status == 1 and "scores[0]" in result.out


def test_a_tie_at_the_alphabets_limit_is_left_out(freeze, run, project, monkeypatch):
    cases = [{"id": text, "train": [text], "trainer": {"limit_alphabet": 1}} for text in ("ab", "aab")]
    Path("cases.yaml").write_text(json.dumps({"cases": cases}))
    draws = count()
    monkeypatch.setattr(
        trainers.WordPieceTrainer, "alphabet_order", property(lambda _: "ab"[next(draws) % 3 > 0])
    )
    assert "1 case whose result varies because of ties at limit_alphabet" in freeze().out
    assert "1 compared; 1 case whose result varies" in run("gate", "suite.yaml").out


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("train: [a], trainer: {unk_token: x}", "WordPiece model has no setting `unk_token`"),
        ("train: [a], trainer: {vocab: 3}", "vocab"),
        ("train: [a], pair: b", "`pair` does not go with `train`"),
        ("text: a, trainer: {vocab_size: 3}", "`trainer` goes with `train`"),
    ],
)
def test_a_bad_case_is_refused(freeze, project, case, message):
    Path("cases.yaml").write_text(f"cases: [{{id: bad, {case}}}]")
    result = freeze()
    assert result.status == 2 and message in result.err
