cimport cython

from lodestar.kernels.core.memory cimport Kernel
from lodestar.kernels.core.primitives cimport u32
from lodestar.kernels.core.work cimport Scratch
from lodestar.kernels.decode.steps cimport Strings


@cython.final
cdef class DecodeScratch(Scratch):
    cdef Strings first, second, third


cdef class Decoder(Kernel):
    # None while a call has it.
    cdef DecodeScratch spare

    cpdef decode(self, ids, bint skip_special_tokens, bint as_bytes=*)
    cdef run(self, u32* ids, size_t count, bint skip_special_tokens, bint as_bytes, DecodeScratch space)
