"""A tiktoken rank file: on each line, a token in base64 and its rank."""

import base64
from pathlib import Path

from lodestar_harness.models.contents import Lexicon
from lodestar_harness.models.encodings import ENCODINGS, encoding_named
from lodestar_harness.models.formats.base import Format, read_text
from lodestar_harness.protocol import Model, ModelSettings


class RankFile(Format):
    name = "tiktoken"
    holds_template = holds_added_tokens = loads_in_transformers = False
    reference = "tiktoken"
    fields = ("ids",)
    has_settings = False
    special_tokens = "always decoded"
    needs = "pattern"
    asks_for_it = (
        f"does not hold its split pattern. Give --pattern with it, or with one of {', '.join(ENCODINGS)}."
    )

    def settings(self, path: Path, given: ModelSettings) -> ModelSettings:
        pattern, special_tokens = given.get("pattern"), given.get("special_tokens", {})
        if pattern is not None and (known := encoding_named(pattern)):
            pattern, special_tokens = known.pattern, known.special_tokens | special_tokens
        return {"pattern": pattern, "special_tokens": special_tokens}

    def canonical_bytes(self, path: Path) -> bytes:
        # Llama 3 calls its ranks tokenizer.model, and fixtures hold the digest of such a file as it is.
        return path.read_bytes() if path.suffix.lower() == ".model" else super().canonical_bytes(path)

    def lexicon(self, model: Model) -> Lexicon:
        tokens = read_text(model["path"]).split()[::2]
        entries = [base64.b64decode(token).decode(errors="ignore") for token in tokens]
        added = list(model.get("special_tokens") or ())
        return Lexicon(self, entries, len(entries) + len(added), added)
