from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.primitives cimport u32
from lodestar.kernels.core.vocabulary cimport Vocabulary
from lodestar.kernels.models.junctions cimport Junctions
from lodestar.kernels.models.merges cimport Merges
from lodestar.kernels.models.model cimport Model


cdef class Merging(Model):
    cdef Merges merges
    cdef CodeTable char_ids
    cdef Junctions junctions

    cdef void use_symbols(self, Vocabulary symbols, Merges merges)
    cdef void use_cuts(self, Vocabulary symbols, bint before_any)
    cdef bint is_known(self, u32 code)
