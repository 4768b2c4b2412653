"""Google's `sentencepiece`. It has no template and nothing to skip, so those options change nothing."""

import struct
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any

from sentencepiece import SentencePieceProcessor

from ...protobuf import message_fields
from ...protocol import Model, Offer, Outcome, Request
from .base import Driver, counted, id_rows

_HAS_OFFSETS = hasattr(SentencePieceProcessor, "encode_as_offset_mapping")
_SCORE_FIELD = 3  # of the SentencePieceText message


def _encoding(found: dict[str, Any]) -> SimpleNamespace:
    return SimpleNamespace(tokens=found["pieces"], **found)


class SentencePiece(Driver):
    offer = Offer(
        "sentencepiece",
        version("sentencepiece"),
        formats=("sentencepiece",),
        operations=("encode", "decode", "scores", "nbest", "sample", "encode_batch", "threads"),
        fields=("ids", "tokens", "offsets") if _HAS_OFFSETS else ("ids", "tokens"),
        options=("add_special_tokens", "skip_special_tokens"),
        processes=("sentencepiece", "unigram"),
    )

    def open(self, model: Model) -> Any:
        return SentencePieceProcessor(model_file=model["path"])

    def encode(self, request: Request) -> Outcome:
        encode, text = self.tokenizer.encode, request["text"]
        if request.get("fields") == ["ids"]:
            return {"ids": encode(text)}
        if _HAS_OFFSETS:
            found = encode(text, out_type="offset_mapping")
        else:
            found = {"ids": encode(text), "pieces": encode(text, out_type=str)}
        return self.fields_of(_encoding(found), request)

    def encode_batch(self, request: Request) -> Outcome:
        encode, texts = self.tokenizer.encode, request["texts"]
        if request.get("fields") == ["ids"] or not texts:
            return id_rows(encode(texts))
        if _HAS_OFFSETS:
            found = encode(texts, out_type="offset_mapping")
        else:
            rows = zip(encode(texts), encode(texts, out_type=str), strict=True)
            found = [{"ids": ids, "pieces": pieces} for ids, pieces in rows]
        return self.rows_of(map(_encoding, found), request)

    def decode(self, request: Request) -> Outcome:
        return {"text": self.tokenizer.decode(request["ids"]) if request["ids"] else ""}

    def scores(self, request: Request) -> Outcome:
        return {"scores": [self.tokenizer.get_score(token) for token in request["ids"]]}

    def nbest(self, request: Request) -> Outcome:
        paths, message = (
            self.tokenizer.nbest_encode(request["text"], nbest_size=request["n"], out_type=kind)
            for kind in (int, "serialized_proto")
        )
        # The scores of paths come in no other form.
        scores = [
            dict(message_fields(path)).get(_SCORE_FIELD, bytes(4)) for _, path in message_fields(message)
        ]
        return {"paths": paths, "scores": [struct.unpack("<f", score)[0] for score in scores]}

    def sample(self, request: Request) -> Outcome:
        settings = {
            "enable_sampling": True,
            "alpha": request["dropout"] if "dropout" in request else request["alpha"],
            "nbest_size": request.get("nbest") or -1,
        }
        return counted(self.tokenizer.encode(request["text"], **settings) for _ in range(request["n"]))
