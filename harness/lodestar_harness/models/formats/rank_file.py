"""A tiktoken rank file: on each line, a token in base64 and its rank."""

import base64
from pathlib import Path

from lodestar_harness.models.contents import Lexicon
from lodestar_harness.models.formats.base import Format, read_text
from lodestar_harness.protocol import Model, ModelSettings


class RankFile(Format):
    name = "tiktoken"
    reference = "tiktoken"
    fields = ("ids",)
    has_settings = False
    special_tokens = "always decoded"
    needs = "pattern"
    asks_for_it = "does not hold its split pattern. Give it with --pattern."

    def settings(self, given: ModelSettings) -> ModelSettings:
        return {"pattern": given.get("pattern"), "special_tokens": given.get("special_tokens", {})}

    def canonical_bytes(self, path: Path) -> bytes:
        # Llama 3 calls its ranks tokenizer.model, and fixtures hold the digest of such a file as it is.
        return path.read_bytes() if path.suffix.lower() == ".model" else super().canonical_bytes(path)

    def lexicon(self, model: Model) -> Lexicon:
        tokens = read_text(model["path"]).split()[::2]
        entries = [base64.b64decode(token).decode(errors="ignore") for token in tokens]
        added = list(model.get("special_tokens") or ())
        return Lexicon(self, entries, len(entries) + len(added), added)
