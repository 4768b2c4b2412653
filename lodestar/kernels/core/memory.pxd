from libc.string cimport memcpy

from lodestar.kernels.core.primitives cimport Span, likely, store32, u8, u32

cdef enum:
    # Bytes that may be read or written past a buffer's end, so that loops move several at a time.
    SLACK = 128

ctypedef struct Buffer:
    u8* data
    size_t size
    size_t capacity

cdef int grow(Buffer* buffer, size_t extra) except -1 nogil
cdef void release(Buffer* buffer) noexcept nogil
cdef int reserve_result(Buffer* buffer, size_t size) except -1 nogil
cdef void release_result(Buffer* buffer) noexcept nogil
cdef void* allocate_table(Buffer* owner, size_t size) except NULL nogil


cdef class Block:
    cdef Buffer buffer
    cdef bint is_result


cdef class Kernel:
    cdef list blocks
    cdef void* table(self, size_t size, int fill=*) except NULL


cdef inline u8* reserve(Buffer* buffer, size_t extra) except NULL nogil:
    """Makes room for `extra` more bytes, and returns where they go."""
    if not likely(buffer.size + extra + SLACK <= buffer.capacity):
        grow(buffer, extra)
    return buffer.data + buffer.size


cdef inline void* scratch(Buffer* buffer, size_t size) except NULL nogil:
    """Empties the buffer and returns room for `size` bytes."""
    buffer.size = 0
    return reserve(buffer, size)


cdef inline void* extend(Buffer* buffer, size_t size) except NULL nogil:
    """Adds `size` bytes for the caller to fill."""
    cdef u8* room = reserve(buffer, size)
    buffer.size += size
    return room


cdef inline int append(Buffer* buffer, const void* source, size_t size) except -1 nogil:
    if size:
        memcpy(extend(buffer, size), source, size)
    return 0


cdef inline void copy_over(void* target, const void* source, size_t size) noexcept nogil:
    """With slack behind both, a short copy is a single one of fixed size."""
    if likely(size <= 32):
        memcpy(target, source, 32)
    else:
        memcpy(target, source, size)


cdef inline int append_over(Buffer* buffer, const void* source, size_t size) except -1 nogil:
    """`append` for sources with slack behind them."""
    copy_over(extend(buffer, size), source, size)
    return 0


cdef inline int append_u32(Buffer* buffer, u32 value) except -1 nogil:
    store32(extend(buffer, 4), value)
    return 0


cdef inline int append_span(Buffer* buffer, u32 start, u32 end) except -1 nogil:
    (<Span*>extend(buffer, sizeof(Span)))[0] = Span(start, end)
    return 0


cdef inline size_t span_count(const Buffer* buffer) noexcept nogil:
    return buffer.size // sizeof(Span)
