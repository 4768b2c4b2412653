cimport cython

from lodestar.kernels.core.memory cimport Buffer
from lodestar.kernels.core.primitives cimport likely, load64, prefetch, u8, u64

cdef enum:
    # A word up to this size lies in its slot, and the slot's last byte holds the size.
    LONGEST_INLINE = 15
    # In the last byte of a longer word's slot. Its `head` is then where it starts in `long_words`.
    LONG = 0xFF
    # So many words wait while their slots are fetched.
    QUEUE_LENGTH = 256

ctypedef struct Key:
    u64 head
    u64 tail

# Empty while its count is 0.
ctypedef struct Slot:
    Key key
    u64 count

ctypedef struct Queued:
    Key key
    u64 count
    u64 hashed

ctypedef struct Word:
    const u8* data
    size_t size


@cython.final
cdef class WordTable:
    cdef Buffer storage, long_words
    cdef Slot* slots
    cdef size_t capacity, used
    cdef int shift
    cdef u64 seed
    # The bytes of the distinct words, and one more for each.
    cdef readonly size_t size
    cdef Queued queue[<int>QUEUE_LENGTH]
    cdef size_t waiting

    cdef int resize(self, size_t capacity) except -1 nogil
    cdef int make_room(self, size_t words) except -1 nogil
    cdef int add_word(self, const u8* data, size_t size, u64 count) except -1 nogil
    cdef int settle(self) except -1 nogil
    cdef Slot* find_word(self, const u8* data, size_t size, Key* key) noexcept nogil
    cdef Word word_in(self, const Slot* slot) noexcept nogil

    cdef inline u64 hash_of(self, Key key) noexcept nogil:
        cdef u64 bits = (key.head ^ self.seed) * 0x9E3779B97F4A7C15ULL
        return (bits ^ (bits >> 32) ^ key.tail) * 0xBF58476D1CE4E5B9ULL

    cdef inline size_t home(self, Key key) noexcept nogil:
        return self.hash_of(key) >> self.shift

    cdef inline int add_later(self, const u8* data, size_t size, u64 count) except -1 nogil:
        """A quicker `add_word`. The word may not count until `settle` is called."""
        if not likely(size <= LONGEST_INLINE):
            return self.add_word(data, size, count)
        cdef Key key = inline_key(data, size)
        cdef u64 hashed = self.hash_of(key)
        prefetch(self.slots + (hashed >> self.shift))
        prefetch(&self.slots[hashed >> self.shift].count)
        self.queue[self.waiting] = Queued(key, count, hashed)
        self.waiting += 1
        return 0 if likely(self.waiting < QUEUE_LENGTH) else self.settle()

    cdef inline Slot* find(self, Key key, size_t at) noexcept nogil:
        """The slot of an inline key, or the empty one where it belongs. `at` is its `home`."""
        cdef Slot* slot = self.slots + at
        while (slot.key.head ^ key.head) | (slot.key.tail ^ key.tail) and slot.count:
            at = (at + 1) & (self.capacity - 1)
            slot = self.slots + at
        return slot

    cdef inline void occupy(self, Slot* slot, Key key, size_t size) noexcept nogil:
        slot.key = key
        self.used += 1
        self.size += size + 1


cdef inline Key inline_key(const u8* data, size_t size) noexcept nogil:
    """Reads 16 bytes, which every Buffer allows. No branch depends on the size."""
    cdef u64 is_wide = -<u64>(size >= 8), part = (1ULL << (8 * (size & 7))) - 1
    return Key(load64(data) & (part | is_wide), (load64(data + 8) & part & is_wide) | (<u64>size << 56))
