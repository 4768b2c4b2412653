"""What a pattern means, whichever syntax it was written in."""

from lodestar.errors import LodestarError
from lodestar.regex.classes import ANY, CharSet


class NotCompiled(LodestarError):
    """Lodestar is not sure to reproduce this pattern, or it passes a limit. The message is the reason."""


class Node:
    """A part of a pattern. `nullable` is whether it might match without taking a character."""

    nullable = True
    parts: tuple["Node", ...] = ()


class Chars(Node):
    """One character of a set."""

    nullable = False

    def __init__(self, members: CharSet) -> None:
        self.members = members


class Sequence(Node):
    """Each part in turn."""

    def __init__(self, *parts: Node) -> None:
        self.parts, self.nullable = parts, all(part.nullable for part in parts)


class Choice(Node):
    """The first part with which the whole pattern matches."""

    def __init__(self, *parts: Node) -> None:
        self.parts, self.nullable = parts, any(part.nullable for part in parts)


class Repeat(Node):
    """The body from `least` to `most` times. None sets no limit."""

    def __init__(self, body: Node, least: int, most: int | None, *, greedy: bool = True) -> None:
        self.body, self.least, self.most, self.greedy = body, least, most, greedy
        self.parts, self.nullable = (body,), least == 0 or body.nullable


class Atomic(Node):
    """The first way in which the body matches, whatever follows."""

    def __init__(self, body: Node) -> None:
        self.body, self.parts, self.nullable = body, (body,), body.nullable


class Look(Node):
    """Takes nothing, and asks whether the body matches from here, or with `behind` up to here."""

    def __init__(self, body: Node, *, negated: bool, behind: bool = False) -> None:
        self.body, self.parts, self.negated, self.behind = body, (body,), negated, behind


TEXT_START = Look(Chars(ANY), negated=True, behind=True)
TEXT_END = Look(Chars(ANY), negated=True)


def descend(node: Node) -> list[Node]:
    """The node and all that it holds."""
    nodes = [node]
    for each in nodes:
        nodes.extend(each.parts)
    return nodes
