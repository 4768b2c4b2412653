"""Rewrites a tiktoken pattern for Oniguruma. What they read differently is translated or refused."""

import re

from lodestar.errors import UnsupportedTokenizerError

_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\u200c\u200d"
_TRANSLATED = {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]"}
_ANCHORS = {"^": r"\A", "$": r"\z"}
_ESCAPE = (
    r"\\(?:[pP]\{\w+\}|[pP][A-Z]|x\{[0-9a-fA-F]+\}|x[0-7][0-9a-fA-F]|u[0-9a-fA-F]{4}|[sSdDwWrntfv]|[^\w<>])"
)
_IN_CLASS = re.compile(rf"{_ESCAPE}|\[\^?(?![:\]])|(?!--|~~)[^\\\[]", re.DOTALL)
_OUTSIDE = re.compile(
    # Case folding is the same only where no letters can fold into a ligature or a sharp s.
    r"\(\?i:(?:(?!(?i:s[st]|f[fil]))[A-Za-z'|\[\]])*\)"
    rf"|{_ESCAPE}|\[\^?(?![:\]])|\((?:\?(?:[:=!>]|<[=!])|(?!\?))|\{{\d+(?:,\d*)?\}}(?!\?)\+?|[^\\\[({{]",
    re.DOTALL,
)


def translate(pattern: str) -> str:
    parts: list[str] = []
    # Where in `parts` each open group or class starts, and where the last whole atom did.
    opened: list[int] = []
    at = atom = classes = 0
    while at < len(pattern):
        match = (_IN_CLASS if classes else _OUTSIDE).match(pattern, at)
        if match is None:
            raise UnsupportedTokenizerError(
                f"pattern: Lodestar cannot promise tiktoken's meaning for {pattern[at : at + 8]!r} at "
                f"character {at}. Write it with classes, groups, look-around and repeats, "
                "or stay with tiktoken."
            )
        part, at = match[0], match.end()
        if part[0] == "[" or (not classes and part[0] == "(" and part[-1] != ")"):
            classes += part[0] == "["
            opened.append(len(parts))
        elif opened and part == ("]" if classes else ")"):
            classes -= part == "]"
            atom = opened.pop()
        elif not classes and part.endswith("}+") and part[0] == "{":
            # Possessive in tiktoken, but a repeat of a repeat in Oniguruma.
            parts.insert(atom, "(?>")
            part = part[:-1] + ")"
        elif not classes:
            atom, part = len(parts), _ANCHORS.get(part, part)
        parts.append(_TRANSLATED.get(part) or re.sub(r"^(\\[pP])([A-Z])$", r"\1{\2}", part))
    return "".join(parts)
