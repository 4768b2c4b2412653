"""The tokenizer: the inference interface of tokenizers 0.23, and a bulk path for ids."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, get_args

from msgspec.structs import asdict

from lodestar import spec
from lodestar.added_token import AddedToken, as_spec
from lodestar.arguments import MAX_PADDED_LENGTH, one_of, whole_number
from lodestar.atomic import replacing
from lodestar.compile.assembly import Assembly, assemble
from lodestar.encoding import Encoding, IdBatch, encode_ids
from lodestar.errors import InputTypeError, InputValueError, UnsupportedTokenizerError
from lodestar.formats import tokenizer_json
from lodestar.formats.load import parse, read_source
from lodestar.formats.locate import download
from lodestar.formats.source import Source, checked, read_bytes
from lodestar.kernels.models.unigram import Unigram
from lodestar.nbest import best_paths

MAX_NBEST = 512

StrPath = str | os.PathLike[str]
# One text, or with is_pretokenized its words.
Text = str | Sequence[str]
Input = Text | tuple[Text, Text] | list[Text]

# Only changes take this lock. It is held across a fork, so that no child inherits it taken.
_changing = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_changing.acquire,
        after_in_parent=_changing.release,
        after_in_child=_changing._at_fork_reinit,  # type: ignore[attr-defined]
    )


class Tokenizer:
    """Load one with `from_file`, `from_pretrained`, `from_str`, `from_buffer` or `from_tiktoken`.

    Threads may share it, also while one of them changes its settings.
    """

    _source: Source
    _assembly: Assembly

    def __init__(self, *components: object) -> None:
        raise UnsupportedTokenizerError(
            "Lodestar loads tokenizers but does not build them from components. Build and save one with "
            "tokenizers, then use Tokenizer.from_file."
        )

    @classmethod
    def _load(cls, source: Source, pipeline: spec.Pipeline | None = None) -> Self:
        """A caller that passes the parsed pipeline has dealt with its dropout."""
        if pipeline is None:
            pipeline = parse(source)
            _refuse_dropout(pipeline.model)
        self = cls.__new__(cls)
        self._source, self._assembly = source, assemble(pipeline, source.name)
        return self

    @classmethod
    def from_file(cls, path: StrPath, *, lowercase: bool | None = None) -> Self:
        """Reads tokenizer.json, a SentencePiece model, vocab.json with merges.txt, vocab.txt, or a folder.

        `lowercase` is for vocab.txt, which does not say.
        """
        return cls._load(read_source(Path(path), lowercase=lowercase))

    @classmethod
    def from_pretrained(cls, identifier: str, revision: str = "main", token: str | None = None) -> Self:
        """Reads a model from the Hugging Face hub, or from a folder of that name."""
        return cls.from_file(
            identifier if Path(identifier).is_dir() else download(str(identifier), revision, token)
        )

    @classmethod
    def from_str(cls, json: str) -> Self:
        if not isinstance(json, str):
            raise InputTypeError(
                f"from_str takes JSON as a str, not {type(json).__name__}. Bytes go to from_buffer."
            )
        return cls.from_buffer(json.encode(errors="surrogatepass"))

    @classmethod
    def from_buffer(cls, buffer: bytes) -> Self:
        return cls._load(Source("tokenizer.json", checked(bytes(buffer), "the given JSON"), "the given JSON"))

    @classmethod
    def from_tiktoken(
        cls, path: StrPath, *, pattern: str, special_tokens: Mapping[str, int] | None = None
    ) -> Self:
        """Reads a tiktoken rank file, with the `pat_str` and `special_tokens` of its encoding."""
        specials = {
            as_spec(text, special=True).content: whole_number(f"The id of {text!r}", id, spec.MAX_ID)
            for text, id in (special_tokens or {}).items()
        }
        return cls._load(Source("tiktoken", read_bytes(Path(path)), str(path), pattern, specials))

    def encode(
        self,
        sequence: Text,
        pair: Text | None = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> Encoding:
        return self._assembly.engine.encode(sequence, pair, is_pretokenized, add_special_tokens, None)

    def encode_batch(
        self, input: Iterable[Input], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[Encoding]:
        return self._assembly.engine.encode_batch(input, is_pretokenized, add_special_tokens, None)

    # In tokenizers this leaves offsets and tokens blank. Here `encode_ids` is the way to skip that work.
    encode_batch_fast = encode_batch

    def encode_ids(
        self, texts: Iterable[str], add_special_tokens: bool = False, threads: int | None = None
    ) -> IdBatch:
        """The ids that `encode_batch` gives, in one flat array. `threads` defaults to every core."""
        return encode_ids(self._assembly.engine, texts, add_special_tokens, threads, None)

    def post_process(
        self, encoding: Encoding, pair: Encoding | None = None, add_special_tokens: bool = True
    ) -> Encoding:
        return self._assembly.finisher.finish_copies(encoding, pair, add_special_tokens)

    def decode(self, ids: Iterable[int], skip_special_tokens: bool = True) -> str:
        return self._assembly.matchers.decoder.decode(ids, skip_special_tokens)

    def decode_batch(self, sequences: Iterable[Iterable[int]], skip_special_tokens: bool = True) -> list[str]:
        decode = self._assembly.matchers.decoder.decode
        return [decode(ids, skip_special_tokens) for ids in sequences]

    def score(self, id: int) -> float:
        """The score of a piece in a Unigram or SentencePiece model, as the kernel holds it."""
        stages = self._assembly.matchers.stages
        id = whole_number("id", id, stages.vocabulary.count - 1)
        if stages.spare_scores is not None and not isinstance(stages.model, Unigram):
            return stages.spare_scores[id]
        return self._unigram("score").score(id)

    def nbest(self, text: str, n: int) -> list[tuple[list[int], float]]:
        """The ids and scores of up to `n` segmentations under a Unigram model, the best first."""
        model, matchers = self._unigram("nbest"), self._assembly.matchers
        if whole_number("n", n, MAX_NBEST, least=1) == 1 and self._source.format == "sentencepiece":
            # Asked for one path, sentencepiece encodes as usual and reports no score.
            return [(matchers.bare().encode(text, None, False, False, None).ids, 0.0)]
        return best_paths(matchers, model, text, n)

    def _unigram(self, method: str) -> Unigram:
        model = self._assembly.matchers.stages.model
        if not isinstance(model, Unigram):
            raise UnsupportedTokenizerError(
                f"{method} needs a Unigram model, which {self._source.name} is not."
            )
        return model

    def token_to_id(self, token: str) -> int | None:
        matchers = self._assembly.matchers
        return matchers.added.ids.get(token, matchers.stages.vocabulary.token_to_id(token))

    def id_to_token(self, id: int) -> str | None:
        matchers, id = self._assembly.matchers, whole_number("id", id)
        return (
            matchers.added.spelling(id)
            if id in matchers.added.tokens
            else matchers.stages.vocabulary.id_to_token(id)
        )

    def get_vocab(self, with_added_tokens: bool = True) -> dict[str, int]:
        matchers = self._assembly.matchers
        return matchers.stages.vocabulary.to_dict() | (matchers.added.ids if with_added_tokens else {})

    def get_vocab_size(self, with_added_tokens: bool = True) -> int:
        matchers = self._assembly.matchers
        vocabulary, added = matchers.stages.vocabulary, matchers.added.ids if with_added_tokens else ()
        return vocabulary.count + sum(vocabulary.token_to_id(token) is None for token in added)

    def get_added_tokens_decoder(self) -> dict[int, AddedToken]:
        return {
            id: AddedToken(**asdict(token))
            for id, token in sorted(self._assembly.matchers.added.tokens.items())
        }

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        return self._assembly.matchers.stages.added_counts[bool(is_pair)]

    def add_tokens(self, tokens: Iterable[str | AddedToken]) -> int:
        """Returns how many were new or changed."""
        return self._add(tokens, special=False)

    def add_special_tokens(self, tokens: Iterable[str | AddedToken]) -> int:
        return self._add(tokens, special=True)

    def _add(self, tokens: Iterable[str | AddedToken], *, special: bool) -> int:
        if self._source.format == "sentencepiece":
            raise UnsupportedTokenizerError(
                f"{self._source.name} is held to sentencepiece, which has no added tokens. "
                "Load the model's tokenizer.json to add some."
            )
        if isinstance(tokens, str):
            raise InputTypeError("Tokens to add come in a list, even when there is one.")
        additions = [(as_spec(token, special=special), None) for token in tokens]
        with _changing:
            matchers = self._assembly.matchers
            added, count = matchers.added.extended(
                additions, matchers.stages.vocabulary, matchers.stages.normalizers
            )
            self._change(matchers=replace(matchers, added=added))
        return count

    def _change(self, **changes: Any) -> None:
        with _changing:
            now = self._assembly
            self._assembly = Assembly(
                **{"matchers": now.matchers, "truncation": now.truncation, "padding": now.padding, **changes}
            )

    @property
    def encode_special_tokens(self) -> bool:
        """Whether special tokens in a text are encoded as ordinary text."""
        return self._assembly.matchers.encode_special_tokens

    @encode_special_tokens.setter
    def encode_special_tokens(self, value: bool) -> None:
        with _changing:
            if bool(value) != self.encode_special_tokens:
                self._change(matchers=replace(self._assembly.matchers, encode_special_tokens=bool(value)))

    @property
    def truncation(self) -> dict[str, Any] | None:
        truncation = self._assembly.truncation
        return None if truncation is None else asdict(truncation)

    def enable_truncation(
        self, max_length: int, stride: int = 0, strategy: str = "longest_first", direction: str = "right"
    ) -> None:
        truncation = spec.Truncation(
            whole_number("max_length", max_length),
            whole_number("stride", stride),
            one_of("strategy", strategy, get_args(spec.Strategy)),
            one_of("direction", direction, get_args(spec.Direction)),
        )
        room = max_length - self.num_special_tokens_to_add(False)
        if 0 <= room < stride:
            raise InputValueError(
                f"The stride of {stride} exceeds the {room} tokens that max_length leaves beside the special "
                "tokens. Lower the stride or raise max_length."
            )
        self._change(truncation=truncation)

    def no_truncation(self) -> None:
        self._change(truncation=None)

    @property
    def padding(self) -> dict[str, Any] | None:
        padding = self._assembly.padding
        return None if padding is None else asdict(padding)

    def enable_padding(
        self,
        direction: str = "right",
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
        length: int | None = None,
        pad_to_multiple_of: int | None = None,
    ) -> None:
        def size(name: str, value: int | None) -> int | None:
            return None if value is None else whole_number(name, value, MAX_PADDED_LENGTH)

        padding = spec.Padding(
            size("length", length),
            size("pad_to_multiple_of", pad_to_multiple_of),
            whole_number("pad_id", pad_id, 2**32 - 1),
            as_spec(pad_token, special=False).content,
            whole_number("pad_type_id", pad_type_id, 2**32 - 1),
            one_of("direction", direction, get_args(spec.Direction)),
        )
        self._change(padding=padding)

    def no_padding(self) -> None:
        self._change(padding=None)

    def to_str(self, pretty: bool = False) -> str:
        if self._source.format != "tokenizer.json":
            raise UnsupportedTokenizerError(
                f"{self._source.name} is held to {self._source.format}, and as tokenizer.json it could give "
                "other ids. Keep the original file, or pickle the tokenizer."
            )
        now = self._assembly
        return tokenizer_json.write(
            self._source, now.matchers.added.tokens, now.truncation, now.padding, pretty=pretty
        )

    def save(self, path: StrPath, pretty: bool = True) -> None:
        text = self.to_str(pretty)
        with replacing(Path(path)) as stream:
            stream.write(text.encode())

    def __getstate__(self) -> tuple[Any, ...]:
        now = self._assembly
        return (
            self._source,
            now.matchers.added,
            now.matchers.encode_special_tokens,
            now.truncation,
            now.padding,
        )

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._source, added, encode_special_tokens, truncation, padding = state
        matchers = assemble(parse(self._source), self._source.name).matchers
        matchers = replace(matchers, added=added, encode_special_tokens=encode_special_tokens)
        self._assembly = Assembly(matchers, truncation, padding)

    @property
    def spec(self) -> spec.Pipeline:
        """The pipeline as plain data."""
        return parse(self._source)

    def __repr__(self) -> str:
        return f"<Tokenizer from {self._source.name!r}, {self.get_vocab_size():,} tokens>"


def _refuse_dropout(model: spec.Model) -> None:
    if isinstance(model, spec.BPE) and model.dropout:
        raise UnsupportedTokenizerError(
            f"{model.place}.dropout is {model.dropout}. Dropout is a training-time setting that makes ids "
            "random, which inference does not want. Set it to null, which changes nothing about what the "
            "model was trained to produce, or ask for sampling with Sampler.from_file(path, seed=...)."
        )
