"""Hugging Face `tokenizers`, whose interface changed at 1.0."""

import json
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tokenizers

from ...protocol import FIELDS, OPTIONS, Model, Offer, Outcome, Request, keyed
from .base import WHOLE, Driver, EncodingDriver, Step, counted, trained, trainer_for

_OPENERS: dict[str, Callable[[Model], Any]] = {
    "tokenizer.json": lambda model: tokenizers.Tokenizer.from_file(model["path"]),
    "vocab.json": lambda model: (
        tokenizers.ByteLevelBPETokenizer(
            model["path"], str(Path(model["path"]).with_name("merges.txt"))
        )._tokenizer
    ),
    "vocab.txt": lambda model: (
        tokenizers.BertWordPieceTokenizer(
            model["path"],
            lowercase=model["lowercase"],
            strip_accents=model.get("strip_accents"),
            handle_chinese_chars=model.get("handle_chinese_chars", True),
        )._tokenizer
    ),
}


_STREAM: Any = getattr(tokenizers.decoders, "DecodeStream", None)
_RELEASE = tuple(map(int, version("tokenizers").split(".")[:2]))
# What older releases of 0.x lack.
_ABSENT = {
    "encode_special_tokens": not hasattr(tokenizers.Tokenizer, "encode_special_tokens"),
    "decode_stream": _STREAM is None,
    "prompt": _RELEASE < (0, 22),
}


def _present(*names: str) -> tuple[str, ...]:
    return tuple(name for name in names if not _ABSENT.get(name))


def _only(stage: Any) -> Any:
    """The one component of a stage, which a file may have put into a sequence."""
    return stage[0] if type(stage).__name__ == "Sequence" else stage


def driver() -> Driver:
    return Compiled() if hasattr(tokenizers.Tokenizer, "compile") else Classic()


class Classic(EncodingDriver):
    amends = True
    offer = Offer(
        "tokenizers",
        version("tokenizers"),
        formats=tuple(_OPENERS),
        operations=_present(
            "encode", "decode", "scores", "sample", "encode_batch", "decode_stream", "threads", "train"
        ),
        fields=FIELDS,
        options=_present(*OPTIONS),
        processes=("tokenizers", "unigram")
        if hasattr(tokenizers.models.Unigram, "alpha")
        else ("tokenizers",),
    )

    def open(self, model: Model) -> Any:
        self._model = model
        self._entries: list[tuple[str, float]] = []
        tokenizer, amendments = _OPENERS[model["format"]](model), model.get("amendments", {})
        for name, value in amendments.get("normalizer", {}).items():
            setattr(_only(tokenizer.normalizer), name, value)
        if "normalizer" in amendments:  # Only an assignment normalizes the added tokens again.
            tokenizer.normalizer = tokenizer.normalizer
        for name, value in amendments.get("pre_tokenizer", {}).items():
            setattr(_only(tokenizer.pre_tokenizer), name, value)
        if added := amendments.get("added_tokens"):
            tokenizer.add_tokens([tokenizers.AddedToken(**fields) for fields in added])
        return tokenizer

    def stream(self, skip_special_tokens: bool, prompt: list[int] | None) -> Step:
        context = {} if prompt is None else {"ids": prompt}
        return partial(_STREAM(skip_special_tokens=skip_special_tokens, **context).step, self.tokenizer)

    def scores(self, request: Request) -> Outcome:
        # Saving is the only way to see the scores as the library parsed them.
        self._entries = self._entries or json.loads(self.tokenizer.to_str())["model"]["vocab"]
        return {"scores": [self._entries[token][1] for token in request["ids"]]}

    def train(self, request: Request) -> Outcome:
        copy = self.open(self._model)
        return trained(copy, trainer_for(copy, tokenizers.trainers, request), request)

    def sample(self, request: Request) -> Outcome:
        self.configure(WHOLE)
        model = self.tokenizer.model
        settings: dict[str, float | None]
        if "dropout" in request:
            settings = {"dropout": request["dropout"]}
        else:
            settings = {"alpha": request["alpha"], "nbest_size": request.get("nbest")}
        before = {name: getattr(model, name) for name in settings}
        try:
            for name, value in settings.items():
                setattr(model, name, value)
            encode, text = self.tokenizer.encode, request["text"]
            return counted(encode(text, add_special_tokens=False).ids for _ in range(request["n"]))
        finally:
            for name, value in before.items():
                setattr(model, name, value)


class Compiled(Driver):
    offer = Offer(
        "tokenizers",
        version("tokenizers"),
        operations=("encode", "decode", "encode_batch", "decode_stream", "threads"),
        fields=("ids", "type_ids", "attention_mask"),
        options=tuple(option for option in OPTIONS if option not in ("pretokenized", "stride")),
    )

    def open(self, model: Model) -> Any:
        return tokenizers.Tokenizer.from_file(model["path"]).compile()

    def _options(self, request: Request) -> dict[str, Any]:
        options: dict[str, Any] = {
            key: keyed(request)[key]
            for key in ("add_special_tokens", "encode_special_tokens")
            if key in request
        }
        for setting, make in (("truncation", tokenizers.Truncation), ("padding", tokenizers.Padding)):
            if setting in request:
                wanted = keyed(request)[setting]
                options[setting] = (
                    None
                    if wanted is None
                    else make(**{key: wanted[key] for key in wanted.keys() - {"stride"}})
                )
        return options

    def encode(self, request: Request) -> Outcome:
        text, pair, options = request["text"], request.get("pair"), self._options(request)
        return self.fields_of(
            self.tokenizer.encode(text if pair is None else (text, pair), **options), request
        )

    def encode_batch(self, request: Request) -> Outcome:
        return self.rows_of(self.tokenizer.encode_batch(request["texts"], **self._options(request)), request)

    def stream(self, skip_special_tokens: bool, prompt: list[int] | None) -> Step:
        step: Step = self.tokenizer.decode_stream(prompt, skip_special_tokens).step
        return step

    def decode(self, request: Request) -> Outcome:
        return {"text": self.tokenizer.decode(request["ids"], request.get("skip_special_tokens", True))}
