from lodestar.kernels.memory cimport Buffer, Kernel
from lodestar.kernels.text cimport Text
from lodestar.kernels.work cimport Work


cdef class Splitter(Kernel):
    cdef int apply(self, Text* text, const Buffer* pieces, Buffer* out, Work* work) except -1 nogil


cdef Buffer* split(tuple steps, Text* text, Buffer* pieces, Work* work) except NULL nogil
