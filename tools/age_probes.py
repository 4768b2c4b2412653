"""Finds the version of Unicode that brought each character.

Run by generate_unicode_tables.py. Prints one JSON object: rows of first, last, major and minor version.
"""

import json
import sys
from itertools import groupby

import unicodedata2
from unicode_age.unicode_age_db import iter_spans

NEWEST = tuple(map(int, unicodedata2.unidata_version.split(".")[:2]))
# The package's own `version` scans all spans for each code point.
AGES = {point: tuple(version) for first, last, *version in iter_spans() for point in range(first, last + 1)}


def age(point: int) -> tuple[int, ...]:
    """Empty if unassigned. `unicode_age` ends one version before the newest, which so brought the rest."""
    return AGES.get(point) or (() if unicodedata2.category(chr(point)) == "Cn" else NEWEST)


if __name__ == "__main__":
    runs = ((version, list(points)) for version, points in groupby(range(0x110000), age))
    rows = [[points[0], points[-1], *version] for version, points in runs if version]
    json.dump({"corpora/unicode/ages.json": rows}, sys.stdout)
