from lodestar.kernels.memory cimport Buffer
from lodestar.kernels.merges cimport Merges
from lodestar.kernels.model cimport Token
from lodestar.kernels.primitives cimport u32
from lodestar.kernels.work cimport Process, Work

# A merged token, and the number of the first symbol in it.
ctypedef struct Part:
    u32 id
    u32 first

cdef int merge_by_queue(Merges merges, const Token* symbols, u32 count, u32 fewest, Process process,
                        Buffer* parts, Work* work) except -1 nogil
