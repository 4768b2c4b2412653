cimport cython
from libc.string cimport memchr, memcmp

from lodestar.kernels.core.memory cimport Block, Kernel
from lodestar.kernels.core.primitives cimport NONE, hash_bytes, load32, u8, u32, u64

cdef enum:
    # Follows each text of a packed table.
    END_OF_TEXT = 0xFF

ctypedef struct Name:
    const u8* data
    u32 size

ctypedef struct Slot:
    u32 tag
    # Where the token's bytes start in the text, which holds its id and size just before. 0 if empty.
    u32 place


cdef inline Name next_text(const u8** cursor, const u8* end) noexcept nogil:
    """Takes one text from a packed table."""
    cdef const u8* start = cursor[0]
    cursor[0] = <const u8*>memchr(start, END_OF_TEXT, end - start) + 1
    return Name(start, cursor[0] - 1 - start)


@cython.final
cdef class Vocabulary(Kernel):
    cdef Block storage
    cdef const u8* text
    cdef Slot* slots
    # Places in the text, in the order given and by id.
    cdef u32* places
    cdef u32* places_by_id
    cdef u64 mask, seed
    cdef readonly u32 count, id_limit, longest
    cdef readonly bint shares_ids
    # The first token that is there twice, or None.
    cdef readonly str repeated

    cdef str token(self, u32 id)
    cdef u32 id_of(self, str token) except? 0
    cdef void find_byte_tokens(self, u32* ids)
    cdef void find_all(self, const Name* names, u32 count, u32* ids) noexcept nogil

    cdef inline Name name_at(self, u32 place) noexcept nogil:
        return Name(self.text + place, load32(self.text + place - 4))

    cdef inline u32 id_at(self, u32 place) noexcept nogil:
        return load32(self.text + place - 8) if place else NONE

    cdef inline Name name(self, u32 id) noexcept nogil:
        """The token with this id. Its data is NULL if there is none."""
        if id >= self.id_limit or self.places_by_id[id] == 0:
            return Name(NULL, 0)
        return self.name_at(self.places_by_id[id])

    cdef inline Slot* slot_for(self, const u8* text, size_t size, u64 hashed) noexcept nogil:
        """The slot that holds this token, or the empty one where it would go."""
        cdef u64 at = hashed & self.mask
        cdef Name name
        while self.slots[at].place:
            if self.slots[at].tag == hashed >> 32:
                name = self.name_at(self.slots[at].place)
                if name.size == size and memcmp(name.data, text, size) == 0:
                    break
            at = (at + 1) & self.mask
        return self.slots + at

    cdef inline u32 find(self, const u8* text, size_t size) noexcept nogil:
        """The id of a token, or NONE. The text must be followed by a buffer's slack."""
        if size > self.longest:
            return NONE
        return self.id_at(self.slot_for(text, size, hash_bytes(text, size, self.seed)).place)
