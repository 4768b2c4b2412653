import math
from collections import Counter
from itertools import pairwise, product

import pytest

from lodestar_harness.sampling.dropout import Word, dropout_laws
from lodestar_harness.sampling.law import Law, NoLawError, Support, concatenation
from lodestar_harness.sampling.unigram import lattice_laws, nbest_laws
from lodestar_harness.sampling.vocabulary import Scores
from sampling.naive import brute_force

PROCESSES = ["tokenizers", "paper", "sentencepiece", "stale-without-draw", "subword-nmt"]
# Out of training order, and with two ways to some tokens.
MERGES = [
    tuple(merge.split())
    for merge in ["ab a", "a b", "b a", "a a", "b c", "ab c", "a bc", "aa a", "c a", "aa aa", "ba b", "ab ab"]
]
TOKENS = sorted({"a", "b", "c", *map("".join, MERGES)})


def word_of(text):
    def rule(left, right):
        pair = TOKENS[left], TOKENS[right]
        return (MERGES.index(pair), TOKENS.index("".join(pair))) if pair in MERGES else None

    return Word([TOKENS.index(character) for character in text], rule)


def cuttings(text):
    for inner in product((False, True), repeat=len(text) - 1):
        cuts = [0, *(at for at, cut in enumerate(inner, 1) if cut), len(text)]
        yield [text[start:end] for start, end in pairwise(cuts)]


@pytest.mark.parametrize("process", PROCESSES)
@pytest.mark.parametrize("text", ["a", "cc", "abc", "abab", "aaaaa", "babca", "abcaba"])
def test_a_law_equals_the_sum_over_every_sequence_of_draws(text, process):
    (law,) = dropout_laws(word_of(text), process, [0.3], cut=0)
    spelt = {tuple(TOKENS[token] for token in ids): mass for ids, mass in law.kept.items()}
    assert spelt == pytest.approx(brute_force(text, MERGES, 0.3, process), abs=1e-12)


@pytest.mark.parametrize("process", PROCESSES[:3])
def test_rate_0_is_plain_bpe_and_rate_1_merges_nothing(process):
    never, always = dropout_laws(word_of("abab"), process, [0, 1])
    assert never.kept == {(TOKENS.index("aba"), TOKENS.index("b")): 1}
    assert always.kept == {tuple(map(TOKENS.index, "abab")): 1}


@pytest.mark.parametrize("process", PROCESSES)
def test_pruning_accounts_for_what_it_loses_and_leaves_the_support_alone(process):
    word = word_of("abcabaaba")
    (whole,), (pruned,) = (dropout_laws(word, process, [0.1], cut=cut) for cut in (0, 1e-3))
    assert whole.lost == 0 < pruned.lost
    assert math.fsum(pruned.kept.values()) + pruned.lost == pytest.approx(1, abs=1e-12)
    assert pruned.kept.keys() < whole.kept.keys()
    assert all(mass <= whole.kept[ids] + 1e-15 for ids, mass in pruned.kept.items())

    support = Support([word.edges()])
    spellable = (pieces for pieces in cuttings("abcabaaba") if set(pieces) <= set(TOKENS))
    outputs = [tuple(map(TOKENS.index, pieces)) for pieces in spellable]
    assert {ids for ids in outputs if ids in support} == whole.kept.keys()


def test_the_support_keeps_words_apart_and_wants_all_of_them():
    a, b, ab = map(TOKENS.index, ["a", "b", "ab"])
    support = Support([word_of("a").edges(), word_of("bab").edges()])
    assert (a, b, ab) in support
    assert not any(ids in support for ids in [(ab, ab), (a, b), (a, b, ab, a), ()])


def test_a_token_that_no_merges_build_is_outside_the_support():
    word = Word([0, 1, 2], lambda left, right: {(0, 1): (0, 3), (0, 4): (1, 5)}.get((left, right)))
    assert (3, 2) in Support([word.edges()])
    assert (5,) not in Support([word.edges()])


def test_mass_that_does_not_sum_to_1_is_no_law():
    with pytest.raises(ArithmeticError):
        Law({(1,): 0.5}, lost=0.5 - 1e-8)


def test_words_multiply():
    joint = concatenation([Law({(1,): 0.5, (2, 3): 0.25}, 0.25), Law({(4,): 0.5}, 0.5)])
    assert joint == Law({(1, 4): 0.25, (2, 3, 4): 0.125}, 0.625)


def test_a_long_word_has_no_law():
    with pytest.raises(NoLawError, match="100 symbols"):
        dropout_laws(word_of("ab" * 50), "tokenizers", [0.1])


SCORES = {"a": -1.0, "b": -2.1, "ab": -2.5, "ba": -3.3, "aba": -3.05, "bb": -5.7}
PIECES = {text: (token, score) for token, (text, score) in enumerate(SCORES.items(), 1)}


def lattice_of(text, byte_ids=()):
    return Scores(PIECES, 0, -15.7, byte_ids).lattice((0,), [text])


@pytest.mark.parametrize("alpha", [0, 0.3, 1, 5])
@pytest.mark.parametrize("nbest", [None, 2, 500])
def test_a_unigram_path_weighs_its_scaled_score(alpha, nbest):
    paths = [pieces for pieces in cuttings("ababb") if set(pieces) <= SCORES.keys()]
    scores = Counter({tuple(PIECES[p][0] for p in path): sum(map(SCORES.get, path)) for path in paths})
    weights = {ids: math.exp(alpha * score) for ids, score in scores.most_common(nbest)}
    lattice = lattice_of("ababb")
    (law,) = nbest_laws(lattice, [alpha], nbest) if nbest else lattice_laws(lattice, [alpha])
    for ids in weights.keys() | law.kept.keys():
        assert law.kept.get(ids, 0) == pytest.approx(weights[ids] / sum(weights.values()), abs=2e-9)


def test_compounding_departs_from_the_law_except_at_alpha_1():
    lattice = lattice_of("ababb")
    intended, compounded = (lattice_laws(lattice, [0.5, 1], compounding=flag) for flag in (False, True))
    assert intended[0].distance(compounded[0]) > 0.01
    assert intended[1].distance(compounded[1]) < 1e-12


def test_unknown_characters_fuse_or_fall_back_to_bytes():
    fused, in_bytes = lattice_of("a?éb"), lattice_of("aé", byte_ids=tuple(range(100, 356)))
    assert lattice_laws(fused, [0.5])[0].kept.keys() == {(1, 0, 2)}
    assert (1, 0, 2) in Support([fused.edges()])
    assert lattice_laws(in_bytes, [0.5])[0].kept.keys() == {(1, 100 + 0xC3, 100 + 0xA9)}
    assert (1, 100 + 0xC3, 100 + 0xA9) in Support([in_bytes.edges()])
    assert (1, 100 + 0xC3) not in Support([in_bytes.edges()])


def test_a_tie_for_the_last_place_has_no_law():
    with pytest.raises(NoLawError, match="tie"):
        nbest_laws(lattice_of("abab?abab"), [0.5], 2)
