"""A pattern as a graph in which each choice is settled by asking what the rest of the text allows.

A step takes one character, or is a fork: "go to `yes` if a match can be finished from `test`, else to `no`".
A backtracking engine's choice between a and b is the fork (a, a, b). Look-ahead tests a graph of its own.
An atomic group is a copy of its body whose forks test the original, and so cannot see what follows the group.
"""

from lodestar.regex.classes import CharSet
from lodestar.regex.tree import Atomic, Chars, Choice, Look, Node, NotCompiled, Repeat, Sequence

MAX_STEPS = 1000

FAIL, ACCEPT = 0, 1


class Program:
    """`takes` gives a step's (set, next step), and `forks` a step's (test, yes, no)."""

    def __init__(self, tree: Node) -> None:
        if tree.nullable:
            raise NotCompiled("it can match an empty text")
        self.takes: dict[int, tuple[CharSet, int]] = {}
        self.forks: dict[int, tuple[int, int, int]] = {}
        self._size = ACCEPT + 1
        self.start = self._build(tree, ACCEPT)
        self._ordered_forks = self._order()

    def outcomes(self, live: int) -> list[int]:
        """Where each step leads at one place in a text: to the step that takes its character, ACCEPT or FAIL.

        `live` has a bit for each step that can take that character and go on to finish a match.
        """
        leads = [FAIL] * self._size
        leads[ACCEPT] = ACCEPT
        while live:
            step = live.bit_length() - 1
            leads[step] = step
            live ^= 1 << step
        for step, test, yes, no in self._ordered_forks:
            leads[step] = leads[yes] if leads[test] else leads[no]
        return leads

    def _order(self) -> list[tuple[int, int, int, int]]:
        """Each fork after those that it names. There is no cycle, since every loop takes a character."""
        ordered: dict[int, tuple[int, int, int, int]] = {}
        pending = list(self.forks)[::-1]
        while pending:
            step = pending[-1]
            if waiting := [each for each in self.forks[step] if each in self.forks and each not in ordered]:
                pending += waiting
            else:
                ordered[pending.pop()] = (step, *self.forks[step])
        return list(ordered.values())

    def _new_step(self) -> int:
        if self._size >= MAX_STEPS:
            raise NotCompiled(f"more than {MAX_STEPS:,} steps, once its repeats are written out")
        self._size += 1
        return self._size - 1

    def _fork(self, test: int, yes: int, no: int) -> int:
        step = self._new_step()
        self.forks[step] = (test, yes, no)
        return step

    def _build(self, node: Node, then: int) -> int:
        """The step that matches the node and goes on to `then`."""
        match node:
            case Chars():
                step = self._new_step()
                self.takes[step] = (node.members, then)
                return step
            case Sequence():
                for part in reversed(node.parts):
                    then = self._build(part, then)
                return then
            case Choice():
                rest = self._build(node.parts[-1], then)
                for part in reversed(node.parts[:-1]):
                    first = self._build(part, then)
                    rest = self._fork(first, first, rest)
                return rest
            case Repeat():
                return self._repeat(node, then)
            case Atomic():
                return self._atomic(node.body, then)
            case Look(behind=False):
                test = self._build(node.body, ACCEPT)
                return self._fork(test, FAIL, then) if node.negated else self._fork(test, then, FAIL)
        raise NotCompiled("it looks behind, or for the start of the text")

    def _repeat(self, node: Repeat, then: int) -> int:
        def choose(again: int) -> tuple[int, int, int]:
            return (again, again, then) if node.greedy else (then, then, again)

        required = node.least
        if node.most is None:
            step = self._new_step()
            body = self._build(node.body, step)
            self.forks[step] = choose(body)
            if required:
                step, required = body, required - 1
        else:
            step = then
            for _ in range(node.most - required):
                step = self._fork(*choose(self._build(node.body, step)))
        for _ in range(required):
            step = self._build(node.body, step)
        return step

    def _atomic(self, body: Node, then: int) -> int:
        original = self._build(body, ACCEPT)
        copies = {FAIL: FAIL, ACCEPT: then}
        pending: list[int] = []

        def copy(step: int) -> int:
            if step not in copies:
                copies[step] = self._new_step()
                pending.append(step)
            return copies[step]

        start = copy(original)
        for step in pending:
            if step in self.takes:
                members, following = self.takes[step]
                self.takes[copies[step]] = (members, copy(following))
            else:
                test, yes, no = self.forks[step]
                self.forks[copies[step]] = (test, copy(yes), copy(no))
        return start
