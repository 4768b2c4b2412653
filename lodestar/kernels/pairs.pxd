cimport cython

from lodestar.kernels.memory cimport Block
from lodestar.kernels.primitives cimport NONE, u32, u64

ctypedef struct Pair:
    u32 left
    u32 right
    u32 value

ctypedef struct PairIndex:
    u64* slots[2]
    u64 factors[2]
    int shift


@cython.final
cdef class PairTable:
    cdef Block storage
    cdef PairIndex index

    cdef int fill(self, const Pair* pairs, size_t count) except -1
    cdef bint insert(self, u64 key, u64 value) noexcept


cdef inline u32 look_up(const PairIndex* index, u32 left, u32 right) noexcept nogil:
    """The pair's value, or NONE, without a branch."""
    cdef u64 key = <u64>left << 40 | <u64>right << 16
    cdef u64 first = key * index.factors[0], second = key * index.factors[1]
    first = index.slots[0][first >> index.shift] ^ first << 8
    second = index.slots[1][second >> index.shift] ^ second << 8
    return min(min(first, second), <u64>NONE)
