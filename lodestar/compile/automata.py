"""A chain of splits as one kernel step. This is imported when a pipeline first needs an automaton."""

from functools import lru_cache

from lodestar import regex, spec
from lodestar.compile.patterns import AUTOMATON, PROVED_SCANNER, SCANNERS
from lodestar.kernels.pretokenize import splitters as steps
from lodestar.kernels.pretokenize.automaton import Automaton
from lodestar.regex import NotCompiled as NotCompiled

# Tells most patterns apart, so that a proof is seldom tried in vain.
_PROBE = "It's I'M aB 12345 a/b.\n/ x\u0301y  \n  漢字a  \n "


def automaton_of(chain: tuple[spec.PreTokenizer, ...]) -> regex.Automaton:
    """For Split, Digits, Punctuation and CharDelimiterSplit. Raises `NotCompiled`."""
    return regex.automaton_of(map(_as_split, chain))


def _as_split(splitter: spec.PreTokenizer) -> regex.Split:
    match splitter:
        case spec.Split(pattern, behavior, invert):
            return regex.Split(pattern.text, pattern.syntax, behavior, invert)
        case spec.Digits(individual):
            return regex.Split(r"\p{numeric}", "pinned", "Isolated" if individual else "Contiguous", False)
        case spec.Punctuation(behavior):
            return regex.Split(r"\p{punctuation}", "pinned", behavior, False)
        case spec.CharDelimiterSplit(delimiter):
            return regex.Split(delimiter, "literal", "Removed", False)
    raise NotCompiled(type(splitter).__name__)


def is_safe_cut(chain: tuple[spec.PreTokenizer, ...], before: str, after: str) -> bool:
    """Whether it is proved that any text, cut between these characters, splits as it does whole."""
    automaton = _automaton_if_any(chain)
    return automaton is not None and automaton.is_safe_cut(before, after)


@lru_cache(maxsize=32)
def _automaton_if_any(chain: tuple[spec.PreTokenizer, ...]) -> regex.Automaton | None:
    try:
        return automaton_of(chain)
    except NotCompiled:
        return None


def build_chain(chain: tuple[spec.PreTokenizer, ...]) -> tuple[steps.Splitter, str]:
    """The step, and the name of its engine. Raises `NotCompiled`."""
    return _fastest(automaton_of(chain))


@lru_cache(maxsize=32)
def _fastest(automaton: regex.Automaton) -> tuple[steps.Splitter, str]:
    """A hand-written scanner if one is proved to split alike, else the automaton's own tables."""
    general = Automaton(regex.scanner_tables(automaton))
    pieces = steps.split_text(general, _PROBE)
    for pattern, build in SCANNERS.items():
        scanner = steps.Split(build(), steps.ISOLATED)
        if steps.split_text(scanner, _PROBE) == pieces and _splits_as(automaton, pattern):
            return scanner, PROVED_SCANNER
    return general, AUTOMATON


def _splits_as(automaton: regex.Automaton, pattern: spec.Pattern) -> bool:
    try:
        return regex.difference(automaton, automaton_of((spec.Split(pattern, "Isolated", False),))) is None
    except NotCompiled:
        return False
