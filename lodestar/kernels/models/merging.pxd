from lodestar.kernels.core.primitives cimport Span, u32
from lodestar.kernels.core.work cimport Work
from lodestar.kernels.models.merges cimport Merges
from lodestar.kernels.models.model cimport Token


cdef int merge(Merges merges, Token* symbols, Span* pieces, u32 count,
               Work* work) except -1 nogil
