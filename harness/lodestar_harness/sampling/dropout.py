"""Exact laws of BPE-dropout, by following every sequence of draws on one word.

A state is the set of cuts between symbols, as a bit mask, and whatever the process remembers of its
queue. Each step skips some entries and accepts one, so its probability is rate^skipped (1 - rate)^accepted.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from lodestar_harness.sampling.law import BUDGET, NEGLIGIBLE, Edge, Floats, Ids, Law, NoLawError, laws_of

# Gives the rank and the result of merging two tokens, if they merge. The lowest rank goes first.
MergeRule = Callable[[int, int], tuple[float, int] | None]
# No law is tried for a longer word: it would only use up the budget.
LONGEST_WORD = 24


class Merge(NamedTuple):
    """Ordered as the queue is: lowest rank first, then leftmost."""

    rank: float
    start: int
    middle: int
    end: int


class Word:
    """A word's base symbols, and every merge that can ever occur in it."""

    def __init__(self, symbols: Sequence[int], rule: MergeRule) -> None:
        self.size = len(symbols)
        self.tokens = {(start, start + 1): symbol for start, symbol in enumerate(symbols)}
        starts_by_end: list[list[int]] = [[]]
        merges = []
        for end in range(1, self.size + 1):
            starts = [end - 1]
            for middle in starts:  # Grows as longer tokens that end here are found.
                for start in starts_by_end[middle]:
                    if found := rule(self.tokens[start, middle], self.tokens[middle, end]):
                        merges.append(Merge(found[0], start, middle, end))
                        if (start, end) not in self.tokens:
                            self.tokens[start, end] = found[1]
                            starts.append(start)
            starts_by_end.append(starts)
        self.merges = sorted(merges)
        self._ahead: dict[int, tuple[tuple[int, ...], list[int]]] = {}

    def edges(self) -> list[Edge]:
        """Any process reaches any row of these: it accepts the merges that build them and skips the rest."""
        return [(start, end, (token,)) for (start, end), token in self.tokens.items()]

    def ids(self, cuts: int) -> Ids:
        return tuple(self.tokens[span] for span in pairwise(i for i in range(self.size + 1) if cuts >> i & 1))

    def merged(self, cuts: int, merge: int) -> int:
        return cuts & ~(1 << self.merges[merge].middle)

    def ahead(self, cuts: int) -> tuple[tuple[int, ...], list[int]]:
        """The merges that apply now, and those that may apply now or later, as indices in queue order."""
        if cuts not in self._ahead:
            live, possible = [], []
            for index, (_, start, middle, end) in enumerate(self.merges):
                own = 1 << start | 1 << middle | 1 << end
                if cuts & own == own:
                    possible.append(index)
                    if cuts & (2 << end) - (1 << start) == own:
                        live.append(index)
            self._ahead[cuts] = tuple(live), possible
        return self._ahead[cuts]


# The cuts, and what the process remembers; None once the word is finished.
State = tuple[int, tuple[int, ...] | None]
# Entries skipped, entries accepted, and the state that follows.
Step = tuple[int, int, State]
Process = Callable[[Word, int, tuple[int, ...]], Iterator[Step]]


def _paper(word: Word, cuts: int, _: tuple[int, ...]) -> Iterator[Step]:
    """Only merges that apply take a draw, and every merge gives the skipped ones another chance."""
    live = word.ahead(cuts)[0]
    for skipped, merge in enumerate(live):
        yield skipped, 1, (word.merged(cuts, merge), ())
    yield len(live), 0, (cuts, None)


def _sentencepiece(word: Word, cuts: int, dropped: tuple[int, ...]) -> Iterator[Step]:
    """A skipped merge never returns."""
    queue = [merge for merge in word.ahead(cuts)[0] if merge not in dropped]
    for skipped, merge in enumerate(queue):
        after = word.merged(cuts, merge)
        gone = {*dropped, *queue[:skipped]}
        yield skipped, 1, (after, tuple(other for other in word.ahead(after)[0] if other in gone))
    yield len(queue), 0, (cuts, None)


