cimport cython

from lodestar.kernels.encoding cimport Encoding
from lodestar.kernels.finishing cimport Finisher
from lodestar.kernels.memory cimport Block, Buffer
from lodestar.kernels.pipeline cimport Pipeline, Workspace
from lodestar.kernels.primitives cimport u8, u32, u64
from lodestar.kernels.work cimport Sampling

cdef enum:
    # Below this many characters, giving the GIL up costs more than the call.
    GIL_FREE_LENGTH = 256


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
    cdef Sampling sampling
    cdef u64 first_number, cancelled
    # For full encodings: a buffer of entries for each text, which its encoding takes over.
    cdef bint full
    cdef Buffer* entries
    cdef Buffer entries_owner
    # For ids only: what goes around each row, and how a row is truncated.
    cdef Finisher finisher
    cdef bytes frame
    cdef size_t budget
    cdef bint keeps_end, refuses_overflow

    cdef list run_for_entries(self)
    cdef tuple run_for_ids(self, Finisher finisher, bint add_special_tokens, threads)
    cdef list run(self, threads)
    cdef int add_row(self, Buffer* ids, const u32* row, size_t count, const u8* frame,
                     size_t frame_size) except -1 nogil


@cython.final
cdef class Share:
    cdef Batch batch
    cdef size_t first, last
    cdef Block spellings
    # For ids only: all of them, and where each row starts and the last one ends.
    cdef Block items, starts
    cdef object error

    cdef int run(self) except -1
    cdef int run_texts(self, Workspace space, const u8* frame, size_t frame_size) except -1 nogil
    cdef int add_rows(self, Buffer* staged, const u8* frame, size_t frame_size) except -1 nogil
    cdef int add_to(self, Encoding encoding, size_t index) except -1
    cdef int take_over(self, Share later) except -1
    cdef int pad_rows(self, Finisher finisher) except -1
