cimport cython

from lodestar.kernels.core.primitives cimport u32
from lodestar.kernels.postprocess.encoding cimport Encoding

cdef extern from *:
    # In a frame, where the text's own ids go.
    const u32 SEQUENCE "UINT32_MAX"


@cython.final
cdef class Finisher:
    cdef tuple processors, added
    cdef object truncation
    cdef object padding
    cdef list frames
    # Whether post-processing does no more than number the sequences, as for most byte-level models.
    cdef bint only_numbers

    cdef Encoding finish(self, Encoding first, Encoding second, bint add_special_tokens)
    cdef Encoding process(self, Encoding first, Encoding second, bint add_special_tokens)
    cdef object budget(self, bint is_pair, bint add_special_tokens)
    cdef int truncate(self, Encoding first, Encoding second, size_t budget) except -1
    cdef int check_truncation(self, size_t first, object second, size_t budget) except -1
    cdef bytes frame(self, bint add_special_tokens)
    cdef size_t padded_length(self, size_t longest) except? 0
    cdef int pad(self, list encodings) except -1
