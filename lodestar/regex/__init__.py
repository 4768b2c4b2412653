"""Split patterns as automata: tables that scan in linear time, proofs of equivalence, and safe cuts.

docs/patterns.md says what compiles, and how.
"""

from lodestar.regex.automaton import Automaton, Split, automaton_of, difference
from lodestar.regex.covering import covering_texts
from lodestar.regex.tables import CONTINUE, DROPPED, KEPT, ScannerTables, scanner_tables
from lodestar.regex.tree import NotCompiled

__all__ = [
    "CONTINUE",
    "DROPPED",
    "KEPT",
    "Automaton",
    "NotCompiled",
    "ScannerTables",
    "Split",
    "automaton_of",
    "covering_texts",
    "difference",
    "scanner_tables",
]
