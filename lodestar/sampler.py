"""Random segmentations for training: BPE-dropout and Unigram sampling, from a seed."""

import math
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Any, Self

from lodestar import spec
from lodestar.arguments import one_of, whole_number
from lodestar.encoding import Encoding, IdBatch, encode_ids
from lodestar.errors import InputTypeError, InputValueError, UnsupportedTokenizerError
from lodestar.formats.load import parse, read_source
from lodestar.kernels.models.bpe import Merging
from lodestar.kernels.models.unigram import Unigram
from lodestar.kernels.runtime.batch import Stream
from lodestar.tokenizer import MAX_NBEST, Input, StrPath, Text, Tokenizer

_PROCESSES = ("tokenizers", "paper", "sentencepiece")


class Sampler:
    """Encodes as `tokenizer` does, with the model's choices drawn at random.

    A BPE model takes `dropout` and `process`; a Unigram model takes `alpha`, and `nbest` to draw among the
    best paths only. The n-th text that a sampler encodes depends only on the seed and on n, so batching and
    threads change nothing.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        *,
        seed: int,
        dropout: float | None = None,
        process: str = "tokenizers",
        alpha: float | None = None,
        nbest: int | None = None,
    ) -> None:
        if not isinstance(tokenizer, Tokenizer):
            raise InputTypeError(f"Sampler takes a lodestar.Tokenizer, not {type(tokenizer).__name__}.")
        self.tokenizer = tokenizer
        model = tokenizer._assembly.matchers.stages.model
        process, seed = one_of("process", process, _PROCESSES), whole_number("seed", seed)
        if isinstance(model, Merging):
            if dropout is None or alpha is not None or nbest is not None:
                raise InputValueError("A BPE model is sampled with dropout=, and without alpha= or nbest=.")
            rate = _number("dropout", dropout, 1, "from 0 to 1")
            self._settings = (process if rate else "plain", rate, 0.0, 0, seed)
        elif isinstance(model, Unigram):
            if alpha is None or dropout is not None:
                raise InputValueError("A Unigram model is sampled with alpha=, and without dropout=.")
            count = 0 if nbest is None else whole_number("nbest", nbest, MAX_NBEST, least=1)
            self._settings = ("unigram", 0.0, _number("alpha", alpha, math.inf, "of 0 or more"), count, seed)
        else:
            raise UnsupportedTokenizerError(
                f"{tokenizer._source.name} has one segmentation for each text. Sampling needs BPE or Unigram."
            )
        self._stream = Stream(*self._settings)

    @classmethod
    def from_file(
        cls,
        path: StrPath,
        *,
        seed: int,
        dropout: float | None = None,
        process: str = "tokenizers",
        alpha: float | None = None,
        nbest: int | None = None,
    ) -> Self:
        """Also reads a file that declares dropout, whose rate then is the default."""
        source = read_source(Path(path))
        pipeline = parse(source)
        if dropout is None and isinstance(pipeline.model, spec.BPE):
            dropout = pipeline.model.dropout
        tokenizer = Tokenizer._load(source, pipeline)
        return cls(tokenizer, seed=seed, dropout=dropout, process=process, alpha=alpha, nbest=nbest)

    def encode(
        self,
        sequence: Text,
        pair: Text | None = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> Encoding:
        return self.tokenizer._assembly.engine.encode(
            sequence, pair, is_pretokenized, add_special_tokens, self._stream
        )

    def encode_batch(
        self, input: Iterable[Input], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[Encoding]:
        return self.tokenizer._assembly.engine.encode_batch(
            input, is_pretokenized, add_special_tokens, self._stream
        )

    def encode_ids(
        self, texts: Iterable[str], add_special_tokens: bool = False, threads: int | None = None
    ) -> IdBatch:
        return encode_ids(self.tokenizer._assembly.engine, texts, add_special_tokens, threads, self._stream)

    def __getstate__(self) -> tuple[Any, ...]:
        return self.tokenizer, self._settings, self._stream.texts

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.tokenizer, self._settings, texts = state
        self._stream = Stream(*self._settings)
        self._stream.texts = texts


def _number(name: str, value: object, most: float, wanted: str) -> float:
    if not isinstance(value, Real):
        raise InputTypeError(f"{name} must be a number {wanted}, not {value!r}.")
    if not (0 <= float(value) <= most and math.isfinite(value)):
        raise InputValueError(f"{name} must be a finite number {wanted}, not {value!r}.")
    return float(value)
