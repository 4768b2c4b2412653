"""Shapes that tiktoken's engines rewrite before they match, and whose meaning the rewriting changes."""

from lodestar.regex.classes import ranges_of
from lodestar.regex.tree import Chars, Choice, Node, NotCompiled, Repeat, Sequence, descend


def refuse_rewritten(tree: Node) -> None:
    """Raises NotCompiled if the pattern has such a shape, or one that might be read as such."""
    for node in descend(tree):
        if isinstance(node, Sequence) and any(map(_is_bridge, node.parts, node.parts[1:], node.parts[2:])):
            raise NotCompiled("an optional part between two repeats of one thing, as in 'a+b?a+'")
        if _is_loop(node) and _is_bridged_run(node.parts[0]):
            raise NotCompiled("a repeat that opens and closes with repeats of one thing, as in '(a+(ba+)?)+'")
        if isinstance(node, Choice) and _has_common_repeat(node):
            raise NotCompiled("alternatives that all open with the same repeat, as in 'a?a|a?b'")


def _is_loop(node: Node) -> bool:
    return isinstance(node, Repeat) and node.greedy and node.least <= 1 and node.most is None


def _is_optional(node: Node) -> bool:
    return isinstance(node, Repeat) and node.least == 0


def _is_bridge(left: Node, middle: Node, right: Node) -> bool:
    """fancy-regex reads `a+b?a+` as `a+(?:ba+)?`, which matches a single a."""
    return (
        _is_loop(left) and _is_optional(middle) and _is_loop(right) and _alike(left.parts[0], right.parts[0])
    )


def _is_bridged_run(node: Node) -> bool:
    """fancy-regex reads `(?:a+(?:ba*)?)+` as `a+(?:ba*)*`, which matches abb."""
    match node:
        case Sequence(parts=(left, Repeat(body=Sequence(parts=(_, right))) as middle)):
            return _is_bridge(left, middle, right)
    return False


def _has_common_repeat(choice: Choice) -> bool:
    """regex-syntax reads `a?a|a?b` as `a?(?:a|b)`, which tries them in another order."""
    for column in zip(*map(_flatten, choice.parts), strict=False):
        if not all(_alike(column[0], other) for other in column[1:]):
            break
        if any(isinstance(node, Choice | Repeat) for node in descend(column[0])):
            return True
    return False


def _flatten(node: Node) -> list[Node]:
    return [leaf for part in node.parts for leaf in _flatten(part)] if isinstance(node, Sequence) else [node]


def _alike(one: Node, other: Node) -> bool:
    """Whether they take the same characters in the same order. Their shapes may differ."""
    return _sets(one) == _sets(other)


def _sets(node: Node) -> list[list[tuple[int, int]]]:
    return [ranges_of(each.members) for each in descend(node) if isinstance(each, Chars)]
