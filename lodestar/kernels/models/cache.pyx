"""What a model gave for the pieces that it has seen. All threads share it, and none ever waits for it.

Reading takes no lock. A slot is written once, and each of its four words is EMPTY until then, so a slot that
is half written matches no key or has no value. Its record is whole before any of them is written.
One thread at a time writes, and one that finds the lock taken drops what it has learnt. A full table is
replaced by a new generation, and the old one lives until its last reader has left.
"""

cimport cython
from libc.string cimport memcpy, memset

from lodestar.kernels.core.memory cimport SLACK, allocate_table, reserve
from lodestar.kernels.core.primitives cimport exchange, order_writes

import os

cdef enum:
    FIRST_BITS = 8
    # Below this the table grows fourfold, and from here twofold.
    LARGE_BITS = 15
    # 16 MiB of buckets.
    MAX_BITS = 18
    # In bytes. Pages that stay untouched cost nothing.
    MAX_RECORDS = 24 << 20

# What a lock holds while it is taken. It changes in a forked child, where the lock's owner is gone.
cdef size_t owner = 1


def _disown_locks():
    global owner
    owner += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_locks)


cdef inline size_t slot_count(u32 bits) noexcept nogil:
    return <size_t>SLOTS << bits


cdef inline bint insert(const Table* table, const Key* key, u32 value) noexcept nogil:
    """False if the key is there already, or finds no slot."""
    cdef u32* bucket
    cdef u32 probe, slot
    for probe in range(MAX_PROBES):
        bucket = probed(table, key, probe)
        if first_match(bucket, key) < SLOTS:
            break
        if bucket[SLOTS - 1] == EMPTY:
            slot = (bucket[0] != EMPTY) + (bucket[1] != EMPTY) + (bucket[2] != EMPTY)
            bucket[slot] = value
            bucket += slot
            bucket[SLOTS], bucket[2 * SLOTS], bucket[3 * SLOTS] = key.first, key.second, key.third
            return True
    return False


cdef void empty(const Table* table) noexcept nogil:
    memset(table.buckets, <u8>EMPTY, <size_t>BUCKET_BYTES << table.bits)


cdef u32 copy_slots(const Table* new, const Table* old) noexcept nogil:
    """Returns how many it has placed."""
    cdef const u32* slot
    cdef size_t number
    cdef u32 placed = 0
    cdef Key key
    for number in range(slot_count(old.bits)):
        slot = bucket_at(old, number // SLOTS * BUCKET_BYTES) + number % SLOTS
        if slot[0] != EMPTY:
            key = key_from(new, slot[SLOTS], slot[2 * SLOTS], slot[3 * SLOTS])
            placed += insert(new, &key, slot[0])
    return placed


@cython.final
cdef class Generation:
    """Memory that never moves. It starts with all that an `earlier` one holds."""

    def __init__(self, u32 bits, Generation earlier=None):
        cdef size_t size = <size_t>BUCKET_BYTES << bits
        cdef size_t room = 2 * size if bits < LARGE_BITS else MAX_RECORDS
        self.buckets, self.records = Block(), Block()
        if earlier is not None and earlier.records.buffer.capacity >= room:
            self.records = earlier.records
        else:
            reserve(&self.records.buffer, room)
            if earlier is not None:
                self.records.buffer.size = earlier.records.buffer.size
                memcpy(self.records.buffer.data, earlier.table.records, self.records.buffer.size)
        self.table = Table(
            <u32*>allocate_table(&self.buckets.buffer, size), bits, <u32*>self.records.buffer.data
        )
        with nogil:
            empty(&self.table)
            if earlier is not None:
                self.used = copy_slots(&self.table, &earlier.table)


cdef bint store(Generation generation, Entry* entries, size_t count, const u32* records) noexcept nogil:
    """Returns whether there is room for more."""
    cdef size_t index, size = generation.records.buffer.size, added
    cdef Entry* entry
    for index in range(count):
        entry, added = entries + index, entries[index].count * sizeof(u32)
        if not entry.keeps or entry.value < NEW:
            continue
        if size + added + SLACK > generation.records.buffer.capacity:
            break
        memcpy(generation.records.buffer.data + size, records + entry.first, added)
        entry.value = RECORDED + size // sizeof(u32)
        size += added
    else:
        index = count
    generation.records.buffer.size = size
    order_writes()
    for entry in entries[:index]:
        if entry.keeps:
            generation.used += insert(&generation.table, &entry.key, entry.value)
    return index == count and generation.used < slot_count(generation.table.bits) // 8 * 5


@cython.final
cdef class Cache:
    cdef Generation enter(self, size_t expected):
        """The generation to read until `leave`. A first one has ample room for `expected` pieces."""
        cdef Generation first = None
        cdef u32 bits = FIRST_BITS
        while True:
            with cython.critical_section(self):
                if self.current is None:
                    self.current = first
                if self.current is not None:
                    self.readers += 1
                    return self.current
            while slot_count(bits) < 4 * expected:
                bits += 1
            first = Generation(bits)

    cdef void leave(self) noexcept:
        with cython.critical_section(self):
            self.readers -= 1

    cdef int add(self, Generation generation, Entry* entries, size_t count, const u32* records,
                 u64 asked) except -1 nogil:
        """Keeps what a reader has learnt from `asked` pieces. Afterwards that reader's values are void."""
        if exchange(&self.lock, <void*>owner) == <void*>owner:
            return 0
        try:
            self.asked += asked
            if generation is self.current and not store(generation, entries, count, records):
                with gil:
                    self.make_room()
        finally:
            exchange(&self.lock, NULL)
        return 0

    cdef int make_room(self) except -1:
        """It grows only if at least half of the pieces were known, since fresh memory is dear."""
        cdef Generation full = self.current, following
        cdef u32 bits = full.table.bits
        cdef bint pays = self.asked >= 2 * <u64>full.used and full.records.buffer.size < MAX_RECORDS * 7 // 8
        if bits < LARGE_BITS or (pays and bits < MAX_BITS):
            following = Generation(bits + 1 + (bits < LARGE_BITS - 1), full)
        else:
            self.asked = 0
            with cython.critical_section(self):
                # With no other reader, the same memory can serve again.
                if self.readers == 1:
                    empty(&full.table)
                    full.used = full.records.buffer.size = 0
                    return 0
            following = Generation(bits)
        with cython.critical_section(self):
            self.current = following
        return 0