def _tokenizers(word: Word, cuts: int, stale: tuple[int, ...], stale_draws: bool = True) -> Iterator[Step]:
    """Entries that no longer apply stay in the queue. Accepting one restores the skipped merges.

    All that matters of a stale entry is its place, so it is remembered as the first merge
    behind it that can still occur. That makes equal states of those that differ in nothing else.
    """
    live = word.ahead(cuts)[0]
    if not live:
        yield 0, 0, (cuts, None)
        return
    queue = sorted([(place, False) for place in stale] + [(merge, True) for merge in live])
    for skipped, (entry, applies) in enumerate(queue):
        if applies:
            after = word.merged(cuts, entry)
            still_live, possible = word.ahead(after)
            places = [*possible, len(word.merges)]
            expired = [merge for merge in live if merge != entry and merge not in still_live]
            remembered = sorted(places[bisect_left(places, place)] for place in (*stale, *expired))
            yield skipped, 1, (after, tuple(remembered))
        else:
            at = stale.index(entry)
            yield skipped, int(stale_draws), (cuts, stale[:at] + stale[at + 1 :])
            if not stale_draws:
                return
    yield len(queue), 0, (cuts, None)


def _stale_without_draw(word: Word, cuts: int, stale: tuple[int, ...]) -> Iterator[Step]:
    """A plausible misreading of `tokenizers`: a stale entry always restores the skipped merges."""
    return _tokenizers(word, cuts, stale, stale_draws=False)


def _subword_nmt(word: Word, cuts: int, _: tuple[int, ...]) -> Iterator[Step]:
    """As the paper, but all surviving copies of the best pair merge in one step."""
    copies_by_rank: dict[float, list[int]] = {}
    for merge in word.ahead(cuts)[0]:
        copies_by_rank.setdefault(word.merges[merge].rank, []).append(merge)
    skipped = 0
    for copies in copies_by_rank.values():
        for survives in product((False, True), repeat=len(copies)):
            after, free_from = cuts, 0
            for merge, survivor in zip(copies, survives, strict=True):
                if survivor and word.merges[merge].start >= free_from:
                    after, free_from = word.merged(after, merge), word.merges[merge].end
            if any(survives):
                yield skipped + survives.count(False), sum(survives), (after, ())
        skipped += len(copies)
    yield skipped, 0, (cuts, None)


# The last two are no process of Sampler's: they exist as controls.
_PROCESSES: dict[str, Process] = {
    "tokenizers": _tokenizers,
    "paper": _paper,
    "sentencepiece": _sentencepiece,
    "stale-without-draw": _stale_without_draw,
    "subword-nmt": _subword_nmt,
}


def dropout_laws(word: Word, process: str, rates: Sequence[float], cut: float = NEGLIGIBLE) -> list[Law]:
    """The word's law at each rate. The states are the same for all, so they are walked once."""
    if word.size > LONGEST_WORD:
        raise NoLawError(f"a word has {word.size} symbols")
    steps, rate = _PROCESSES[process], np.array(rates, dtype=np.float64)
    chances: dict[tuple[int, int], Floats] = {}
    finished: dict[int, Floats] = {}
    lost = np.zeros_like(rate)
    # Every step removes a cut or else a remembered entry, so by the time that the highest
    # (cuts, entries) is taken up, all of its mass has arrived.
    waiting = {(word.size + 1, 0): {((2 << word.size) - 1, tuple[int, ...]()): np.ones_like(rate)}}
    visited = 0
    while waiting:
        for (cuts, memory), mass in waiting.pop(max(waiting)).items():
            if mass.max() < cut:
                lost += mass
                continue
            if (visited := visited + 1) > BUDGET:
                raise NoLawError(f"a word of {word.size} symbols has too many states")
            for skipped, accepted, (after, remembered) in steps(word, cuts, memory):
                if (skipped, accepted) not in chances:
                    chances[skipped, accepted] = rate**skipped * (1 - rate) ** accepted
                share = mass * chances[skipped, accepted]
                if remembered is None:
                    finished[after] = finished[after] + share if after in finished else share
                else:
                    level = waiting.setdefault((after.bit_count(), len(remembered)), {})
                    state = after, remembered
                    level[state] = level[state] + share if state in level else share
    return laws_of({word.ids(cuts): mass for cuts, mass in finished.items()}, lost)
