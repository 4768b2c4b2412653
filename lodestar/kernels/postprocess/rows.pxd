cimport cython

from lodestar.kernels.core.memory cimport Buffer
from lodestar.kernels.core.primitives cimport u32, u64
from lodestar.kernels.core.vocabulary cimport Vocabulary
from lodestar.kernels.postprocess.columns cimport Columns
from lodestar.kernels.postprocess.encoding cimport Encoding, Shape
from lodestar.kernels.postprocess.finishing cimport Finisher
from lodestar.kernels.postprocess.frames cimport Frame

# In the order of `FIELDS`.
cdef enum:
    IDS
    TYPE_IDS
    ATTENTION_MASK
    SPECIAL_TOKENS_MASK
    WORD_IDS
    OFFSETS

ctypedef struct Row:
    # Where it ends in the columns. It starts where the one before ends.
    size_t end
    Shape shape
    bint is_pair
    bint is_cut


@cython.final
cdef class Rows:
    cdef Finisher finisher
    cdef Vocabulary vocabulary
    cdef Frame single, pair
    cdef bint add_special_tokens
    cdef Columns columns, spare
    cdef Buffer rows
    cdef size_t longest
    # The row that is being made, and the number of the next word of its current text.
    cdef Row current
    cdef u32 next_word

    cdef inline size_t count(self) noexcept nogil:
        return self.rows.size // sizeof(Row)

    cdef inline Row* row(self, size_t index) noexcept nogil:
        return <Row*>self.rows.data + index

    cdef inline size_t start(self, size_t index) noexcept nogil:
        return self.row(index - 1).end if index else 0

    cdef inline size_t width(self, size_t index, size_t length) noexcept nogil:
        """How many tokens a row has once it is padded to `length`."""
        return max(self.row(index).end - self.start(index), length)

    cdef inline void* frame_of(self, const Row* row) noexcept nogil:
        return <void*>self.pair if row.is_pair else <void*>self.single

    cdef int open_row(self, bint is_pair) except -1 nogil
    cdef int close_row(self) except -1 nogil
    cdef int pad(self, size_t length) except -1 nogil
    cdef Encoding encoding(self, size_t index)
    cdef void write_field(self, int field, size_t length, long long* out) noexcept nogil
    cdef void write_runs(self, int field, const Row* row, long long* out) noexcept nogil
