"""Prints the grapheme tables of tokenizers 0.22, on which version 4 of transformers runs.

They follow Unicode 16. Its other tables are those of the pinned version.
"""

import json
import sys

from unicode_probes import grapheme_tables

if __name__ == "__main__":
    tables = grapheme_tables()
    json.dump({f"lodestar/unicode/{name}_16.json": rows for name, rows in tables.items()}, sys.stdout)
