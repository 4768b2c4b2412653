"""GGUF, llama.cpp's format: a header of keys and values, which holds the vocabulary, and then the weights.

`read_header` and `write_header` read and write any key, and the list of tensors. `read_tables` gives the
vocabulary as it is stored, and `read` the pipeline that llama.cpp makes of it. `FAMILIES` says what each
name in `tokenizer.ggml.pre` stands for. `write` gives the closest vocabulary for a pipeline, and `values_of`
its keys and values.
"""

from lodestar.formats.gguf.families import FAMILIES, Family
from lodestar.formats.gguf.metadata import Header, Tensor, read_header, without_weights, write_header
from lodestar.formats.gguf.reader import read
from lodestar.formats.gguf.tables import PREFIX, GgufTables, read_tables
from lodestar.formats.gguf.writer import copy_vocabulary, extras_in, values_of, write

__all__ = [
    "FAMILIES",
    "PREFIX",
    "Family",
    "GgufTables",
    "Header",
    "Tensor",
    "copy_vocabulary",
    "extras_in",
    "read",
    "read_header",
    "read_tables",
    "values_of",
    "without_weights",
    "write",
    "write_header",
]
