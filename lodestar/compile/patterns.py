"""What finds the matches of one pattern, short of an automaton: a kernel of its own, or Oniguruma."""

from collections.abc import Callable
from functools import partial

from lodestar import spec
from lodestar.compile import tables
from lodestar.compile.oniguruma import Expression
from lodestar.kernels.core.forks import no_fork
from lodestar.kernels.core.patterns import RUN, UNMATCHED, CharClasses, Literal, Oniguruma, Pattern, SpaceRuns
from lodestar.kernels.pretokenize import scanners
from lodestar.kernels.pretokenize.scanners import Scanner
from lodestar.spec.patterns import CL100K, GPT2, LLAMA3, O200K, QWEN2, R50K, TEKKEN

# The engines, as `lodestar inspect` names them.
SCANNER = "a vector scanner"
PROVED_SCANNER = "a vector scanner, proved to split alike"
AUTOMATON = "an automaton"
SEARCH = "a plain search"
ONIGURUMA = "Oniguruma"

# The pre-tokenizers that can share one automaton.
CHAINABLE = (spec.Split, spec.Digits, spec.Punctuation, spec.CharDelimiterSplit)


def _scanner(family: int, max_digits: int = 3, **variant: bool) -> Scanner:
    return Scanner(tables.scanner_classes(cased=family == scanners.O200K), family, max_digits, **variant)


# The pattern that each hand-written scanner is tested against.
SCANNERS: dict[spec.Pattern, Callable[[], Pattern]] = {
    spec.Pattern(GPT2, "oniguruma"): partial(_scanner, scanners.GPT2),
    spec.Pattern(LLAMA3, "oniguruma"): partial(_scanner, scanners.LLAMA3),
    spec.Pattern(QWEN2, "oniguruma"): partial(_scanner, scanners.LLAMA3, max_digits=1),
    spec.Pattern(O200K, "oniguruma"): partial(_scanner, scanners.O200K),
    spec.Pattern(TEKKEN, "oniguruma"): partial(_scanner, scanners.O200K, max_digits=1, contractions=False),
    spec.Pattern(CL100K, "tiktoken"): partial(_scanner, scanners.LLAMA3, whole_tail=True),
}
# The tests prove these, so that loading need not. Any other spelling is proved when it is loaded.
SPELLINGS = {
    spec.Pattern(R50K, "tiktoken"): spec.Pattern(GPT2, "oniguruma"),
    **{pattern.replace(syntax="tiktoken"): pattern for pattern in SCANNERS},
}
# What normalizers replace. These mean the same in both syntaxes.
SEARCHES: dict[str, Callable[[], Pattern]] = {
    r"\s+": lambda: CharClasses(tables.classes(UNMATCHED, onig_space=RUN)),
    " {2,}": SpaceRuns,
}


def engine_of(pattern: spec.Pattern) -> str:
    """The name of what `build_pattern` makes."""
    if pattern.syntax == "literal" or pattern.text in SEARCHES:
        return SEARCH
    return SCANNER if SPELLINGS.get(pattern, pattern) in SCANNERS else ONIGURUMA


def build_pattern(pattern: spec.Pattern, place: str) -> Pattern:
    if pattern.syntax == "literal":
        return Literal(pattern.text)
    if build := SEARCHES.get(pattern.text) or SCANNERS.get(SPELLINGS.get(pattern, pattern)):
        return build()
    if pattern.syntax == "oniguruma":
        return Oniguruma(Expression(pattern.text, place))
    with no_fork:
        from lodestar.regex.translation import translate

    return Oniguruma(Expression(translate(pattern.text), place))
