"""Chooses what runs a pattern. A dedicated scanner serves only the exact text that it was tested on."""

from collections.abc import Callable
from functools import partial

from lodestar import spec
from lodestar.compile import tables
from lodestar.compile.oniguruma import Expression
from lodestar.forking import no_fork
from lodestar.kernels.core.patterns import UNMATCHED, CharClasses, Literal, Oniguruma, Pattern, SpaceRuns
from lodestar.kernels.pretokenize import scanners
from lodestar.kernels.pretokenize.scanners import Scanner

# The class of characters that CharClasses matches in runs.
RUN = 2

_CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
_WHITE = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_PREFIX = r"[^\r\n\p{L}\p{N}]?"

GPT2 = rf"{_CONTRACTIONS}| ?\p{{L}}+| ?\p{{N}}+| ?[^\s\p{{L}}\p{{N}}]+|\s+(?!\S)|\s+"
LLAMA3 = rf"(?i:{_CONTRACTIONS})|{_PREFIX}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_WHITE}"
QWEN2 = LLAMA3.replace("{1,3}", "")
O200K = (
    rf"{_PREFIX}{_UPPER}*{_LOWER}+(?i:{_CONTRACTIONS})?|{_PREFIX}{_UPPER}+{_LOWER}*(?i:{_CONTRACTIONS})?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_WHITE}"
)
CLIP_WORDS = rf"{_CONTRACTIONS}|[\p{{L}}]+|[\p{{N}}]|[^\s\p{{L}}\p{{N}}]+"
CLIP = rf"<\|startoftext\|>|<\|endoftext\|>|{CLIP_WORDS}"
R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)


def _scanner(family: int, max_digits: int = 3, whole_tail: bool = False, specials: bool = False) -> Scanner:
    return Scanner(
        tables.scanner_classes(cased=family == scanners.O200K), family, max_digits, whole_tail, specials
    )


# These mean the same in both syntaxes.
DEDICATED: dict[str, Callable[[], Pattern]] = {
    GPT2: partial(_scanner, scanners.GPT2),
    LLAMA3: partial(_scanner, scanners.LLAMA3),
    QWEN2: partial(_scanner, scanners.LLAMA3, max_digits=1),
    O200K: partial(_scanner, scanners.O200K),
    CLIP: partial(_scanner, scanners.CLIP, specials=True),
    CLIP_WORDS: partial(_scanner, scanners.CLIP),
    r"\s+": lambda: CharClasses(tables.classes(UNMATCHED, onig_space=RUN)),
    " {2,}": SpaceRuns,
}
DEDICATED_TIKTOKEN: dict[str, Callable[[], Pattern]] = {
    **DEDICATED,
    R50K: DEDICATED[GPT2],
    CL100K: partial(_scanner, scanners.LLAMA3, whole_tail=True),
}


def build_pattern(pattern: spec.Pattern, place: str) -> Pattern:
    if pattern.syntax == "literal":
        return Literal(pattern.text)
    dedicated = DEDICATED if pattern.syntax == "oniguruma" else DEDICATED_TIKTOKEN
    if pattern.text in dedicated:
        return dedicated[pattern.text]()
    if pattern.syntax == "oniguruma":
        return Oniguruma(Expression(pattern.text, place))
    with no_fork:
        from lodestar.regex.translation import translate

    return Oniguruma(Expression(translate(pattern.text), place))
