"""A random source that gives the same draws on every platform and Python version."""

import hashlib
import itertools
import struct
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

_BLOCK = struct.Struct("<256Q")


def _words(key: bytes) -> Iterator[int]:
    for counter in itertools.count():
        yield from _BLOCK.unpack(hashlib.shake_128(b"%d:%b" % (counter, key)).digest(_BLOCK.size))


class Random:
    """SHAKE-128 in counter mode. `Random(7, "joins")` and `Random(7, "runs")` are independent streams.

    Every draw goes through `below`, and a draw of 0 is the plainest choice, so that a subclass can
    hand the drawing to Hypothesis and have it shrink.
    """

    def __init__(self, *seed: int | str) -> None:
        self._words = _words("\0".join(map(str, seed)).encode())

    def below(self, bound: int) -> int:
        return next(self._words) * bound >> 64

    def between(self, low: int, high: int) -> int:
        """Both ends included."""
        return low + self.below(high - low + 1)

    def chance(self, probability: float) -> bool:
        """The probability counts in whole percent."""
        return self.below(100) >= 100 - round(100 * probability)

    def choice(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]

    def choices(self, items: Sequence[T], count: int) -> list[T]:
        """With replacement."""
        return [items[self.below(len(items))] for _ in range(count)]

    def sample(self, items: Sequence[T], count: int) -> list[T]:
        """Without replacement, in random order; all of them if there are too few."""
        pool = list(items)
        for position in range(min(count, len(pool))):
            other = self.between(position, len(pool) - 1)
            pool[position], pool[other] = pool[other], pool[position]
        return pool[:count]
