from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

ctypedef uint8_t u8
ctypedef uint32_t u32
ctypedef uint64_t u64

ctypedef struct Span:
    u32 start
    u32 end

cdef enum:
    # Ids and ranks take 24 bits. The last value stands for "none".
    NONE = 0xFFFFFF

cdef extern from "primitives.h" nogil:
    ctypedef struct Masks "lode_masks":
        u64 letter, upper, digit, space, newline, white, apostrophe, slash, wide, lead

    u32 load32 "lode_load32"(const void* source)
    u64 load64 "lode_load64"(const void* source)
    void store32 "lode_store32"(void* target, u32 bits)
    int lowest_bit "lode_lowest_bit"(u64 bits)
    int highest_bit "lode_highest_bit"(u64 bits)
    void prefetch "lode_prefetch"(const void* address)
    bint likely "lode_likely"(bint condition)
    u64 add_atomically "lode_add_atomically"(u64* counter, u64 amount)
    void* exchange "lode_exchange"(void** place, void* pointer)
    void order_writes "lode_order_writes"()
    void advise_huge_pages "lode_advise_huge_pages"(void* start, size_t size)
    void populate "lode_populate"(void* start, size_t size)
    u32 least "lode_least"(const u32* keys, size_t count)
    u32 top_bits "lode_top_bits"(const u32* words)
    u64 bits_at_least "lode_bits_at_least"(const u8* bytes, u8 least)
    u64 bits_among "lode_bits_among"(const u8* bytes, const u8* values, int count)
    bint has_vectors "lode_has_vectors"()
    void classify "lode_classify"(const u8* text, Masks* masks)

cdef extern from "Python.h" nogil:
    # A borrowed item of a tuple, which is safe to read without the GIL.
    void* item_of "PyTuple_GET_ITEM"(object items, Py_ssize_t index)
    Py_ssize_t size_of "PyTuple_GET_SIZE"(object items)


cdef inline void prefetch_all(const void* start, size_t size) noexcept nogil:
    cdef size_t at
    for at in range(0, size, 64):
        prefetch(<const u8*>start + at)


cdef inline u32 translate_four(const u8* table, const u8* text) noexcept nogil:
    return table[text[0]] | table[text[1]] << 8 | table[text[2]] << 16 | <u32>table[text[3]] << 24


cdef inline u64 translate_eight(const u8* table, const u8* text, u8* out) noexcept nogil:
    """Writes what the table has for each of eight bytes, and returns that too."""
    cdef u64 translated = translate_four(table, text) | <u64>translate_four(table, text + 4) << 32
    memcpy(out, &translated, 8)
    return translated


cdef inline u64 pick(u64 mask, u64 if_set, u64 if_clear) noexcept nogil:
    """Each bit from one of the two. Unlike a condition, compilers never make a branch of it."""
    return if_clear ^ (if_clear ^ if_set) & mask


cdef inline u64 mix(u64 bits) noexcept nogil:
    """The SplitMix64 finalizer: a bijection in which every bit moves every other."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline u64 hash_bytes(const u8* text, size_t size, u64 seed) noexcept nogil:
    """Reads up to 8 bytes past the end, which every Buffer allows."""
    cdef u64 state = seed + size * 0x9E3779B97F4A7C15ULL
    while size >= 8:
        state = mix(state ^ load64(text))
        text += 8
        size -= 8
    return mix(state ^ (load64(text) & ((1ULL << (8 * size)) - 1)))
