cimport cython

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.memory cimport Buffer, Kernel
from lodestar.kernels.core.primitives cimport u8, u32
from lodestar.kernels.core.text cimport Text
from lodestar.kernels.core.trie cimport Trie
from lodestar.kernels.core.work cimport Work

# A range of text that is an added token, or with the id NONE, text for the later stages.
ctypedef struct Segment:
    u32 id
    u32 start
    u32 end

ctypedef struct AddedRule:
    u32 id
    bint single_word, lstrip, rstrip, ignored


@cython.final
cdef class AddedTokens(Kernel):
    cdef Trie trie
    cdef AddedRule* rules
    cdef CodeTable word_chars
    cdef bint in_order
    # The bytes that start a token: as a set, and as a list.
    cdef bint starts[256]
    cdef u8 start_bytes[256]
    cdef int start_count
    # The most characters that a token has.
    cdef readonly size_t longest

    cdef u32 next_start(self, const u8* text, u32 at, u32 size) noexcept nogil
    cdef bint occur_in(self, const Text* text) noexcept nogil
    cdef bint touches_word(self, const u8* text, u32 start, u32 end, u32 size) noexcept nogil
    cdef int split(self, const u8* text, u32 size, Buffer* segments, Work* work) except -1 nogil
    cdef int split_in_order(self, const u8* text, u32 size, Buffer* segments, Work* work) except -1 nogil
    cdef u32 token_at(self, const u8* text, u32 size, u32 at, u32 end, u32* number) noexcept nogil
    cdef u32 first_in_order(self, const u8* text, u32 size, Segment part, Work* work) except -1 nogil
    cdef int split_at(self, u32 wanted, const u8* text, u32 size, Segment part, Buffer* segments,
                      Work* work) except -1 nogil
