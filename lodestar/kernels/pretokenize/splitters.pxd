from lodestar.kernels.core.memory cimport Buffer, Kernel
from lodestar.kernels.core.text cimport Text
from lodestar.kernels.core.work cimport Work


cdef class Splitter(Kernel):
    # Whether it treats the piece that starts the input differently from the others.
    cdef bint asks_origin

    cdef int apply(self, Text* text, const Buffer* pieces, Buffer* out, Work* work) except -1 nogil


cdef Buffer* split(tuple steps, Text* text, Buffer* pieces, Work* work) except NULL nogil
