"""Lodestar's own tokenizer, driven like any other. It runs where the harness is installed."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import pairwise
from typing import Any

import lodestar
from lodestar import trainers
from lodestar.chat import Chat
from lodestar.decoders import DecodeStream
from lodestar_harness.models.formats import FORMATS, format_for
from lodestar_harness.models.source import load_tokenizer

from ...protocol import (
    FIELDS,
    OPERATIONS,
    OPTIONS,
    PROCESSES,
    FailureKind,
    Model,
    Offer,
    Outcome,
    Request,
    failure,
    keyed,
    text_of,
)
from .base import WHOLE, EncodingDriver, Step, chat_arguments, trained, trainer_for

# A text of more characters may be cut and shared among threads.
_SHARED_LENGTH = 100_000
_EVERYTHING = Offer(
    "lodestar",
    lodestar.__version__,
    tuple(FORMATS),
    OPERATIONS,
    FIELDS,
    OPTIONS,
    PROCESSES,
    seeded=True,
)


class Lodestar(EncodingDriver):
    offer = _EVERYTHING
    amends = True

    def open(self, model: Model) -> Any:
        self._format, self._model = format_for(model), model
        self._chats: dict[str | None, Chat] = {}
        self.offer = replace(_EVERYTHING, fields=self._format.fields)
        return load_tokenizer(model)

    def failure_kind(self, error: BaseException) -> FailureKind:
        # Lodestar promises typed errors, so any other is a defect even where the oracle fails too.
        return "error" if isinstance(error, lodestar.LodestarError) else "crash"

    def encode(self, request: Request) -> Outcome:
        self.configure(request)
        encoding, text = self.encoding(request), request["text"]
        if isinstance(text, str) and request.get("pair") is None:
            # The bulk path takes another route through the kernels: the one without offsets.
            special = request.get("add_special_tokens", True)
            for threads in (1, 2, 5) if len(text) > _SHARED_LENGTH else (1,):
                bulk = self.tokenizer.encode_ids([text], special, threads).ids.tolist()
                if bulk != (ids := encoding.ids):
                    return failure("inconsistent", f"encode gives {ids}, and encode_ids gives {bulk}")
        return self.fields_of(encoding, request)

    def encode_batch(self, request: Request) -> Outcome:
        self.configure(request)
        encodings, special = self.encodings(request), request.get("add_special_tokens", True)
        rows = [encoding.ids for encoding in encodings]
        bulk = [row.tolist() for row in self.tokenizer.encode_ids(request["texts"], special)]
        if bulk != rows:
            return failure("inconsistent", f"encode_batch gives {rows}, and encode_ids gives {bulk}")
        return self.rows_of(encodings, request)

    def stream(self, skip_special_tokens: bool, prompt: list[int] | None) -> Step:
        skip = skip_special_tokens and self._format.special_tokens != "always decoded"
        return partial(DecodeStream(prompt, skip).step, self.tokenizer)

    def decode(self, request: Request) -> Outcome:
        if self._format.special_tokens == "always decoded":
            request = {**request, "skip_special_tokens": False}
        return super().decode(request)

    def chat(self, request: Request) -> Outcome:
        arguments = chat_arguments(request)
        # As in transformers, it may be the text of a template.
        source = arguments.pop("chat_template", None)
        if source not in self._chats:
            self._chats[source] = Chat.from_pretrained(self._model["path"], chat_template=source)
        chat = self._chats[source]
        chat.now = datetime.fromisoformat(request["now"]) if "now" in request else None
        encoded = chat.encode(request["messages"], trusted=True, **arguments)
        return {"ids": encoded.ids, "rendered": encoded.text}

    def train(self, request: Request) -> Outcome:
        copy = load_tokenizer(self._model)
        wanted = {token.content for token in copy.get_added_tokens_decoder().values()}
        wanted.update(request["trainer"].get("special_tokens", ()))
        outcome = trained(copy, trainer_for(copy, trainers, request), request)
        # The reference can lose an added token or give it an id that is taken, so no fixture checks this.
        added = {token["content"]: token["id"] for token in outcome["trained"]["added_tokens"]}
        entries = {*copy.get_vocab(with_added_tokens=False).items(), *added.items()}
        is_one_to_one = len(entries) == len(dict(entries)) == len({id for _, id in entries})
        if not is_one_to_one or added.keys() != wanted - {""}:
            return failure("inconsistent", f"an added token is lost, or its id collides: {added}")
        return outcome

    def scores(self, request: Request) -> Outcome:
        return {"scores": [self.tokenizer.score(token) for token in request["ids"]]}

    def nbest(self, request: Request) -> Outcome:
        best = self.tokenizer.nbest(request["text"], request["n"])
        return {"paths": [list(ids) for ids, _ in best], "scores": [score for _, score in best]}

    def sample(self, request: Request) -> Outcome:
        self.configure(WHOLE)
        settings = {
            key: keyed(request)[key] for key in ("dropout", "process", "alpha", "nbest") if key in request
        }
        sampler = lodestar.Sampler(self.tokenizer, seed=request.get("seed", 0), **settings)
        batch = sampler.encode_ids([text_of(request)] * request["n"], add_special_tokens=False)
        # Counted as bytes, since few of the rows are distinct.
        raw = batch.ids.tobytes()
        rows = Counter([raw[start:end] for start, end in pairwise((batch.starts * 4).tolist())])
        return {"counts": sorted([memoryview(row).cast("I").tolist(), n] for row, n in rows.items())}
