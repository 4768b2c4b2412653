"""Spells a tiktoken pattern for Oniguruma, for those that do not compile to an automaton.

It is written out from its meaning, each set as code points, so that no name or escape can be misread.
"""

from lodestar.errors import UnsupportedTokenizerError
from lodestar.regex.classes import ranges_of
from lodestar.regex.syntax import parse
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
    descend,
)


def translate(pattern: str) -> str:
    """A pattern with which Oniguruma finds what tiktoken finds. Raises UnsupportedTokenizerError."""
    try:
        return _spell(parse(pattern, "tiktoken"))
    except NotCompiled as reason:
        raise UnsupportedTokenizerError(
            f"pattern: Lodestar cannot promise tiktoken's meaning for {reason}. "
            "Write it with classes, groups, look-around and repeats, or stay with tiktoken."
        ) from None


def _spell(node: Node) -> str:
    if node in (TEXT_START, TEXT_END):
        return r"\A" if node is TEXT_START else r"\z"
    match node:
        case Chars():
            spans = [rf"\x{{{first:x}}}-\x{{{last:x}}}" for first, last in ranges_of(node.members)]
            return f"[{''.join(spans)}]" if spans else r"[^\x{0}-\x{10ffff}]"
        case Choice():
            return f"(?:{'|'.join(map(_spell, node.parts))})"
        case Repeat() if node.body.nullable:
            # It is at most optional, and Oniguruma will not repeat an anchor.
            body = _spell(node.body)
            return body if node.least else f"(?:{body}|)" if node.greedy else f"(?:|{body})"
        case Repeat():
            # Oniguruma simplifies a repeat of a repeat, unless a capture stands between.
            opening = "(" if isinstance(node.body, Repeat) else "(?:"
            counts = f"{{{node.least},{node.most or ''}}}"
            return f"{opening}{_spell(node.body)}){counts}{'' if node.greedy else '?'}"
        case Atomic():
            return f"(?>{_spell(node.body)})"
        case Look():
            if node.behind:
                _check_behind(node.body)
            return f"(?{'<' if node.behind else ''}{'!' if node.negated else '='}{_spell(node.body)})"
    return "".join(map(_spell, node.parts))


def _check_behind(body: Node) -> None:
    if any(isinstance(node, Atomic | Look) and node is not TEXT_START for node in descend(body)):
        raise NotCompiled("a look-behind that holds a look-around, an end of text or an atomic group")
    # Oniguruma 6.9.10 fails to compile `(?<=a?b?)`, and gives no reason.
    if body.nullable and any(isinstance(node, Repeat) for node in descend(body)):
        raise NotCompiled("a look-behind that holds a repeat and can match nothing")
