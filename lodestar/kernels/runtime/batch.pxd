cimport cython
from cpython.pythread cimport PyThread_type_lock

from lodestar.kernels.core.memory cimport Block, Buffer
from lodestar.kernels.core.primitives cimport u64
from lodestar.kernels.core.work cimport Sampling
from lodestar.kernels.postprocess.encoding cimport Encoding
from lodestar.kernels.postprocess.rows cimport Rows
from lodestar.kernels.runtime.pipeline cimport Pipeline, Workspace

cdef enum:
    # Below this many characters, giving the GIL up costs more than the call.
    GIL_FREE_LENGTH = 256
    # One pass over a text of this many characters, or one copy of it, can keep a signal waiting.
    HUGE_LENGTH = 1 << 22

# A run of texts, which one thread encodes.
ctypedef struct Share:
    size_t first
    size_t last
    # Its ids until they become rows, or else the spellings that its entries point into.
    Buffer made
    bint finished


@cython.final
cdef class Stream:
    cdef Sampling sampling
    cdef public u64 texts


@cython.final
cdef class Batch:
    cdef Pipeline pipeline
    cdef tuple texts
    cdef Block sources
    cdef size_t characters
    cdef bint has_huge_text
    cdef Sampling sampling
    cdef u64 first_number, cancelled
    cdef list failures
    # Where ids go. If it is None, each text has a buffer of entries, which its encoding takes over.
    cdef Rows rows
    cdef Buffer entries
    cdef Buffer shares
    # Guards the rest. Shares are claimed, gathered, and robbed of their buffers, each in their order.
    cdef PyThread_type_lock lock
    cdef size_t claimed, gathered, recycled
    cdef bint gathering, stopped

    cdef inline Share* share(self, size_t number) noexcept nogil:
        return <Share*>self.shares.data + number

    cdef inline size_t share_count(self) noexcept nogil:
        return self.shares.size // sizeof(Share)

    cdef int run(self, Rows rows, threads) except -1
    cdef int take_part(self, expected) except -1
    cdef int encode_shares(self, Workspace space, size_t* number) except -1 nogil
    cdef bint claim(self, size_t* number, Buffer* staging) noexcept nogil
    cdef int encode(self, Share* share, Workspace space) except -1 nogil
    cdef int gather(self, Share* finished) except -1 nogil
    cdef int add_to(self, Encoding encoding, size_t index) except -1
