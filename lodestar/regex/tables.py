"""An automaton in the form that the scanning kernel runs."""

from collections import namedtuple

from lodestar.regex.automaton import Automaton
from lodestar.regex.bimachine import FIRST, INSIDE, REMOVED
from lodestar.regex.tree import NotCompiled

# A character goes with the one before, starts a piece, or starts a stretch that is removed.
CONTINUE, KEPT, DROPPED = range(3)

# What the kernel's tables have room for.
MAX_CLASSES = 64
MAX_BACKWARD_STATES = 128
MAX_FORWARD_STATES = 64


class ScannerTables(
    namedtuple("ScannerTables", "ranges default_class backward end_state forward start_state marks")
):
    """Total tables that mark each character of a text in two passes.

    From `r[n] = end_state`, `r[i] = backward[class[i]][r[i + 1]]`. Then from `q[-1] = start_state`,
    `q[i] = forward[r[i]][q[i - 1]]`, and character i has `marks[q[i]]`. The first never has CONTINUE.
    `ranges` are sorted (first, last, class), and any code point that they leave out has `default_class`.
    """

    __slots__ = ()
    ranges: list[tuple[int, int, int]]
    default_class: int
    backward: list[list[int]]
    end_state: int
    forward: list[list[int]]
    start_state: int
    marks: list[int]


def scanner_tables(automaton: Automaton) -> ScannerTables:
    """Raises NotCompiled if the automaton is too large for the kernel."""
    machine = automaton.machine
    _limit(len(machine.backward[0]), MAX_CLASSES, "classes of characters")
    _limit(len(machine.backward), MAX_BACKWARD_STATES, "backward states")

    # The kernel reads a mark off the state, so one of its states is (state, mark, whether it is removing).
    states: list[tuple[int, int, bool]] = []
    numbers: dict[tuple[int, int, bool], int] = {}

    def successors(state: int, removing: bool) -> list[int]:
        marks = {INSIDE: CONTINUE, FIRST: KEPT, REMOVED: CONTINUE if removing else DROPPED}
        moves = (row[state] for row in machine.forward)
        marked = [(following, marks[label], label == REMOVED) for following, label in moves]
        for each in marked:
            if each not in numbers:
                numbers[each] = len(states)
                states.append(each)
        return [numbers[each] for each in marked]

    opening = successors(0, removing=False)
    columns = [successors(state, removing) for state, _, removing in states]
    marks = [mark for _, mark, _ in states]
    if opening not in columns:
        columns.append(opening)
        marks.append(CONTINUE)
    _limit(len(marks), MAX_FORWARD_STATES, "forward states")

    default_class = automaton.alphabet.numbers[-1]
    return ScannerTables(
        ranges=[row for row in automaton.alphabet.ranges() if row[2] != default_class],
        default_class=default_class,
        backward=[list(column) for column in zip(*machine.backward, strict=True)],
        end_state=0,
        forward=[list(row) for row in zip(*columns, strict=True)],
        start_state=columns.index(opening),
        marks=marks,
    )


def _limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise NotCompiled(f"{count:,} {what}, where the limit is {most}")
