cimport cython

from lodestar.kernels.core.memory cimport Buffer
from lodestar.kernels.core.primitives cimport u8, u32
from lodestar.kernels.core.text cimport Source
from lodestar.kernels.postprocess.finishing cimport Finisher

# What stands before a part: nothing of its text, a whole number of words, or the start of its first word.
cpdef enum:
    NEW_TEXT
    BETWEEN_WORDS
    INSIDE_WORD

cdef enum:
    # A first guess at how many characters make enough tokens, for each token that is needed.
    CHARS_PER_TOKEN = 8

# A text, or a stretch of one between safe cuts, which is encoded by itself.
ctypedef struct Part:
    Source source
    # Its text's number in the batch, and for one of a list of words, its number there.
    u32 text
    u32 word
    # What encoding it gave.
    u32 tokens
    u32 words
    u8 joint
    u8 sequence
    u8 is_pair
    u8 opens_row
    u8 closes_row
    # Whether truncation needs only one end of it.
    u8 stops_early


@cython.final
cdef class Plan:
    cdef Finisher finisher
    cdef object cutter
    cdef size_t part_length
    cdef bint add_special_tokens, detailed, has_single, has_pair, is_pair, row_is_new
    cdef Buffer parts
    cdef size_t text_count, characters, longest_part
    # What keeps the sources alive, and the texts that may stop early, by number.
    cdef list owners
    cdef dict long_texts

    cdef inline size_t count(self) noexcept nogil:
        return self.parts.size // sizeof(Part)

    cdef inline Part* part(self, size_t index) noexcept nogil:
        return <Part*>self.parts.data + index

    cdef inline size_t budget(self, const Part* part) noexcept nogil:
        return self.finisher.budgets[part.is_pair][self.add_special_tokens]

    cdef inline size_t cost(self, const Part* part) noexcept nogil:
        """About how many characters will be encoded."""
        return CHARS_PER_TOKEN * (self.budget(part) + 1) if part.stops_early else part.source.length

    cdef int add_input(self, tuple sequences, bint is_pretokenized) except -1
    cdef int add_columns(self, first, second) except -1
    cdef void open_row(self, bint is_pair) noexcept
    cdef int close_row(self) except -1
    cdef int add_text(self, Source source, text, int sequence, u32 word) except -1
    cdef int add_part(self, Part part) except -1
    cdef bint may_stop_early(self, const Part* part) except -1
    cdef int end_of(self, const Part* part, size_t reach, Source* end) except -1


cdef int check_paired(size_t texts, size_t pairs) except -1
