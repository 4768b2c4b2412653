"""The ids of a batch in one flat array: truncated, framed and padded as encodings would be."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memchr, memcpy

from lodestar.kernels.core.memory cimport append, append_u32, extend, reserve
from lodestar.kernels.core.primitives cimport load32, u64
from lodestar.kernels.postprocess.finishing cimport SEQUENCE

cdef enum:
    FIRST_ROOM = 1 << 26


@cython.final
cdef class Rows:
    def __init__(self, Finisher finisher not None, bint add_special_tokens, size_t texts, size_t characters):
        self.finisher, self.frame_owner = finisher, finisher.frame(add_special_tokens)
        self.frame, self.frame_size = self.frame_owner, len(self.frame_owner)
        self.budget = <size_t>-1
        budget, truncation = finisher.budget(False, add_special_tokens), finisher.truncation
        if budget is not None:
            self.budget, self.keeps_end = budget, truncation.direction == "left"
            self.refuses_overflow = truncation.strategy == "only_second" or truncation.stride >= budget
        self.ids, self.starts = Block(), Block()
        # Room for an id to every character. Pages that stay untouched cost nothing.
        reserve(&self.ids.buffer, min(4 * characters, <size_t>FIRST_ROOM))
        reserve(&self.starts.buffer, (texts + 1) * sizeof(u64))
        (<u64*>extend(&self.starts.buffer, sizeof(u64)))[0] = 0

    cdef int add_all(self, const Buffer* staged) except -1 nogil:
        cdef const u8* row = staged.data
        cdef const u8* end = staged.data + staged.size
        cdef const u8* mark = row
        while row < end:
            mark = <const u8*>memchr(mark, ROW_END >> 24, end - mark) + 1
            if (mark - row) % 4 == 0:
                self.add(<const u32*>row, (mark - row) // 4 - 1)
                row = mark
        return 0

    cdef inline int add(self, const u32* row, size_t count) except -1 nogil:
        if count > self.budget:
            if self.budget and self.refuses_overflow:
                with gil:
                    self.finisher.check_truncation(count, None, self.budget)
            row += count - self.budget if self.keeps_end else 0
            count = self.budget
        cdef size_t at
        for at in range(0, self.frame_size, 4):
            if load32(self.frame + at) == SEQUENCE:
                append(&self.ids.buffer, row, 4 * count)
            else:
                append_u32(&self.ids.buffer, load32(self.frame + at))
        (<u64*>extend(&self.starts.buffer, sizeof(u64)))[0] = self.ids.buffer.size // sizeof(u32)
        return 0

    cdef int pad(self) except -1:
        cdef u64* starts = <u64*>self.starts.buffer.data
        cdef size_t row, at, rows = self.starts.buffer.size // sizeof(u64) - 1, start = 0
        cdef size_t size = max([starts[row + 1] - starts[row] for row in range(rows)], default=0)
        cdef size_t length = self.finisher.padded_length(size), width
        cdef u32 pad_id = self.finisher.padding.pad_id
        cdef bint left = self.finisher.padding.direction == "left"
        cdef Block padded = Block()
        cdef u32* out
        for row in range(rows):
            size = starts[row + 1] - start
            width = max(size, length)
            out = <u32*>extend(&padded.buffer, width * sizeof(u32))
            for at in range(width):
                out[at] = pad_id
            memcpy(out + (width - size if left else 0), <u32*>self.ids.buffer.data + start, 4 * size)
            start += size
            starts[row + 1] = starts[row] + width
            PyErr_CheckSignals()
        self.ids = padded
        return 0
