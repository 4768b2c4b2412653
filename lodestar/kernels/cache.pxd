from lodestar.kernels.memory cimport Buffer
from lodestar.kernels.model cimport Model
from lodestar.kernels.primitives cimport Span, u8, u32, u64
from lodestar.kernels.work cimport Work

# A short piece is its own key, with its size in the top byte. A long one is a hash and a size.
ctypedef struct Key:
    u64 low
    u64 high

ctypedef struct Slot:
    Key key
    # Up to three words of result. Otherwise the first is their place in the arena, where a long piece follows.
    u32 words[3]
    u32 count

ctypedef struct Cache:
    Slot* slots
    u32 bits
    u32 used
    Buffer table
    Buffer arena

cdef void clear(Cache* cache) noexcept nogil
cdef int add_words(Model model, Cache* cache, const u8* text, const Span* pieces, size_t count, bint full,
                   Buffer* out, Work* work) except -1 nogil
