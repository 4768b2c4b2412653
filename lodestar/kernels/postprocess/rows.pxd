cimport cython

from lodestar.kernels.core.memory cimport Block, Buffer
from lodestar.kernels.core.primitives cimport u8, u32
from lodestar.kernels.postprocess.finishing cimport Finisher

cdef enum:
    # Follows each text's ids until they become a row. An id has 24 bits, so none has this top byte.
    ROW_END = 0x7D000000


@cython.final
cdef class Rows:
    cdef Finisher finisher
    cdef bytes frame_owner
    cdef const u8* frame
    cdef size_t frame_size, budget
    cdef bint keeps_end, refuses_overflow
    # All the ids, and where each row starts and the last one ends.
    cdef Block ids, starts

    cdef int add_all(self, const Buffer* staged) except -1 nogil
    cdef inline int add(self, const u32* row, size_t count) except -1 nogil
    cdef int pad(self) except -1
