"""Finds where the pinned llama.cpp's character classes fall short of those that patterns can name."""

import ctypes
from itertools import groupby

from lodestar import unicode
from lodestar_harness.adapters.drivers.llama_cpp import open_library
from lodestar_harness.adapters.environments import python_for
from lodestar_harness.adapters.libraries import CONDA_FOLDER

# The bits of llama.cpp's `unicode_cpt_flags`.
UNASSIGNED = 0x01
CLASSES = {"n": 0x02, "l": 0x04, "m": 0x10, "p": 0x20, "s": 0x40, "whitespace": 0x100}
POINTS = range(0x110000)


def tables() -> dict[str, list[list[object]]]:
    """The runs of code points that llama.cpp holds unassigned, of those that have a class by now."""
    library = open_library(python_for("llama.cpp").parents[1] / CONDA_FOLDER)
    flags_of = library["_Z26unicode_cpt_flags_from_cptj"]
    flags_of.restype = ctypes.c_uint16
    flags, later = list(map(flags_of, POINTS)), set()
    for name, bit in CLASSES.items():
        edges = unicode.pattern_set(name)
        ours = {point for span in map(range, edges[::2], edges[1::2]) for point in span}
        later |= (unknown := {point for point in ours if flags[point] & UNASSIGNED})
        assert ours - unknown == {point for point in POINTS if flags[point] & bit}, name
    runs = (list(run) for _, run in groupby(POINTS, lambda point: flags[point] & UNASSIGNED))
    rows = [[min(found), max(found)] for run in runs if (found := later.intersection(run))]
    return {"lodestar/unicode/llama_cpp_unassigned.json": rows}
