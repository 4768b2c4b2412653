"""Decoding while a model generates. The module has the name that it has in tokenizers."""

from collections.abc import Iterable

from lodestar.errors import LodestarError
from lodestar.tokenizer import Tokenizer

__all__ = ["DecodeStream"]


class DecodeStream:
    """Gives the text that each new id adds. `ids` are those of a prompt, whose own text is not given."""

    def __init__(self, ids: Iterable[int] | None = None, skip_special_tokens: bool = False) -> None:
        self._skip = bool(skip_special_tokens)
        # A token's text can depend on the one before, so the ids of the last chunk stay as context.
        self._ids = () if ids is None else tuple(ids)
        self._context_text = ""
        self._context_length = 0

    def step(self, tokenizer: Tokenizer, id: int | Iterable[int]) -> str | None:
        """The new text, or None while the ids end inside a character or add nothing."""
        if self._ids and not self._context_text:
            text = tokenizer.decode(self._ids, self._skip)
            if not text.endswith("\ufffd"):
                self._context_text, self._context_length = text, len(self._ids)
        ids = (*self._ids, *(id if isinstance(id, Iterable) else [id]))
        text = tokenizer.decode(ids, self._skip)
        self._ids = ids
        if len(text.encode()) <= len(self._context_text.encode()) or text.endswith("\ufffd"):
            return None
        if not text.startswith(self._context_text):
            raise LodestarError(
                f"The id {ids[-1]} turns {self._context_text!r}, which was already given out, into {text!r}. "
                "This decoder cannot stream these ids: decode them together."
            )
        chunk = text[len(self._context_text) :]
        self._ids = ids[self._context_length :]
        self._context_text, self._context_length = tokenizer.decode(self._ids, self._skip), len(self._ids)
        return chunk
