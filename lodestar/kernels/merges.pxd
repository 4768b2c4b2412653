cimport cython

from lodestar.kernels.memory cimport Block, Kernel
from lodestar.kernels.pairs cimport Pair, PairTable, look_up
from lodestar.kernels.primitives cimport NONE, likely, u32


@cython.final
cdef class Merges(Kernel):
    cdef PairTable ranks
    # The token that each rank makes. Where merges share a rank it is NONE, and `tied` knows.
    cdef u32* results
    cdef PairTable tied
    cdef Block rules

    cdef inline u32 result(self, u32 rank, u32 left, u32 right) noexcept nogil:
        cdef u32 id = self.results[rank]
        return id if likely(id != NONE) else look_up(&self.tied.index, left, right)

    cdef inline size_t rule_count(self) noexcept nogil:
        return self.rules.buffer.size // sizeof(Pair)

    cdef inline Pair rule(self, size_t index) noexcept nogil:
        return (<Pair*>self.rules.buffer.data)[index]
