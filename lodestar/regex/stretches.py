"""Whether two chains of splits can disagree about a given stretch of text, whatever stands around it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from lodestar.regex import classes, proofs
from lodestar.regex.automaton import Automaton
from lodestar.regex.bimachine import FIRST, INSIDE, REMOVED

# A character's class in each of two automata.
Letter = tuple[int, int]
# What one character of a stretch may be.
Letters = frozenset[Letter]
# Before a character: both forward states, and both backward states.
Place = tuple[int, int, proofs.Pair]
# Each place, with the chain that has kept the stretch in one piece, and whether the other has disagreed.
Progress = frozenset[tuple[Place, int, bool]]

_TEXT_END = (0, 0)
_PLAIN = [*range(0x21, 0x7F), 0x20]
_SURROGATES = range(0xD800, 0xE000)
_MOST_TRIED = 300


def _members(one: Automaton, other: Automaton) -> dict[Letter, list[range]]:
    starts = sorted({*one.alphabet.starts, *other.alphabet.starts, _SURROGATES.start, _SURROGATES.stop})
    found = defaultdict(list)
    for points in map(range, starts, [*starts[1:], classes.END]):
        if points.start not in _SURROGATES:
            found[one.alphabet.class_of(points.start), other.alphabet.class_of(points.start)].append(points)
    return dict(found)


def typical_characters(one: Automaton, other: Automaton, can_occur: Callable[[str], bool]) -> str:
    """One for each kind that the two tell apart. A kind is left out only if none of it can occur."""
    found = ""
    for ranges in _members(one, other).values():
        plain = (point for point in _PLAIN if any(point in each for each in ranges))
        characters = map(chr, chain(plain, *ranges))
        found += next(filter(can_occur, islice(characters, _MOST_TRIED)), None) or next(characters, "")
    return found


class Stretches:
    """Runs both automata over a stretch from every place that a text can lead to. May raise NotCompiled."""

    def __init__(self, one: Automaton, other: Automaton, among: str | None = None) -> None:
        """`among` has a character of each kind that the texts can have."""
        self._alphabets = one.alphabet, other.alphabet
        self._members = _members(one, other)
        first, second, letters = one.machine, other.machine, classes.overlay(*self._alphabets, among)
        pairs, _ = proofs.suffixes(first, second, letters, [_TEXT_END])
        self._later: dict[proofs.Pair, list[tuple[Letter, proofs.Pair]]] = {pair: [] for pair in pairs}
        for pair in pairs:
            for number, other_number, _character in letters:
                earlier = first.backward[pair[0]][number], second.backward[pair[1]][other_number]
                self._later[earlier].append(((number, other_number), pair))

        # Both labels of the character at each place, and both forward states after it.
        self._moves: dict[Place, tuple[proofs.Pair, proofs.Pair]] = {}
        queue: list[Place] = [(0, 0, pair) for pair in pairs]
        for place in queue:
            if place not in self._moves:
                state, other_state, pair = place
                state, label = first.forward[pair[0]][state]
                other_state, other_label = second.forward[pair[1]][other_state]
                self._moves[place] = (label, other_label), (state, other_state)
                queue += {(state, other_state, following) for _, following in self._later[pair]}
                proofs.check_visits(len(queue))
        self._anywhere: Progress = frozenset((place, side, False) for place in self._moves for side in (0, 1))
        self._known: dict[tuple[Progress, Letters, int | None], Progress] = {}
        self._single: dict[Progress, Progress] = {}

    def letters_of(self, characters: Iterable[str]) -> Letters:
        """The kinds of these characters."""
        one, other = self._alphabets
        return frozenset((one.class_of(point), other.class_of(point)) for point in map(ord, characters))

    def one_of_each(self, select: Callable[[range], Iterable[int]]) -> str:
        """A character of each kind that has a selected one. `select` filters a range of code points."""
        selected = (chain.from_iterable(map(select, ranges)) for ranges in self._members.values())
        return "".join(chr(point) for points in selected for point in islice(points, 1))

    def one_cuts(self, stretch: Sequence[Letters], gaps: Letters = frozenset()) -> bool:
        """Whether one chain can cut the stretch where the other has it all in one piece.

        Any number of characters of the kinds in `gaps` may stand between each two.
        """
        progress = self._anywhere
        for index, letters in enumerate(stretch):
            while index and gaps and not (further := self._read(progress, gaps, INSIDE)) <= progress:
                progress |= further
            progress = self._read(progress, letters, INSIDE if index else None)
        return any(disputed for *_, disputed in progress)

    def is_piece_of_one(self, stretch: Sequence[Letters]) -> bool:
        """Whether the stretch can be a whole piece for one chain and not for the other."""
        progress = self._anywhere
        for index, letters in enumerate(stretch):
            progress = self._read(progress, letters, INSIDE if index else FIRST)
        for place, side, disputed in progress:
            labels = self._moves[place][0]
            if disputed and place[2] == _TEXT_END:
                return True
            if self._later[place[2]] and labels[side] != INSIDE and (disputed or INSIDE in labels):
                return True
        return False

    def _read(self, progress: Progress, letters: Letters, label: int | None) -> Progress:
        """The keeping chain must give the character this label. With None, it need only keep it."""
        if (key := (progress, letters, label)) not in self._known:
            found = frozenset(self._onward(progress, letters, label))
            # Equal sets are one object, so that looking them up again compares no members.
            self._known[key] = self._single.setdefault(found, found)
        return self._known[key]

    def _onward(
        self, progress: Progress, letters: Letters, label: int | None
    ) -> Iterator[tuple[Place, int, bool]]:
        for place, side, disputed in progress:
            labels, states = self._moves[place]
            if labels[side] == label or (label is None and labels[side] != REMOVED):
                differs = disputed or (label is not None and labels[0] != labels[1])
                for letter, following in self._later[place[2]]:
                    if letter in letters:
                        yield (*states, following), side, differs
