"""Merges and scores, read from the model file apart from the tokenizer under test.

A vocabulary turns a plain encoding back into the words that were encoded. So the laws need
no normalizer or pre-tokenizer of their own: they start from the oracle's words.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from lodestar_harness.errors import CannotRunError
from lodestar_harness.models.lexicon import read_pieces
from lodestar_harness.protocol import Model
from lodestar_harness.sampling.dropout import MergeRule, Word
from lodestar_harness.sampling.law import Ids, NoLawError
from lodestar_harness.sampling.unigram import Lattice, Piece

_UNKNOWN_PENALTY = 10
_BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")


class Plain(msgspec.Struct, frozen=True, omit_defaults=True):
    """A text's encoding without sampling. A .model has no word ids: its whole text is one word."""

    ids: Ids
    tokens: tuple[str, ...]
    word_ids: tuple[int | None, ...] = ()

    def __post_init__(self) -> None:
        if len(self.tokens) != len(self.ids) or len(self.word_ids) not in (0, len(self.ids)):
            raise ValueError("ids, tokens and word ids differ in number")

    def words(self) -> Iterator[tuple[Ids, list[str]]]:
        for _, group in groupby(range(len(self.ids)), lambda at: self.word_ids[at : at + 1]):
            places = list(group)
            yield tuple(self.ids[at] for at in places), [self.tokens[at] for at in places]


@dataclass(frozen=True)
class Merges:
    """A BPE vocabulary. `parts` takes a token one step apart; it is None where that cannot be told."""

    tokens: dict[int, str]
    rule: MergeRule
    parts: dict[int, Ids | None]
    added: frozenset[int] = frozenset()
    declares_dropout: bool = False

    def symbols(self, token: int) -> Ids:
        if token not in self.parts:
            return (token,)
        if (parts := self.parts[token]) is None:
            raise NoLawError(f"the token {self.tokens[token]!r} is not built by merges alone")
        return tuple(symbol for part in parts for symbol in self.symbols(part))

    def word(self, ids: Ids) -> Word:
        whole = len(ids) == 1 and ids[0] in self.added
        return Word(ids if whole else [symbol for token in ids for symbol in self.symbols(token)], self.rule)


@dataclass(frozen=True)
class Scores:
    """A Unigram vocabulary. `byte_ids` is empty unless unknown characters fall back to bytes."""

    pieces: dict[str, tuple[int, float]]
    unknown: int | None
    unknown_score: float
    byte_ids: Ids
    added: frozenset[int] = frozenset()

    def lattice(self, ids: Ids, tokens: Sequence[str]) -> Lattice:
        if len(ids) == 1 and ids[0] in self.added and ids[0] != self.unknown:
            return Lattice([[], [Piece(0, ids, 0.0)]])
        text = b"".join(
            bytes([self.byte_ids.index(token)]) if token in self.byte_ids else spelling.encode()
            for token, spelling in zip(ids, tokens, strict=True)
        ).decode(errors="replace")
        ending_at: list[list[Piece]] = [[]]
        for end, character in enumerate(text, 1):
            found = ((start, self.pieces.get(text[start:end])) for start in range(end))
            ending_at.append([Piece(start, (piece[0],), piece[1]) for start, piece in found if piece])
            if character not in self.pieces:
                ending_at[-1].append(Piece(end - 1, self._fallback(character), self.unknown_score))
        return Lattice(ending_at, self.unknown)

    def _fallback(self, character: str) -> Ids:
        if self.byte_ids:
            return tuple(self.byte_ids[byte] for byte in character.encode())
        if self.unknown is None:
            raise NoLawError(f"the model has no piece for {character!r}")
        return (self.unknown,)


Vocabulary = Merges | Scores


def read_vocabulary(model: Model) -> Vocabulary | None:
    """None for a model that is neither BPE with a list of merges or scores, nor Unigram."""
    path = Path(model["path"])
    try:
        match model["format"]:
            case "sentencepiece":
                return _from_pieces(path.read_bytes())
            case "tokenizer.json":
                return _from_pipeline(json.loads(path.read_bytes()))
            case "vocab.json":
                merges = path.with_name("merges.txt").read_text(encoding="utf-8-sig").split("\n")
                return _merges({"vocab": json.loads(path.read_bytes()), "merges": filter(None, merges)})
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise CannotRunError(
            f"The merges or scores of {path} cannot be read ({error!r}). "
            "Run `lodestar inspect` on it to see what is wrong."
        ) from None
    return None


