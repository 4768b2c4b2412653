cimport cython

from lodestar.kernels.core.vocabulary cimport Vocabulary
from lodestar.kernels.postprocess.columns cimport Columns
from lodestar.kernels.postprocess.encoding cimport Encoding
from lodestar.kernels.postprocess.frames cimport Frame, PostProcessor

cdef extern from *:
    const size_t UNLIMITED "SIZE_MAX"

cdef enum:
    LONGEST_FIRST
    ONLY_FIRST
    ONLY_SECOND


@cython.final
cdef class Finisher:
    cdef PostProcessor post_processor
    # Truncation. `budgets` has the tokens that the texts may keep, by `is_pair` and `add_special_tokens`.
    cdef size_t budgets[2][2]
    cdef size_t stride
    cdef int strategy
    cdef bint cuts_left
    # Padding, if `pad` is not None. An UNLIMITED length stands for the longest row's.
    cdef Encoding pad
    cdef size_t length, multiple
    cdef bint pads_left

    cdef int fit(self, size_t* lengths, bint is_pair, bint add_special_tokens) except -1 nogil
    cdef int refuse_fit(self, const size_t* lengths, bint is_pair, size_t budget) except -1
    cdef int finish_row(self, Columns* tokens, size_t* lengths, Frame frame, bint is_pair,
                        bint add_special_tokens, Vocabulary vocabulary, Columns* spare) except -1 nogil
    cdef size_t padded_length(self, size_t longest) noexcept
    cdef Encoding finish(self, Encoding first, Encoding second, bint add_special_tokens, size_t longest)
