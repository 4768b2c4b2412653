cimport cython
from libc.stdint cimport uint16_t

from lodestar.kernels.core.memory cimport Buffer
from lodestar.kernels.core.primitives cimport NONE, Span, u8, u32, u64
from lodestar.kernels.core.work cimport PLAIN, Work
from lodestar.kernels.models.cache cimport NEW, Generation, Keys, Table
from lodestar.kernels.models.model cimport Model, Token

cdef extern from *:
    # A record is a count, and a cell for each token: its size in bytes above its id. Where sizes cannot tell
    # the tokens' ranges, the count has this added, and a Span for each follows the cells.
    const u32 HAS_SPANS "0x80000000U"

cdef enum:
    RECENT = 1024


@cython.final
cdef class Phases:
    cdef Model model
    # What it reads between `enter` and `leave`, or None if nothing is to be cached.
    cdef Generation generation
    cdef Table table
    # The open block: a value for each piece, and the numbers of the values that were no ids at first.
    cdef Buffer values, others
    # The keys of its last pieces, whose buckets are on their way.
    cdef Keys keys
    cdef size_t unmatched
    # A `Doubt` for each piece that matching does not settle, and the text of those.
    cdef Buffer doubts, text
    # How many of its pieces were not at home.
    cdef size_t missed
    # Its new pieces: a Span of `text` and an Entry for each, and their records.
    cdef Buffer new_spans, entries, new_records
    # By its key's home, which of them a piece may repeat.
    cdef uint16_t recent[<int>RECENT]
    # The cache's records and the new ones, by bit 30 of a value.
    cdef const u32* records[2]
    cdef u64 asked

    cdef int enter(self) except -1
    cdef void leave(self) noexcept
    cdef int plant_seeds(self, u32 count) except -1
    cdef int add_ids(self, const u8* text, const Span* pieces, size_t count, Buffer* out,
                     Work* work) except -1 nogil
    cdef int add_id(self, u32 id, Buffer* out, Work* work) except -1 nogil
    cdef int add_pieces(self, const u8* text, const Span* pieces, size_t count, Work* work) except -1 nogil
    cdef int add_keys(self, const u8* text, const Span* pieces, size_t count) except -1 nogil
    cdef int match(self) except -1 nogil
    cdef int seek(self) except -1 nogil
    cdef int settle(self, Work* work) except -1 nogil
    cdef int tokenize_new(self, size_t first, u32 count, Work* work) except -1 nogil
    cdef size_t token_count(self) noexcept nogil
    cdef int write_ids(self, Buffer* out, Work* work) except -1 nogil
    cdef int close_block(self) except -1 nogil

    cdef inline bint uses_cache(self, const Work* work) noexcept nogil:
        return self.generation is not None and work.sampling.process == PLAIN

    cdef inline const u32* record_of(self, u32 value) noexcept nogil:
        """Once the block is settled."""
        return self.records[value >> 30 & 1] + (value & ~NEW)


cdef inline u32 tokens_in(const u32* record) noexcept nogil:
    return record[0] & ~HAS_SPANS


cdef inline Token token_in(const u32* record, u32 number, u32 previous_end) noexcept nogil:
    cdef u32 cell = record[1 + <size_t>number]
    cdef const Span* spans
    if record[0] & HAS_SPANS:
        spans = <const Span*>(record + 1 + tokens_in(record))
        return Token(cell & NONE, spans[number].start, spans[number].end)
    return Token(cell & NONE, previous_end, previous_end + (cell >> 24))
