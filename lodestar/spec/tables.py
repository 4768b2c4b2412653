"""The large tables of a spec: read-only, and packed so that no entry is a Python object until it is read."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

# Follows each text. UTF-8 never holds this byte.
END = b"\xff"


class Texts(Sequence[str]):
    """A read-only list of strings.

    >>> Texts(["a", "b"])[1]
    'b'
    """

    __module__ = "lodestar.spec"
    _unpacked: tuple[str, ...] | None = None

    def __init__(self, texts: Iterable[str] = ()) -> None:
        encoded = [*map(str.encode, texts), b""]
        self._packed, self._count = END.join(encoded), len(encoded) - 1

    @classmethod
    def _of_packed(cls, packed: bytes, count: int) -> Self:
        """For readers, which vouch that it holds so many texts in UTF-8."""
        self = cls.__new__(cls)
        self._packed, self._count = packed, count
        return self

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return map(bytes.decode, self._packed.split(END)[:-1])

    def __getitem__(self, index: Any) -> Any:
        if self._unpacked is None:
            self._unpacked = tuple(self)
        return self._unpacked[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Texts) and self._packed == other._packed

    def __hash__(self) -> int:
        return hash(self._packed)

    def __getstate__(self) -> dict[str, bytes]:
        return {"packed": self._packed}

    def __setstate__(self, state: dict[str, bytes]) -> None:
        self._packed, self._count = state["packed"], state["packed"].count(END)

    def __repr__(self) -> str:
        return f"<{len(self):,} texts>"


class Pairs(Sequence[tuple[str, str]]):
    """A read-only list of pairs of strings.

    >>> Pairs([("a", "b")])[0]
    ('a', 'b')
    """

    __module__ = "lodestar.spec"

    def __init__(self, pairs: Iterable[Sequence[str]] = ()) -> None:
        self._halves = Texts(half for left, right in pairs for half in (left, right))

    @classmethod
    def _of_halves(cls, halves: Texts) -> Self:
        self = cls.__new__(cls)
        self._halves = halves
        return self

    def __len__(self) -> int:
        return len(self._halves) // 2

    def __iter__(self) -> Iterator[tuple[str, str]]:
        halves = iter(self._halves)
        return zip(halves, halves, strict=True)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(map(self.__getitem__, range(len(self))[index]))
        return self._halves[2 * index], self._halves[2 * index + 1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pairs) and self._halves == other._halves

    def __hash__(self) -> int:
        return hash(self._halves)

    def __getstate__(self) -> dict[str, Texts]:
        return {"halves": self._halves}

    def __setstate__(self, state: dict[str, Texts]) -> None:
        self._halves = state["halves"]

    def __repr__(self) -> str:
        return f"<{len(self):,} pairs>"


class Vocab(Mapping[str, int]):
    """A read-only dictionary from tokens to ids.

    >>> Vocab({"a": 7})["a"]
    7
    """

    __module__ = "lodestar.spec"
    _unpacked: dict[str, int] | None = None
    # What was compiled from it, for all the models that hold it.
    _vocabulary: Any = None
    _merges: Any = None

    def __init__(self, ids: Mapping[str, int]) -> None:
        self._tokens, self._ids = Texts(ids), array("I", ids.values()).tobytes()

    @classmethod
    def _of_columns(cls, tokens: Texts, ids: bytes) -> Self:
        """The ids take 32 bits each. Of a token that a file lists twice, the later counts."""
        self = cls.__new__(cls)
        self._tokens, self._ids = tokens, ids
        return self

    def copy(self) -> dict[str, int]:
        """The entries in a new `dict`."""
        return dict(zip(self._tokens, memoryview(self._ids).cast("I"), strict=True))

    def _entries(self) -> dict[str, int]:
        if self._unpacked is None:
            self._unpacked = self.copy()
        return self._unpacked

    def __len__(self) -> int:
        return len(self._entries())

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries())

    def __getitem__(self, token: str) -> int:
        return self._entries()[token]

    def __hash__(self) -> int:
        return hash(frozenset(self._entries().items()))

    def __getstate__(self) -> dict[str, Any]:
        return {"tokens": self._tokens, "ids": self._ids}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._tokens, self._ids = state["tokens"], state["ids"]

    def __repr__(self) -> str:
        return f"<{len(self):,} tokens>"
