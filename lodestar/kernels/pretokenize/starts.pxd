from lodestar.kernels.core.memory cimport Buffer
from lodestar.kernels.core.primitives cimport u32, u64

cdef enum:
    # The most masks in one call. They lie in order, within 64 kB.
    MAX_MASKS = 64

# One bit for each byte from `base` on: whether a piece starts there.
ctypedef struct Starts:
    u64 bits
    u32 base

cdef int add_ended(const Starts* masks, size_t count, u32* start, Buffer* pieces) except -1 nogil


cdef inline u64 first_bits(u64 bits, size_t count) noexcept nogil:
    return bits if count >= 64 else bits & ((1ULL << count) - 1)
