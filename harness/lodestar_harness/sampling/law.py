"""A law: the exact probability of each way in which a sampler may cut a text."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ids = tuple[int, ...]
Floats = NDArray[np.float64]
Counts = Mapping[Ids, int]

# A state that is less likely than this, at every parameter value asked for, is pruned.
NEGLIGIBLE = 1e-9
# States that one law may visit: enough for 12 symbols at any rate, and 20 at rate 0.1.
BUDGET = 30_000


class NoLawError(Exception):
    """The law of this text cannot be computed. The message says why."""


@dataclass(frozen=True)
class Law:
    """`kept` gives outputs their probability. `lost` is what pruning took, and may belong to any output."""

    kept: Mapping[Ids, float]
    lost: float = 0.0

    def __post_init__(self) -> None:
        total = math.fsum(self.kept.values()) + self.lost
        if not abs(total - 1) <= 1e-9:
            raise ArithmeticError(f"kept and lost mass sum to {total!r}, not to 1")

    def ranked(self) -> list[Ids]:
        """The outputs, likeliest first. Rounding keeps ties in one order on every platform."""
        return sorted(self.kept, key=lambda ids: (-float(f"{self.kept[ids]:.9e}"), ids))

    def entropy(self) -> float:
        """In bits."""
        return -math.fsum(mass * math.log2(mass) for mass in self.kept.values())

    def distance(self, other: "Law") -> float:
        """Total variation."""
        outputs = self.kept.keys() | other.kept.keys()
        return math.fsum(abs(self.kept.get(ids, 0) - other.kept.get(ids, 0)) for ids in outputs) / 2


def laws_of(masses: Mapping[Ids, Floats], lost: Floats) -> list[Law]:
    """One law for each parameter value, from masses that are vectors over those values."""
    columns = np.array(list(masses.values())).reshape(len(masses), len(lost)).T.tolist()
    return [
        Law({ids: mass for ids, mass in zip(masses, column, strict=True) if mass > 0}, pruned)
        for column, pruned in zip(columns, lost.tolist(), strict=True)
    ]


def concatenation(laws: Sequence[Law]) -> Law:
    """The law of words that are sampled independently, one after the other."""
    joint = Law({(): 1.0})
    for law in laws:
        if len(joint.kept) * len(law.kept) > BUDGET:
            raise NoLawError("the text has too many segmentations")
        kept: dict[Ids, float] = {}
        for head, head_mass in joint.kept.items():
            for tail, tail_mass in law.kept.items():
                if mass := head_mass * tail_mass:
                    kept[head + tail] = kept.get(head + tail, 0) + mass
        joint = Law(kept, joint.lost + law.lost - joint.lost * law.lost)
    return joint


# A token that can stand on the symbols from `start` to `end` of a word, as the ids that it emits.
Edge = tuple[int, int, Ids]


class Support:
    """Says whether ids spell a path through each word in turn. Pruning has no part in it."""

    def __init__(self, words: Iterable[Sequence[Edge]]) -> None:
        self._edges: dict[int, list[tuple[int, Ids]]] = {}
        self._end = 0
        for edges in words:
            for start, end, ids in edges:
                self._edges.setdefault(self._end + start, []).append((self._end + end, ids))
            self._end += max(end for _, end, _ in edges)
        # The automaton is made deterministic as it is walked: a state is a set of
        # (position, ids still to be emitted before that position is reached).
        self._moves: dict[tuple[frozenset[tuple[int, Ids]], int], frozenset[tuple[int, Ids]]] = {}

    @property
    def longest(self) -> int:
        """No output has more tokens."""
        return sum(max(len(ids) for _, ids in edges) for edges in self._edges.values())

    def __contains__(self, ids: Ids) -> bool:
        state: frozenset[tuple[int, Ids]] = frozenset([(0, ())])
        for token in ids:
            move = state, token
            if move not in self._moves:
                self._moves[move] = frozenset(
                    (end, emitted[1:])
                    for position, owed in state
                    for end, emitted in ([(position, owed)] if owed else self._edges.get(position, []))
                    if emitted[0] == token
                )
            state = self._moves[move]
        return (self._end, ()) in state
