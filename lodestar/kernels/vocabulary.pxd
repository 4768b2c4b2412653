cimport cython
from libc.string cimport memcmp

from lodestar.kernels.memory cimport Block, Kernel
from lodestar.kernels.primitives cimport NONE, hash_bytes, u8, u32, u64

ctypedef struct Name:
    const u8* data
    u32 size

ctypedef struct Record:
    u32 start
    u32 size
    u32 id

ctypedef struct Slot:
    u32 tag
    u32 number  # of the record, from 1


@cython.final
cdef class Vocabulary(Kernel):
    cdef Block text
    cdef Record* records
    cdef Slot* slots
    cdef u32* numbers
    cdef u64 mask, seed
    cdef readonly u32 count, id_limit, longest
    cdef readonly bint shares_ids

    cdef str token(self, u32 id)
    cdef u32 id_of(self, str token) except? 0
    cdef void find_byte_tokens(self, u32* ids)

    cdef inline Name name_at(self, u32 index) noexcept nogil:
        return Name(self.text.buffer.data + self.records[index].start, self.records[index].size)

    cdef inline Name name(self, u32 id) noexcept nogil:
        """The token with this id. Its data is NULL if there is none."""
        if id >= self.id_limit or self.numbers[id] == 0:
            return Name(NULL, 0)
        return self.name_at(self.numbers[id] - 1)

    cdef inline Slot* slot_for(self, const u8* text, size_t size, u64 hashed) noexcept nogil:
        """The slot that holds this token, or the empty one where it would go."""
        cdef u64 at = hashed & self.mask
        cdef Name name
        while self.slots[at].number:
            if self.slots[at].tag == hashed >> 32:
                name = self.name_at(self.slots[at].number - 1)
                if name.size == size and memcmp(name.data, text, size) == 0:
                    break
            at = (at + 1) & self.mask
        return self.slots + at

    cdef inline u32 find(self, const u8* text, size_t size) noexcept nogil:
        """The id of a token, or NONE. The text must be followed by a buffer's slack."""
        if size > self.longest:
            return NONE
        cdef u32 number = self.slot_for(text, size, hash_bytes(text, size, self.seed)).number
        return self.records[number - 1].id if number else NONE
