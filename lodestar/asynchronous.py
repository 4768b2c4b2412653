"""The calls of a tokenizer for `asyncio`. Each runs in the event loop's pool of threads."""

from __future__ import annotations

from lodestar.forking import no_fork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Coroutine, Iterable
    from typing import Any, TypeVar

    from lodestar.encoding import Encoding
    from lodestar.tokenizer import Input, Text

    Result = TypeVar("Result")
    Later = Coroutine[Any, Any, Result]


def _in_thread(tokenizer: object, method: str, *arguments: object) -> Later[Any]:
    with no_fork:
        import asyncio
        import copy
    # The settings are those of this moment, whatever another task sets before the thread starts.
    return asyncio.to_thread(getattr(copy.copy(tokenizer), method), *arguments)


class Asynchronous:
    """The `async_` methods of `Tokenizer`."""

    def async_encode(
        self,
        sequence: Text,
        pair: Text | None = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> Later[Encoding]:
        """`encode`, while the event loop goes on.

        Args:
            sequence, pair, is_pretokenized, add_special_tokens: As for `encode`.

        >>> import asyncio
        >>> asyncio.run(tokenizer.async_encode("star")).ids
        [1, 5, 2]
        """
        return _in_thread(self, "encode", sequence, pair, is_pretokenized, add_special_tokens)

    def async_encode_batch(
        self, input: Iterable[Input], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> Later[list[Encoding]]:
        """`encode_batch`, while the event loop goes on.

        Args:
            input, is_pretokenized, add_special_tokens: As for `encode_batch`.

        >>> import asyncio
        >>> asyncio.run(tokenizer.async_encode_batch(["star"]))[0].ids
        [1, 5, 2]
        """
        return _in_thread(self, "encode_batch", input, is_pretokenized, add_special_tokens)

    async_encode_batch_fast = async_encode_batch

    def async_decode_batch(
        self, sequences: Iterable[Iterable[int]], skip_special_tokens: bool = True
    ) -> Later[list[str]]:
        """`decode_batch`, while the event loop goes on.

        Args:
            sequences, skip_special_tokens: As for `decode_batch`.

        >>> import asyncio
        >>> asyncio.run(tokenizer.async_decode_batch([[4], [5]]))
        ['north', 'star']
        """
        return _in_thread(self, "decode_batch", sequences, skip_special_tokens)
