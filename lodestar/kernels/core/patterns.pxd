from lodestar.kernels.core.memory cimport Buffer, Kernel
from lodestar.kernels.core.primitives cimport u8, u32
from lodestar.kernels.core.work cimport Work


cdef class Pattern(Kernel):
    # Whether no match is ever empty, and whether the matches always cover the text.
    cdef bint never_empty, tiles

    cdef int find(self, const u8* text, u32 start, u32 end, Buffer* matches, Work* work) except -1 nogil


cdef class Literal(Pattern):
    cdef bytes owner
    cdef const u8* data
    cdef u32 size
