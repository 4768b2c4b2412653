"""The hand-written scanners against Oniguruma, and how one is chosen."""

import os
import random
import string
import subprocess
import sys

import pytest

from lodestar import spec
from lodestar.compile import automata, patterns, tables
from lodestar.compile.oniguruma import Expression
from lodestar.compile.splitters import build_passes
from lodestar.kernels.core.patterns import ALONE, OTHER_RUN, RUN, UNMATCHED, CharClasses, Oniguruma
from lodestar.kernels.pretokenize.splitters import REMOVED, Split, split_text
from lodestar.regex import covering_texts, difference
from lodestar.regex.translation import translate

each_scanner = pytest.mark.parametrize("pattern", patterns.SCANNERS, ids=range(len(patterns.SCANNERS)))

PLAIN = ["a", "word", "Word", "WORD", " ", " ", " ", "  ", "\n", "\t", "1", "123", ".", "(", "/", "é", "в"]
AWKWARD = [
    *"\r\x0b\x0c\x1c\x85\xa0\u2028\u3000\u180e\0'ſKßǅʰ漢É\u0301\u0903²Ⅷ٣’😀\U0001d7d8\U00010400",
    *["'s", "'S", "'ll", "'LL", "'re", "'Ve", "'d", "'m", "'t", "'ſ", "\r\n", " \n", "12345"],
    *["<|endoftext|>", "<|startoftext|>", "<|"],
]
CARRIED = [
    *[".\n\n\n  a", ".\n\n/a", ".\n \n \n a", "a\n    \n  b", "a  \t.b", "a’b ’b’’b", "a😀b", "1234567 12"],
    *["it's'llx", "I'LL 'd", "a'ſ", "a漢字B", "漢字BCd", "A漢bC", "e\u0301\u0301B", ".\u0301a", "a \xa0b"],
]


def texts():
    choose = random.Random(0)
    for _ in range(4000):
        # Long plain stretches keep the masks at work, and put the rest at every place in a block.
        atoms = PLAIN * choose.choice((0, 1, 40)) + AWKWARD
        yield "".join(choose.choices(atoms, k=choose.choice((1, 2, 4, 8, 60))))
    yield "".join(choose.choices(PLAIN * 8 + AWKWARD, k=20_000))
    # What a window carries into the next, with its edge at every place within.
    for carried in CARRIED:
        for before in range(45, 66):
            yield ("ab " * 22)[:before] + carried + " and the end"
    for run in ("7", " ", "\n", "é", ".", "A", "漢"):
        yield f"a.{run * 4200}B b"


def automaton(pattern):
    return automata.automaton_of((spec.Split(pattern, "Isolated", False),))


@each_scanner
def test_a_scanner_finds_what_oniguruma_finds(pattern):
    expression = pattern.text if pattern.syntax == "oniguruma" else translate(pattern.text)
    oniguruma = Split(Oniguruma(Expression(expression, "pattern")), REMOVED, invert=True)
    scanner = Split(patterns.SCANNERS[pattern](), REMOVED, invert=True)
    for text in [*texts(), *covering_texts(automaton(pattern))]:
        assert split_text(scanner, text) == split_text(oniguruma, text), text


def test_classes_of_characters_find_what_oniguruma_finds():
    expression = Expression(r"\p{L}+|\p{N}|[^\s\p{L}\p{N}]+", "pattern")
    classes = tables.classes(OTHER_RUN, onig_letter=RUN, onig_number=ALONE, onig_space=UNMATCHED)
    ours, oniguruma = (Split(each, REMOVED, True) for each in (CharClasses(classes), Oniguruma(expression)))
    for text in texts():
        assert split_text(ours, text) == split_text(oniguruma, text), text


@pytest.mark.parametrize("spelling", patterns.SPELLINGS, ids=range(len(patterns.SPELLINGS)))
def test_a_spelling_that_skips_its_proof_has_one(spelling):
    assert difference(automaton(spelling), automaton(patterns.SPELLINGS[spelling])) is None


@each_scanner
def test_a_scanner_can_be_cut_between_a_letter_and_a_space(pattern):
    assert all(automaton(pattern).is_safe_cut(letter, " ") for letter in string.ascii_letters)


@pytest.mark.parametrize(
    ("pattern", "engine"),
    [
        (patterns.GPT2, patterns.SCANNER),
        (patterns.GPT2.replace("'s|'t", "'[ts]").replace(r"\p{L}+", r"\p{L}\p{L}*"), patterns.PROVED_SCANNER),
        # It splits the probe as the scanner does, so only the proof tells them apart.
        (patterns.GPT2.replace("|'ve", ""), patterns.AUTOMATON),
        (r"(a)\1", patterns.ONIGURUMA),
    ],
    ids=["same", "respelled", "nearly", "irregular"],
)
def test_an_engine_is_chosen_by_what_a_pattern_means(pattern, engine):
    (only,) = build_passes((spec.Split(spec.Pattern(pattern, "oniguruma"), "Isolated", False),))
    assert only.engine.partition(", because")[0] == engine


def test_the_portable_path_can_be_chosen():
    code = "from lodestar.kernels.core.work import uses_vectors; print(uses_vectors())"
    environment = os.environ | {"LODESTAR_PORTABLE": "1"}
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == "False"
    )
