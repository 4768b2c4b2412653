cimport cython

from lodestar.kernels.core.memory cimport Kernel
from lodestar.kernels.core.primitives cimport NONE, load64, u8, u32, u64

cdef enum:
    # A slot is a pair and its value, in 48 bits each.
    SLOT_BYTES = 12

ctypedef struct Pair:
    u32 left
    u32 right
    u32 rank
    u32 result

ctypedef struct PairIndex:
    # For each bucket, 24 bits of Bloom filter under the 8-bit pilot that places its pairs.
    u32* buckets
    u8* slots
    u64 bucket_count
    u64 slot_count
    u64 factor


@cython.final
cdef class PairTable(Kernel):
    cdef PairIndex index

    cdef int fill(self, const Pair* pairs, size_t count) except -1
    cdef int place(self, const Pair* pairs, size_t count) except -1


cdef inline u64 key_of(u32 left, u32 right) noexcept nogil:
    return <u64>left << 24 | right


cdef inline u64 hash_of(const PairIndex* index, u64 key) noexcept nogil:
    key *= index.factor
    return (key ^ key >> 29) * index.factor


cdef inline u64 bucket_of(const PairIndex* index, u64 hashed) noexcept nogil:
    return (hashed >> 32) * index.bucket_count >> 32


cdef inline u32 filter_bits(u64 hashed) noexcept nogil:
    """One bit among the low 16 and one among the next 8."""
    return 1U << (hashed >> 28 & 15) | 0x10000U << (hashed >> 25 & 7)


cdef inline u64 place_of(const PairIndex* index, u64 hashed, u64 pilot) noexcept nogil:
    """From 1. Slot 0 stays empty, for the pairs that the filter turns away."""
    return 1 + ((hashed * (index.factor + (pilot << 24)) >> 32) * index.slot_count >> 32)


cdef inline const u8* slot_at(const PairIndex* index, u64 hashed) noexcept nogil:
    """The only slot that can hold the pair, found without a branch and without reading it."""
    cdef u32 bucket = index.buckets[bucket_of(index, hashed)]
    cdef u64 passes = -<u64>(filter_bits(hashed) & ~bucket == 0)
    return index.slots + SLOT_BYTES * (place_of(index, hashed, bucket >> 24) & passes)


cdef inline const u8* slot_for(const PairIndex* index, u64 key) noexcept nogil:
    return slot_at(index, hash_of(index, key))


cdef inline u64 value_in(const u8* slot, u64 key) noexcept nogil:
    """The result above the rank. Both are NONE if the slot holds another pair."""
    return (load64(slot + 4) | -<u64>(load64(slot) << 16 != key << 16)) >> 16


cdef inline Pair look_up(const PairIndex* index, u32 left, u32 right) noexcept nogil:
    cdef u64 value = value_in(slot_for(index, key_of(left, right)), key_of(left, right))
    return Pair(left, right, value & NONE, value >> 24)
