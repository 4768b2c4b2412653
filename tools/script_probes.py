"""Finds the script of each code point in the newest Unicode. Run by generate_unicode_tables.py."""

import json
import sys

from fontTools.unicodedata import Scripts

if __name__ == "__main__":
    # A row holds from its code point up to the next row's.
    rows = [[first, Scripts.NAMES[code]] for first, code in zip(Scripts.RANGES, Scripts.VALUES, strict=True)]
    json.dump({"corpora/unicode/scripts.json": rows}, sys.stdout)
