cimport cython

from lodestar.kernels.core.memory cimport Buffer, Kernel
from lodestar.kernels.core.primitives cimport u8, u32
from lodestar.kernels.core.vocabulary cimport Name
from lodestar.kernels.core.work cimport Work


@cython.final
cdef class Junctions(Kernel):
    # For the byte that ends one character and the byte that starts the next: may the text be cut there?
    cdef u8* allowed

    cdef bint allows_between(self, Name left, Name right) noexcept
    cdef void forbid_between(self, Name left, Name right) noexcept
    cdef void forbid_within(self, Name token) noexcept
    cdef void forbid_before(self, u8 first) noexcept
    cdef int find(self, const u8* text, u32 start, u32 end, Buffer* parts, Work* work) except -1 nogil
