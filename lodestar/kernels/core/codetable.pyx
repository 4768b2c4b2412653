"""A number for every code point."""

cimport cython
from libc.string cimport memcmp, memset

from lodestar.kernels.core.primitives cimport u8


@cython.final
cdef class CodeTable(Kernel):
    """Built from inclusive (first, last, value) ranges. A later one wins, or with `as_bits` adds its bits."""

    def __init__(self, list ranges, u32 default=0, *, bint as_bits=False):
        cdef u32 first, last, value, code, number
        cdef u32* page
        cdef u8 is_used[0x1100]
        memset(is_used, False, sizeof(is_used))
        is_used[0] = True
        for first, last, _value in ranges:
            if last > 0x10FFFF:
                raise ValueError(f"{last:#x} is not a code point")
            for number in range(first >> 8, (last >> 8) + 1):
                is_used[number] = True
        used = [number for number in range(0x1100) if is_used[number]]
        cdef u32 size = (len(used) + 1) << 8
        cdef u32* storage = <u32*>self.table(size * sizeof(u32))
        for code in range(size):
            storage[code] = default
        for number in range(0x1100):
            self.pages[number] = storage
        for number in used:
            storage += 256
            self.pages[number] = storage
        for first, last, value in ranges:
            for code in range(first, last + 1):
                page = <u32*>self.pages[code >> 8]
                page[code & 0xFF] = page[code & 0xFF] | value if as_bits else value
        # Pages of one value, like the eighty of Chinese, share memory and so stay in the processor's cache.
        uniform = {}
        for number in used:
            if memcmp(self.pages[number], self.pages[number] + 1, 255 * sizeof(u32)) == 0:
                self.pages[number] = self.pages[<u32>uniform.setdefault(self.pages[number][0], number)]
        self.first_page = <u32*>self.pages[0]
