"""Each dedicated scanner against Oniguruma running the same pattern."""

import os
import random
import subprocess
import sys

import pytest

from lodestar.compile import patterns
from lodestar.compile.added import AddedVocabulary
from lodestar.compile.oniguruma import Expression
from lodestar.kernels.core.patterns import Oniguruma
from lodestar.kernels.models.model import Passthrough
from lodestar.kernels.postprocess.finishing import Finisher
from lodestar.kernels.pretokenize.splitters import REMOVED, Split
from lodestar.kernels.runtime.engine import Engine
from lodestar.kernels.runtime.pipeline import Pipeline
from lodestar.regex.translation import translate

PLAIN = ["a", "word", "Word", "WORD", " ", " ", " ", "  ", "\n", "\t", "1", "123", ".", "(", "/", "é", "в"]
AWKWARD = [
    *"\r\x0b\x0c\x1c\x85\xa0\u2028\u3000\u180e\0'ſKßǅʰ漢É\u0301\u0903²Ⅷ٣’😀\U0001d7d8\U00010400",
    *["'s", "'S", "'ll", "'LL", "'re", "'Ve", "'d", "'m", "'t", "'ſ", "\r\n", " \n", "12345"],
    *["<|endoftext|>", "<|startoftext|>", "<|"],
]


def texts():
    choose = random.Random(0)
    for _ in range(4000):
        # Long plain stretches keep the masks at work, and put the rest at every place in a block.
        atoms = PLAIN * choose.choice((0, 1, 40)) + AWKWARD
        yield "".join(choose.choices(atoms, k=choose.choice((1, 2, 4, 8, 60))))
    yield "".join(choose.choices(PLAIN * 8 + AWKWARD, k=20_000))


def pieces(pattern, text_list):
    none = AddedVocabulary().matcher(normalized=False, ignore_special=False, name="")
    steps = (Split(pattern, REMOVED, invert=True),)
    pipeline = Pipeline(
        none,
        (),
        none,
        steps,
        Passthrough(),
        always_tracked=False,
        needs_anchor=False,
        cuts_pieces=False,
        workspaces=[],
    )
    engine = Engine(pipeline, Finisher())
    return [encoding.tokens for encoding in engine.encode_batch(text_list, False, False, None)]


@pytest.mark.parametrize("pattern", patterns.DEDICATED_TIKTOKEN, ids=range(len(patterns.DEDICATED_TIKTOKEN)))
def test_a_scanner_finds_what_oniguruma_finds(pattern):
    engine = Oniguruma(
        Expression(pattern if pattern in patterns.DEDICATED else translate(pattern), "pattern")
    )
    samples = list(texts())
    found = pieces(patterns.DEDICATED_TIKTOKEN[pattern](), samples)
    for text, ours, theirs in zip(samples, found, pieces(engine, samples), strict=True):
        assert ours == theirs, text


def test_the_portable_path_can_be_chosen():
    code = "from lodestar.kernels.pretokenize.scanners import uses_vectors; print(uses_vectors())"
    environment = os.environ | {"LODESTAR_PORTABLE": "1"}
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == "False"
    )
