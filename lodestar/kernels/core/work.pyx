"""What one thread needs while it encodes: scratch memory, a random stream, and a way to be stopped."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport perf_counter_ns
from libc.string cimport memset

from lodestar.kernels.core.memory cimport release
from lodestar.kernels.core.primitives cimport add_atomically, has_vectors

import os

from lodestar.errors import LodestarError

cdef enum:
    # About 20 ms of ordinary text. Checking takes the GIL, which may mean a wait.
    CHECK_INTERVAL = 1 << 21
    # One huge text should not pin its scratch memory for good.
    LARGEST_KEPT_BUFFER = 1 << 25

PHASES = (
    "reading", "normalizing", "splitting", "looking up", "seeking", "tokenizing", "writing", "caching",
    "gathering",
)


def uses_vectors():
    """Whether kernels take their vector forms, and not the portable ones."""
    return has_vectors() and os.environ.get("LODESTAR_PORTABLE") != "1"


class Cancelled(Exception):
    """Another thread of the same batch has failed or been interrupted."""


cdef int check_interrupt(Work* work) except -1 nogil:
    work.until_check = CHECK_INTERVAL
    with gil:
        if work.cancelled != NULL and add_atomically(work.cancelled, 0):
            raise Cancelled
        return PyErr_CheckSignals()


cdef void record_lap(Timing* timing, Phase phase, size_t amount) noexcept nogil:
    cdef u64 now = perf_counter_ns()
    timing.nanoseconds[<int>phase] += now - timing.last
    timing.amounts[<int>phase] += amount
    timing.last = now


cdef int fail(str message) except -1 nogil:
    with gil:
        raise LodestarError(message)


cdef class Scratch:
    def __cinit__(self):
        self.work.until_check = CHECK_INTERVAL

    def __dealloc__(self):
        cdef int index
        for index in range(BUFFER_COUNT):
            release(&self.work.buffers[index])

    def start_timing(self):
        """From now on, the work that is done here is timed by phase."""
        self.work.timing = <Timing*>memset(&self.timing, 0, sizeof(Timing))
        self.timing.last = perf_counter_ns()

    def stop_timing(self):
        """The seconds and the amount of each of `PHASES`."""
        self.work.timing = NULL
        return {
            name: (self.timing.nanoseconds[phase] / 1e9, self.timing.amounts[phase])
            for phase, name in enumerate(PHASES)
        }

    cdef void trim(self) noexcept:
        cdef int index
        for index in range(BUFFER_COUNT):
            if self.work.buffers[index].capacity > LARGEST_KEPT_BUFFER:
                release(&self.work.buffers[index])
