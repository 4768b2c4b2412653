"""SentencePiece models as kernels."""

import math
from itertools import compress

from lodestar import spec
from lodestar.kernels.core.trie import Trie
from lodestar.kernels.core.vocabulary import Vocabulary
from lodestar.kernels.models.lookup import Units
from lodestar.kernels.models.merges import Merges
from lodestar.kernels.models.model import Model
from lodestar.kernels.models.scored_bpe import KEPT, SPLIT, UNKNOWN, ScoredBPE
from lodestar.kernels.models.unigram import RunningUnigram
from lodestar.spec import PieceKind

_FLOAT_MAX = 3.4028234663852886e38
_SYMBOL_KINDS: dict[int, int] = {
    PieceKind.NORMAL: KEPT,
    PieceKind.USER_DEFINED: KEPT,
    PieceKind.UNUSED: SPLIT,
}


def marks(kinds: bytes, values: dict[int, int], default: int = 0) -> bytes:
    """One byte for each piece, by its kind."""
    return kinds.translate(bytes(values.get(kind, default) for kind in range(256)))


def build_pieces(model: spec.Pieces) -> tuple[Model, Trie]:
    """The model, and the user-defined pieces, which the normalizer must leave alone."""
    vocabulary = Vocabulary(model.tokens)
    kinds = bytes(model.kinds)
    is_user_defined = marks(kinds, {PieceKind.USER_DEFINED: True})
    protected = Trie(vocabulary, is_user_defined)
    user_defined = list(compress(range(len(kinds)), is_user_defined))
    unknown_id, byte_fallback = kinds.index(PieceKind.UNKNOWN), model.byte_fallback
    if model.algorithm == "bpe":
        return _bpe(model, vocabulary, protected, user_defined), protected
    kernel: Model
    usable = Trie(vocabulary, marks(kinds, {PieceKind.NORMAL: True, PieceKind.USER_DEFINED: True}))
    if model.algorithm == "unigram":
        normal = compress(model.scores, marks(kinds, {PieceKind.NORMAL: True}))
        kernel = RunningUnigram(
            vocabulary,
            usable,
            model.scores,
            user_defined=user_defined,
            lowest=min(normal, default=_FLOAT_MAX),
            unknown_id=unknown_id,
            byte_fallback=byte_fallback,
        )
    else:
        by_word = model.algorithm == "word"
        kernel = Units(
            vocabulary, usable, protected, by_word=by_word, unknown_id=unknown_id, byte_fallback=byte_fallback
        )
    return kernel, protected


def _bpe(model: spec.Pieces, vocabulary: Vocabulary, protected: Trie, user_defined: list[int]) -> ScoredBPE:
    kinds = bytes(model.kinds)
    # A character needs no piece of its own to take part in a merge.
    inner_chars = sorted(set("".join(model.tokens)).difference(model.tokens))
    symbols = Vocabulary(model.tokens + inner_chars)
    # The higher score merges first, and sentencepiece puts 0.0 above -0.0.
    orders = [(score, math.copysign(1, score)) for score in model.scores]
    rank_of = {order: rank for rank, order in enumerate(sorted(set(orders), reverse=True))}
    ranks = [
        rank_of[order] if kind in _SYMBOL_KINDS else None for order, kind in zip(orders, kinds, strict=True)
    ]
    frozen = marks(kinds, {PieceKind.USER_DEFINED: True}) + bytes(len(inner_chars))
    symbol_kinds = marks(kinds, _SYMBOL_KINDS, UNKNOWN) + bytes([UNKNOWN] * len(inner_chars))
    return ScoredBPE(
        vocabulary,
        symbols,
        Merges.ranked(symbols, ranks, frozen),
        symbol_kinds=symbol_kinds,
        protected=protected,
        protected_ids=user_defined,
        unknown_id=kinds.index(PieceKind.UNKNOWN),
        byte_fallback=model.byte_fallback,
    )
