cimport cython
from cpython.pythread cimport PyThread_type_lock

from lodestar.kernels.core.memory cimport Buffer
from lodestar.kernels.core.primitives cimport u64
from lodestar.kernels.core.work cimport Sampling
from lodestar.kernels.postprocess.columns cimport Columns
from lodestar.kernels.runtime.pipeline cimport Output, Pipeline, Workspace
from lodestar.kernels.runtime.plan cimport Part, Plan

cdef enum:
    # Below this many characters, giving the GIL up costs more than the call.
    GIL_FREE_LENGTH = 256
    # One pass over a text of this many characters, or one copy of it, can keep a signal waiting.
    HUGE_LENGTH = 1 << 22

# A run of parts, which one thread encodes.
ctypedef struct Share:
    size_t first
    size_t last
    # The `Rows` that it goes into, after the earlier shares that go there.
    void* rows
    # Its tokens, if they have to wait for those.
    Columns tokens
    bint is_waiting, is_gathered


@cython.final
cdef class Stream:
    cdef Sampling sampling
    cdef public u64 texts

    cdef Stream at(self, u64 text)


@cython.final
cdef class Batch:
    cdef Pipeline pipeline
    cdef Plan plan
    cdef Sampling sampling
    cdef u64 first_number, cancelled
    cdef list failures
    # The result, in order. `longest` is the longest row, and `length` what they are yet to be padded to.
    cdef list rows
    cdef size_t longest, length, threads
    # Whether the ids go to many pages that nothing has touched yet.
    cdef bint needs_pages
    cdef Buffer shares
    # Guards the rest, and the flags of the shares. They are claimed and robbed of their buffers in order.
    cdef PyThread_type_lock lock
    cdef size_t claimed, recycled
    cdef bint stopped

    cdef inline Share* share(self, size_t number) noexcept nogil:
        return <Share*>self.shares.data + number

    cdef inline size_t share_count(self) noexcept nogil:
        return self.shares.size // sizeof(Share)

    cdef int divide(self) except -1
    cdef int run(self, threads) except -1
    cdef int pad(self) except -1
    cdef int take_part(self, expected) except -1
    cdef int encode_shares(self, Workspace space, size_t* number) except -1 nogil
    cdef bint claim(self, size_t* number, Columns* staged) noexcept nogil
    cdef int encode(self, const Share* share, Workspace space) except -1 nogil
    cdef int encode_enough(self, const Part* part, Output* out, Workspace space) except -1 nogil
    cdef int gather(self, size_t* number, Columns* staged) except -1 nogil
    cdef int add_rows(self, const Share* share, const Columns* tokens) except -1 nogil
