"""Decoding while a model generates. The module has the name that it has in tokenizers."""

from collections.abc import Iterable

from lodestar.errors import LodestarError
from lodestar.tokenizer import Tokenizer

__all__ = ["DecodeStream"]


class DecodeStream:
    """Gives the text that each new id adds.

    Args:
        ids: Those of a prompt, whose own text is not given.
        skip_special_tokens: Whether special tokens add nothing.

    >>> DecodeStream([3, 4]).step(tokenizer, 5)
    ' star'
    """

    def __init__(self, ids: Iterable[int] | None = None, skip_special_tokens: bool = False) -> None:
        self._skip = bool(skip_special_tokens)
        # A token's text can depend on the one before, so the ids of the last chunk stay as context.
        self._ids = () if ids is None else tuple(ids)
        self._context_text = ""
        self._context_length = 0

    def step(self, tokenizer: Tokenizer, id: int | Iterable[int]) -> str | None:
        """The new text, or None while the ids end inside a character or add nothing.

        Args:
            tokenizer: The one that the ids belong to.
            id: The next id, or several.

        >>> DecodeStream().step(tokenizer, [4, 5])
        'north star'
        """
        if self._ids and not self._context_text:
            text = tokenizer.decode(self._ids, self._skip)
            if not text.endswith("\ufffd"):
                self._context_text, self._context_length = text, len(self._ids)
        # An array or a tensor of no dimensions is one id, though it claims to be iterable.
        are_several = isinstance(id, Iterable) and getattr(id, "ndim", 1)
        ids = (*self._ids, *(id if are_several else [id]))  # type: ignore[misc]
        text = tokenizer.decode(ids, self._skip)
        self._ids = ids
        if len(text.encode()) <= len(self._context_text.encode()) or text.endswith("\ufffd"):
            return None
        if not text.startswith(self._context_text):
            # vLLM knows this error by its first three words, and then starts a new stream.
            raise LodestarError(
                f"Invalid prefix encountered: the id {ids[-1]} turns {self._context_text!r}, which was "
                f"already given out, into {text!r}. This decoder cannot stream them: decode them at once."
            )
        chunk = text[len(self._context_text) :]
        self._ids = ids[self._context_length :]
        self._context_text, self._context_length = tokenizer.decode(self._ids, self._skip), len(self._ids)
        return chunk
