"""tiktoken's engines rewrite a pattern before they run it, and some rewrites change what it matches.

Whether one is made hangs on details of spelling. So this follows every rewrite that might be made, and
refuses the pattern unless that one is harmless.
"""

from lodestar.regex.classes import Union, divide
from lodestar.regex.tree import (
    TEXT_END,
    TEXT_START,
    Atomic,
    Chars,
    Choice,
    Look,
    Node,
    NotCompiled,
    Repeat,
    Sequence,
    descend,
)


def refuse_rewritten(tree: Node) -> None:
    """Raises NotCompiled if a rewrite might change the pattern's meaning."""
    _rewrite(tree)


def _rewrite(node: Node) -> Node:
    parts = [_rewrite(part) for part in node.parts]
    match node:
        case Sequence():
            return _bridge(parts)
        case Choice():
            # fancy-regex hands regex-syntax only what needs no backtracking.
            return Choice(*parts) if any(map(_backtracks, descend(node))) else _lift(parts)
        case Repeat():
            return _collapse(Repeat(parts[0], node.least, node.most, greedy=node.greedy))
    return node


def _backtracks(node: Node) -> bool:
    return isinstance(node, Atomic | Look) and node not in (TEXT_START, TEXT_END)


def _is_plain(repeat: Repeat) -> bool:
    return repeat.greedy and (repeat.least, repeat.most) in ((0, 1), (0, None), (1, None))


def _is_loop(repeat: Repeat) -> bool:
    return _is_plain(repeat) and repeat.most is None


def _collapse(outer: Repeat) -> Node:
    """fancy-regex reads `(?:a+)?` as `a*`, and `(?:a+(?:ba*)?)+` as `a+(?:ba*)*`, which takes abb."""
    match outer.body:
        case Repeat() as inner if _is_plain(outer) and _is_plain(inner):
            return Repeat(inner.body, outer.least * inner.least, outer.most and inner.most)
        case Sequence(parts=(Repeat() as left, Repeat(most=1, body=Sequence(parts=(_, Repeat() as right))))):
            if _is_loop(outer) and _are_twins(left, right):
                raise NotCompiled(
                    "a repeated group that opens and closes with one repeat, as '(a+b?a*)+' does"
                )
    return outer.body if outer.least == outer.most == 1 else outer


def _are_twins(left: Repeat, right: Repeat) -> bool:
    return _is_loop(left) and _is_loop(right) and _take_alike(left, right)


def _bridge(parts: list[Node]) -> Node:
    """fancy-regex reads `a+b?a*` as `a+(?:ba*)?`, and `a+b?a+` as `a+(?:ba+)?`, which takes a single a."""
    for at in range(len(parts)):
        match parts[at : at + 3]:
            case [Repeat() as left, Repeat(least=0) as middle, Repeat() as right] if _are_twins(left, right):
                apart = middle.greedy and not middle.body.nullable and _stops_before(left, [middle.body])
                if not apart or not isinstance(right.body, Chars) or left.least == right.least == 1:
                    raise NotCompiled("an optional part between two repeats of one thing, as in 'a+b?a+'")
                needed = Repeat(middle.body, 1, middle.most)
                if left.least < right.least:
                    parts[at : at + 3] = Repeat(Sequence(left, needed), 0, 1), right
                else:
                    parts[at : at + 3] = left, Repeat(Sequence(needed, right), 0, 1)
    return Sequence(*parts)


def _lift(branches: list[Node]) -> Node:
    """regex-syntax reads `a?a|a?b` as `a?(?:a|b)`, which tries them in another order."""
    branches = [each for node in branches for each in (node.parts if isinstance(node, Choice) else [node])]
    rows = [_flatten(branch) for branch in branches]
    if any(len(row) < 2 for row in rows):
        return Choice(*branches)
    shared = 0
    for first, *others in zip(*rows, strict=False):
        if not all(_shape(first) == _shape(other) and _take_alike(first, other) for other in others):
            break
        shared += 1
        if _shape(first) and not all(_stops_before(row[shared - 1], row[shared:]) for row in rows):
            raise NotCompiled("alternatives that all open with one repeat or choice, as in 'a?a|a?b'")
    if not shared:
        return Choice(*branches)
    rests = [row[-1] if len(row) == shared + 1 else Sequence(*row[shared:]) for row in rows]
    return Sequence(*rows[0][:shared], _lift(rests))


def _flatten(node: Node) -> list[Node]:
    return [leaf for part in node.parts for leaf in _flatten(part)] if isinstance(node, Sequence) else [node]


def _shape(node: Node) -> tuple[object, ...]:
    """Empty for what can match in only one way. Otherwise equal for nodes that might be equal."""
    if isinstance(node, Repeat):
        return _shape(node.body) if node.least == node.most else (node.least, node.most, node.greedy)
    if isinstance(node, Choice) and not all(isinstance(part, Chars) for part in node.parts):
        return ("choice",)
    return () if isinstance(node, Look) else tuple(filter(None, map(_shape, node.parts)))


def _stops_before(node: Node, following: list[Node]) -> bool:
    """Whether the node repeats a set that cannot start what follows, so that only one count can match."""
    needed = next((at for at, part in enumerate(following) if not part.nullable), None)
    if needed is None or not (isinstance(node, Repeat) and isinstance(node.body, Chars)):
        return False
    return 0b11 not in _overlap(node, Sequence(*following[: needed + 1]))


def _take_alike(one: Node, other: Node) -> bool:
    return _overlap(one, other) <= {0, 0b11}


def _overlap(*nodes: Node) -> set[int]:
    """Which combinations of the nodes have a character in common, as masks."""
    taken = [[each.members for each in descend(node) if isinstance(each, Chars)] for node in nodes]
    return set(divide([Union(*sets) for sets in taken])[1])
