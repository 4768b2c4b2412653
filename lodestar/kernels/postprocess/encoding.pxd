cimport cython

from lodestar.kernels.core.memory cimport Buffer
from lodestar.kernels.core.primitives cimport u8, u32
from lodestar.kernels.core.vocabulary cimport Vocabulary

cdef extern from *:
    const u32 NO_WORD "UINT32_MAX"

ctypedef struct Entry:
    u32 id
    u32 start
    u32 end
    u32 word
    u32 type_id
    # From 1, which of the encoding's labels spells it. 0 if the vocabulary does.
    u32 label
    u8 special
    u8 attended


@cython.final
cdef class Encoding:
    cdef Buffer entries
    cdef Vocabulary vocabulary
    # The entries of sequence 0, which most encodings mark and no other.
    cdef bint has_first_range
    cdef size_t first_range[2]
    # Each of these three is None while it would be empty.
    cdef list labels
    cdef list overflow
    cdef dict other_ranges

    cdef inline size_t count(self) noexcept:
        return self.entries.size // sizeof(Entry)

    cdef inline Entry* entry(self, size_t index) noexcept:
        return <Entry*>self.entries.data + index

    cdef u32 new_label(self, str text) except 0
    cdef str token(self, size_t index)
    cdef int add_special(self, u32 id, str text, u32 type_id, bint attended, size_t repeats) except -1
    cdef int take(self, Encoding other, size_t first, size_t last) except -1
    cdef Encoding copy(self, bint deep)
    cdef int absorb(self, Encoding other, bint growing_offsets) except -1
    cdef int mark_sequence(self, size_t sequence, size_t first, size_t last) except -1
    cdef int copy_marks(self, Encoding other, size_t shift) except -1
    cdef dict ranges(self)
    cdef void set_type(self, u32 type_id) noexcept
    cdef tuple range_of(self, object sequence)
    cdef int shorten(self, size_t length, size_t stride, bint left) except -1
    cdef int lengthen(self, size_t length, bint left, u32 id, u32 type_id, str text) except -1


cdef inline Encoding new_encoding():
    return Encoding.__new__(Encoding)


cdef int check_stride(size_t length, size_t stride) except -1
