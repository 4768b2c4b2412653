cimport cython

from lodestar.kernels.core.memory cimport Kernel
from lodestar.kernels.core.primitives cimport u32


@cython.final
cdef class CodeTable(Kernel):
    cdef const u32* pages[0x1100]
    cdef u32* first_page

    cdef inline u32 get(self, u32 code) noexcept nogil:
        return self.pages[code >> 8][code & 0xFF]
