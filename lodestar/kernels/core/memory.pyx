"""The only place where kernels allocate."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdlib cimport free, realloc
from libc.string cimport memset

from lodestar.kernels.core.primitives cimport add_atomically, advise_huge_pages, exchange, u64

cdef enum:
    CACHE_LINE = 64
    HUGE_PAGE = 1 << 21
    # A fresh huge page can cost a virtual machine milliseconds, so a buffer gets them only at this size,
    # where freeing small pages would hold up Ctrl-C.
    VAST = 1 << 27
    # The results whose memory is kept for the next call. The allocator keeps smaller ones by itself.
    SMALLEST_SPARE = 1 << 17
    LARGEST_SPARE = (1 << 26) + SLACK

cdef u64 allocation_count = 0
cdef u64 allocated_bytes = 0
# The memory of the last result that was dropped, or NULL. It starts with its own `Buffer`.
cdef void* spare = NULL


def allocations():
    """How many allocations the kernels have made in this process, and their total size."""
    return allocation_count, allocated_bytes


cdef int resize(Buffer* buffer, size_t capacity) except -1 nogil:
    cdef u8* data = <u8*>realloc(buffer.data, capacity)
    if data == NULL:
        with gil:
            raise MemoryError(f"Lodestar could not allocate {capacity:,} bytes.")
    add_atomically(&allocation_count, 1)
    add_atomically(&allocated_bytes, capacity)
    if capacity >= VAST:
        advise_huge_pages(data, capacity)
    buffer.data = data
    buffer.capacity = capacity
    return 0


cdef int grow(Buffer* buffer, size_t extra) except -1 nogil:
    return resize(buffer, max(buffer.size + extra + SLACK, 2 * buffer.capacity))


cdef void release(Buffer* buffer) noexcept nogil:
    free(buffer.data)
    buffer[0] = Buffer(NULL, 0, 0)


cdef int reserve_result(Buffer* buffer, size_t size) except -1 nogil:
    """Gives an unused buffer room, if it can in the pages of an earlier result. Returns whether it could."""
    cdef Buffer* found = <Buffer*>exchange(&spare, NULL) if size >= SMALLEST_SPARE else NULL
    if found != NULL:
        buffer[0] = found[0]
    # A small result must not pin the pages of a large one.
    if not size + SLACK <= buffer.capacity <= 2 * size:
        resize(buffer, size + SLACK)
    return found != NULL


cdef void release_result(Buffer* buffer) noexcept nogil:
    if SMALLEST_SPARE <= buffer.capacity <= LARGEST_SPARE:
        (<Buffer*>buffer.data)[0] = Buffer(buffer.data, 0, buffer.capacity)
        buffer.data = <u8*>exchange(&spare, buffer.data)
    release(buffer)


cdef void* allocate_table(Buffer* owner, size_t size) except NULL nogil:
    """Replaces what `owner` holds by `size` unset bytes, aligned for reading at random."""
    cdef size_t alignment = HUGE_PAGE if size >= HUGE_PAGE // 2 else CACHE_LINE
    release(owner)
    resize(owner, (size + SLACK + alignment - 1) // alignment * alignment + alignment)
    if alignment == HUGE_PAGE:
        advise_huge_pages(owner.data, owner.capacity)
    return owner.data + (-<size_t>owner.data & (alignment - 1))


@cython.final
cdef class Block:
    """Owns one buffer, and lends it to Python without a copy."""

    def __dealloc__(self):
        if self.is_result:
            release_result(&self.buffer)
        release(&self.buffer)

    def __getbuffer__(self, Py_buffer* view, int flags):
        reserve(&self.buffer, 0)
        PyBuffer_FillInfo(view, self, self.buffer.data, self.buffer.size, False, flags)


cdef class Kernel:
    """A base for objects whose tables live as long as they do."""

    def __cinit__(self):
        self.blocks = []

    cdef void* table(self, size_t size, int fill=0) except NULL:
        cdef Block block = Block()
        cdef void* start = allocate_table(&block.buffer, size)
        self.blocks.append(block)
        return memset(start, fill, size + SLACK)
