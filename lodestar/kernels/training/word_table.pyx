"""How often each word occurs: an open-addressed table in which short words need no second memory access."""

cimport cython
from libc.string cimport memcmp, memset

from lodestar.kernels.core.memory cimport allocate_table, append, release, scratch
from lodestar.kernels.core.primitives cimport hash_bytes, mix, u32
from lodestar.kernels.core.utf8 cimport alphabet_char, write_char
from lodestar.kernels.core.work cimport fail

cdef enum:
    FIRST_CAPACITY = 256

cdef str OVERFLOW = "A word would be counted 2**64 times or more. Scale the counts down."


cdef inline int add_count(Slot* slot, u64 count) except -1 nogil:
    if slot.count + count < count:
        fail(OVERFLOW)
    slot.count += count
    return 0


@cython.final
cdef class WordTable:
    """For one thread at a time. The order of its slots differs from run to run."""

    def __cinit__(self):
        # Words that arrive in the order of another table's slots would pile up under the same hash.
        self.seed = mix(<size_t><void*>self)
        self.resize(FIRST_CAPACITY)

    def __dealloc__(self):
        release(&self.storage)
        release(&self.long_words)

    def __len__(self):
        return self.used

    cdef int resize(self, size_t capacity) except -1 nogil:
        cdef Buffer old_storage = self.storage, storage = Buffer(NULL, 0, 0)
        cdef Slot* slots = <Slot*>allocate_table(&storage, capacity * sizeof(Slot))
        cdef Slot* old = self.slots
        cdef size_t index, old_capacity = self.capacity
        cdef Word word
        cdef Key key
        memset(slots, 0, capacity * sizeof(Slot))
        self.storage, self.slots, self.capacity, self.shift = storage, slots, capacity, 64
        while capacity > 1:
            capacity, self.shift = capacity >> 1, self.shift - 1
        for index in range(old_capacity):
            if not old[index].count:
                continue
            key = old[index].key
            if key.tail >> 56 == LONG:
                word = self.word_in(old + index)
                self.find_word(word.data, word.size, &key)[0] = old[index]
            else:
                self.find(key, self.home(key))[0] = old[index]
        release(&old_storage)
        return 0

    cdef int make_room(self, size_t words) except -1 nogil:
        """For so many more words, with at most five slots in eight taken."""
        cdef size_t capacity = self.capacity
        while 8 * (self.used + words) > 5 * capacity:
            capacity *= 2
        return 0 if capacity == self.capacity else self.resize(capacity)

    cdef Word word_in(self, const Slot* slot) noexcept nogil:
        if slot.key.tail >> 56 == LONG:
            return Word(self.long_words.data + slot.key.head, <u32>slot.key.tail)
        return Word(<const u8*>&slot.key, slot.key.tail >> 56)

    cdef Slot* find_word(self, const u8* data, size_t size, Key* key) noexcept nogil:
        """Like `find`, for a word of any size with 16 bytes behind it. Also gives its key, were it new."""
        if size <= LONGEST_INLINE:
            key[0] = inline_key(data, size)
            return self.find(key[0], self.home(key[0]))
        cdef u64 bits = hash_bytes(data, size, self.seed)
        cdef size_t at = bits >> self.shift
        key[0] = Key(self.long_words.size, (<u64>LONG << 56) | ((bits & 0xFFFFFF) << 32) | size)
        while self.slots[at].count:
            if self.slots[at].key.tail == key.tail:
                if memcmp(self.long_words.data + self.slots[at].key.head, data, size) == 0:
                    break
            at = (at + 1) & (self.capacity - 1)
        return self.slots + at

    cdef int add_word(self, const u8* data, size_t size, u64 count) except -1 nogil:
        cdef Key key
        self.make_room(1)
        cdef Slot* slot = self.find_word(data, size, &key)
        if not slot.count:
            if size > LONGEST_INLINE:
                append(&self.long_words, data, size)
            self.occupy(slot, key, size)
        return add_count(slot, count)

    cdef int settle(self) except -1 nogil:
        cdef size_t count = self.waiting
        cdef const Queued* word
        cdef Slot* slot
        self.waiting = 0
        self.make_room(count)
        for word in self.queue[:count]:
            slot = self.find(word.key, word.hashed >> self.shift)
            if not likely(slot.count != 0):
                self.occupy(slot, word.key, word.key.tail >> 56)
            add_count(slot, word.count)
        return 0

    def add(self, str word not None, u64 count):
        """Adds to one word's count."""
        cdef bytes padded = word.encode() + bytes(16)
        if count:
            self.add_word(padded, len(padded) - 16, count)

    def count_of(self, str word not None):
        """0 for a word that is not there."""
        cdef bytes padded = word.encode(errors="surrogatepass") + bytes(16)
        cdef Key key
        return self.find_word(padded, len(padded) - 16, &key).count

    def add_table(self, WordTable other not None, bint spell=False):
        """Adds another table's counts. With `spell`, its words are bytes, for the byte-level alphabet."""
        cdef Buffer spelling = Buffer(NULL, 0, 0)
        cdef size_t index, at, size
        cdef Word word
        cdef u8* out
        try:
            with nogil:
                other.settle()
                self.make_room(max(other.used, self.used) - self.used)
                for index in range(other.capacity):
                    if not other.slots[index].count:
                        continue
                    word = other.word_in(other.slots + index)
                    if spell:
                        out, size = <u8*>scratch(&spelling, 2 * word.size), 0
                        for at in range(word.size):
                            size += write_char(out + size, alphabet_char(word.data[at]))
                        word = Word(out, size)
                    self.add_later(word.data, word.size, other.slots[index].count)
                self.settle()
        finally:
            release(&spelling)

    def to_dict(self):
        """Every word with its count, in no fixed order."""
        cdef size_t index
        cdef Word word
        counts = {}
        for index in range(self.capacity):
            if self.slots[index].count:
                word = self.word_in(self.slots + index)
                counts[(<const char*>word.data)[:word.size].decode()] = self.slots[index].count
        return counts
