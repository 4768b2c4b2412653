cimport cython
from libc.stdint cimport uint16_t

from lodestar.kernels.core.memory cimport Block, Kernel
from lodestar.kernels.core.pairs cimport Pair, PairTable
from lodestar.kernels.core.primitives cimport u32, u64

cdef enum:
    GRID_SIZE = 257


@cython.final
cdef class Merges(Kernel):
    cdef PairTable pairs
    cdef Block rules
    cdef bint shares_ids
    # The values of pairs of the commonest symbols, which are half of all look-ups. Each id has a line of the
    # grid from 1, or 0.
    cdef u64* grid
    cdef uint16_t* lines
    cdef u32 id_limit

    cdef Merges indexed(self, u32 id_limit)
    cdef Merges with_grid(self, u32 id_limit)
    cdef int use_grid(self, list ids) except -1

    cdef inline u32 line_of(self, u32 id) noexcept nogil:
        return self.lines[id] if id < self.id_limit else 0

    cdef inline size_t rule_count(self) noexcept nogil:
        return self.rules.buffer.size // sizeof(Pair)

    cdef inline Pair rule(self, size_t index) noexcept nogil:
        return (<Pair*>self.rules.buffer.data)[index]
