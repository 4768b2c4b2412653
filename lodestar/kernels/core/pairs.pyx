"""A map from two 24-bit numbers to a rank and a result.

BPE waits for memory more than for anything else, and most of its look-ups fail. So a small first level, which
stays in the processor's cache, turns most absent pairs away, and is a perfect hash for the rest: a look-up
reads at most one line of the large table. A bucket's pilot is the first that sends its pairs to free slots.
"""

cimport cython
from libc.string cimport memcpy, memset

from lodestar.kernels.core.memory cimport Block, scratch
from lodestar.kernels.core.primitives cimport mix, prefetch

import os

cdef enum:
    PAIRS_PER_BUCKET = 3
    LARGEST_BUCKET = 24
    PILOTS = 256

# Drawn anew in each process, so that no file can be made to collide. No result depends on it.
cdef u64 SEED = int.from_bytes(os.urandom(8))


cdef inline u32 drop_repeats(u64* members, u32 count) noexcept:
    """The hash is a bijection, so equal hashes are equal pairs. Gives up on a bucket that is too large."""
    cdef u32 index, other, kept = 0
    for index in range(count):
        other = 0
        while other < kept and members[other] != members[index]:
            other += 1
        members[other] = members[index]
        kept += other == kept
        if kept > LARGEST_BUCKET:
            break
    return kept


cdef inline int find_pilot(const PairIndex* index, const u64* members, u32 count, u8* taken) noexcept:
    """Takes the members' slots, or returns -1."""
    cdef u64 places[LARGEST_BUCKET]
    cdef u32 pilot, placed
    for pilot in range(PILOTS):
        placed = 0
        while placed < count:
            places[placed] = place_of(index, members[placed], pilot)
            if taken[places[placed]]:
                break
            taken[places[placed]] = True
            placed += 1
        if placed == count:
            return pilot
        while placed:
            placed -= 1
            taken[places[placed]] = False
    return -1


@cython.final
cdef class PairTable(Kernel):
    """Of two equal pairs the later one wins. Rows are (left, right, result)."""

    def __init__(self, rows):
        cdef Block block = Block()
        cdef Pair* pairs = <Pair*>scratch(&block.buffer, len(rows) * sizeof(Pair))
        for at, (left, right, result) in enumerate(rows):
            pairs[at] = Pair(left, right, 0, result)
        self.fill(pairs, len(rows))

    cdef int fill(self, const Pair* pairs, size_t count) except -1:
        cdef PairIndex* index = &self.index
        index.bucket_count, index.slot_count = count // PAIRS_PER_BUCKET + 1, count * 4 // 3 + 64
        index.buckets = <u32*>self.table(index.bucket_count * sizeof(u32))
        index.slots = <u8*>self.table((index.slot_count + 1) * SLOT_BYTES, 0xFF)
        index.factor = mix(SEED) | 1
        while not self.place(pairs, count):
            index.factor = mix(index.factor) | 1

        cdef size_t at
        cdef u64 key, value
        cdef u8* slot
        for at in range(count):
            if at + 16 < count:
                prefetch(slot_for(index, key_of(pairs[at + 16].left, pairs[at + 16].right)))
            key, value = key_of(pairs[at].left, pairs[at].right), key_of(pairs[at].result, pairs[at].rank)
            slot = <u8*>slot_for(index, key)
            memcpy(slot, &key, 6)
            memcpy(slot + 6, &value, 6)
        return 0

    cdef int place(self, const Pair* pairs, size_t count) except -1:
        """Fills the buckets, the largest first. False if, rarely, this factor does not allow it."""
        cdef PairIndex* index = &self.index
        cdef Kernel temporary = Kernel()
        cdef u32* starts = <u32*>temporary.table((index.bucket_count + 2) * sizeof(u32))
        cdef u8* sizes = <u8*>temporary.table(index.bucket_count)
        cdef u8* taken = <u8*>temporary.table(index.slot_count + 1)
        cdef u64* members = <u64*>temporary.table(count * sizeof(u64))
        cdef size_t at, bucket
        cdef u64 hashed
        cdef int size, pilot
        memset(index.buckets, 0, index.bucket_count * sizeof(u32))
        for at in range(count):
            starts[bucket_of(index, hash_of(index, key_of(pairs[at].left, pairs[at].right))) + 2] += 1
        for bucket in range(index.bucket_count):
            starts[bucket + 2] += starts[bucket + 1]
        for at in range(count):
            hashed = hash_of(index, key_of(pairs[at].left, pairs[at].right))
            bucket = bucket_of(index, hashed)
            members[starts[bucket + 1]] = hashed
            starts[bucket + 1] += 1
            index.buckets[bucket] |= filter_bits(hashed)
        for bucket in range(index.bucket_count):
            sizes[bucket] = drop_repeats(members + starts[bucket], starts[bucket + 1] - starts[bucket])
            if sizes[bucket] > LARGEST_BUCKET:
                return False
        for size in range(LARGEST_BUCKET, 0, -1):
            for bucket in range(index.bucket_count):
                if sizes[bucket] == size:
                    pilot = find_pilot(index, members + starts[bucket], size, taken)
                    if pilot < 0:
                        return False
                    index.buckets[bucket] |= <u32>pilot << 24
        return True
