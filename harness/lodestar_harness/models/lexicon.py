"""What a model file holds that is worth feeding back to it.

It is read here, apart from the tokenizer under test, so that the inputs do not depend on the candidate.
"""

import base64
import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from lodestar_harness.errors import CannotRunError
from lodestar_harness.inputs.alphabets import BYTE_CHARACTERS
from lodestar_harness.protocol import Model

_FROM_BYTE_LEVEL = {ord(character): byte for byte, character in enumerate(BYTE_CHARACTERS)}
_MODEL_TYPES = dict(enumerate(("unigram", "bpe", "word", "char"), 1))
_PIECE_TYPES = dict(enumerate(("normal", "unknown", "control", "user-defined", "unused", "byte"), 1))


class Piece(NamedTuple):
    text: str
    score: float
    type: str


@dataclass(frozen=True)
class Lexicon:
    format: str
    entries: list[str]
    """The text of each vocabulary entry, by id as far as ids are dense."""
    size: int
    added: list[str] = field(default_factory=list)
    scored: bool = False
    has_paths: bool = False
    """Whether the reference gives n-best paths."""

    @property
    def tied(self) -> list[str]:
        """Entries that repeat one character: they cut a run in several orders, at one score."""
        bare = (entry.removeprefix(" ") for entry in self.entries)
        return [entry for entry in bare if len(entry) > 1 and len(set(entry)) == 1]

    @property
    def merged(self) -> list[str]:
        """The last tenth of the vocabulary, where the rare merges are."""
        return self.entries[-max(1, len(self.entries) // 10) :]


def _spaced(token: str) -> str:
    return token.replace("▁", " ")


def _from_bytes(token: str) -> str:
    spelt = token.replace("</w>", "Ġ").translate(_FROM_BYTE_LEVEL)
    return spelt.encode("latin-1", "ignore").decode(errors="ignore")


def _by_id(vocabulary: dict[str, int]) -> list[str]:
    return sorted(vocabulary, key=vocabulary.__getitem__)


def _read_pipeline(document: dict[str, Any]) -> Lexicon:
    vocabulary = document["model"]["vocab"]
    scored = isinstance(vocabulary, list)
    tokens = [token for token, _ in vocabulary] if scored else _by_id(vocabulary)
    prefix = document["model"].get("continuing_subword_prefix") or ""
    spell = _from_bytes if "ByteLevel" in str(document.get("pre_tokenizer")) else _spaced
    added = [token["content"] for token in document.get("added_tokens", [])]
    entries = [spell(token.removeprefix(prefix)) for token in tokens]
    return Lexicon("tokenizer.json", entries, len({*tokens, *added}), added, scored)


def _fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """The numbered fields of a protocol buffer."""
    position = 0

    def varint() -> int:
        nonlocal position
        value = 0
        for shift in range(0, 70, 7):
            value |= (message[position] & 0x7F) << shift
            position += 1
            if message[position - 1] < 0x80:
                break
        return value

    while position < len(message):
        number, kind = divmod(varint(), 8)
        if kind == 0:
            yield number, varint()
        else:
            length = varint() if kind == 2 else {1: 8, 5: 4}[kind]
            position += length
            yield number, message[position - length : position]


def read_pieces(data: bytes) -> tuple[str, list[Piece]]:
    """A SentencePiece model's kind (unigram, bpe, word or char) and its pieces, by id."""
    kind, pieces = 1, []
    for number, value in _fields(data):
        if number == 1:
            piece = dict(_fields(value))
            (score,) = struct.unpack("<f", piece.get(2, bytes(4)))
            pieces.append(Piece(piece[1].decode(), score, _PIECE_TYPES[piece.get(3, 1)]))
        elif number == 2:
            kind = dict(_fields(value)).get(3, kind)
    return _MODEL_TYPES[kind], pieces


def _read(model: Model, data: bytes) -> Lexicon:
    if model["format"] == "sentencepiece":
        kind, pieces = read_pieces(data)
        added = [piece.text for piece in pieces if piece.type in ("unknown", "control", "user-defined")]
        entries = [_spaced(piece.text) for piece in pieces]
        return Lexicon("sentencepiece", entries, len(entries), added, True, kind == "unigram")
    text = data.decode("utf-8-sig")
    match model["format"]:
        case "tokenizer.json":
            return _read_pipeline(json.loads(text))
        case "vocab.json":
            entries, added = [_from_bytes(token) for token in _by_id(json.loads(text))], []
        case "vocab.txt":
            entries = [token.removeprefix("##") for token in text.split()]
            added = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        case _:
            entries = [base64.b64decode(token).decode(errors="ignore") for token in text.split()[::2]]
            added = list(model.get("special_tokens") or ())
            return Lexicon(model["format"], entries, len(entries) + len(added), added)
    return Lexicon(model["format"], entries, len(entries), added)


def read_lexicon(model: Model, variant: str | None = None) -> Lexicon:
    """`variant` is the text of a tokenizer.json to read in place of the model's file."""
    try:
        return _read(model, Path(model["path"]).read_bytes() if variant is None else variant.encode())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, struct.error) as error:
        raise CannotRunError(
            f"{model['path']} cannot be read as {model['format']} ({error!r}). "
            "Run `lodestar inspect` on it to see what is wrong."
        ) from None
