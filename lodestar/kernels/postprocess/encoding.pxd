cimport cython

from lodestar.kernels.core.primitives cimport u32
from lodestar.kernels.core.vocabulary cimport Vocabulary
from lodestar.kernels.postprocess.columns cimport Columns, Detail, count_of, detail_at

# How a row fills its frame: the tokens of each sequence, and the padding before them.
ctypedef struct Shape:
    size_t lengths[2]
    size_t shift


@cython.final
cdef class Encoding:
    cdef Columns columns
    cdef Vocabulary vocabulary
    # If it is not None, the columns are a view of its memory, until the encoding is changed.
    cdef object owner
    # The range of each sequence, or None for none. A `frame` stands for them until they are read.
    cdef dict marks
    cdef object frame
    cdef Shape shape
    # The windows, or None for none. A function that makes them stands for them until they are read.
    cdef list overflow
    cdef object make_overflow

    cdef inline size_t count(self) noexcept:
        return count_of(&self.columns)

    cdef inline Detail* detail(self, size_t index) noexcept:
        return detail_at(&self.columns, index)

    cdef void view(self, object owner, const Columns* tokens, size_t first, size_t count) noexcept
    cdef int view_copy(self, const Columns* tokens) except -1
    cdef int replace_tokens(self, Encoding other) except -1
    cdef int own(self) except -1
    cdef dict ranges(self)
    cdef list windows(self)
    cdef str token(self, size_t index)
    cdef int add_token(self, u32 id, str text, Detail detail) except -1
    cdef int add_special(self, u32 id, str text, u32 type_id, bint attended) except -1
    cdef int take(self, Encoding other, size_t first, size_t last) except -1
    cdef Encoding copy(self, bint deep)
    cdef int absorb(self, Encoding other, bint growing_offsets) except -1
    cdef int mark_sequence(self, size_t sequence, size_t first, size_t last) except -1
    cdef int copy_marks(self, Encoding other, size_t shift) except -1
    cdef void set_type(self, u32 type_id) noexcept
    cdef tuple range_of(self, object sequence)
    cdef int shorten(self, size_t length, size_t stride, bint left) except -1
    cdef int lengthen(self, size_t length, bint left, Encoding pad) except -1


cdef inline Encoding new_encoding():
    return Encoding.__new__(Encoding)


cdef int check_stride(size_t length, size_t stride) except -1
