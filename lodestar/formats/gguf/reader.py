"""The vocabulary of a GGUF file, as llama.cpp tokenizes with it."""

from collections.abc import Sequence

from lodestar import spec
from lodestar.formats.charsmap import read_charsmap
from lodestar.formats.files import ModelFile
from lodestar.formats.gguf import characters
from lodestar.formats.gguf.characters import BYTE_TOKENS, ESCAPE_SPACES, METASPACE, known, replacing_matches
from lodestar.formats.gguf.merged import family_of, read_merged
from lodestar.formats.gguf.specials import effective_types, with_added_tokens
from lodestar.formats.gguf.tables import PREFIX, read_tables, refusal, refuse_unknown_keys
from lodestar.formats.gguf.vocabulary import LoadedVocabulary
from lodestar.formats.templates import around
from lodestar.spec import PieceKind
from lodestar.spec.records import invalid

_SPOKEN = set(range(PieceKind.NORMAL, PieceKind.BYTE + 1)) - {PieceKind.UNUSED}
_BERT_CHINESE = (
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f\U0002b920-\U0002ceaf"
    "\U0002f800-\U0002fa1f"
)
_BERT_ALONE = rf"{known('P')}$+<=>^`|~{_BERT_CHINESE}"
_NO_LIMIT = 2**32 - 1
# The normalizer keeps every start of such a token, which takes room that is quadratic in its length.
_LONGEST_USER_DEFINED = 256


def read(file: ModelFile) -> spec.Pipeline:
    """The pipeline of a GGUF file. What Lodestar does not reproduce raises `UnsupportedTokenizerError`."""
    tables = read_tables(file.path)
    vocabulary = LoadedVocabulary(tables, file.path)
    refuse_unknown_keys(tables, file.path)
    if (scheme := vocabulary.setting("metaspace.prepend_scheme")) not in (None, "never", "first", "always"):
        raise invalid(file.path, f"{PREFIX}metaspace.prepend_scheme is {scheme!r}")
    if tables.kind in _WITHOUT_MERGES:
        types, pipeline = effective_types(vocabulary), _WITHOUT_MERGES[tables.kind](vocabulary)
    else:
        family = family_of(vocabulary)
        types, pipeline = effective_types(vocabulary, family.control_tokens), read_merged(vocabulary, family)
    [decoder] = pipeline.decoders or ()
    decoder = decoder.replace(
        byte_ids=_byte_ids(vocabulary, types),
        silent_ids=tuple(id for id, kind in enumerate(types) if kind not in _SPOKEN),
    )
    pipeline = pipeline.replace(decoders=(decoder,), origin=spec.Origin(file.path))
    return with_added_tokens(pipeline, vocabulary, types)


def _byte_ids(vocabulary: LoadedVocabulary, types: Sequence[int]) -> tuple[tuple[int, int], ...]:
    tokens = [token for token, kind in zip(vocabulary.tokens, types, strict=True) if kind == PieceKind.BYTE]
    for token in tokens:
        if token not in BYTE_TOKENS:
            raise refusal(vocabulary.path, f"the byte token {token!r} is not spelt as <0xAB> is")
        if vocabulary.tables.kind == "bert":
            raise invalid(vocabulary.path, f"llama.cpp cannot load the byte token {token} in the kind 'bert'")
    return tuple((vocabulary.ids[token], BYTE_TOKENS[token]) for token in tokens)


def _decoders(vocabulary: LoadedVocabulary, *, prefixed: bool, cleanup: bool) -> tuple[spec.TokenDecoder]:
    """The two flags are the kind's defaults."""
    decoder = spec.TokenDecoder(
        byte_level=False,
        drops_first_space=vocabulary.setting("add_space_prefix", prefixed),
        cleanup=vocabulary.setting("clean_spaces", cleanup),
    )
    return (decoder,)


def _read_llama(vocabulary: LoadedVocabulary) -> spec.Pipeline:
    """Unlike sentencepiece, llama.cpp merges into a token of any type, so here all but bytes are normal."""
    ids, path = vocabulary.ids, vocabulary.path
    kinds = bytearray([PieceKind.NORMAL]) * len(ids)
    for token in BYTE_TOKENS:
        if token not in ids:
            raise refusal(path, f"it has no token {token}")
        halves = ((token[:cut], token[cut:]) for cut in range(1, len(token)))
        if any(all(len(half) == 1 or half in ids for half in pair) for pair in halves):
            raise refusal(path, f"llama.cpp can merge plain text into the byte token {token}")
        kinds[ids[token]] = PieceKind.BYTE
    # To llama.cpp, unlike sentencepiece, -0.0 ties with 0.0.
    scores = [score or 0.0 for score in vocabulary.tables.scores]
    prefix = [spec.Prepend(METASPACE)] if vocabulary.setting("add_space_prefix", True) else []
    ends = vocabulary.end("bos", by_default=True), vocabulary.end("eos", by_default=False)
    return spec.Pipeline(
        spec.Pieces("bpe", spec.Texts(ids), scores, bytes(kinds), byte_fallback=True, place=path),
        normalizers=(*prefix, ESCAPE_SPACES),
        post_processors=around(*ends),
        decoders=_decoders(vocabulary, prefixed=True, cleanup=False),
    )


