"""Places where no token can straddle a cut, for models that are given whole texts rather than words.

A junction is known by the last byte before it and the first byte after it. That is coarser than characters,
so it can only forbid too much. U+2581 stands at most junctions that matter, so it gets a byte of its own.
"""

cimport cython

from lodestar.kernels.memory cimport append_span, reserve
from lodestar.kernels.primitives cimport Span, load32
from lodestar.kernels.utf8 cimport METASPACE_BYTES, is_continuation
from lodestar.kernels.work cimport BLOCK, spend

cpdef enum:
    METASPACE = 0xFF


cdef inline u32 is_metaspace(const u8* text) noexcept nogil:
    return load32(text) & 0xFFFFFF == METASPACE_BYTES


@cython.final
cdef class Cuts(Kernel):
    def __init__(self):
        self.allowed = <u8*>self.table(1 << 16, 1)
        for byte in range(0x80, 0xC0):
            self.forbid_before(byte)

    cdef void forbid_between(self, Name left, Name right) noexcept:
        if left.size == 0 or right.size == 0:
            return
        cdef const u8* end = left.data + left.size
        cdef u32 last = METASPACE if left.size >= 3 and is_metaspace(end - 3) else (end - 1)[0]
        self.allowed[last << 8 | (METASPACE if is_metaspace(right.data) else right.data[0])] = False

    cdef void forbid_within(self, Name token) noexcept:
        cdef u32 at
        for at in range(1, token.size):
            if not is_continuation(token.data[at]):
                self.forbid_between(Name(token.data, at), Name(token.data + at, token.size - at))

    cdef void forbid_before(self, u8 first) noexcept:
        cdef u32 last
        for last in range(256):
            self.allowed[last << 8 | first] = False

    cdef int find(self, const u8* text, u32 start, u32 end, Buffer* parts, Work* work) except -1 nogil:
        cdef const u8* allowed = self.allowed
        cdef u32 at = start + 1, stop, cut
        # One bit for each recent byte: did U+2581 start there?
        cdef u32 recent = is_metaspace(text + start)
        cdef Span* out
        while at < end:
            stop = min(end, at + BLOCK)
            out = <Span*>reserve(parts, (stop - at) * sizeof(Span))
            spend(work, stop - at)
            while at < stop:
                recent = recent << 1 | is_metaspace(text + at)
                cut = allowed[<u8>(text[at - 1] | -(recent >> 3 & 1)) << 8 | <u8>(text[at] | -(recent & 1))]
                out[0] = Span(start, at)
                out += cut
                start += (at - start) & -cut
                at += 1
            parts.size = <u8*>out - parts.data
        return append_span(parts, start, end)
