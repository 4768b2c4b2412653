"""llama.cpp's own Unicode tables, which are those of Unicode 15.1, as classes of patterns and as maps."""

from lodestar import spec, unicode
from lodestar.formats.writing import METASPACE as METASPACE
from lodestar.formats.writing.tokens import BYTE_TOKENS as BYTE_TOKENS

_LATER = "".join(f"{chr(first)}-{chr(last)}" for first, last in unicode.ranges("llama_cpp_unassigned"))

Rule = tuple[int, int, str]


def known(classes: str, without: str = "") -> str:
    """A class of general categories, one for each letter, less the characters that came later."""
    members = "".join(rf"\p{{{name}}}" for name in classes)
    return f"[{members}&&[^{without}{_LATER}]]"


def lowercasing() -> list[Rule]:
    """Each character becomes one character."""
    return [(upper, upper, lower) for upper, lower in unicode.mapping("llama_cpp_lowercase").items()]


def removing(name: str) -> list[Rule]:
    """Removes the class "control" or "mark"."""
    return [(first, last, "") for first, last in unicode.ranges(f"llama_cpp_{name}")]


def first_parts() -> spec.CharacterMap:
    """What llama.cpp has in place of NFD: of a character's decomposition, only the first part is kept."""
    rows = unicode.valued_ranges("llama_cpp_first_part")
    return spec.CharacterMap(tuple((first, last, chr(part)) for first, last, part in rows))


def replacing(old: str, new: str) -> spec.Replace:
    """Replaces a literal text."""
    return spec.Replace(spec.Pattern(old, "literal"), new)


def replacing_matches(pattern: str, new: str) -> spec.Replace:
    """Replaces the matches of a pattern."""
    return spec.Replace(spec.Pattern(pattern, "oniguruma"), new)


ESCAPE_SPACES = replacing(" ", METASPACE)
