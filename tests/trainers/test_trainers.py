"""Where the trainers differ from those of tokenizers on purpose. The gate compares the rest."""

import json
import pickle
import random
import re
from collections import Counter
from itertools import pairwise

import pytest

import lodestar  # noqa: F401
from lodestar import AddedToken, CannotRunError, LodestarError, Regex, Tokenizer, models, pre_tokenizers
from lodestar.trainers import BpeTrainer, WordCounts, WordLevelTrainer, WordPieceTrainer, counting, counts
from lodestar.trainers.progress import Progress

TEXTS = ["the north star", "the pole star is the lodestar", "ein Stern über dem Nordpolarmeergebiet"]


def untrained(model=None):
    tokenizer = Tokenizer(models.BPE() if model is None else model)
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return tokenizer


@pytest.mark.parametrize(
    "run",
    [
        "a n o r s t ##t ##r ##n ##o ##a st no ##rt",
        "a e n r s t ##r ##t ##a ##e ##n st nr ##rn",
        "a n o r s t ##t ##a ##r ##o ##n st no ##ar",
        "a h n r s t ##t ##r ##n ##h ##a st nr ##th",
    ],
)
def test_each_run_of_tokenizers_is_repeated_from_its_order(run):
    """These are vocabularies that tokenizers 0.23.3 gave for one and the same training."""
    tokenizer, trainer = untrained(models.WordPiece()), WordPieceTrainer(vocab_size=14, limit_alphabet=6)
    trainer.alphabet_order = run.split()[:11]
    tokenizer.train_from_iterator(["north star stern"], trainer)
    assert tokenizer.get_vocab() == {token: id for id, token in enumerate(run.split())}


def recounted(words, size):
    """The vocabulary of WordPiece, with all pairs counted anew for each merge."""
    split = {word: [word[0], *(f"##{each}" for each in word[1:])] for word in words}
    vocab = sorted(set("".join(words)))
    vocab += sorted({token for tokens in split.values() for token in tokens} - set(vocab))
    while len(vocab) < size:
        pairs = Counter()
        for word, tokens in split.items():
            for pair in pairwise(tokens):
                pairs[pair] += words[word]
        if not pairs:
            break
        left, right = min(pairs, key=lambda pair: (-pairs[pair], *map(vocab.index, pair)))
        if (joined := left + right[2:]) not in vocab:
            vocab.append(joined)
        for tokens in split.values():
            for at in range(len(tokens)):
                if tokens[at : at + 2] == [left, right]:
                    tokens[at : at + 2] = [joined]
    return {token: id for id, token in enumerate(vocab)}


def test_pairs_are_counted_right_where_two_merges_spell_one_token():
    for draw in map(random.Random, range(150)):
        words = {"".join(draw.choices("##a", k=draw.randint(1, 9))): draw.randint(1, 5) for _ in range(12)}
        tokenizer = untrained(models.WordPiece())
        tokenizer.train_from_counts(words, WordPieceTrainer(vocab_size=30))
        assert tokenizer.get_vocab() == recounted(words, 30), words


@pytest.mark.parametrize("count", [2**31, 2**32, 2**50])
def test_large_counts_do_not_overflow(count):
    tokenizer = untrained()
    tokenizer.train_from_counts({"ab": count - 1, "cd": count, "ef": 1})
    assert list(tokenizer.spec.model.merges) == [("c", "d"), ("a", "b"), ("e", "f")]


def failing(error):
    yield "other words"
    raise error


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("t.train_from_iterator(failing(KeyboardInterrupt('stop')))", KeyboardInterrupt, "stop"),
        ("t.train_from_iterator(failing(OSError('gone')))", OSError, "gone"),
        ("t.train_from_iterator(['a', [b'b']])", TypeError, "not bytes"),
        ("t.train_from_iterator([{'text': 'a'}])", TypeError, "not dict"),
        ("t.train_from_iterator('one text')", TypeError, "in a list"),
        ("t.train_from_iterator(['\\ud800'])", TypeError, "surrogate"),
        ("t.train([latin])", CannotRunError, "latin.txt is not UTF-8: byte 7 is 0xE9"),
        ("t.train([latin.with_name('gone')])", OSError, "gone"),
        ("t.train([], WordLevelTrainer())", LodestarError, "can only train a WordLevel"),
        ("t.train([], object())", TypeError, "must be one of BpeTrainer"),
        ("t.train_from_counts({'abc': 2**63})", LodestarError, "Scale them down"),
        ("t.train_from_counts(Tokenizer(models.BPE()).count_words(['a']))", ValueError, "pre-tokenizer"),
        ("BpeTrainer(vocab_size=-1)", OverflowError, "vocab_size"),
        ("BpeTrainer(special_tokens='<s>')", TypeError, "must be a list"),
        ("lodestar.trainers.ParityBpeTrainer()", LodestarError, "has no ParityBpeTrainer"),
    ],
)
def test_a_failed_training_changes_nothing(code, error, message, tmp_path):
    tokenizer, latin = untrained(), tmp_path / "latin.txt"
    latin.write_bytes(b"ok\ncaf\xe9")
    tokenizer.train_from_iterator(TEXTS)
    before = tokenizer.to_str()
    with pytest.raises(error, match=message):
        eval(code, globals() | {"t": tokenizer, "latin": latin})
    assert tokenizer.to_str() == before


