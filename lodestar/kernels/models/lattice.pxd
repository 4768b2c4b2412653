from lodestar.kernels.core.memory cimport Buffer
from lodestar.kernels.core.primitives cimport u32
from lodestar.kernels.core.work cimport Work

# Edge 0 is the start of the text. Every other is a token, linked to the next that ends at the same place.
ctypedef struct Edge:
    u32 id
    u32 start
    u32 end
    u32 sibling
    double score
    # Of the paths that end with this edge: the best score, or in sampling the log of their summed weights.
    double total
    u32 best_previous

ctypedef struct Lattice:
    Buffer* edges
    # For each position, the first and the last edge that ends there.
    u32* firsts
    u32* lasts
    u32 size
    # Whether every sum is rounded to 32 bits.
    bint single

# A path from an edge to the end of the text.
ctypedef struct Hypothesis:
    u32 edge
    u32 rest
    double score
    double bound

cdef int open_lattice(Lattice* lattice, u32 size, bint single, Work* work) except -1 nogil
cdef int add_edge(Lattice* lattice, u32 id, u32 start, u32 end, double score) except -1 nogil
cdef int best_paths(Lattice* lattice, u32 count, Work* work) except -1 nogil
cdef double read_path(const Lattice* lattice, size_t number, Buffer* tokens, Work* work) except? -1 nogil
cdef int sample_path(Lattice* lattice, Buffer* tokens, Work* work) except -1 nogil
