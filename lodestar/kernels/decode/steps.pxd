cimport cython

from lodestar.kernels.core.memory cimport Buffer, append, append_u32
from lodestar.kernels.core.primitives cimport u32
from lodestar.kernels.core.vocabulary cimport Name
from lodestar.kernels.core.work cimport Work


@cython.final
cdef class Strings:
    cdef Buffer text, ends
    # Whether the first string is the first of its sequence, and the last its last.
    cdef bint has_first, has_last

    cdef inline size_t count(self) noexcept:
        return self.ends.size // sizeof(u32)

    cdef inline Name at(self, size_t index) noexcept:
        cdef const u32* ends = <const u32*>self.ends.data
        cdef u32 start = ends[index - 1] if index else 0
        return Name(self.text.data + start, ends[index] - start)

    cdef inline int close(self) except -1:
        """Ends the string that is being written."""
        return append_u32(&self.ends, self.text.size)

    cdef inline int add(self, Name string) except -1:
        append(&self.text, string.data, string.size)
        return self.close()

    cdef int reset(self, bint has_first, bint has_last) except -1


cdef class Step:
    # Whether it turns each string into one string, knowing only whether that is the first or the last.
    cdef readonly bint one_to_one
    cdef bint minds_first, minds_last

    cdef int apply(self, Strings strings, Strings out, Work* work) except -1
    cdef int rewrite(self, Name string, bint first, bint last, Strings out, Work* work) except -1


cdef Strings run_steps(tuple steps, Strings strings, Strings spare, Work* work)
