cimport cython

cdef enum:
    SLOT_BITS = 6

# A reference or NULL, in cache lines of its own.
ctypedef struct Slot:
    void* item
    char padding[120]


@cython.final
cdef class Pool:
    cdef Slot slots[1 << <int>SLOT_BITS]
    # The items of threads that met in one slot.
    cdef list others

    cpdef object take(self)
    cpdef int put(self, item) except -1
