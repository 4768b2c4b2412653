"""`difference` and `is_safe_cut` against trying every short text with Oniguruma."""

from functools import cache, partial
from itertools import combinations, product
from random import Random

import pytest

from lodestar.regex import NotCompiled, Split, automaton_of, covering_texts, difference, proofs

from .patterns import all_texts, chains
from .real_patterns import CHAINS, CONTRACTIONS, GPT2, LLAMA3, isolated, matches
from .splitting import backtrack

# One character of each class that the plain generated patterns know.
LETTERS = "abcd \n"


def between(one, other):
    return difference(automaton_of(one), automaton_of(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (CHAINS["gpt2"], CHAINS["r50k"]),
        (CHAINS["gpt-oss"], CHAINS["o200k"]),
        (CHAINS["gpt2"], isolated(GPT2.replace(CONTRACTIONS, "'(?:[sdmt]|ll|ve|re)"))),
        (CHAINS["llama-3"], isolated(LLAMA3.replace(r"\s*[\r\n]+", r"\s*[\r\n]"))),
        (isolated(r"\s+"), isolated(r"\S+")),
        (isolated("a", "b"), isolated("[ab]")),
        (matches(r"\S+"), [Split(r"\s", "oniguruma", "Removed", False)]),
        (isolated(r"[\x{0}-\x{10ffff}]"), isolated(r"[\x{0}-\x{d7ff}\x{e000}-\x{10ffff}]")),
    ],
)
def test_other_spellings_are_proved_equal(one, other):
    assert between(one, other) is None


@pytest.mark.parametrize(
    ("one", "other", "length"),
    [
        (CHAINS["llama-3"], CHAINS["qwen2"], 2),
        (CHAINS["qwen2"], CHAINS["qwen3.5"], 2),
        (CHAINS["llama-3"], CHAINS["cl100k"], 2),
        (CHAINS["llama-3"], isolated(LLAMA3.replace("(?i:'s|", "'[sS]|(?i:")), 3),
        (matches(r"\s+"), matches(r"\S+"), 1),
        (isolated("a{1,30}"), isolated("a{1,31}"), 31),
    ],
)
def test_a_witness_is_real_and_shortest(one, other, length):
    witness = between(one, other)
    assert backtrack(one, witness) != backtrack(other, witness)
    assert len(witness) == length


def test_difference_agrees_with_trying_every_text():
    texts = all_texts(LETTERS, 4)
    random = Random(3)
    # A shared second split hides many differences, so that witnesses are long or missing.
    tails = [isolated("[^a]"), isolated("a*[^a]"), matches(r"[ab]{2}", "oniguruma")]
    lengths = set()
    for tail in tails:
        found = [chain + tail for chain, _ in chains(random, 12, lengths=[1], depth=1)]
        pieces = [[backtrack(chain, text) for text in texts] for chain in found]
        for (one, ones), (other, others) in combinations(zip(found, pieces, strict=True), 2):
            shortest = next((len(t) for t, a, b in zip(texts, ones, others, strict=True) if a != b), None)
            witness = between(one, other)
            assert witness is None or backtrack(one, witness) != backtrack(other, witness)
            assert shortest == (len(witness) if witness and len(witness) <= 4 else None), (one, other)
            lengths.add(shortest)
    assert lengths >= {None, 1, 2, 3}


def spoiled_cuts(chain, texts):
    """The neighbours between which one of these texts cannot be cut."""
    spans = cache(partial(backtrack, chain))
    return {
        (text[at - 1], text[at])
        for text in texts
        for at in range(1, len(text))
        if spans(text) != spans(text[:at]) + [(at + start, at + end) for start, end in spans(text[at:])]
    }


def test_a_cut_is_safe_exactly_if_no_text_spoils_it():
    verdicts = set()
    for chain, automaton in chains(Random(4), 40, lengths=[1, 1, 2], depth=1):
        examples = automaton.alphabet.examples()
        covering = covering_texts(automaton)
        texts = (
            all_texts(examples.values(), 4) + [a + b for a, b in product(covering[:25], repeat=2)] + covering
        )
        spoiled = spoiled_cuts(chain, texts)
        for pair in product(examples.values(), repeat=2):
            safe = automaton.is_safe_cut(*pair)
            verdicts.add(safe)
            # It can take a longer text than these to spoil a cut of a large automaton.
            if safe or len(automaton.machine.backward) <= 6:
                assert safe == (pair not in spoiled), (chain, pair)
    assert verdicts == {False, True}


@pytest.mark.parametrize("name", CHAINS)
def test_no_safe_cut_of_a_real_chain_is_spoiled(name):
    automaton = automaton_of(CHAINS[name])
    assert not any(
        automaton.is_safe_cut(*pair) for pair in spoiled_cuts(CHAINS[name], covering_texts(automaton))
    )
    assert automaton.is_safe_cut("a", " ")


def test_a_boundary_is_not_enough_for_a_cut():
    assert backtrack(CHAINS["gpt2"], "\n\na") == [(0, 1), (1, 2), (2, 3)]
    assert backtrack(CHAINS["gpt2"], "\n\n") == [(0, 2)]
    assert not automaton_of(CHAINS["gpt2"]).is_safe_cut("\n", "a")


def test_a_proof_past_its_limit_claims_nothing(monkeypatch):
    monkeypatch.setattr(proofs, "MAX_VISITS", 3)
    automaton = automaton_of(isolated("limit|x"))
    assert not automaton.is_safe_cut("x", "x")
    with pytest.raises(NotCompiled, match="a proof"):
        difference(automaton, automaton)
