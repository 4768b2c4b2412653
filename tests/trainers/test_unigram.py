"""Where the Unigram trainer differs from that of tokenizers on purpose. The gate compares the rest."""

import pickle

import pytest

from lodestar import LodestarError, Tokenizer, models
from lodestar.trainers import UnigramTrainer, unigram

COUNTS = {"north": 9, "northern": 4, "star": 7, "stars": 3, "lodestar": 5, "start": 2, "lode": 2}
LETTERS = set("".join(COUNTS))


def trained(counts, **options):
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.train_from_counts(counts, UnigramTrainer(**options))
    return tokenizer


def test_the_order_of_the_words_changes_nothing():
    options = {"vocab_size": 18, "initial_alphabet": list("zyx")}
    tokenizer = trained(COUNTS, **options)
    assert tokenizer.to_str() == trained(dict(reversed(COUNTS.items())), **options).to_str()
    assert tokenizer.token_to_id("z") < tokenizer.token_to_id("y") < tokenizer.token_to_id("x")


def test_counts_past_32_bits_keep_their_order():
    assert trained({"a": 2**32 + 1, "b": 2**31}).get_vocab() == {"a": 0, "b": 1}


def test_the_text_of_the_references_own_unknown_token_is_ordinary():
    tokenizer = trained({"<UNK>a": 5, "<UNK>b": 5, "c<UNK>": 5})
    assert tokenizer.encode("<UNK>").tokens == ["<UNK>"]


def test_the_vocabulary_never_exceeds_its_size():
    size = len(LETTERS) + 1
    assert trained(COUNTS, vocab_size=size, unk_token="?").get_vocab().keys() == {"?", *LETTERS}
    with pytest.raises(LodestarError, match=f"at least {size}"):
        trained(COUNTS, vocab_size=size - 1, unk_token="?")


def test_a_word_with_too_many_places_for_pieces_is_refused_and_changes_nothing(monkeypatch):
    monkeypatch.setattr(unigram, "MAX_PLACES", 1000)
    tokenizer = trained({f"star{number}": 1 for number in range(500)})
    before = tokenizer.to_str()
    with pytest.raises(LodestarError, match=r"word of 100 characters is too long.*pre-tokenizer"):
        tokenizer.train_from_counts({"a" * 100: 1})
    assert tokenizer.to_str() == before
    assert "a" in trained({"a" * 100: 1}, max_piece_length=10).get_vocab()


def test_training_ends_where_nothing_more_can_be_dropped():
    assert trained({"a": 5, "b": 4, "ab": 1}, vocab_size=2).get_vocab() == {"a": 0, "b": 1}


def test_no_text_gives_the_initial_alphabet_with_finite_scores():
    saved = trained({}, initial_alphabet=["a"], unk_token="?").to_str()
    assert Tokenizer.from_str(saved).encode("ab").ids == [1, 0]


@pytest.mark.parametrize("factor", [1, -0.1, float("nan"), "half"])
def test_a_factor_that_does_not_shrink_is_refused(factor):
    with pytest.raises(LodestarError, match="shrinking_factor"):
        UnigramTrainer(shrinking_factor=factor)


def test_the_model_has_a_trainer_that_can_be_pickled():
    trainer = models.Unigram().get_trainer()
    trainer.unk_token, trainer.shrinking_factor = "?", 0.5
    again = pickle.loads(pickle.dumps(trainer))
    assert (type(again), again.unk_token, again.shrinking_factor) == (UnigramTrainer, "?", 0.5)
