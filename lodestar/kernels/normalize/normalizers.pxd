from lodestar.kernels.core.memory cimport Kernel
from lodestar.kernels.core.text cimport Draft, Text
from lodestar.kernels.core.work cimport Work


cdef class Normalizer(Kernel):
    cdef int apply(self, Text* text, Draft* draft, Work* work) except -1 nogil


cdef int normalize(tuple steps, Text* text, Work* work) except -1 nogil
