"""SentencePiece's .model files."""

import math
import struct
from itertools import compress
from typing import Literal

from lodestar import spec
from lodestar.errors import InvalidTokenizerError, UnsupportedTokenizerError
from lodestar.formats.charsmap import split_charsmap
from lodestar.formats.source import Source
from lodestar.formats.wire import FIXED32, SIZED, VARINT, WireError, fields, tag
from lodestar.spec import PieceKind

MAX_PIECE_BYTES = 7999

_PIECE, _TRAINER, _NORMALIZER, _DENORMALIZER = (tag(field, SIZED) for field in (1, 2, 3, 5))
_TEXT, _SCORE, _KIND = tag(1, SIZED), tag(2, FIXED32), tag(3, VARINT)
_ALGORITHM, _SPACE_AS_SUFFIX, _BYTE_FALLBACK = (tag(field, VARINT) for field in (3, 24, 35))
_UNK_SURFACE, _CHARSMAP = tag(44, SIZED), tag(2, SIZED)
_DUMMY_PREFIX, _REMOVE_SPACES, _ESCAPE_SPACES = (tag(field, VARINT) for field in (3, 4, 5))

_ALGORITHMS: dict[int, Literal["unigram", "bpe", "word", "char"]] = {
    1: "unigram",
    2: "bpe",
    3: "word",
    4: "char",
}
_KINDS = {kind.value: kind for kind in PieceKind}
_NORMAL = PieceKind.NORMAL
_FLOAT = struct.Struct("<f")


class _Settings:
    """A message of single values, of which the last of each counts."""

    def __init__(self, data: bytes) -> None:
        self._values = {key: (number, content) for key, number, content in fields(data)}

    def number(self, key: int, default: int) -> int:
        return self._values[key][0] if key in self._values else default

    def content(self, key: int, default: bytes = b"") -> bytes:
        return self._values[key][1] if key in self._values else default


def parse(source: Source) -> spec.Pipeline:
    try:
        return _parse(source.data, source.name)
    except WireError as error:
        raise InvalidTokenizerError(
            f"{source.name} is not a whole SentencePiece model: {error}. Download it again, as a binary file."
        ) from None


def _parse(data: bytes, name: str) -> spec.Pipeline:
    messages: dict[int, list[bytes]] = {_PIECE: [], _TRAINER: [], _NORMALIZER: [], _DENORMALIZER: []}
    for key, _, content in fields(data):
        if key in messages:
            messages[key].append(content)
    if not messages[_NORMALIZER]:
        # These come last, so a file cut between two fields would otherwise load, with other settings.
        raise WireError("it ends before its normalizer_spec")
    trainer, normalizer, denormalizer = (
        _Settings(b"".join(messages[key])) for key in (_TRAINER, _NORMALIZER, _DENORMALIZER)
    )
    model = _model(messages[_PIECE], trainer, name)
    forward = _normalizer(
        normalizer, bool(trainer.number(_SPACE_AS_SUFFIX, False)), f"{name}: normalizer_spec"
    )
    backward = _normalizer(denormalizer, False, f"{name}: denormalizer_spec")
    decoder = spec.PieceDecoder(
        trainer.content(_UNK_SURFACE, " \u2047 ".encode()),
        forward.add_dummy_prefix,
        forward.remove_extra_whitespaces,
        backward if backward.rules.units else None,
    )
    return spec.Pipeline(model, normalizers=(forward,), decoders=(decoder,))


def _normalizer(settings: _Settings, space_as_suffix: bool, place: str) -> spec.PieceNormalizer:
    blob = settings.content(_CHARSMAP)
    return spec.PieceNormalizer(
        split_charsmap(blob, place) if blob else spec.CharsMap(),
        add_dummy_prefix=bool(settings.number(_DUMMY_PREFIX, True)),
        remove_extra_whitespaces=bool(settings.number(_REMOVE_SPACES, True)),
        escape_whitespaces=bool(settings.number(_ESCAPE_SPACES, True)),
        treat_whitespace_as_suffix=space_as_suffix,
        place=place,
    )


def _read_piece(piece: bytes) -> tuple[bytes, float, PieceKind]:
    # Nearly every piece is a short text and then a score. Taking those whole halves the time to load.
    size = len(piece) - 7
    if 0 < size < 0x80 and piece[0] == _TEXT and piece[1] == size and piece[-5] == _SCORE:
        return piece[2:-5], _FLOAT.unpack(piece[-4:])[0], _NORMAL
    text, score, kind = b"", 0.0, _NORMAL
    for key, number, content in fields(piece):
        if key == _TEXT:
            text = content
        elif key == _SCORE:
            (score,) = _FLOAT.unpack(content)
        elif key == _KIND:
            kind = _KINDS.get(number, kind)
    return text, score, kind


def _model(pieces: list[bytes], trainer: _Settings, name: str) -> spec.Pieces:
    algorithm = trainer.number(_ALGORITHM, 1)
    if algorithm not in _ALGORITHMS:
        raise UnsupportedTokenizerError(
            f"{name}: trainer_spec.model_type is {algorithm}, which sentencepiece 0.2.3 does not define. "
            "It must be unigram, BPE, word or char."
        )
    byte_fallback = bool(trainer.number(_BYTE_FALLBACK, False))
    model = spec.Pieces(_ALGORITHMS[algorithm], [], [], [], byte_fallback, place=name)
    for id, piece in enumerate(pieces):
        text, score, kind = _read_piece(piece)
        if text == b"\0" and (byte_fallback or kind == PieceKind.UNUSED):
            # sentencepiece keeps this piece's id but never encodes to it.
            kind = PieceKind.UNUSED
        elif not 0 < len(text) <= MAX_PIECE_BYTES or 0 in text:
            raise _invalid(name, f"piece {id} is empty, has over {MAX_PIECE_BYTES:,} bytes or holds a NUL")
        if math.isnan(score) or (math.isinf(score) and model.algorithm == "unigram"):
            raise _invalid(name, f"piece {id} has the score {score}")
        try:
            model.tokens.append(text.decode())
        except UnicodeDecodeError:
            raise _invalid(name, f"piece {id} is not UTF-8") from None
        model.scores.append(score)
        model.kinds.append(kind)
    _check_pieces(model)
    return model


def _check_pieces(model: spec.Pieces) -> None:
    if model.kinds.count(PieceKind.UNKNOWN) != 1:
        raise _invalid(model.place, f"it has {model.kinds.count(PieceKind.UNKNOWN)} unknown pieces, not one")
    if len(model.tokens) > spec.MAX_ID // 2:
        raise _invalid(model.place, f"it has more than {spec.MAX_ID // 2:,} pieces")
    if len(set(model.tokens)) < len(model.tokens):
        ids = {token: id for id, token in enumerate(model.tokens)}
        repeated = next(token for id, token in enumerate(model.tokens) if ids[token] != id)
        raise _invalid(model.place, f"the piece {repeated!r} is there twice")
    byte_pieces = set(compress(model.tokens, map(PieceKind.BYTE.__eq__, model.kinds)))
    if byte_pieces != {f"<0x{byte:02X}>" for byte in range(256 * model.byte_fallback)}:
        raise _invalid(
            model.place, f"byte_fallback is {model.byte_fallback}, with {len(byte_pieces)} byte pieces"
        )


def _invalid(name: str, problem: str) -> InvalidTokenizerError:
    return InvalidTokenizerError(f"{name}: {problem}. Get the model again, or train it again.")
