"""The models of tokenizers 0.23, which turn each piece of a text into tokens."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any, NoReturn, Self

from lodestar import spec
from lodestar.arguments import whole_number
from lodestar.components import model_files
from lodestar.components.base import Component, Setting
from lodestar.errors import InputTypeError, InputValueError, UnsupportedTokenizerError
from lodestar.formats.json_writer import fresh_spelling, model_document
from lodestar.formats.tokenizer_json import parse
from lodestar.loading import StrPath, for_inference

__all__ = ["BPE", "Model", "Token", "Unigram", "WordLevel", "WordPiece"]


class Token:
    """One token of `Model.tokenize`.

    Args:
        id: Its id.
        value: Its text.
        offsets: Where it stands, in bytes.

    >>> Token(5, "star", (0, 4)).as_tuple()
    (5, 'star', (0, 4))
    """

    def __init__(self, id: int, value: str, offsets: tuple[int, int]) -> None:
        self.id, self.value, self.offsets = id, value, offsets

    def as_tuple(self) -> tuple[int, str, tuple[int, int]]:
        """Its id, text and offsets.

        >>> tokenizer.model.tokenize("star")[0].as_tuple()
        (5, 'star', (0, 4))
        """
        return self.id, self.value, self.offsets


class Model(Component, field="model"):
    """The base of all models.

    >>> isinstance(tokenizer.model, Model)
    True
    """

    def tokenize(self, sequence: str) -> list[Token]:
        """The tokens of one piece, which is neither normalized nor split.

        Args:
            sequence: The piece.

        >>> [token.id for token in tokenizer.model.tokenize("star")]
        [5]
        """
        encoding = self._alone.engine.encode(sequence, None, False, False, None)
        in_bytes = [0, *accumulate(len(character.encode()) for character in sequence)]
        spans = [(in_bytes[start], in_bytes[end]) for start, end in encoding.offsets]
        if isinstance(self._state, spec.BPE) and self._state.byte_fallback:
            # The bytes of one character share its offsets in an encoding, and here have their own.
            for at in range(1, len(spans)):
                if spans[at][0] < spans[at - 1][1]:
                    cut = spans[at - 1][0] + 1
                    spans[at - 1], spans[at] = (cut - 1, cut), (cut, spans[at][1])
        return list(map(Token, encoding.ids, encoding.tokens, spans))

    def token_to_id(self, token: str) -> int | None:
        """The id of a token, or None. Added tokens do not count.

        Args:
            token: As the vocabulary spells it.

        >>> tokenizer.model.token_to_id("star")
        5
        """
        return self._alone.matchers.stages.vocabulary.token_to_id(token)

    def id_to_token(self, id: int) -> str | None:
        """The token of an id, or None. Added tokens do not count.

        Args:
            id: The id.

        >>> tokenizer.model.id_to_token(5)
        'star'
        """
        return self._alone.matchers.stages.vocabulary.id_to_token(whole_number("id", id))

    def save(self, folder: StrPath, prefix: str | None = None, name: str | None = None) -> list[str]:
        """Writes the model's own files, such as vocab.json and merges.txt, and returns their paths.

        Args:
            folder: Where to.
            prefix: What their names start with, before a hyphen.
            name: An older name for `prefix`.

        >>> len(BPE().save(".", "empty"))
        2
        """
        return model_files.save(self._state, folder, name if prefix is None else prefix)

    def get_trainer(self) -> NoReturn:
        """Refused: Lodestar does not train."""
        raise UnsupportedTokenizerError(
            "get_trainer is for training. Train with tokenizers, and load its file."
        )

    @classmethod
    def _read(cls, document: Any) -> Self:
        model: Any = parse(json.dumps({"model": document}).encode(), "the given model").model
        if isinstance(model, spec.Unigram):
            # The digits stand for the floats that the object held, which reading a file may miss by a bit.
            model = model.replace(scores=[score for _, score in document["vocab"]])
        return cls._of(type(model).__name__, model)

    @classmethod
    def _copy_of(cls, theirs: Any) -> Self:
        for name in ("alpha", "nbest_size"):
            _refuse_sampling(name, getattr(theirs, name, None))
        return super()._copy_of(theirs)

    def _start(self, state: Any) -> None:
        for_inference(spec.Pipeline(state))
        self._state = state

    def _pipeline(self) -> spec.Pipeline:
        return spec.Pipeline(self._state)

    def _document(self) -> dict[str, Any]:
        model = self._state
        if isinstance(model, spec.BPE):
            flags = {
                name: bool(getattr(model, name)) for name in ("fuse_unk", "byte_fallback", "ignore_merges")
            }
            model = model.replace(merges=model_files.pairs_of(model), **flags)
        return model_document(model, fresh_spelling(model))


def _refuse_sampling(name: str, value: object) -> None:
    if value is not None:
        raise UnsupportedTokenizerError(
            f"Unigram.{name} is {value!r}, which makes ids random. Leave it None, and sample with Sampler."
        )


def _sampling(name: str) -> Any:
    doc = "Always None. Sampling is the work of `Sampler`."
    return property(lambda _: None, lambda _, value: _refuse_sampling(name, value), doc=doc)


def _vocab(vocab: Any, read: Any) -> Any:
    if isinstance(vocab, str | os.PathLike):
        return read(vocab)
    # Ids that are no numbers are left for the spec to name.
    is_sound = isinstance(vocab, Mapping) and all(type(id) is int for id in vocab.values())
    return model_files.by_id(vocab) if is_sound else {} if vocab is None else vocab


def _text(token: object) -> Any:
    """tokenizers takes an `AddedToken` here too."""
    return getattr(token, "content", token)


class BPE(Model):
    """Byte-pair encoding.

    Args:
        vocab: The ids by token, or the path of vocab.json.
        merges: The pairs in the order of their rank, or the path of merges.txt.
        cache_capacity: Passed over: it changes no result, and Lodestar sizes its own caches.
        dropout: None or 0. Sampling is the work of `Sampler`.
        unk_token: What stands for a character that has no token. Without it, that is dropped.
        continuing_subword_prefix, end_of_word_suffix: The marks of a token's place in its word.
        fuse_unk: Whether a run of unknown characters gives one token.
        byte_fallback: Whether they give tokens such as <0x61> instead.
        ignore_merges: Whether a piece that is in the vocabulary is taken whole.

    >>> BPE({"a": 0, "aa": 1}, [("a", "a")]).tokenize("aa")[0].id
    1
    """

    dropout = Setting[float | None]()
    unk_token = Setting[str | None]()
    continuing_subword_prefix = Setting[str | None]()
    end_of_word_suffix = Setting[str | None]()
    fuse_unk = Setting[bool](from_spec=bool)
    byte_fallback = Setting[bool](from_spec=bool)
    ignore_merges = Setting[bool](from_spec=bool)

    def __init__(
        self,
        vocab: Mapping[str, int] | StrPath | None = None,
        merges: Iterable[tuple[str, str]] | StrPath | None = None,
        *,
        cache_capacity: int | None = None,
        dropout: float | None = None,
        unk_token: str | None = None,
        continuing_subword_prefix: str | None = None,
        end_of_word_suffix: str | None = None,
        fuse_unk: bool = False,
        byte_fallback: bool = False,
        ignore_merges: bool = False,
    ) -> None:
        if (vocab is None) != (merges is None):
            raise InputValueError("`vocab` and `merges` must be both specified, or neither.")
        pairs = (
            model_files.read_merges(merges) if isinstance(merges, str | os.PathLike) else list(merges or ())
        )
        if pairs and isinstance(pairs[0], str):
            raise InputTypeError(
                f"Each merge must be a pair of tokens, not {pairs[0]!r}. Split it at its space."
            )
        self._make(
            spec.BPE,
            _vocab(vocab, model_files.read_vocab),
            pairs,
            dropout,
            _text(unk_token),
            continuing_subword_prefix,
            end_of_word_suffix,
            fuse_unk,
            byte_fallback,
            ignore_merges,
        )
        self._start(self._state)

    def _change(self, state: Any) -> None:
        # tokenizers would keep merges that it worked out with the old prefix, which no file can say.
        before, after = (
            len((each.continuing_subword_prefix or "").encode()) for each in (self._state, state)
        )
        if before != after and state.merges and state.merges is self._state.merges:
            raise UnsupportedTokenizerError(
                "The merges depend on the length of continuing_subword_prefix. Make a new BPE to change it."
            )
        super()._change(state)

    @staticmethod
    def read_file(vocab: StrPath, merges: StrPath) -> tuple[dict[str, int], list[tuple[str, str]]]:
        """The first two arguments of the constructor.

        Args:
            vocab, merges: The paths of vocab.json and merges.txt.

        >>> BPE.read_file(*BPE({"a": 0}, []).save("."))
        ({'a': 0}, [])
        """
        return model_files.read_vocab(vocab), model_files.read_merges(merges)

    @classmethod
    def from_file(cls, vocab: StrPath, merges: StrPath, **kwargs: Any) -> Self:
        """Reads a model.

        Args:
            vocab, merges: The paths of vocab.json and merges.txt.
            kwargs: As for the constructor.

        >>> BPE.from_file(*BPE({"a": 0}, []).save(".")).token_to_id("a")
        0
        """
        return cls(vocab, merges, **kwargs)


class WordPiece(Model):
    """Takes the longest token that fits, again and again.

    Args:
        vocab: The ids by token, or the path of vocab.txt.
        unk_token: What stands for a piece that cannot be spelt.
        max_input_chars_per_word: A longer piece is unknown.
        continuing_subword_prefix: What each token but a piece's first starts with.

    >>> [token.value for token in WordPiece({"a": 0, "##a": 1}).tokenize("aa")]
    ['a', '##a']
    """

    unk_token = Setting[str]()
    continuing_subword_prefix = Setting[str]()
    max_input_chars_per_word = Setting[int]()

    def __init__(
        self,
        vocab: Mapping[str, int] | StrPath | None = None,
        *,
        unk_token: str = "[UNK]",
        max_input_chars_per_word: int = 100,
        continuing_subword_prefix: str = "##",
    ) -> None:
        entries = _vocab(vocab, self.read_file)
        self._make(
            spec.WordPiece, entries, _text(unk_token), continuing_subword_prefix, max_input_chars_per_word
        )

    @staticmethod
    def read_file(vocab: StrPath) -> dict[str, int]:
        """The ids by token.

        Args:
            vocab: The path of vocab.txt.

        >>> WordPiece.read_file(*WordPiece({"a": 0}).save("."))
        {'a': 0}
        """
        return model_files.read_listed_vocab(vocab)

    @classmethod
    def from_file(cls, vocab: StrPath, **kwargs: Any) -> Self:
        """Reads a model.

        Args:
            vocab: The path of vocab.txt.
            kwargs: As for the constructor.

        >>> WordPiece.from_file(*WordPiece({"a": 0}).save(".")).token_to_id("a")
        0
        """
        return cls(vocab, **kwargs)


class WordLevel(Model):
    """Looks each piece up whole.

    Args:
        vocab: The ids by token, or the path of vocab.json.
        unk_token: What stands for a piece that is not there. By default, "<unk>".

    >>> WordLevel({"?": 0}, "?").tokenize("a")[0].value
    '?'
    """

    unk_token = Setting[str]()

    def __init__(
        self, vocab: Mapping[str, int] | StrPath | None = None, unk_token: str | None = None
    ) -> None:
        self._make(spec.WordLevel, _vocab(vocab, self.read_file), "<unk>" if unk_token is None else unk_token)

    @staticmethod
    def read_file(vocab: StrPath) -> dict[str, int]:
        """The ids by token.

        Args:
            vocab: The path of vocab.json.

        >>> WordLevel.read_file(*WordLevel({"a": 0}).save("."))
        {'a': 0}
        """
        return model_files.read_vocab(vocab)

    @classmethod
    def from_file(cls, vocab: StrPath, unk_token: str | None = None) -> Self:
        """Reads a model.

        Args:
            vocab: The path of vocab.json.
            unk_token: As for the constructor.

        >>> WordLevel.from_file(*WordLevel({"a": 0}).save(".")).token_to_id("a")
        0
        """
        return cls(vocab, unk_token)


class Unigram(Model):
    """Takes the tokens with the best sum of scores.

    Args:
        vocab: Each token with its score, in the order of their ids. By default, only "<unk>".
        unk_id: The id for a character that has no token.
        byte_fallback: Whether that gives tokens such as <0x61> instead.
        alpha, nbest_size: None. Sampling is the work of `Sampler`.

    >>> Unigram([("a", -1.0), ("aa", -1.5)]).tokenize("aa")[0].id
    1
    """

    alpha = _sampling("alpha")
    nbest_size = _sampling("nbest_size")

    def __init__(
        self,
        vocab: Iterable[tuple[str, float]] | None = None,
        unk_id: int | None = None,
        byte_fallback: bool | None = None,
        alpha: float | None = None,
        nbest_size: int | None = None,
    ) -> None:
        self.alpha, self.nbest_size = alpha, nbest_size
        if vocab is None:
            if unk_id is not None:
                raise InputValueError("`vocab` and `unk_id` must be both specified, or only `vocab`.")
            vocab, unk_id = [("<unk>", 0.0)], 0
        rows = list(vocab)
        if not all(isinstance(row, tuple | list) and len(row) == 2 for row in rows):
            raise InputTypeError(
                "The vocab of a Unigram model must be a list of tokens, each with its score."
            )
        tokens, scores = [token for token, _ in rows], [score for _, score in rows]
        self._make(spec.Unigram, tokens, scores, unk_id, False if byte_fallback is None else byte_fallback)
