"""Merges the states of a bimachine that no text tells apart."""

from collections.abc import Hashable, Iterable, Sequence

from lodestar.regex.bimachine import Bimachine, numbering, representatives


def minimised(machine: Bimachine) -> Bimachine:
    """A machine that gives the same labels, in which no two states of either automaton behave alike."""
    while True:
        smaller = _merge_backward(_merge_forward(machine))
        if len(smaller.backward) == len(machine.backward):
            return smaller
        machine = smaller


def refine(outputs: Iterable[Hashable], successors: Sequence[Sequence[int]]) -> list[int]:
    """Moore's algorithm: numbers states alike if their outputs are equal, and stay so on every input."""
    blocks = numbering(outputs)
    while True:
        block_of = blocks.__getitem__
        finer = numbering((block, *map(block_of, row)) for block, row in zip(blocks, successors, strict=True))
        if finer == blocks:
            return blocks
        blocks = finer


def _merge_forward(machine: Bimachine) -> Bimachine:
    columns = [tuple(zip(*column, strict=True)) for column in zip(*machine.forward, strict=True)]
    blocks = refine((labels for _, labels in columns), [following for following, _ in columns])
    kept = representatives(blocks)
    forward = [[(blocks[row[state][0]], row[state][1]) for state in kept] for row in machine.forward]
    return Bimachine(machine.backward, forward)


def _merge_backward(machine: Bimachine) -> Bimachine:
    blocks = refine(map(tuple, machine.forward), machine.backward)
    kept = representatives(blocks)
    backward = [[blocks[earlier] for earlier in machine.backward[state]] for state in kept]
    return Bimachine(backward, [machine.forward[state] for state in kept])
