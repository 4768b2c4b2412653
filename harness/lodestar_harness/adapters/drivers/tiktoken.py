"""OpenAI's `tiktoken`. It has no template, and its decode keeps special tokens whatever is asked."""

import os
from importlib.metadata import version
from typing import Any

from tiktoken import Encoding
from tiktoken.load import load_tiktoken_bpe

from ...protocol import Model, Offer, Outcome, Request
from .base import Driver, id_rows


class Tiktoken(Driver):
    offer = Offer(
        "tiktoken",
        version("tiktoken"),
        formats=("tiktoken",),
        operations=("encode", "decode", "encode_batch", "threads"),
        options=("add_special_tokens", "encode_special_tokens", "skip_special_tokens"),
    )

    def open(self, model: Model) -> Any:
        os.environ["TIKTOKEN_CACHE_DIR"] = ""  # Its cache goes by path, and would serve a changed file stale.
        return Encoding(
            "model",
            pat_str=model["pattern"],
            mergeable_ranks=load_tiktoken_bpe(model["path"]),
            special_tokens=model.get("special_tokens") or {},
        )

    def encode(self, request: Request) -> Outcome:
        if request.get("encode_special_tokens"):
            return {"ids": self.tokenizer.encode_ordinary(request["text"])}
        return {"ids": self.tokenizer.encode(request["text"], allowed_special="all")}

    def encode_batch(self, request: Request) -> Outcome:
        if request.get("encode_special_tokens"):
            return id_rows(self.tokenizer.encode_ordinary_batch(request["texts"]))
        return id_rows(self.tokenizer.encode_batch(request["texts"], allowed_special="all"))

    def decode(self, request: Request) -> Outcome:
        return {"text": self.tokenizer.decode(request["ids"])}
