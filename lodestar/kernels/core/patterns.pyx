"""What Split and Replace look for."""

cimport cython
from libc.string cimport memchr, memcmp

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.memory cimport append_span, reserve
from lodestar.kernels.core.primitives cimport Span, likely
from lodestar.kernels.core.utf8 cimport is_continuation, read_char, width_of
from lodestar.kernels.core.work cimport BLOCK, spend

# The classes of CharClasses that are not runs.
cpdef enum:
    UNMATCHED = 0
    ALONE = 1


cdef class Pattern(Kernel):
    cdef int find(self, const u8* text, u32 start, u32 end, Buffer* matches, Work* work) except -1 nogil:
        """Appends the matches in a non-empty range, which is all that the pattern sees of the text."""
        return 0

    def can_cut(self, str before, str after):
        """Whether any text that is cut between two characters surely has the same matches."""
        return False


cdef class Literal(Pattern):
    """An exact string. The empty one matches between all characters, and at both ends."""

    def __init__(self, str literal):
        self.owner = literal.encode()
        self.data = self.owner
        self.size = len(self.owner)

    def can_cut(self, str before, str after):
        return self.size > 0 and (before + after).encode() not in self.owner

    cdef int find(self, const u8* text, u32 start, u32 end, Buffer* matches, Work* work) except -1 nogil:
        cdef const u8* found
        if self.size == 0:
            while start < end:
                append_span(matches, start, start)
                start += width_of(text[start])
            return append_span(matches, end, end)
        while start + self.size <= end:
            found = <const u8*>memchr(text + start, self.data[0], end - start - self.size + 1)
            if found == NULL:
                break
            start = found - text
            if memcmp(found, self.data, self.size) == 0:
                append_span(matches, start, start + self.size)
                start += self.size
            else:
                start += 1
        return 0


@cython.final
cdef class CharClasses(Pattern):
    """Matches each ALONE character, and each run of characters in one higher class."""

    cdef CodeTable classes

    def __init__(self, CodeTable classes not None):
        self.classes = classes
        self.never_empty = True

    def can_cut(self, Py_UCS4 before, Py_UCS4 after):
        cdef u32 kind = self.classes.get(before)
        return kind in (UNMATCHED, ALONE) or kind != self.classes.get(after)

    cdef int find(self, const u8* text, u32 start, u32 end, Buffer* matches, Work* work) except -1 nogil:
        cdef const u32* ascii_classes = self.classes.first_page
        cdef u32 at = start, previous = UNMATCHED, current, width, stop, boundary
        cdef Span* out
        while at < end:
            stop = min(end, at + BLOCK)
            out = <Span*>reserve(matches, (stop - at) * sizeof(Span))
            spend(work, stop - at)
            while at < stop:
                if likely(text[at] < 0x80):
                    current, width = ascii_classes[text[at]], 1
                else:
                    current = self.classes.get(read_char(text + at, &width))
                # Always write, and keep it only at a boundary: the ends of runs are too irregular to predict.
                boundary = (current != previous) | (current == ALONE)
                out[0] = Span(start, at)
                out += boundary & (previous != UNMATCHED)
                start += (at - start) & -boundary
                previous = current
                at += width
            matches.size = <u8*>out - matches.data
        if previous != UNMATCHED:
            append_span(matches, start, end)
        return 0


@cython.final
cdef class SpaceRuns(Pattern):
    """Two or more spaces, which converted SentencePiece models squeeze."""

    def can_cut(self, str before, str after):
        return before + after != "  "

    cdef int find(self, const u8* text, u32 start, u32 end, Buffer* matches, Work* work) except -1 nogil:
        cdef u32 at = start
        while at + 1 < end:
            start = at
            at += 1
            if (text[start] == 0x20) & (text[at] == 0x20):
                while at < end and text[at] == 0x20:
                    at += 1
                append_span(matches, start, at)
        return 0


cdef inline bint splits_char(const u8* text, u32 at, u32 end) noexcept nogil:
    return at < end and is_continuation(text[at])


# The start of Oniguruma's OnigRegion.
ctypedef struct Region:
    int allocated
    int count
    int* starts
    int* ends

ctypedef int (*Search)(void* regex, const u8* text, size_t size, size_t at, Region* region,
                       unsigned int options) noexcept nogil
ctypedef Region* (*NewRegion)() noexcept nogil
ctypedef void (*FreeRegion)(Region* region) noexcept nogil


@cython.final
cdef class Oniguruma(Pattern):
    """Drives a compiled expression over bytes that are encoded once, without the GIL.

    `engine` keeps the expression alive, gives the addresses of it and of three C functions, and turns an
    error code into an exception.
    """

    cdef object engine
    cdef void* regex
    cdef Search search
    cdef NewRegion new_region
    cdef FreeRegion free_region

    def __init__(self, engine):
        cdef size_t regex, search, new_region, free_region
        regex, search, new_region, free_region = engine.addresses
        self.engine = engine
        self.regex = <void*>regex
        self.search = <Search>search
        self.new_region = <NewRegion>new_region
        self.free_region = <FreeRegion>free_region

    cdef int find(self, const u8* text, u32 start, u32 end, Buffer* matches, Work* work) except -1 nogil:
        cdef Region* region = self.new_region()
        cdef u32 at = start, first, last
        cdef bint after_match = False
        cdef int status
        if region == NULL:
            with gil:
                raise MemoryError
        try:
            while at <= end:
                status = self.search(self.regex, text + start, end - start, at - start, region, 0)
                if status == -1:
                    break
                if status < 0:
                    with gil:
                        raise self.engine.error(status)
                first, last = start + region.starts[0], start + region.ends[0]
                if not at <= first <= last or splits_char(text, first, end) or splits_char(text, last, end):
                    with gil:
                        raise self.engine.error(None)
                if last == at and after_match:
                    # An empty match that touches the previous match does not count.
                    at += width_of(text[at]) if at < end else 1
                    after_match = False
                    continue
                append_span(matches, first, last)
                spend(work, 64 + last - at)
                at = last
                after_match = True
        finally:
            self.free_region(region)
        return 0
