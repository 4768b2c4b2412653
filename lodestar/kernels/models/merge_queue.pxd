from lodestar.kernels.core.memory cimport Buffer
from lodestar.kernels.core.primitives cimport u32
from lodestar.kernels.core.work cimport Process, Work
from lodestar.kernels.models.merges cimport Merges
from lodestar.kernels.models.model cimport Token

# A merged token, and the number of the first symbol in it.
ctypedef struct Part:
    u32 id
    u32 first

cdef int merge_by_queue(Merges merges, const Token* symbols, u32 count, u32 fewest, Process process,
                        Buffer* parts, Work* work) except -1 nogil
