"""The spans of a text's pieces, found in two ways that share nothing."""

from bisect import bisect_right
from functools import cache
from itertools import groupby

import onigurumacffi

from lodestar import unicode
from lodestar.regex import CONTINUE, KEPT
from lodestar.regex.translation import translate


def scan(tables, text):
    """Runs the tables as their docstring says."""
    behind = [tables.end_state]
    for point in map(ord, reversed(text)):
        at = bisect_right(tables.ranges, (point + 1,)) - 1
        number = tables.ranges[at][2] if at >= 0 and point <= tables.ranges[at][1] else tables.default_class
        behind.append(tables.backward[number][behind[-1]])
    state, stretches = tables.start_state, []
    for at, right in enumerate(behind[:0:-1]):
        state = tables.forward[right][state]
        if tables.marks[state] != CONTINUE:
            stretches.append([at, at, tables.marks[state]])
        stretches[-1][1] += 1
    return [(start, end) for start, end, mark in stretches if mark == KEPT]


@cache
def compiled(pattern, syntax):
    if syntax == "pinned":
        ranges = unicode.ranges(pattern.removeprefix(r"\p{").removesuffix("}"))
        pattern = "[" + "".join(rf"\x{{{first:x}}}-\x{{{last:x}}}" for first, last in ranges) + "]"
    return onigurumacffi.compile(translate(pattern) if syntax == "tiktoken" else pattern)


def segments(split, text):
    """(start, end, whether it is a delimiter) of each match and gap."""
    expression, at = compiled(split.pattern, split.syntax), 0
    while at < len(text) and (match := expression.search(text, at)):
        if match.start() > at:
            yield at, match.start(), split.invert
        at = match.end()
        yield match.start(), at, not split.invert
    if at < len(text):
        yield at, len(text), split.invert


def split_once(split, text):
    found = list(segments(split, text))
    if split.behavior == "Removed":
        return [(start, end) for start, end, delimiter in found if not delimiter]
    if split.behavior == "Contiguous":
        runs = [list(run) for _, run in groupby(found, key=lambda segment: segment[2])]
        return [(run[0][0], run[-1][1]) for run in runs]
    joining = {"MergedWithPrevious": (False, True), "MergedWithNext": (True, False)}.get(split.behavior)
    spans, before = [], None
    for start, end, delimiter in found:
        spans.append((spans.pop()[0] if (before, delimiter) == joining else start, end))
        before = delimiter
    return spans


def backtrack(chain, text):
    """Applies each split in turn, with Oniguruma."""
    spans = [(0, len(text))] if text else []
    for split in chain:
        spans = [
            (start + a, start + b) for start, end in spans for a, b in split_once(split, text[start:end])
        ]
    return spans