def _read_bert(vocabulary: LoadedVocabulary) -> spec.Pipeline:
    """The tokens that start a word have the sign for a space before them, and the others have no mark."""
    lowercase = vocabulary.setting("normalizer.lowercase", True)
    strips_accents = vocabulary.setting("normalizer.strip_accents", lowercase)
    rules = characters.lowercasing() if lowercase else []
    rules += [*characters.removing("control"), (0xFFFD, 0xFFFD, "")]
    if strips_accents:
        rules += characters.removing("mark")
    cleaning = spec.CharacterMap(tuple(rules))
    words = spec.Pattern(rf"[{_BERT_ALONE}]|[^\s{_BERT_ALONE}]+", "oniguruma")
    unknown, _ = vocabulary.required("unknown")
    return spec.Pipeline(
        spec.WordPiece(spec.Vocab(vocabulary.ids), unknown, "", _NO_LIMIT, place=vocabulary.path),
        normalizers=(characters.first_parts(), cleaning) if strips_accents else (cleaning,),
        pre_tokenizers=(
            spec.Split(words, "Removed", invert=True),
            # In two steps, since a word that starts with the sign gets it once more.
            spec.Metaspace(" ", "always", split=False),
            spec.Metaspace(METASPACE, "never", split=False),
        ),
        post_processors=around(vocabulary.required("bos"), vocabulary.required("seperator")),
        decoders=_decoders(vocabulary, prefixed=False, cleanup=True),
    )


def _read_t5(vocabulary: LoadedVocabulary) -> spec.Pipeline:
    ends = vocabulary.end("bos", by_default=False), vocabulary.end("eos", by_default=True)
    return spec.Pipeline(
        _unigram(vocabulary),
        normalizers=(*_t5_rules(vocabulary), *_t5_spaces(vocabulary), ESCAPE_SPACES),
        post_processors=around(*ends),
        decoders=_decoders(vocabulary, prefixed=False, cleanup=False),
    )


def _unigram(vocabulary: LoadedVocabulary) -> spec.Pieces:
    """llama.cpp chooses its pieces by their stored types, before it changes some by their spelling."""
    tables, path = vocabulary.tables, vocabulary.path
    usable = (PieceKind.NORMAL, PieceKind.USER_DEFINED, PieceKind.UNUSED)
    kinds = bytearray(kind if kind in usable else PieceKind.CONTROL for kind in tables.types)
    for token, stored, kind in zip(vocabulary.tokens, kinds, effective_types(vocabulary), strict=True):
        is_retyped = stored in usable and kind in usable and kind != stored
        if is_retyped and PieceKind.USER_DEFINED in (stored, kind):
            raise refusal(path, f"llama.cpp changes the type of {token!r}, and with it the score")
        if stored == PieceKind.USER_DEFINED and not token.isascii():
            raise refusal(path, f"with the user-defined token {token!r}, llama.cpp cuts characters in two")
        if stored == PieceKind.USER_DEFINED and len(token) > _LONGEST_USER_DEFINED:
            raise refusal(path, f"a user-defined token has over {_LONGEST_USER_DEFINED} characters")
    unknown, unknown_id = vocabulary.required("unknown")
    if kinds[unknown_id] != PieceKind.CONTROL:
        raise refusal(path, f"its unknown token, {unknown!r}, is also an ordinary one")
    kinds[unknown_id] = PieceKind.UNKNOWN
    tokens = spec.Texts(vocabulary.tokens)
    return spec.Pieces("ugm", tokens, tables.scores, bytes(kinds), byte_fallback=False, place=path)


def _t5_rules(vocabulary: LoadedVocabulary) -> tuple[spec.Normalizer, ...]:
    if vocabulary.setting("normalizer.nfc"):
        raise refusal(vocabulary.path, f"{PREFIX}normalizer.nfc asks for the NFC of Unicode 16")
    stored = vocabulary.setting("precompiled_charsmap")
    if stored is None:
        return ()
    place = f"{vocabulary.path}: {PREFIX}precompiled_charsmap"
    rules = read_charsmap(bytes(byte & 0xFF for byte in stored), place)
    only_rules = spec.PieceNormalizer(
        rules,
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        escape_whitespaces=False,
        treat_whitespace_as_suffix=False,
        place=place,
    )
    return (only_rules,)


def _t5_spaces(vocabulary: LoadedVocabulary) -> tuple[spec.Normalizer, ...]:
    """llama.cpp writes a space only when something else follows it, except for those that it keeps."""
    if vocabulary.setting("remove_extra_whitespaces"):
        return spec.Prepend(" "), replacing_matches(" {2,}", " "), replacing_matches(r" \z", "")
    if vocabulary.setting("add_space_prefix"):
        return spec.Prepend(" "), replacing_matches(r"\A (?= *\z)", "")
    return ()


_WITHOUT_MERGES = {"llama": _read_llama, "bert": _read_bert, "t5": _read_t5}
