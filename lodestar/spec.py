"""A tokenizer as frozen, validated, typed data: what the formats produce and the build consumes.

Components carry the field names of tokenizer.json. Sequences are flattened into tuples.
"""

from enum import IntEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct

from lodestar.arguments import MAX_PADDED_LENGTH

MAX_ID = 2**24 - 3

Id = Annotated[int, Meta(ge=0, le=MAX_ID)]
Word = Annotated[int, Meta(ge=0, le=2**32 - 2)]
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
PaddedLength = Annotated[int, Meta(ge=0, le=MAX_PADDED_LENGTH)]
Char = Annotated[str, Meta(min_length=1, max_length=1)]
Behavior = Literal["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
Direction = Literal["left", "right"]
Strategy = Literal["longest_first", "only_first", "only_second"]


class Data(Struct, frozen=True):
    pass


class Component(Struct, frozen=True, kw_only=True):
    # Where it stands in its file, for messages.
    place: str = ""


class Pattern(Data, frozen=True):
    text: str
    syntax: Literal["literal", "oniguruma", "tiktoken"]


class CharsMap(Data, frozen=True):
    """SentencePiece's precompiled rules: a double array, and the replacements that it points to."""

    units: bytes = b""
    replacements: bytes = b""


# Normalizers


class NormalForm(Component, frozen=True):
    form: Literal["NFC", "NFD", "NFKC", "NFKD"]


class Lowercase(Component, frozen=True):
    pass


class StripAccents(Component, frozen=True):
    pass


class Nmt(Component, frozen=True):
    pass


class ByteLevelNormalizer(Component, frozen=True):
    pass


class Strip(Component, frozen=True):
    strip_left: bool
    strip_right: bool


class Replace(Component, frozen=True):
    pattern: Pattern
    content: str


class Prepend(Component, frozen=True):
    prepend: str


class BertNormalizer(Component, frozen=True):
    clean_text: bool
    handle_chinese_chars: bool
    lowercase: bool
    strip_accents: bool | None = None


class Precompiled(Component, frozen=True):
    rules: CharsMap


class PieceNormalizer(Component, frozen=True):
    """The normalizer of a SentencePiece model."""

    rules: CharsMap
    add_dummy_prefix: bool
    remove_extra_whitespaces: bool
    escape_whitespaces: bool
    treat_whitespace_as_suffix: bool


Normalizer = (
    NormalForm
    | Lowercase
    | StripAccents
    | Nmt
    | ByteLevelNormalizer
    | Strip
    | Replace
    | Prepend
    | BertNormalizer
    | Precompiled
    | PieceNormalizer
)


# Pre-tokenizers


class ByteLevel(Component, frozen=True):
    """Also a post-processor and a decoder."""

    add_prefix_space: bool
    trim_offsets: bool
    use_regex: bool = True


class Metaspace(Component, frozen=True):
    """Also a decoder."""

    replacement: Char
    prepend_scheme: Literal["always", "first", "never"] = "always"
    split: bool = True


class Split(Component, frozen=True):
    pattern: Pattern
    behavior: Behavior
    invert: bool


class Whitespace(Component, frozen=True):
    pass


class WhitespaceSplit(Component, frozen=True):
    pass


class BertPreTokenizer(Component, frozen=True):
    pass


class UnicodeScripts(Component, frozen=True):
    pass


class Punctuation(Component, frozen=True):
    behavior: Behavior = "Isolated"


class Digits(Component, frozen=True):
    individual_digits: bool


class CharDelimiterSplit(Component, frozen=True):
    delimiter: Char


class FixedLength(Component, frozen=True):
    length: Annotated[int, Meta(ge=1, le=2**63 - 1)] = 5


PreTokenizer = (
    ByteLevel
    | Metaspace
    | Split
    | Whitespace
    | WhitespaceSplit
    | BertPreTokenizer
    | UnicodeScripts
    | Punctuation
    | Digits
    | CharDelimiterSplit
    | FixedLength
)


# Models


class BPE(Component, frozen=True):
    vocab: dict[str, Id]
    # A string is two tokens with a space between them.
    merges: list[str] | list[tuple[str, str]]
    dropout: Annotated[float, Meta(ge=0, le=1)] | None = None
    unk_token: str | None = None
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None
    fuse_unk: bool | None = None
    byte_fallback: bool | None = None
    ignore_merges: bool | None = None


class WordPiece(Component, frozen=True):
    vocab: dict[str, Id]
    unk_token: str
    continuing_subword_prefix: str
    max_input_chars_per_word: Count


class WordLevel(Component, frozen=True):
    vocab: dict[str, Id]
    unk_token: str


class Unigram(Component, frozen=True):
    tokens: list[str]
    scores: list[float]
    unk_id: int | None
    byte_fallback: bool


class Ranks(Component, frozen=True):
    """tiktoken's BPE: tokens in the byte-level alphabet, whose ids are also their ranks."""

    vocab: dict[str, Id]


class PieceKind(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


class Pieces(Component, frozen=True):
    """A SentencePiece model. A piece's id is its place in the three lists."""

    algorithm: Literal["unigram", "bpe", "word", "char"]
    tokens: list[str]
    scores: list[float]
    kinds: list[PieceKind]
    byte_fallback: bool


Model = BPE | WordPiece | WordLevel | Unigram | Ranks | Pieces


# Post-processors


class BertProcessing(Component, frozen=True):
    sep: tuple[str, Word]
    cls: tuple[str, Word]


class RobertaProcessing(Component, frozen=True):
    sep: tuple[str, Word]
    cls: tuple[str, Word]
    trim_offsets: bool
    add_prefix_space: bool


class TemplateItem(Data, frozen=True):
    id: str
    type_id: Word


class SpecialToken(Data, frozen=True):
    id: str
    ids: list[Word]
    tokens: list[str]


Template = list[
    Annotated[dict[Literal["Sequence", "SpecialToken"], TemplateItem], Meta(min_length=1, max_length=1)]
]


class TemplateProcessing(Component, frozen=True):
    single: Template
    pair: Template
    special_tokens: dict[str, SpecialToken]


PostProcessor = BertProcessing | RobertaProcessing | ByteLevel | TemplateProcessing


# Decoders


class WordPieceDecoder(Component, frozen=True):
    prefix: str
    cleanup: bool


class BPEDecoder(Component, frozen=True):
    suffix: str


class CTC(Component, frozen=True):
    pad_token: str
    word_delimiter_token: str
    cleanup: bool


class ByteFallback(Component, frozen=True):
    pass


class Fuse(Component, frozen=True):
    pass


class StripDecoder(Component, frozen=True):
    content: Char
    start: Count
    stop: Count


class PieceDecoder(Component, frozen=True):
    """The decoder of a SentencePiece model, which stands alone."""

    unk_surface: bytes
    add_dummy_prefix: bool
    remove_extra_whitespaces: bool
    denormalizer: PieceNormalizer | None


Decoder = (
    ByteLevel
    | Metaspace
    | Replace
    | WordPieceDecoder
    | BPEDecoder
    | CTC
    | ByteFallback
    | Fuse
    | StripDecoder
    | PieceDecoder
)


# The whole


class AddedToken(Data, frozen=True):
    content: str
    single_word: bool
    lstrip: bool
    rstrip: bool
    normalized: bool
    special: bool


class Truncation(Data, frozen=True):
    max_length: int
    stride: int
    strategy: Strategy
    direction: Direction


class Padding(Data, frozen=True):
    # None pads to the longest of the batch.
    length: int | None
    pad_to_multiple_of: int | None
    pad_id: int
    pad_token: str
    pad_type_id: int
    direction: Direction


class Pipeline(Data, frozen=True):
    model: Model
    normalizers: tuple[Normalizer, ...] = ()
    pre_tokenizers: tuple[PreTokenizer, ...] = ()
    # None, for no such stage, behaves otherwise than an empty sequence.
    post_processors: tuple[PostProcessor, ...] | None = None
    decoders: tuple[Decoder, ...] | None = None
    # Each with its id, or None where the id follows from its place in the list.
    added_tokens: tuple[tuple[AddedToken, int | None], ...] = ()
    truncation: Truncation | None = None
    padding: Padding | None = None
