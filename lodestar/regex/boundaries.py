"""Where a chain of splits can put its boundaries: what a piece can hold, and where two chains disagree."""

from lodestar.regex import classes, proofs
from lodestar.regex.automaton import Automaton
from lodestar.regex.bimachine import FIRST, INSIDE, REMOVED
from lodestar.regex.stretches import Letter


class PossiblePieces:
    """The pieces that a chain makes of any text."""

    def __init__(self, automaton: Automaton) -> None:
        self._alphabet, self._machine = automaton.alphabet, automaton.machine
        self._later = later = self._machine.later()
        # For each backward state, the forward states that some text has with it.
        self._met: list[set[int]] = [{0} for _ in later]
        queue = [(0, right) for right in range(len(later))]
        for state, right in queue:
            following = self._machine.forward[right][state][0]
            for other in later[right]:
                if following not in self._met[other]:
                    self._met[other].add(following)
                    queue.append((following, other))

    def hold(self, text: str, *, whole: bool = False) -> bool:
        """Whether some piece has this text in it, or with `whole`, is this text."""
        numbers = [self._alphabet.class_of(ord(character)) for character in reversed(text)]
        for end in range(len(self._met)):
            rights = [end]
            for number in numbers:
                rights.append(self._machine.backward[rights[-1]][number])
            if not text or any(self._keeps(state, rights, whole) for state in self._met[rights[-1]]):
                return True
        return False

    def hold_in_order(self, text: str) -> bool:
        """Whether some piece has these characters in this order, with any others between them."""
        backward, forward = self._machine.backward, self._machine.forward
        places = {(state, right) for right, states in enumerate(self._met) for state in states}
        allowed: tuple[int, ...] = (FIRST, INSIDE)
        for character in text:
            number = self._alphabet.class_of(ord(character))
            queue = [
                (forward[right][state][0], following)
                for state, right in places
                if forward[right][state][1] in allowed
                for following in self._later[right]
                if backward[following][number] == right
            ]
            places, allowed = set(), (INSIDE,)
            for state, right in queue:
                if (state, right) not in places:
                    places.add((state, right))
                    state, label = forward[right][state]
                    queue += [(state, following) for following in self._later[right] if label == INSIDE]
        return bool(places)

    def _keeps(self, state: int, rights: list[int], whole: bool) -> bool:
        forward, end = self._machine.forward, rights[0]
        allowed = (FIRST,) if whole else (FIRST, INSIDE)
        for right in reversed(rights[1:]):
            state, label = forward[right][state]
            if label not in allowed:
                return False
            allowed = (INSIDE,)
        return not whole or end == 0 or forward[end][state][1] != INSIDE


class Disputes:
    """Each place at which one chain starts a piece and the other goes on. May raise NotCompiled."""

    def __init__(self, one: Automaton, other: Automaton, among: str | None = None) -> None:
        """`among` limits the characters of the texts."""
        self._alphabets = one.alphabet, other.alphabet
        self._contexts: dict[tuple[Letter, Letter], tuple[str, str]] = {}
        self.examples: list[str] = []
        """Short texts that they split differently."""
        self.remove_alike = True
        """Whether both drop the same characters from every text."""
        self._search(one, other, among)

    def around(self, before: str, after: str) -> tuple[str, str] | None:
        """A head and a tail with which they disagree between these characters. None if nothing does."""
        return self._contexts.get((self._letter(ord(before)), self._letter(ord(after))))

    def _letter(self, point: int) -> Letter:
        return self._alphabets[0].class_of(point), self._alphabets[1].class_of(point)

    def _search(self, one: Automaton, other: Automaton, among: str | None) -> None:
        first, second, letters = one.machine, other.machine, classes.overlay(*self._alphabets, among)
        tails, _ = proofs.suffixes(first, second, letters, [(0, 0)])
        steps: dict[proofs.Pair, list[tuple[Letter, str, proofs.Pair]]] = {pair: [] for pair in tails}
        for pair in tails:
            for number, other_number, character in letters:
                earlier = first.backward[pair[0]][number], second.backward[pair[1]][other_number]
                steps[earlier].append(((number, other_number), character, pair))

        # A place is both forward states, both backward states, and the letter that has just been read.
        heads: dict[tuple[int, int, proofs.Pair, Letter | None], str] = {(0, 0, p, None): "" for p in tails}
        queue, visits = list(heads), 0
        for place in queue:
            state, other_state, pair, previous = place
            proofs.check_visits(visits := visits + len(steps[pair]))
            state, label = first.forward[pair[0]][state]
            other_state, other_label = second.forward[pair[1]][other_state]
            for letter, character, following in steps[pair]:
                head, tail = heads[place], tails[following]
                if label != other_label and (previous is None or REMOVED in (label, other_label)):
                    self.examples += [head + character + tail] * self.remove_alike
                    self.remove_alike = False
                elif label != other_label and previous and (previous, letter) not in self._contexts:
                    self._contexts[previous, letter] = head[:-1], tail
                    self.examples.append(head + character + tail)
                if (onward := (state, other_state, following, letter)) not in heads:
                    heads[onward] = head + character
                    queue.append(onward)
