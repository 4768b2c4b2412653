"""The tables, and the translation for Oniguruma, against tokenizers and tiktoken themselves."""

import json
import subprocess
from functools import partial
from pathlib import Path
from random import Random

import pytest

from lodestar import UnsupportedTokenizerError
from lodestar.regex import automaton_of, covering_texts, scanner_tables
from lodestar.regex.syntax import parse
from lodestar.regex.translation import translate
from lodestar_harness.adapters.environments import python_for

from .patterns import chains, pattern, random_texts, rewritable, soup
from .real_patterns import CHAINS, matches
from .splitting import backtrack, scan
from .test_tiktoken import REFUSED, REPRODUCED

pytestmark = pytest.mark.nightly

DRAWS = {
    "plain": partial(pattern, behind=True),
    "exotic": partial(pattern, exotic=True),
    "rewritable": rewritable,
    "soup": soup,
}


def ask(questions):
    command = [python_for("tiktoken"), Path(__file__).with_name("oracle_worker.py")]
    return json.loads(subprocess.check_output(command, input=json.dumps(questions), text=True))


def assert_as_oracle(questions, splitter):
    for (chain, texts), answers in zip(questions, ask(questions), strict=True):
        assert answers is not None, chain
        split = splitter(chain)
        for text, answer in zip(texts, answers, strict=True):
            assert [text[start:end] for start, end in split(text)] == answer, (chain, text)


def scanner(chain):
    return partial(scan, scanner_tables(automaton_of(chain)))


def sample_texts(random):
    return random_texts(random, 40) + random_texts(random, 40, "aabbc \n")


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_a_real_chain_on_every_transition_and_at_each_edge_of_a_class(chain):
    automaton = automaton_of(chain)
    points = {point for first, last, _ in automaton.alphabet.ranges() for point in (first, last)}
    edges = [f"a{c}A{c}1{c} {c}!{c}'{c}a" for c in map(chr, points) if not "\ud800" <= c <= "\udfff"]
    assert_as_oracle([(chain, covering_texts(automaton) + edges + random_texts(Random(5), 3000))], scanner)


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize(("syntax", "lengths"), [("oniguruma", [1, 1, 2, 3]), ("tiktoken", [1])])
def test_generated_chains(syntax, lengths, draw):
    random = Random(6)
    found = chains(random, 500, syntax=syntax, lengths=lengths, draw=DRAWS[draw])
    assert_as_oracle([(chain, covering_texts(each) + sample_texts(random)) for chain, each in found], scanner)


@pytest.mark.parametrize("draw", DRAWS)
def test_generated_translations(draw):
    random, questions = Random(7), []
    while len(questions) < 500:
        try:
            translate(text := DRAWS[draw](random))
        except UnsupportedTokenizerError:
            continue
        # tiktoken panics on an empty match.
        if not parse(text, "tiktoken").nullable:
            questions.append((matches(text), sample_texts(random)))
    assert_as_oracle(questions, lambda chain: partial(backtrack, chain))


def test_the_recorded_pieces_are_tiktokens():
    cases = REPRODUCED + REFUSED
    assert ask([(matches(case[0]), [case[1]]) for case in cases]) == [[case[2]] for case in cases]
