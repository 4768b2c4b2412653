"""A split as two automata: one reads the text backwards, and the other reads that one's states forwards.

They give each character a label. Two splits make the same pieces exactly if they give the same labels.
"""

from collections.abc import Hashable, Iterable

from lodestar.regex.program import ACCEPT, FAIL, Program
from lodestar.regex.tree import NotCompiled

# A character goes on with a piece, starts one, or is in none.
INSIDE, FIRST, REMOVED = range(3)

# Limits on the work of a construction, before it is minimised.
MAX_STATES = 2000
MAX_CELLS = 200_000

Move = tuple[int, int]


class Bimachine:
    """`backward[r][class]` is the state one character earlier. `forward[r][q]` is (next state, label).

    State 0 is the backward one at the end of a text, and the forward one at its start.
    """

    def __init__(self, backward: list[list[int]], forward: list[list[Move]]) -> None:
        self.backward, self.forward = backward, forward

    def later(self) -> list[set[int]]:
        """For each backward state, those that can stand one character later."""
        later: list[set[int]] = [set() for _ in self.backward]
        for state, row in enumerate(self.backward):
            for earlier in row:
                later[earlier].add(state)
        return later


def numbering(keys: Iterable[Hashable]) -> list[int]:
    """A number for each key, the same for equal ones, in order of appearance."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def representatives(numbers: list[int]) -> list[int]:
    """Where each number of a `numbering` first stands."""
    return [numbers.index(number) for number in range(max(numbers) + 1)]


def check_size(states: int, width: int) -> None:
    """Stops a construction that has outgrown the limits."""
    if states > MAX_STATES or states * width > MAX_CELLS:
        raise NotCompiled(f"more than {MAX_STATES:,} states or {MAX_CELLS:,} transitions before minimising")


def of_program(program: Program, takers: list[int], behavior: str, invert: bool) -> Bimachine:
    """One split. `takers` has for each class a mask of the steps that take it.

    A backward state is the set of steps that can take this character and finish a match. That settles every
    fork, so a forward state need only be the step at which the one path that wins goes on.
    """
    # No path goes on at FAIL or at -1, so they can stand for a gap between matches and the start of the text.
    start, gap = -1, FAIL
    steps = list(dict.fromkeys([start, gap, *(following for _, following in program.takes.values())]))
    state_of = {step: state for state, step in enumerate(steps)}
    state_after = {step: state_of[following] for step, (_, following) in program.takes.items()}
    bits = [(1 << step, following) for step, (_, following) in program.takes.items()]
    labels = {
        matches: [_label(behavior, invert, None if step == start else step != gap, matches) for step in steps]
        for matches in (False, True)
    }
    within = REMOVED if behavior == "Removed" and not invert else INSIDE

    machine, lives, numbers = Bimachine([], []), [0], {0: 0}
    for live in lives:
        check_size(len(lives), len(takers) + len(bits))
        leads = program.outcomes(live)
        able = sum([bit for bit, following in bits if leads[following]])
        earlier = [able & mask for mask in takers]
        for each in earlier:
            if each not in numbers:
                numbers[each] = len(lives)
                lives.append(each)
        machine.backward.append([numbers[each] for each in earlier])
        opening = leads[program.start]
        anew = state_after[opening] if opening else state_of[gap]
        # A step that fails here is met only by a scan from a guessed state. Starting anew puts that right.
        machine.forward.append(
            [
                (state_after[leads[step]], within)
                if step > ACCEPT and leads[step] > ACCEPT
                else (anew, label)
                for step, label in zip(steps, labels[opening != FAIL], strict=True)
            ]
        )
    return machine


def _label(behavior: str, invert: bool, after_match: bool | None, starts_match: bool) -> int:
    """For a character that does not go on with a match. `after_match` is None at the start of the text."""
    delimiter, after_delimiter = starts_match != invert, after_match != invert
    if behavior == "Removed" and delimiter:
        return REMOVED
    if after_match is None:
        return FIRST
    joins = {
        "Removed": False,
        "Isolated": False,
        "MergedWithPrevious": delimiter and not after_delimiter,
        "MergedWithNext": after_delimiter and not delimiter,
        "Contiguous": delimiter == after_delimiter,
    }[behavior]
    return INSIDE if joins or not (after_match or starts_match) else FIRST


def chain(first: Bimachine, second: Bimachine) -> Bimachine:
    """Splits each piece of `first` by `second`, as if it were a whole text.

    Where a piece ends depends on the forward state of `first`, which a backward pass cannot know. So a
    backward state holds the backward state of `second` for each forward state that `first` might be in.
    """
    width = len(first.forward[0])
    states = [(0, (0,) * width)]
    numbers = {states[0]: 0}
    backward: list[list[int]] = []
    for outer, inners in states:
        check_size(len(states), width * len(first.backward[0]))
        rows = [
            second.backward[inner if label == INSIDE else 0]
            for inner, (_, label) in zip(inners, first.forward[outer], strict=True)
        ]
        backward.append(row := [])
        for number, earlier in enumerate(first.backward[outer]):
            moves = first.forward[earlier]
            state = (earlier, tuple([0 if label == REMOVED else rows[q][number] for q, label in moves]))
            if state not in numbers:
                numbers[state] = len(states)
                states.append(state)
            row.append(numbers[state])

    pairs, pair_numbers = [(0, 0)], {(0, 0): 0}
    forward: list[list[Move]] = [[] for _ in states]
    for outer_state, inner_state in pairs:
        check_size(len(pairs), len(states))
        for moves, (outer, inners) in zip(forward, states, strict=True):
            following, label = first.forward[outer][outer_state]
            inner = 0
            if label != REMOVED:
                inner, label = second.forward[inners[outer_state]][inner_state if label == INSIDE else 0]
            if (following, inner) not in pair_numbers:
                pair_numbers[following, inner] = len(pairs)
                pairs.append((following, inner))
            moves.append((pair_numbers[following, inner], label))
    return Bimachine(backward, forward)
