"""Merges the states of a bimachine that no text tells apart.

Many pairs of a forward and a backward state never meet, so their entries are free. To choose those for the
fewest states is NP-hard. Here each state joins the first earlier one that it can.
"""

from lodestar.regex.bimachine import Bimachine, Move, numbering, representatives

# Past this many steps, the states not yet tried stay as they are.
MAX_EFFORT = 200_000

# For each backward state, the move of each forward state that it can meet.
Moves = list[dict[int, Move]]


def minimised(machine: Bimachine) -> Bimachine:
    """A machine that gives the same labels, with as few states as merging finds."""
    backward, moves = machine.backward, _needed(machine)
    moves, width = _merge_forward(moves)
    backward, moves = _merge_backward(backward, moves)
    # Only a scan from a guessed state meets a free entry. To start anew there brings it into step soonest.
    anew = moves[backward[0][0]][0]
    return Bimachine(backward, [[row.get(q) or row.get(0, anew) for q in range(width)] for row in moves])


def _needed(machine: Bimachine) -> Moves:
    """The entries of the forward table that some text uses."""
    later = machine.later()
    moves: Moves = [{} for _ in later]
    met = {0: {right for right, following in enumerate(later) if following}}
    pending = [(0, met[0].copy())]
    for state, rights in pending:
        for right in rights:
            if later[right]:
                following, _ = moves[right][state] = machine.forward[right][state]
                known = met.setdefault(following, set())
                if new := later[right] - known:
                    known |= new
                    pending.append((following, new))
    return moves


def _merge_forward(moves: Moves) -> tuple[Moves, int]:
    used = sorted({0, *(following for row in moves for following, _ in row.values())})
    index_of = {state: index for index, state in enumerate(used)}
    labels: list[dict[int, int]] = [{} for _ in used]
    successors: list[dict[int, int]] = [{} for _ in used]
    for right, row in enumerate(moves):
        for state, (following, label) in row.items():
            labels[index_of[state]][right], successors[index_of[state]][right] = label, index_of[following]
    blocks = dict(zip(used, _Merger(labels, successors).blocks(), strict=True))
    merged = [{blocks[state]: (blocks[to], label) for state, (to, label) in row.items()} for row in moves]
    return merged, max(blocks.values()) + 1


def _merge_backward(backward: list[list[int]], moves: Moves) -> tuple[list[list[int]], Moves]:
    outputs = [{state: to << 2 | label for state, (to, label) in row.items()} for row in moves]
    blocks = _Merger(outputs, [dict(enumerate(row)) for row in backward]).blocks()
    kept = representatives(blocks)
    merged: Moves = [{} for _ in kept]
    for block, row in zip(blocks, moves, strict=True):
        merged[block] |= row
    return [[blocks[earlier] for earlier in backward[state]] for state in kept], merged


def _packed(outputs: dict[int, int]) -> tuple[int, int]:
    """Sixteen bits for each input: all set where it has an output, and those outputs."""
    known = values = 0
    for symbol, output in outputs.items():
        known |= 0xFFFF << 16 * symbol
        values |= output << 16 * symbol
    return known, values


class _Merger:
    """States of an automaton whose outputs and successors are given for only some inputs."""

    def __init__(self, outputs: list[dict[int, int]], successors: list[dict[int, int]]) -> None:
        self.rows = [(*_packed(row), to) for row, to in zip(outputs, successors, strict=True)]
        self.leaders = list(range(len(self.rows)))
        self.effort = 0

    def blocks(self) -> list[int]:
        """A `numbering` in which states alike have no outputs that clash, and successors alike."""
        kept: list[int] = []
        for state, (known, values, _) in enumerate(self.rows):
            if self.leaders[state] != state or self.effort > MAX_EFFORT:
                continue
            self.effort += len(kept) // 8
            for other in kept:
                other_known, other_values, _ = self.rows[other]
                if not (values ^ other_values) & known & other_known and self._merge(other, state):
                    break
            else:
                kept.append(state)
        return numbering(self.leaders)

    def _merge(self, one: int, other: int) -> bool:
        """Merges two states and all that this forces, or on a clash changes nothing."""
        leaders = self.leaders
        rows: dict[int, tuple[int, int, dict[int, int]]] = {}
        pending = [(one, other)]
        for one, other in pending:
            one, other = sorted((leaders[one], leaders[other]))
            if one == other:
                continue
            known, values, successors = rows.get(one) or self.rows[one]
            other_known, other_values, others = rows.get(other) or self.rows[other]
            self.effort += 1 + (len(leaders) + len(others)) // 32
            if (values ^ other_values) & known & other_known or self.effort > MAX_EFFORT:
                return False
            rows[one] = (known | other_known, values | other_values, successors | others)
            leaders = [one if leader == other else leader for leader in leaders]
            pending += {(to, successors[key]) for key, to in others.items() if successors.get(key, to) != to}
        self.leaders = leaders
        for state, row in rows.items():
            self.rows[state] = row
        return True
