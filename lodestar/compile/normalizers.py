"""Normalizers as kernel steps."""

from functools import cache
from itertools import count

from lodestar import spec, unicode
from lodestar.compile import tables
from lodestar.compile.patterns import build_pattern
from lodestar.errors import InvalidTokenizerError
from lodestar.kernels.core.codetable import CodeTable
from lodestar.kernels.core.trie import Trie
from lodestar.kernels.core.vocabulary import Vocabulary
from lodestar.kernels.normalize import normalizers as steps
from lodestar.kernels.normalize.charsmap import CharsMap, ClusterMap, LongestMap

# The first two replacements of every CharMap built here.
_DELETED, _SPACE = steps.REPLACED, steps.REPLACED + 1

_NMT_DELETED = [(0x01, 0x08), (0x0B, 0x0B), (0x0E, 0x1F), (0x7F, 0x7F), (0x8F, 0x8F), (0x9F, 0x9F)]
_NMT_SPACES = "\t\n\f\r\u1680\u200b\u200c\u200d\u200e\u200f\u2028\u2029\u2581\ufeff\ufffd"


@cache
def _char_map(lowercase: bool = False, **actions: int) -> steps.CharMap:
    """Does an action to each named set of characters. A later set wins, and any wins over lowercasing."""
    lowered = unicode.mapping("lowercase") if lowercase else {}
    rows = list(zip(lowered, lowered, count(_SPACE + 1)))
    rows += [row for name, action in actions.items() for row in tables.rows(name, action)]
    return steps.CharMap(CodeTable(rows), ["", " ", *lowered.values()])


def _nmt() -> steps.CharMap:
    rows = [(first, last, _DELETED) for first, last in _NMT_DELETED]
    return steps.CharMap(
        CodeTable(rows + [(ord(space), ord(space), _SPACE) for space in _NMT_SPACES]), ["", " "]
    )


def _character_map(rules: tuple[tuple[int, int, str], ...]) -> steps.CharMap:
    rows = [(first, last, steps.REPLACED + index) for index, (first, last, _) in enumerate(rules)]
    return steps.CharMap(CodeTable(rows), [text for _, _, text in rules])


def _bert(bert: spec.BertNormalizer) -> list[steps.Normalizer]:
    """Steps that treat each character alone share a pass, as none acts on what an earlier one writes."""
    first = {"bert_cjk": steps.PADDED} if bert.handle_chinese_chars else {}
    if bert.clean_text:
        first |= {"bert_space": _SPACE, "bert_removed": _DELETED}
    if bert.lowercase if bert.strip_accents is None else bert.strip_accents:
        return [
            _char_map(False, **first),
            tables.normal_form("NFD"),
            _char_map(bert.lowercase, bert_accent=_DELETED),
        ]
    return [_char_map(bert.lowercase, **first)] if first or bert.lowercase else []


def _rules(rules: spec.CharsMap, place: str) -> CharsMap:
    try:
        return CharsMap(rules.units, rules.replacements)
    except ValueError as error:
        raise InvalidTokenizerError(
            f"{place}: the character map is damaged: {error}. Get the file again."
        ) from None


def build_normalizer(
    normalizer: spec.Normalizer, protected: Trie | None = None, *, older_clusters: bool = False
) -> list[steps.Normalizer]:
    """`protected` holds a SentencePiece model's user-defined pieces."""
    match normalizer:
        case spec.NormalForm():
            return [tables.normal_form(normalizer.form)]
        case spec.Lowercase():
            return [_char_map(True)]
        case spec.StripAccents():
            return [_char_map(combining_mark=_DELETED)]
        case spec.Nmt():
            return [_nmt()]
        case spec.ByteLevelNormalizer():
            return [steps.Alphabet()]
        case spec.Strip():
            return [steps.Strip(normalizer.strip_left, normalizer.strip_right)]
        case spec.Replace():
            return [steps.Replace(build_pattern(normalizer.pattern, normalizer.place), normalizer.content)]
        case spec.Prepend():
            return [steps.Prepend(normalizer.prepend)]
        case spec.BertNormalizer():
            return _bert(normalizer)
        case spec.CharacterMap():
            return [_character_map(normalizer.rules)]
        case spec.Precompiled():
            return [ClusterMap(_rules(normalizer.rules, normalizer.place), tables.graphemes(older_clusters))]
        case spec.PieceNormalizer():
            dummy, as_suffix = normalizer.add_dummy_prefix, normalizer.treat_whitespace_as_suffix
            return [
                LongestMap(
                    _rules(normalizer.rules, normalizer.place),
                    protected or Trie(Vocabulary(spec.Texts())),
                    dummy_prefix=dummy and not as_suffix,
                    dummy_suffix=dummy and as_suffix,
                    squeeze=normalizer.remove_extra_whitespaces,
                    escape=normalizer.escape_whitespaces,
                )
            ]


def normalize(normalizers: tuple[spec.Normalizer, ...], texts: list[str]) -> list[str]:
    """Each text after these steps."""
    return steps.normalize_all(tuple(step for each in normalizers for step in build_normalizer(each)), texts)
