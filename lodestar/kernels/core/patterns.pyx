"""What Split and Replace look for."""

cimport cython
from libc.string cimport memchr, memcmp

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.memory cimport append_span, reserve
from lodestar.kernels.core.primitives cimport (
    Span, bits_at_least, highest_bit, lowest_bit, translate_eight, u64
)
from lodestar.kernels.core.utf8 cimport is_continuation, read_char, width_of
from lodestar.kernels.core.work cimport spend

# The classes of CharClasses.
cpdef enum:
    UNMATCHED
    ALONE
    RUN
    OTHER_RUN

# One bit for each of 64 bytes: whether it is of that class or a higher one.
ctypedef struct Levels:
    u64 alone, run, other_run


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


cdef inline int add_matches(u64 starts, u64 ends, size_t is_open, Span rest, Buffer* matches) except -1 nogil:
    """The masks count from the start of `rest`. A match is open, and takes all of that, until it is ended."""
    cdef Span* opened = <Span*>reserve(matches, 64 * sizeof(Span))
    cdef Span* ended = opened - is_open
    while starts:
        opened[0] = Span(rest.start + lowest_bit(starts), rest.end)
        opened, starts = opened + 1, starts & (starts - 1)
    while ends:
        ended.end = rest.start + lowest_bit(ends)
        ended, ends = ended + 1, ends & (ends - 1)
    matches.size = <u8*>opened - matches.data
    return 0


@cython.final
cdef class CharClasses(Pattern):
    """Matches each ALONE character, and each run of characters in one higher class."""

    cdef CodeTable classes
    # UNMATCHED beyond ASCII.
    cdef u8 byte_classes[256]

    def __init__(self, CodeTable classes not None):
        self.classes = classes
        self.never_empty = True
        for byte in range(0x80):
            self.byte_classes[byte] = classes.get(byte)

    def can_cut(self, Py_UCS4 before, Py_UCS4 after):
        cdef u32 kind = self.classes.get(before)
        return kind in (UNMATCHED, ALONE) or kind != self.classes.get(after)

    cdef inline Levels levels_of(self, const u8* text, const u8* byte_classes, u64 leads) noexcept nogil:
        cdef Levels levels = Levels(
            bits_at_least(byte_classes, ALONE), bits_at_least(byte_classes, RUN),
            bits_at_least(byte_classes, OTHER_RUN),
        )
        cdef u32 kind, width
        cdef u64 bits
        while leads:
            kind = self.classes.get(read_char(text + lowest_bit(leads), &width))
            bits, leads = (leads & -leads) * ((1U << width) - 1), leads & (leads - 1)
            levels.alone |= bits & -<u64>(kind >= ALONE)
            levels.run |= bits & -<u64>(kind >= RUN)
            levels.other_run |= bits & -<u64>(kind >= OTHER_RUN)
        return levels

    cdef int find(self, const u8* text, u32 start, u32 end, Buffer* matches, Work* work) except -1 nogil:
        """Takes windows of up to 63 bytes, which end before a character."""
        cdef u8 byte_classes[64]
        # `before` has the same for the byte before each, and `last` for the last of the window before.
        cdef Levels levels, before, last = Levels(0, 0, 0)
        cdef u64 leads, inner, within, edges
        cdef size_t size, at
        while start < end:
            leads = bits_at_least(text + start, 0xC0)
            inner = bits_at_least(text + start, 0x80) & ~leads
            size = end - start if end - start < 64 else highest_bit(~inner)
            within = (1ULL << size) - 1
            for at in range(0, size, 8):
                translate_eight(self.byte_classes, text + start + at, byte_classes + at)
            levels = self.levels_of(text + start, byte_classes, leads & within)
            before = Levels(
                levels.alone << 1 | last.alone, levels.run << 1 | last.run,
                levels.other_run << 1 | last.other_run,
            )
            edges = within & (
                levels.alone ^ before.alone | levels.run ^ before.run | levels.other_run ^ before.other_run
                | levels.alone & ~levels.run & ~inner
            )
            add_matches(edges & levels.alone, edges & before.alone, last.alone, Span(start, end), matches)
            last = Levels(before.alone >> size & 1, before.run >> size & 1, before.other_run >> size & 1)
            start += size
            spend(work, size)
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
