"""Exact laws of Unigram sampling on one word: a path weighs exp(alpha x the sum of its scores)."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lodestar_harness.sampling.law import BUDGET, NEGLIGIBLE, Edge, Floats, Ids, Law, NoLawError, laws_of

# Libraries sum scores in 32 or 64 bits and in either direction, so paths this close may swap places.
_TIE = 1e-4


class Arc(NamedTuple):
    start: int
    ids: Ids  # Several where a character falls back to its bytes.
    score: float


@dataclass(frozen=True)
class Lattice:
    """`ending_at[i]` holds the arcs that end before character i; the first list is empty."""

    ending_at: Sequence[Sequence[Arc]]
    unknown: int | None = None

    def joined(self, head: Ids, tail: Ids) -> Ids:
        """A run of unknown characters is one token."""
        return head + tail[1:] if head[-1:] == tail[:1] == (self.unknown,) else head + tail

    def edges(self) -> list[Edge]:
        edges: list[Edge] = []
        run_starts: list[int] = []
        for end, arcs in enumerate(self.ending_at):
            unknown = [arc for arc in arcs if arc.ids == (self.unknown,)]
            edges += [(arc.start, end, arc.ids) for arc in arcs]
            edges += [(start, end, arc.ids) for arc in unknown for start in run_starts]
            run_starts = [*run_starts, end - 1] if unknown else []
        return edges


def lattice_laws(lattice: Lattice, alphas: Sequence[float], *, compounding: bool = False) -> list[Law]:
    """The law over all paths at each alpha, found by walking back from the end as a sampler does.

    `compounding` gives what `tokenizers` 0.23 does instead: on its way forward it scales the
    sum so far by alpha again at every arc.
    """
    alpha = np.array(alphas, dtype=np.float64)
    forward = [np.zeros_like(alpha)]
    for arcs in lattice.ending_at[1:]:
        terms = [forward[arc.start] * (alpha if compounding else 1) + alpha * arc.score for arc in arcs]
        forward.append(np.logaddexp.reduce(terms))

    tails: list[dict[Ids, Floats]] = [{} for _ in forward]
    tails[-1][()] = np.ones_like(alpha)
    lost = np.zeros_like(alpha)
    visited = 0
    for end in range(len(forward) - 1, 0, -1):
        arcs = lattice.ending_at[end]
        weights = np.array([forward[arc.start] + alpha * arc.score for arc in arcs])
        chances = np.exp(weights - np.logaddexp.reduce(weights))
        for tail, mass in tails[end].items():
            if mass.max() < NEGLIGIBLE:
                lost += mass
                continue
            if (visited := visited + 1) > BUDGET:
                raise NoLawError(f"a word of {len(forward) - 1} characters has too many paths")
            for arc, chance in zip(arcs, chances, strict=True):
                ids = lattice.joined(arc.ids, tail)
                tails[arc.start][ids] = tails[arc.start].get(ids, 0) + mass * chance
    return laws_of(tails[0], lost)


def nbest_laws(lattice: Lattice, alphas: Sequence[float], nbest: int) -> list[Law]:
    """The law over the `nbest` best paths at each alpha."""
    best: list[list[tuple[float, Ids]]] = [[(0.0, ())]]
    for arcs in lattice.ending_at[1:]:
        paths = (
            (score + arc.score, lattice.joined(ids, arc.ids))
            for arc in arcs
            for score, ids in best[arc.start]
        )
        best.append(heapq.nlargest(nbest + 1, paths))
    chosen, runner_up = best[-1][:nbest], best[-1][nbest:]
    if runner_up and chosen[-1][0] - runner_up[0][0] < _TIE:
        raise NoLawError(f"paths tie for place {nbest}")

    weights = np.outer([score for score, _ in chosen], alphas)
    masses: dict[Ids, Floats] = {}
    for (_, ids), mass in zip(chosen, np.exp(weights - np.logaddexp.reduce(weights)), strict=True):
        masses[ids] = masses.get(ids, 0) + mass
    return laws_of(masses, np.zeros(len(alphas)))
