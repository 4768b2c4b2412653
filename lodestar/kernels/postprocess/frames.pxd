cimport cython

from lodestar.kernels.core.memory cimport Kernel
from lodestar.kernels.core.primitives cimport u8, u32
from lodestar.kernels.postprocess.encoding cimport Encoding

cdef enum:
    SPECIAL = 2

ctypedef struct Item:
    # 0 or 1 for the tokens of that text, or SPECIAL for the stand-in's token at the same place.
    int sequence
    u32 type_id
    # What each trimming of its offsets spares.
    const u8* trims
    size_t trim_count


@cython.final
cdef class Frame(Kernel):
    cdef Encoding stand_in
    cdef Item* items
    cdef size_t count
    # How many special tokens come first, and whether the one text follows them and nowhere else.
    cdef size_t lead
    cdef bint in_place
    cdef list trims


@cython.final
cdef class PostProcessor:
    cdef tuple processors
    cdef size_t added[2]
    cdef list frames

    cdef Encoding process(self, Encoding first, Encoding second, bint add_special_tokens, list trims=*)
    cdef Frame frame(self, bint is_pair, bint add_special_tokens)