def test_training_again_leaves_no_old_id_behind():
    model = models.BPE()
    tokenizer = untrained(model)
    tokenizer.add_tokens(["<x>"])
    tokenizer.train_from_iterator(TEXTS)
    tokenizer.encode("the")
    tokenizer.train_from_iterator(["eht"], BpeTrainer(vocab_size=3))
    assert tokenizer.encode("the <x>").ids == [2, 1, 0, 3]
    assert model.token_to_id("t") == 2


def test_threads_blocks_and_order_change_nothing(monkeypatch):
    def trained(texts):
        tokenizer = untrained(models.WordPiece())
        tokenizer.train_from_iterator(texts, WordPieceTrainer(limit_alphabet=12))
        return tokenizer.to_str()

    texts = [f"{text} {number}{text[::-1]}" for number in range(200) for text in TEXTS]
    expected = trained(texts)
    monkeypatch.setattr(counting, "BLOCK_BYTES", 300)
    monkeypatch.setattr(counting, "_MOST_PER_THREAD", 100)
    monkeypatch.setattr(counting, "available_cores", lambda: 4)
    assert trained(texts[::-1]) == expected


@pytest.mark.parametrize(
    "splitter",
    [
        None,
        pre_tokenizers.ByteLevel(),
        pre_tokenizers.Whitespace(),
        pre_tokenizers.Metaspace(prepend_scheme="always"),
        pre_tokenizers.Metaspace(prepend_scheme="first"),
        pre_tokenizers.Split(Regex(r"^a+|\s+$|(?<=\n)b"), "isolated"),
    ],
    ids=repr,
)
def test_each_line_of_a_file_counts_as_a_text_of_its_own(splitter, tmp_path):
    """Short lines are split together, unless an added token is among them."""
    tokenizer, choose, path = untrained(), random.Random(0), tmp_path / "lines.txt"
    tokenizer.pre_tokenizer = splitter
    tokenizer.add_tokens([AddedToken("x\n", single_word=True), "<s>"])
    parts = ["a", "b", "é", " ", "\t", "\r", "\n", "x\n", "<s>", "ab " * 2000]
    text = "".join(choose.choices(parts, [500] * 7 + [1] * 3, k=30_000)) + "b"
    path.write_bytes(text.encode())
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    from_file = counting.count_files(tokenizer._assembly, [path], Progress("silent"))
    assert dict(from_file) == dict(tokenizer.count_words(lines))


def test_counts_are_added_saved_and_trained_from(tmp_path):
    tokenizer, direct = untrained(), untrained()
    total = tokenizer.count_words(TEXTS[:1]) + pickle.loads(pickle.dumps(tokenizer.count_words([TEXTS[1:]])))
    assert total == Counter(" ".join(TEXTS).split())
    total.save(tmp_path / "counts.json")
    for size in (40, 25):
        tokenizer.train_from_counts(WordCounts.load(tmp_path / "counts.json"), BpeTrainer(vocab_size=size))
        direct.train_from_iterator(TEXTS, BpeTrainer(vocab_size=size))
        assert tokenizer.to_str() == direct.to_str()
    with pytest.raises(ValueError, match="different normalizer or pre-tokenizer"):
        WordCounts.load(tmp_path / "counts.json") + Tokenizer(models.BPE()).count_words(TEXTS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "lodestar word counts", "version": 2}', "version 2"),
        (
            '{"format": "lodestar word counts", "version": 1, "splitting": null, "words": {"a": -1}}',
            "no file",
        ),
        ('{"a": 1', "no file of word counts"),
    ],
)
def test_other_files_are_not_taken_for_counts(content, message, tmp_path):
    (tmp_path / "counts.json").write_text(content)
    with pytest.raises(CannotRunError, match=message):
        WordCounts.load(tmp_path / "counts.json")


def test_counting_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(counts, "MAX_WORD_BYTES", 1000)
    assert untrained().count_words(["star"] * 5000) == {"star": 5000}
    with pytest.raises(CannotRunError, match=r"over 1,000 bytes.*train on a sample"):
        untrained().count_words(map(str, range(10**12)))


def test_a_trainer_is_pickled_and_reports_progress(capsys):
    trainer = BpeTrainer(
        vocab_size=30, special_tokens=["<s>"], progress_format="json", initial_alphabet=["zy"]
    )
    trainer = pickle.loads(pickle.dumps(trainer))
    assert (trainer.initial_alphabet, str(trainer.special_tokens[0])) == (["z"], "<s>")
    untrained().train_from_iterator(TEXTS, trainer)
    last = json.loads(capsys.readouterr().err.splitlines()[-1])
    assert last == {"stage": "Compute merges", "current": 30, "total": 30}
    assert trainer.get_word_count() == len(set(" ".join(TEXTS).split()))
    with pytest.warns(UserWarning, match="no option max_token_length"):
        WordLevelTrainer(max_token_length=3)
