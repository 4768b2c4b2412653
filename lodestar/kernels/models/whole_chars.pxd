cimport cython

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.memory cimport Kernel
from lodestar.kernels.core.primitives cimport NONE, u8, u32, u64

ctypedef struct WholeChar:
    u32 id
    # The highest rank among the merges that make it.
    u32 rank
    # One bit for each byte: with it just before, or just after, the character must start as bytes.
    u64 unsafe_before[4]
    u64 unsafe_after[4]


@cython.final
cdef class WholeChars(Kernel):
    cdef CodeTable numbers
    cdef WholeChar* chars

    cdef inline u32 id_between(self, u8 before, u32 code, u8 after) noexcept nogil:
        """The character's token, or NONE. Any byte will do for the neighbour at a piece's edge."""
        cdef const WholeChar* whole = self.chars + self.numbers.get(code)
        cdef u64 unsafe = whole.unsafe_before[before >> 6] >> (before & 63)
        unsafe |= whole.unsafe_after[after >> 6] >> (after & 63)
        return NONE if unsafe & 1 else whole.id
