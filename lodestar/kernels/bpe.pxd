from lodestar.kernels.codetable cimport CodeTable
from lodestar.kernels.cuts cimport Cuts
from lodestar.kernels.merges cimport Merges
from lodestar.kernels.model cimport Model
from lodestar.kernels.primitives cimport u32
from lodestar.kernels.vocabulary cimport Vocabulary


cdef class Merging(Model):
    cdef Merges merges
    cdef CodeTable char_ids
    cdef Cuts junctions

    cdef void use_symbols(self, Vocabulary symbols, Merges merges)
    cdef void use_cuts(self, Vocabulary symbols, bint before_any)
    cdef bint is_known(self, u32 code)
