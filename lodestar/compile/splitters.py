"""Pre-tokenizers as kernel steps."""

from lodestar import spec
from lodestar.compile import tables
from lodestar.compile.patterns import DEDICATED, GPT2, RUN, build_pattern
from lodestar.kernels.core.codetable import CodeTable
from lodestar.kernels.core.patterns import ALONE, UNMATCHED, CharClasses, Literal
from lodestar.kernels.pretokenize import splitters as steps

_BEHAVIORS = {
    "Removed": steps.REMOVED,
    "Isolated": steps.ISOLATED,
    "MergedWithPrevious": steps.MERGED_WITH_PREVIOUS,
    "MergedWithNext": steps.MERGED_WITH_NEXT,
    "Contiguous": steps.CONTIGUOUS,
}
_PREFIXINGS = {"never": steps.NEVER, "first": steps.FIRST, "always": steps.ALWAYS}


def _keep(classes: CodeTable) -> list[steps.Splitter]:
    return [steps.Split(CharClasses(classes), steps.REMOVED, invert=True)]


def build_splitter(splitter: spec.PreTokenizer) -> list[steps.Splitter]:
    match splitter:
        case spec.ByteLevel():
            return [
                *([steps.Metaspace(" ", steps.ALWAYS, splits=False)] if splitter.add_prefix_space else []),
                *([steps.Split(DEDICATED[GPT2](), steps.ISOLATED)] if splitter.use_regex else []),
                steps.AlphabetPieces(),
            ]
        case spec.Metaspace():
            prefixing = _PREFIXINGS[splitter.prepend_scheme]
            return [steps.Metaspace(splitter.replacement, prefixing, splitter.split)]
        case spec.Split():
            pattern = build_pattern(splitter.pattern, splitter.place)
            return [steps.Split(pattern, _BEHAVIORS[splitter.behavior], splitter.invert)]
        case spec.Whitespace():
            return _keep(tables.classes(RUN, word=RUN + 1, white_space=UNMATCHED))
        case spec.WhitespaceSplit():
            return _keep(tables.classes(RUN, white_space=UNMATCHED))
        case spec.BertPreTokenizer():
            return _keep(tables.classes(RUN, punctuation=ALONE, white_space=UNMATCHED))
        case spec.Punctuation():
            punctuation = CharClasses(tables.classes(UNMATCHED, punctuation=ALONE))
            return [steps.Split(punctuation, _BEHAVIORS[splitter.behavior])]
        case spec.Digits():
            return _keep(tables.classes(RUN, numeric=ALONE if splitter.individual_digits else RUN + 1))
        case spec.CharDelimiterSplit():
            return [steps.Split(Literal(splitter.delimiter), steps.REMOVED)]
        case spec.UnicodeScripts():
            return [steps.Scripts(tables.scripts())]
        case spec.FixedLength():
            return [steps.FixedLength(splitter.length)]


def leaves_text_whole(splitters: tuple[spec.PreTokenizer, ...]) -> bool:
    """Whether the model may get whole sentences, which are worth cutting further."""
    return all(
        (isinstance(splitter, spec.Metaspace) and not splitter.split)
        or isinstance(splitter, spec.Digits | spec.Split | spec.Punctuation)
        for splitter in splitters
    )


def needs_spans(normalizers: tuple[spec.Normalizer, ...], splitters: tuple[spec.PreTokenizer, ...]) -> bool:
    """Metaspace's `first` asks whether a piece starts the input. After any rewrite, only spans can tell."""
    rewritten = bool(normalizers)
    for splitter in splitters:
        if rewritten and isinstance(splitter, spec.Metaspace) and splitter.prepend_scheme == "first":
            return True
        rewritten |= isinstance(splitter, spec.Metaspace | spec.ByteLevel)
    return False
