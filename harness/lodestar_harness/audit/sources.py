"""A tokenizer file of the model, and what it says of special tokens."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any

from lodestar import Tokenizer
from lodestar_harness.models.formats import format_for
from lodestar_harness.models.formats.base import read_json
from lodestar_harness.models.formats.tokenizer_json import TokenizerJson
from lodestar_harness.models.loading import load_tokenizer
from lodestar_harness.protocol import Model

# Loaders of a file of this name put fairseq's four special tokens first, and move the other ids up.
_FAIRSEQ_NAME = "sentencepiece.bpe.model"


class Source:
    """One tokenizer file of the model, under the name that the report gives it."""

    def __init__(self, name: str, model: Model) -> None:
        self.name, self.model, self.format = name, model, format_for(model)

    @cached_property
    def document(self) -> dict[str, Any] | None:
        """What it holds, if it is a tokenizer.json."""
        return read_json(self.model["path"]) if isinstance(self.format, TokenizerJson) else None

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for files that give the same tokenizer because they are copies."""
        settings = [(key, value) for key, value in self.model.items() if key != "path"]
        return hashlib.sha256(repr(settings).encode() + self.format.tokenizer_bytes(self.model)).digest()

    @property
    def is_renumbered_on_loading(self) -> bool:
        """Whether its ids are not yet those that the model gets."""
        return Path(self.model["path"]).name.lower() == _FAIRSEQ_NAME


class Tokens:
    """A file's ids and template as its reference has them. Raises `LodestarError` if Lodestar refuses it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        tokenizer = load_tokenizer(source.model)
        self.truncation, self.padding = tokenizer.truncation, tokenizer.padding
        self.ids = tokenizer.get_vocab()
        self.texts = {number: text for text, number in self.ids.items()}
        self.added = {token.content for token in tokenizer.get_added_tokens_decoder().values()}
        self.before, self.after, self.in_template = _template(tokenizer)


def _template(tokenizer: Tokenizer) -> tuple[list[int], list[int], set[tuple[str, int]]]:
    """The ids that go before a text, those that go after it, and each token of it with its id."""
    tokenizer.no_truncation()
    tokenizer.no_padding()
    # Any text will do that has a token, even an unknown one.
    single, pair = tokenizer.encode("a 1 漢"), tokenizer.encode("a", "a")
    text = [place for place, special in enumerate(single.special_tokens_mask) if not special]
    first, last = (text[0], text[-1]) if text else (len(single.ids), -1)
    rows = (zip(each.tokens, each.ids, each.special_tokens_mask, strict=True) for each in (single, pair))
    tokens = {(token, number) for row in rows for token, number, special in row if special}
    return single.ids[:first], single.ids[last + 1 :], tokens
