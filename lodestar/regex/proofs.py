"""What holds for every text: that two splits are the same, and where a text may be cut."""

from lodestar.regex.bimachine import Bimachine
from lodestar.regex.tree import NotCompiled

MAX_VISITS = 2_000_000

Pair = tuple[int, int]
Letter = tuple[int, int, str]


def check_visits(visits: int) -> None:
    if visits > MAX_VISITS:
        raise NotCompiled(f"a proof of more than {MAX_VISITS:,} steps")


def suffixes(
    one: Bimachine, other: Bimachine, letters: list[Letter], ends: list[Pair]
) -> tuple[dict[Pair, str], dict[Pair, dict[Pair, str]]]:
    """Runs both backward automata from `ends` over every text.

    Returns a shortest text that leads to each pair of states, and for each pair those that can stand one
    character later, with a character that lies between.
    """
    shortest = dict.fromkeys(ends, "")
    later: dict[Pair, dict[Pair, str]] = {pair: {} for pair in ends}
    pairs = list(ends)
    for pair in pairs:
        check_visits(len(pairs) * len(letters))
        row, other_row = one.backward[pair[0]], other.backward[pair[1]]
        for number, other_number, character in letters:
            earlier = (row[number], other_row[other_number])
            if earlier not in shortest:
                shortest[earlier], later[earlier] = character + shortest[pair], {}
                pairs.append(earlier)
            later[earlier].setdefault(pair, character)
    return shortest, later


def witness(one: Bimachine, other: Bimachine, letters: list[Letter]) -> str | None:
    """A shortest text that they label differently. `letters` pairs their classes, each with a character."""
    shortest, later = suffixes(one, other, letters, [(0, 0)])
    prefixes = {(0, 0, pair): "" for pair in later}
    queue, best, visits = list(prefixes), None, 0
    for place in queue:
        state, other_state, pair = place
        prefix = prefixes[place]
        if best is not None and len(prefix) + 1 >= len(best):
            break
        check_visits(visits := visits + len(later[pair]))
        state, label = one.forward[pair[0]][state]
        other_state, other_label = other.forward[pair[1]][other_state]
        for following, character in later[pair].items():
            if label != other_label:
                text = prefix + character + shortest[following]
                best = text if best is None or len(text) < len(best) else best
            elif (state, other_state, following) not in prefixes:
                prefixes[state, other_state, following] = prefix + character
                queue.append((state, other_state, following))
    return best


def safe_cuts(machine: Bimachine) -> frozenset[Pair]:
    """The pairs of classes between which every text splits as its two halves do apart."""
    backward, classes = machine.backward, range(len(machine.backward[0]))
    endings = _left_halves(machine)
    restarts = _restarts(machine)
    starting_with = [{row[number] for row in backward} for number in classes]

    def is_safe(before: int, right: int) -> bool:
        states = endings[backward[right][before], backward[0][before]]
        return all(agreed and (state, right) in restarts for state, agreed in states)

    safe_before = [{right for right in range(len(backward)) if is_safe(before, right)} for before in classes]
    return frozenset((a, b) for a in classes for b in classes if starting_with[b] <= safe_before[a])


def _left_halves(machine: Bimachine) -> dict[Pair, set[tuple[int, bool]]]:
    """Labels each left half twice: with any right half after it, and alone.

    For the two backward states at a character, gives each forward state that the whole text can be in after
    it, and whether the two sets of labels have agreed up to there.
    """
    letters = [(number, number, "") for number in range(len(machine.backward[0]))]
    _, later = suffixes(machine, machine, letters, [(right, 0) for right in range(len(machine.backward))])
    endings: dict[Pair, set[tuple[int, bool]]] = {pair: set() for pair in later}
    queue = [(0, 0, True, pair) for pair in later]
    seen, visits = set(), 0
    for whole, half, agreed, pair in queue:
        whole, label = machine.forward[pair[0]][whole]
        half, half_label = machine.forward[pair[1]][half]
        agreed &= label == half_label
        if (whole, half, agreed, pair) not in seen:
            seen.add((whole, half, agreed, pair))
            endings[pair].add((whole, agreed))
            queue += [(whole, half, agreed, following) for following in later[pair]]
            check_visits(visits := visits + len(later[pair]))
    return endings


def _restarts(machine: Bimachine) -> set[Pair]:
    """The (forward state, backward state) from which every text gets the labels that it would get alone."""
    later, visits = machine.later(), 0

    def agrees(state: int, right: int) -> bool:
        nonlocal visits
        queue, seen = [(state, 0, right)], set()
        for whole, half, right in queue:
            (whole, label), (half, half_label) = machine.forward[right][whole], machine.forward[right][half]
            if label != half_label:
                return False
            if whole != half and (whole, half, right) not in seen:
                seen.add((whole, half, right))
                queue += [(whole, half, following) for following in later[right]]
                check_visits(visits := visits + len(later[right]))
        return True

    states = range(len(machine.forward[0]))
    return {(state, right) for right in range(len(later)) for state in states if agrees(state, right)}
