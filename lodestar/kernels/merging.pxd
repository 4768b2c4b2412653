from lodestar.kernels.memory cimport Buffer
from lodestar.kernels.merges cimport Merges
from lodestar.kernels.work cimport Work


cdef int merge(Merges merges, Buffer* tokens, bint by_queue, Work* work) except -1 nogil
