"""Pre-tokenizers as passes over the pieces. Splits that follow each other share one, as an automaton."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from lodestar import spec
from lodestar.compile import tables
from lodestar.compile.patterns import (
    CHAINABLE,
    ONIGURUMA,
    PROVED_SCANNER,
    SCANNER,
    build_pattern,
    engine_of,
)
from lodestar.kernels.core.codetable import CodeTable
from lodestar.kernels.core.forks import no_fork
from lodestar.kernels.core.patterns import ALONE, OTHER_RUN, RUN, UNMATCHED, CharClasses, Literal
from lodestar.kernels.pretokenize import splitters as steps
from lodestar.spec.patterns import GPT2

Chain = tuple[spec.PreTokenizer, ...]

_BEHAVIORS = {
    "Removed": steps.REMOVED,
    "Isolated": steps.ISOLATED,
    "MergedWithPrevious": steps.MERGED_WITH_PREVIOUS,
    "MergedWithNext": steps.MERGED_WITH_NEXT,
    "Contiguous": steps.CONTIGUOUS,
}
_PREFIXINGS = {"never": steps.NEVER, "first": steps.FIRST, "always": steps.ALWAYS}


class Pass:
    """One kernel step, the pre-tokenizers that it stands for, and the engine of their patterns, if any."""

    def __init__(self, chain: Chain, step: steps.Splitter, engine: str | None = None) -> None:
        self.chain, self.step, self.engine = chain, step, engine
        self.is_scanner = engine in (SCANNER, PROVED_SCANNER)
        self.can_fail = engine is not None and engine.startswith(ONIGURUMA)


def build_passes(splitters: Chain, automata: bool = True) -> list[Pass]:
    """The passes of a whole pre-tokenizer. Without `automata`, Oniguruma runs what no scanner does."""
    simple = [each for splitter in splitters for each in _simple_parts(splitter)]
    passes: list[Pass] = []
    for is_chainable, group in groupby(simple, lambda each: isinstance(each, CHAINABLE)):
        chain = tuple(group)
        fused = _compiled(chain) if automata and is_chainable and len(chain) > 1 else None
        passes += [fused] if isinstance(fused, Pass) else (_alone(each, automata) for each in chain)
    return passes


def _simple_parts(splitter: spec.PreTokenizer) -> Iterator[spec.PreTokenizer]:
    """ByteLevel does up to three things. What is left of it only spells."""
    if not isinstance(splitter, spec.ByteLevel):
        yield splitter
        return
    if splitter.add_prefix_space:
        yield spec.Metaspace(" ", "always", split=False)
    if splitter.use_regex:
        yield spec.Split(spec.Pattern(GPT2, "oniguruma"), "Isolated", False)
    yield spec.ByteLevel(False, False, use_regex=False)


def _compiled(chain: Chain) -> Pass | str:
    """The pass, or why there is none."""
    with no_fork:
        from lodestar.compile.automata import NotCompiled, build_chain
    try:
        return Pass(chain, *build_chain(chain))
    except NotCompiled as reason:
        return str(reason)


def _alone(splitter: spec.PreTokenizer, automata: bool) -> Pass:
    if not isinstance(splitter, spec.Split):
        return Pass((splitter,), _fixed_step(splitter))
    engine = engine_of(splitter.pattern)
    compiled = _compiled((splitter,)) if automata and engine == ONIGURUMA else None
    if isinstance(compiled, Pass):
        return compiled
    pattern = build_pattern(splitter.pattern, splitter.place)
    engine += f", because of {compiled}" if compiled else ""
    return Pass((splitter,), steps.Split(pattern, _BEHAVIORS[splitter.behavior], splitter.invert), engine)


def _keep(classes: CodeTable) -> steps.Splitter:
    return steps.Split(CharClasses(classes), steps.REMOVED, invert=True)


def _fixed_step(splitter: spec.PreTokenizer) -> steps.Splitter:
    match splitter:
        case spec.Metaspace():
            return steps.Metaspace(splitter.replacement, _PREFIXINGS[splitter.prepend_scheme], splitter.split)
        case spec.Whitespace():
            return _keep(tables.classes(RUN, word=OTHER_RUN, white_space=UNMATCHED))
        case spec.WhitespaceSplit():
            return _keep(tables.classes(RUN, white_space=UNMATCHED))
        case spec.BertPreTokenizer():
            return _keep(tables.classes(RUN, punctuation=ALONE, white_space=UNMATCHED))
        case spec.Punctuation():
            punctuation = CharClasses(tables.classes(UNMATCHED, punctuation=ALONE))
            return steps.Split(punctuation, _BEHAVIORS[splitter.behavior])
        case spec.Digits():
            return _keep(tables.classes(RUN, numeric=ALONE if splitter.individual_digits else OTHER_RUN))
        case spec.CharDelimiterSplit():
            return steps.Split(Literal(splitter.delimiter), steps.REMOVED)
        case spec.UnicodeScripts():
            return steps.Scripts(tables.scripts())
        case spec.FixedLength():
            return steps.FixedLength(splitter.length)
    return steps.AlphabetPieces()


def leaves_text_whole(splitters: Chain) -> bool:
    """Whether the model may get whole sentences, which are worth cutting further."""
    return all(
        (isinstance(splitter, spec.Metaspace) and not splitter.split)
        or isinstance(splitter, spec.Digits | spec.Split | spec.Punctuation)
        for splitter in splitters
    )


def needs_spans(normalizers: tuple[spec.Normalizer, ...], splitters: Chain) -> bool:
    """Metaspace's `first` asks whether a piece starts the input. After any rewrite, only spans can tell."""
    rewritten = bool(normalizers)
    for splitter in splitters:
        if rewritten and isinstance(splitter, spec.Metaspace) and splitter.prepend_scheme == "first":
            return True
        rewritten |= isinstance(splitter, spec.Metaspace | spec.ByteLevel)
    return False
