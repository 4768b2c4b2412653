"""Places where no token can straddle a cut, for models that are given whole texts rather than short pieces.

A junction is known by the last byte before it and the first byte after it. That is coarser than characters,
so it can only forbid too much. U+2581 stands at most junctions that matter, so it gets a byte of its own.
"""

cimport cython
from libc.stdint cimport uint16_t
from libc.string cimport memcpy

from lodestar.kernels.core.memory cimport append_span, reserve
from lodestar.kernels.core.primitives cimport Span, load32
from lodestar.kernels.core.utf8 cimport METASPACE_BYTES, is_continuation
from lodestar.kernels.core.work cimport spend

cpdef enum:
    METASPACE = 0xFF

cdef enum:
    STRIDE = 64


cdef inline u32 is_metaspace(const u8* text) noexcept nogil:
    return load32(text) & 0xFFFFFF == METASPACE_BYTES


cdef inline u32 junction_of(Name left, Name right) noexcept:
    cdef const u8* end = left.data + left.size
    cdef u32 last = METASPACE if left.size >= 3 and is_metaspace(end - 3) else (end - 1)[0]
    return last << 8 | (METASPACE if is_metaspace(right.data) else right.data[0])


@cython.final
cdef class Junctions(Kernel):
    def __init__(self):
        self.allowed = <u8*>self.table(1 << 16, 1)
        for byte in range(0x80, 0xC0):
            self.forbid_before(byte)

    cdef bint allows_between(self, Name left, Name right) noexcept:
        return self.allowed[junction_of(left, right)]

    cdef void forbid_between(self, Name left, Name right) noexcept:
        if left.size and right.size:
            self.allowed[junction_of(left, right)] = False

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
        """Judges a stride of junctions at a time, in loops that compilers make vector code of."""
        cdef const u8* allowed = self.allowed
        cdef const u8* stride
        # METASPACE where U+2581 starts, else 0, from three bytes before the stride.
        cdef u8 marks[3 + STRIDE]
        cdef uint16_t junctions[STRIDE]
        cdef u8 last, first
        cdef size_t index, count, at = start + 1
        cdef Span* out
        marks[0], marks[1], marks[2] = 0, 0, METASPACE * is_metaspace(text + start)
        append_span(parts, start, end)
        while at < end:
            stride, count = text + at, min(end - at, <size_t>STRIDE)
            for index in range(STRIDE):
                marks[3 + index] = -(
                    (stride[index] == 0xE2) & (stride[index + 1] == 0x96) & (stride[index + 2] == 0x81)
                )
            for index in range(STRIDE):
                last, first = (stride - 1)[index] | marks[index], stride[index] | marks[3 + index]
                junctions[index] = last << 8 | first
            memcpy(marks, marks + STRIDE, 3)
            out = <Span*>reserve(parts, STRIDE * sizeof(Span)) - 1
            for index in range(count):
                out[0].end = out[1].start = at + index
                out += allowed[junctions[index]]
            out.end = end
            parts.size = <u8*>(out + 1) - parts.data
            at += count
            spend(work, count)
        return 0
