cimport cython

from lodestar.kernels.core.vocabulary cimport Vocabulary
from lodestar.kernels.postprocess.columns cimport Columns

# Which tokens keep a lone leading blank when offsets are trimmed.
cdef enum:
    SPARES_NONE
    SPARES_TEXT_START
    SPARES_FIRST_TOKEN


cdef class Processor:
    cdef list process(self, list encodings, bint add_special_tokens)


@cython.final
cdef class TrimOffsets(Processor):
    cdef int spares


cdef void trim_offsets(Columns* tokens, size_t first, Vocabulary vocabulary, int spares) noexcept nogil
