from lodestar.kernels.merges cimport Merges
from lodestar.kernels.model cimport Token
from lodestar.kernels.primitives cimport Span, u32
from lodestar.kernels.work cimport Work


cdef int merge(Merges merges, Token* symbols, Span* words, u32 count,
               Work* work) except -1 nogil
