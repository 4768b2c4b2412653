cimport cython

from lodestar.kernels.core.memory cimport Block
from lodestar.kernels.core.primitives cimport highest_bit, load32, load64, u8, u32, u64

cdef extern from *:
    # A piece's value is the id of the one token that covers it, or this plus the place of its record.
    const u32 RECORDED "0x80000000U"
    # No value in the table is this large, so from here on a value says that the piece is not there.
    const u32 NEW "0xC0000000U"
    # Every word of an empty slot. UTF-8 holds no such byte.
    const u32 EMPTY "0xFEFEFEFEU"
    # The third word of a long piece's key is this plus its size. UTF-8 holds no such byte either.
    const u32 LONG "0xFD000000U"

cdef enum:
    # The most bytes of a piece that is kept.
    LONGEST = 255
    # A bucket is a cache line: its slots' values, then their keys' first words, their second and their third.
    SLOTS = 4
    BUCKET_BYTES = 64
    # A piece that finds no slot in this many buckets is not kept, so colliding text costs only a miss.
    MAX_PROBES = 4

# A short piece is filled up with 0xFF, which UTF-8 never holds. A long one is a hash and its size.
ctypedef struct Key:
    u32 first, second, third
    # Where its bucket is in the table that it was made for, in bytes.
    u32 home

cdef extern from "buckets.h" nogil:
    enum:
        # The most bytes of a piece that is its own key.
        SHORT "LODE_SHORT"
        CHUNK "LODE_CHUNK"

    # Up to CHUNK keys, in a row for each of their words.
    ctypedef struct Keys "lode_keys":
        u32* first
        u32* second
        u32* third
        u32* home

    u32 home_of "lode_home"(u32 first, u32 second, u32 third, u32 bits)
    u32 match_words "lode_first_match"(const u32* bucket, u32 first, u32 second, u32 third)
    size_t make_keys "lode_make_keys"(const u32* buckets, u32 bits, const u8* text, const void* pieces,
                                      size_t count, Keys* keys, size_t first, u32* room)
    size_t match_keys "lode_match_keys"(const u32* buckets, const Keys* keys, size_t count, u32* values)

ctypedef struct Table:
    u32* buckets
    # There are two to the power of this many buckets.
    u32 bits
    # A long piece's value gives the place of its text, which its record follows.
    const u32* records

# A piece that a thread has learnt. The value of a record counts from NEW, among that thread's records.
ctypedef struct Entry:
    Key key
    u32 value
    # The words of its text and its record there.
    u32 first
    u32 count
    bint keeps


@cython.final
cdef class Generation:
    cdef Table table
    cdef Block buckets, records
    # How many slots are taken.
    cdef u32 used


@cython.final
cdef class Cache:
    cdef Generation current
    cdef bint is_seeded
    # How many threads may be reading, in any generation.
    cdef size_t readers
    # Guards all writing, and the rest.
    cdef void* lock
    # How many pieces have been looked up since it was last empty.
    cdef u64 asked

    cdef Generation enter(self, size_t expected)
    cdef void leave(self) noexcept
    cdef int add(self, Generation generation, Entry* entries, size_t count, const u32* records,
                 u64 asked) except -1 nogil
    cdef int make_room(self) except -1


cdef inline Key key_from(const Table* table, u32 first, u32 second, u32 third) noexcept nogil:
    return Key(first, second, third, home_of(first, second, third, table.bits))


cdef inline Key key_at(const Keys* keys, size_t index) noexcept nogil:
    return Key(keys.first[index], keys.second[index], keys.third[index], keys.home[index])


cdef inline void put_key(Keys* keys, size_t index, Key key) noexcept nogil:
    keys.first[index], keys.second[index] = key.first, key.second
    keys.third[index], keys.home[index] = key.third, key.home


cdef inline bint are_equal(const Key* one, const Key* other) noexcept nogil:
    return one.first == other.first and one.second == other.second and one.third == other.third


cdef inline u32 first_match(const u32* bucket, const Key* key) noexcept nogil:
    """The slot of the bucket that has the key, or SLOTS."""
    return match_words(bucket, key.first, key.second, key.third)


cdef inline u32 filled(const u8* text, u32 at, u32 size) noexcept nogil:
    """Four bytes of a piece from `at` on, with 0xFF for those past its end."""
    return load32(text + at) | <u64>-1 << 8 * min(max(size, at) - at, 4U)


cdef inline Key short_key(const Table* table, const u8* text, u32 size) noexcept nogil:
    return key_from(table, filled(text, 0, size), filled(text, 4, size), filled(text, 8, size))


cdef inline u32 short_size(const Key* key) noexcept nogil:
    """The size of the piece that is this key."""
    cdef u64 start = <u64>key.second << 32 | key.first
    cdef bint is_wide = ~key.third != 0
    return 8 * is_wide + highest_bit(<u32>~key.third if is_wide else ~start) // 8 + 1


cdef inline Key no_key(u32 load) noexcept nogil:
    """One that no slot has, whatever its first word carries."""
    return Key(load, 0, LONG, 0)


cdef inline Key long_key(const Table* table, const u8* text, u32 size) noexcept nogil:
    """Up to 24 bytes take no loop, whose end could not be foreseen."""
    cdef u64 state = load64(text) * 0xBF58476D1CE4E5B9ULL
    cdef u32 at
    for at in range(16, size - 8, 8):
        state = (state ^ state >> 32 ^ load64(text + at)) * 0x94D049BB133111EBULL
    state = (state ^ state >> 32 ^ load64(text + min(size - 8, 8U))) * 0x94D049BB133111EBULL
    state ^= state >> 32 ^ load64(text + size - 8)
    return key_from(table, state, state >> 32, LONG | size)


cdef inline u32* bucket_at(const Table* table, size_t offset) noexcept nogil:
    return <u32*>(<u8*>table.buckets + offset)


cdef inline u32* probed(const Table* table, const Key* key, u32 probe) noexcept nogil:
    """A key's home, and then its neighbours within an aligned run, so that no probe leaves the table."""
    return bucket_at(table, key.home ^ probe * BUCKET_BYTES)


cdef inline u32 value_at_home(const Table* table, Key key) noexcept nogil:
    """All ones if it is not there."""
    cdef const u32* bucket = bucket_at(table, key.home)
    cdef u32 slot = first_match(bucket, &key)
    return bucket[slot] | -(slot // SLOTS)


cdef inline u32 value_of(const Table* table, const Key* key) noexcept nogil:
    """A bucket fills from its first slot, and a key only goes past a full one."""
    cdef const u32* bucket
    cdef u32 slot, probe
    for probe in range(MAX_PROBES):
        bucket = probed(table, key, probe)
        slot = first_match(bucket, key)
        if slot < SLOTS:
            return bucket[slot]
        if bucket[SLOTS - 1] == EMPTY:
            break
    return NEW
