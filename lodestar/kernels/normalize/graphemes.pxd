# Extended grapheme clusters, by the rules of Unicode Standard Annex 29.

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.primitives cimport u8, u32
from lodestar.kernels.core.utf8 cimport read_char

# A character's entry: its break class in the low four bits, then its conjunct class, then one flag.
cdef enum:
    CR = 1
    LF = 2
    CONTROL = 3
    EXTEND = 4
    JOINER = 5
    REGIONAL = 6
    PREPEND = 7
    SPACING_MARK = 8
    LEAD = 9
    VOWEL = 10
    TAIL = 11
    OPEN_SYLLABLE = 12
    CLOSED_SYLLABLE = 13
    BREAK_MASK = 15
    CONSONANT = 1 << 4
    LINKER = 2 << 4
    CONJUNCT_MASK = 3 << 4
    PICTOGRAPH = 1 << 6


cdef inline bint always_joins(u32 before, u32 after) noexcept nogil:
    if after in (EXTEND, JOINER, SPACING_MARK) or before == PREPEND:
        return True
    if before == LEAD:
        return after in (LEAD, VOWEL, OPEN_SYLLABLE, CLOSED_SYLLABLE)
    if before in (VOWEL, OPEN_SYLLABLE):
        return after in (VOWEL, TAIL)
    return before in (TAIL, CLOSED_SYLLABLE) and after == TAIL


cdef inline u32 cluster_end(CodeTable table, const u8* text, u32 at, u32 end) noexcept nogil:
    """The end of the cluster that starts at `at`."""
    cdef u32 width, before, after
    cdef u32 entry = table.get(read_char(text + at, &width))
    cdef bint in_conjunct = False, linked = False, in_picture = False, lone_regional = False
    while True:
        at += width
        if at >= end:
            return end
        before = entry & BREAK_MASK
        if entry & CONJUNCT_MASK in (0, CONSONANT):
            in_conjunct, linked = entry & CONJUNCT_MASK == CONSONANT, False
        linked |= in_conjunct and entry & CONJUNCT_MASK == LINKER
        lone_regional = before == REGIONAL and not lone_regional
        in_picture = entry & PICTOGRAPH or (in_picture and before in (EXTEND, JOINER))

        entry = table.get(read_char(text + at, &width))
        after = entry & BREAK_MASK
        if CR <= before <= CONTROL or CR <= after <= CONTROL:
            if before != CR or after != LF:
                return at
        elif not (
            always_joins(before, after)
            or (linked and entry & CONJUNCT_MASK == CONSONANT)
            or (in_picture and before == JOINER and entry & PICTOGRAPH)
            or (lone_regional and after == REGIONAL)
        ):
            return at
        if before == JOINER:
            in_picture = False
