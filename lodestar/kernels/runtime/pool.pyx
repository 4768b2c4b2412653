"""Things that one thread at a time uses. With no lock, a forked child can simply go on."""

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident
from cpython.ref cimport Py_DECREF, Py_INCREF

from lodestar.kernels.core.primitives cimport exchange, mix


cdef inline size_t own_slot() noexcept:
    return mix(PyThread_get_thread_ident()) >> (64 - SLOT_BITS)


cdef inline object swap(Slot* slot, item):
    """Puts an item or None into a slot, and returns what was there."""
    if item is not None:
        Py_INCREF(item)
    cdef void* found = exchange(&slot.item, NULL if item is None else <void*>item)
    if found == NULL:
        return None
    item = <object>found
    Py_DECREF(item)
    return item


@cython.final
@cython.no_gc
cdef class Pool:
    """A thread gets back what it last put in, which is still in its own core's cache."""

    def __cinit__(self):
        self.others = []

    def __dealloc__(self):
        cdef size_t number
        for number in range(1 << SLOT_BITS):
            swap(self.slots + number, None)

    cpdef object take(self):
        """This thread's item, or else any, or None."""
        cdef size_t number
        if (item := swap(self.slots + own_slot(), None)) is not None:
            return item
        try:
            return self.others.pop()
        except IndexError:
            pass
        # Threads come and go, and what they leave must not pile up.
        for number in range(1 << SLOT_BITS):
            if (item := swap(self.slots + number, None)) is not None:
                return item
        return None

    cpdef int put(self, item) except -1:
        if (displaced := swap(self.slots + own_slot(), item)) is not None:
            self.others.append(displaced)
        return 0
