"""A map from two 24-bit numbers to a third, in eight bytes a slot.

It is a cuckoo table, so a look-up reads exactly two slots. The hash multiplies the 48-bit key by an odd
number, which loses nothing: its top 8 bits are implied by the slot's place, and the other 40 are stored above
the value. So keys are compared whole.
"""

cimport cython
from libc.string cimport memset

from lodestar.kernels.memory cimport allocate_table, scratch
from lodestar.kernels.primitives cimport mix, prefetch

cdef enum:
    MAX_EVICTIONS = 256


cdef u64 inverse(u64 odd) noexcept nogil:
    cdef u64 result = odd
    cdef int _round
    for _round in range(5):
        result *= 2 - odd * result
    return result


cdef inline u64 key_of(const Pair* pair) noexcept nogil:
    return <u64>pair.left << 40 | <u64>pair.right << 16


@cython.final
cdef class PairTable:
    """Of two equal pairs the later one wins."""

    def __init__(self, rows=()):
        cdef Block block = Block()
        cdef Pair* pairs = <Pair*>scratch(&block.buffer, len(rows) * sizeof(Pair))
        for at, (left, right, value) in enumerate(rows):
            pairs[at] = Pair(left, right, value)
        self.fill(pairs, len(rows))

    cdef int fill(self, const Pair* pairs, size_t count) except -1:
        cdef int bits = max(8, (<object>count * 8 // 7).bit_length())
        cdef u64 attempt = 0
        cdef size_t at, size
        cdef int side
        self.storage = Block()
        while True:
            size = <size_t>1 << (bits + attempt // 4)
            self.index.shift = 64 - (bits + attempt // 4)
            self.index.slots[0] = <u64*>allocate_table(&self.storage.buffer, 2 * size * sizeof(u64))
            self.index.slots[1] = self.index.slots[0] + size
            memset(self.index.slots[0], 0xFF, 2 * size * sizeof(u64))
            for side in range(2):
                self.index.factors[side] = mix(2 * attempt + side + 1) | 1
            for at in range(count):
                if at + 16 < count:
                    for side in range(2):
                        size = key_of(pairs + at + 16) * self.index.factors[side] >> self.index.shift
                        prefetch(self.index.slots[side] + size)
                if not self.insert(key_of(pairs + at), pairs[at].value):
                    break
            else:
                return 0
            attempt += 1

    cdef bint insert(self, u64 key, u64 value) noexcept:
        cdef u64 hashed, evicted
        cdef u64* slot
        cdef int side, turn
        for side in range(2):
            hashed = key * self.index.factors[side]
            slot = self.index.slots[side] + (hashed >> self.index.shift)
            # The second side is only used once the first is taken, so a repeat is met before a vacancy.
            if slot[0] & NONE == NONE or slot[0] ^ hashed << 8 < NONE:
                slot[0] = hashed << 8 | value
                return True
        for turn in range(MAX_EVICTIONS):
            side = turn & 1
            hashed = key * self.index.factors[side]
            slot = self.index.slots[side] + (hashed >> self.index.shift)
            evicted, slot[0] = slot[0], hashed << 8 | value
            value = evicted & NONE
            if value == NONE:
                return True
            key = (hashed & 0xFFULL << 56 | evicted >> 24 << 16) * inverse(self.index.factors[side])
        return False
