from libc.string cimport memcpy

from lodestar.kernels.core.memory cimport Buffer, append, append_over, extend, reserve
from lodestar.kernels.core.primitives cimport Span, pick, prefetch_all, u8, u32
from lodestar.kernels.core.work cimport Work

cdef enum:
    # Positions take 32 bits, with room left to add to them.
    MAX_TEXT_BYTES = 0x7FFFFFFF
    UTF8 = -1

# A Python string's own storage, which may be read without the GIL while the string lives.
ctypedef struct Source:
    const void* data
    size_t length
    # 0 for ASCII, or UTF8 for bytes that are yet to be checked.
    int char_size
    # For a part of a text, the characters before it.
    u32 offset

ctypedef struct Text:
    const u8* data
    u32 size
    # For each byte, the characters of the input that it came from. NULL when nobody asks.
    const Span* spans
    # Where the text starts in the input: in characters with spans, else in bytes.
    u32 origin
    # Whether it starts with characters that came from nowhere. See `require_anchor`.
    bint unanchored
    # Whether it goes on from a cut, and so gets no prefix.
    bint continued

# A text being written. Steps that change a text write a draft; steps that do not, write nothing.
ctypedef struct Draft:
    Buffer* bytes
    Buffer* spans

cdef Source source_of(object text) except *
cdef bint is_malformed(Source source) noexcept nogil
cdef int read_source(Source source, bint tracked, Work* work, Text* text) except -1 nogil
cdef int adopt(const Draft* draft, Text* text) except -1 nogil
cdef int check_size(size_t size) except -1 nogil
cdef int require_anchor(const Text* text) except -1 nogil
cdef int align_by_position(const Text* text, const Buffer* changes, Draft* draft) except -1 nogil
cdef int write_alphabet(const Text* text, u32 start, u32 end, Draft* draft) except -1 nogil


cdef inline Source slice_of(Source source, size_t start, size_t end) noexcept nogil:
    cdef const u8* first = <const u8*>source.data + start * max(source.char_size, 1)
    return Source(first, end - start, source.char_size, start)


cdef inline void prefetch_source(Source source) noexcept nogil:
    """Enough of a string's start for the processor's own prefetching to take over."""
    prefetch_all(source.data, min(source.length * max(source.char_size, 1), 8192U))


cdef inline Draft open_draft(Buffer* pair, const Text* text) noexcept nogil:
    """An empty draft, in whichever of two pairs of buffers does not hold `text`."""
    if text.data == pair[0].data:
        pair += 2
    pair[0].size = pair[1].size = 0
    cdef Buffer* spans = pair + 1 if text.spans != NULL else <Buffer*>NULL
    return Draft(pair, spans)


cdef inline int copy(const Text* text, u32 start, u32 end, Draft* draft) except -1 nogil:
    append_over(draft.bytes, text.data + start, end - start)
    if draft.spans != NULL:
        append(draft.spans, text.spans + start, (end - start) * sizeof(Span))
    return 0


cdef inline int attribute(Draft* draft, Span span) except -1 nogil:
    """Gives `span` to every byte that has none yet."""
    cdef size_t index, count = draft.bytes.size - draft.spans.size // sizeof(Span)
    cdef Span* spans = <Span*>extend(draft.spans, count * sizeof(Span))
    for index in range(count):
        spans[index] = span
    return 0


cdef inline int substitute(const Text* text, u32 at, const u8* new, u32 size, Draft* draft) except -1 nogil:
    """Writes bytes that take the span of the byte at `at`."""
    append(draft.bytes, new, size)
    if draft.spans != NULL:
        attribute(draft, text.spans[at])
    return 0


cdef inline int replace_byte(
    const Text* text, u32 start, u32 end, u8 old, u32 new, u32 new_size, Draft* draft
) except -1 nogil:
    """Copies, with up to four bytes packed in `new` for each `old`. No branch depends on the text."""
    cdef u8* out = reserve(draft.bytes, <size_t>(end - start) * max(new_size, 1))
    cdef u8* first = out
    cdef const u8* data = text.data
    cdef Span* spans
    cdef u32 at, written, found
    for at in range(start, end):
        found = -<u32>(data[at] == old)
        written = pick(found, new, data[at])
        memcpy(out, &written, 4)
        out += <u32>(1 + ((new_size - 1) & found))
    draft.bytes.size += out - first
    if draft.spans != NULL:
        spans = <Span*>extend(draft.spans, (out - first) * sizeof(Span))
        for at in range(start, end):
            spans[0] = spans[1] = spans[2] = spans[3] = text.spans[at]
            spans += new_size if data[at] == old else 1
    return 0