def _spelling(token: str, ids: dict[str, int]) -> Ids | None:
    return tuple(ids[character] for character in token) if ids.keys() >= set(token) else None


def _byte_ids(ids: dict[str, int]) -> Ids:
    found = [ids.get(f"<0x{byte:02X}>") for byte in range(256)]
    return () if None in found else tuple(token for token in found if token is not None)


def _from_pipeline(document: dict[str, Any]) -> Vocabulary | None:
    model = document["model"]
    added = [token["content"] for token in document.get("added_tokens", [])]
    if "merges" in model:
        return _merges(model, added)
    if not isinstance(model["vocab"], list):
        return None
    pieces = {text: (token, score) for token, (text, score) in enumerate(model["vocab"])}
    ids = {text: token for text, (token, _) in pieces.items()}
    return Scores(
        pieces,
        model.get("unk_id"),
        min(score for _, score in model["vocab"]) - _UNKNOWN_PENALTY,
        _byte_ids(ids) if model.get("byte_fallback") else (),
        _added_ids(added, ids, len(model["vocab"])),
    )


def _added_ids(added: Sequence[str], ids: dict[str, int], size: int) -> frozenset[int]:
    """A token that the model lacks counts up from the vocabulary's size, whatever id the file gives it."""
    return frozenset([*(ids[text] for text in added if text in ids), *range(size, size + len(added))])


def _merges(model: dict[str, Any], added: Sequence[str] = ()) -> Merges:
    ids: dict[str, int] = model["vocab"]
    prefix = model.get("continuing_subword_prefix") or ""
    pairs = (
        merge.split(" ") if isinstance(merge, str) else merge
        for merge in model["merges"]
        if merge[:8] != "#version"
    )
    table = {
        (ids[left], ids[right]): (rank, ids[left + right[len(prefix) :]])
        for rank, (left, right) in enumerate(pairs)
    }
    parts: dict[int, Ids | None] = {token: pair for pair, (_, token) in table.items() if token not in pair}
    if model.get("ignore_merges"):
        # A word that is in the vocabulary comes out whole, though no merge may lead to it.
        affixed = prefix or model.get("end_of_word_suffix")
        atoms = {*added, model.get("unk_token")}
        for text, token in ids.items():
            if affixed:
                parts[token] = None
            elif token not in parts and len(text) > 1 and not (text in atoms or _BYTE_TOKEN.fullmatch(text)):
                parts[token] = _spelling(text, ids)
    return Merges(
        {token: text for text, token in ids.items()},
        lambda left, right: table.get((left, right)),
        parts,
        _added_ids(added, ids, len(ids)),
        bool(model.get("dropout")),
    )


def _from_pieces(data: bytes) -> Vocabulary | None:
    model_type, pieces = read_pieces(data)
    normal = {text: (token, score) for token, (text, score, kind) in enumerate(pieces) if kind == "normal"}
    by_kind: dict[str, dict[str, int]] = defaultdict(dict)
    for token, (text, _, kind) in enumerate(pieces):
        by_kind[kind][text] = token

    if model_type == "unigram":
        favoured = {text: (token, 0.1 * (len(text) - 1)) for text, token in by_kind["user-defined"].items()}
        return Scores(
            normal | favoured,
            next(iter(by_kind["unknown"].values()), None),
            min(score for _, score in normal.values()) - _UNKNOWN_PENALTY,
            _byte_ids(by_kind["byte"]),
        )
    if model_type != "bpe":
        return None

    def rule(left: int, right: int) -> tuple[float, int] | None:
        if not pieces[left].type == pieces[right].type == "normal":
            return None
        text = pieces[left].text + pieces[right].text
        if text in by_kind["unused"]:
            raise NoLawError(f"the unused piece {text!r} takes part in merges")
        return (-normal[text][1], normal[text][0]) if text in normal else None

    ids = by_kind["normal"]
    parts = {token: _spelling(text, ids) for text, token in ids.items() if len(text) > 1}
    return Merges({token: piece.text for token, piece in enumerate(pieces)}, rule, parts)
