"""What the search knows of a model. It is read from the file, so that it does not depend on either side."""

import json
from dataclasses import dataclass
from pathlib import Path

from lodestar_harness.models.lexicon import Lexicon, read_lexicon
from lodestar_harness.protocol import Model


@dataclass(frozen=True)
class Subject:
    model: Model
    lexicon: Lexicon
    tokens: dict[int, str]
    parts: frozenset[str]
    """The keys that a tokenizer.json sets, such as "normalizer" and "padding"."""


def read_subject(model: Model) -> Subject:
    lexicon = read_lexicon(model)
    if model["format"] != "tokenizer.json":
        parts = {"pre_tokenizer"} if model["format"] != "sentencepiece" else set()
        if model["format"] in ("sentencepiece", "vocab.txt"):
            parts.add("normalizer")
        return Subject(model, lexicon, dict(enumerate(lexicon.entries)), frozenset(parts))
    document = json.loads(Path(model["path"]).read_bytes())
    vocabulary, added = document["model"]["vocab"], document.get("added_tokens", [])
    if isinstance(vocabulary, list):
        tokens = {number: token for number, (token, _) in enumerate(vocabulary)}
    else:
        tokens = {number: token for token, number in vocabulary.items()}
    return Subject(
        model,
        lexicon,
        {token["id"]: token["content"] for token in added} | tokens,
        frozenset(key for key, value in document.items() if value),
    )
