"""The calls of a tokenizer for `asyncio`. Each runs in the event loop's pool of threads."""

from __future__ import annotations

from lodestar.forking import no_fork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from lodestar.encoding import Encoding
    from lodestar.tokenizer import Input, Text


class Asynchronous:
    """The `async_` methods of `Tokenizer`."""

    def _in_thread(self, method: str, *arguments: object) -> Any:
        with no_fork:
            import asyncio
        return asyncio.get_running_loop().run_in_executor(None, getattr(self, method), *arguments)

    async def async_encode(
        self,
        sequence: Text,
        pair: Text | None = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> Encoding:
        """`encode`, while the event loop goes on.

        Args:
            sequence, pair, is_pretokenized, add_special_tokens: As for `encode`.

        >>> import asyncio
        >>> asyncio.run(tokenizer.async_encode("star")).ids
        [1, 5, 2]
        """
        encoding: Encoding = await self._in_thread(
            "encode", sequence, pair, is_pretokenized, add_special_tokens
        )
        return encoding

    async def async_encode_batch(
        self, input: Iterable[Input], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[Encoding]:
        """`encode_batch`, while the event loop goes on.

        Args:
            input, is_pretokenized, add_special_tokens: As for `encode_batch`.

        >>> import asyncio
        >>> asyncio.run(tokenizer.async_encode_batch(["star"]))[0].ids
        [1, 5, 2]
        """
        batch: list[Encoding] = await self._in_thread(
            "encode_batch", input, is_pretokenized, add_special_tokens
        )
        return batch

    async_encode_batch_fast = async_encode_batch

    async def async_decode_batch(
        self, sequences: Iterable[Iterable[int]], skip_special_tokens: bool = True
    ) -> list[str]:
        """`decode_batch`, while the event loop goes on.

        Args:
            sequences, skip_special_tokens: As for `decode_batch`.

        >>> import asyncio
        >>> asyncio.run(tokenizer.async_decode_batch([[4], [5]]))
        ['north', 'star']
        """
        texts: list[str] = await self._in_thread("decode_batch", sequences, skip_special_tokens)
        return texts
