"""Dedicated scanners for the split patterns in wide use.

Each pattern has a scalar rule that gives the end of the piece that starts at a position. That rule is the
definition, and the portable path. Where vectors are at hand, bit masks find the pieces of up to 64 bytes at
once, and hand whatever they cannot settle back to the rule.
"""

cimport cython

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.memory cimport Buffer, reserve
from lodestar.kernels.core.patterns cimport Pattern
from lodestar.kernels.core.primitives cimport (
    Masks, Span, classify, has_masks, highest_bit, likely, lowest_bit, u8, u32, u64
)
from lodestar.kernels.core.utf8 cimport previous_char, read_char
from lodestar.kernels.core.work cimport BLOCK, Work, spend

import os

# The families of patterns.
cpdef enum:
    GPT2
    LLAMA3
    O200K

# A character's class is one of the first four, and for o200k's word shapes any of the last two.
cpdef enum:
    LETTER = 1
    NUMBER = 2
    WHITE = 4
    OTHER = 8
    UPPER = 16
    LOWER = 32

cdef bint VECTORS = has_masks() and os.environ.get("LODESTAR_PORTABLE") != "1"


def uses_vectors():
    return VECTORS


cdef inline bint is_newline(u8 byte) noexcept nogil:
    return byte == 0x0A or byte == 0x0D


cdef inline u32 contraction_end(const u8* text, u32 at, u32 end, bint any_case) noexcept nogil:
    """Past 's, 't, 're, 've, 'm, 'll or 'd at `at`; else `at` itself."""
    if at + 1 >= end or text[at] != 0x27:
        return at
    cdef u8 fold = 0x20 if any_case else 0
    cdef u8 first = text[at + 1] | fold, second = text[at + 2] | fold
    if first in b"stmd":
        return at + 2
    if at + 2 >= end:
        return at
    if (first in b"rv" and second == c"e") or (first == c"l" and second == c"l"):
        return at + 3
    # U+017F, the long s, folds to s.
    return at + 3 if any_case and text[at + 1] == 0xC5 and text[at + 2] == 0xBF else at


cdef inline Span* write_pieces(Span* out, u32 base, u64 starts) noexcept nogil:
    """The pieces from `base` up to the last of `starts`, which count from there."""
    cdef u32 start = base
    while starts:
        out[0] = Span(start, base + lowest_bit(starts))
        start, starts = out.end, starts & (starts - 1)
        out += 1
    return out


@cython.final
cdef class Scanner(Pattern):
    """`max_digits` bounds a number in the Llama-3 and o200k families. With `whole_tail`, white space at the
    very end is one piece even if it holds a line break. Without `contractions`, o200k's words take none.
    """

    cdef CodeTable classes
    cdef int family
    cdef u32 max_digits
    cdef bint whole_tail, contractions

    def __init__(self, CodeTable classes not None, int family, u32 max_digits=3, *, bint whole_tail=False,
                 bint contractions=True):
        self.classes = classes
        self.never_empty = self.tiles = True
        self.family = family
        self.max_digits = max_digits
        self.whole_tail, self.contractions = whole_tail, contractions

    cdef inline u32 class_at(self, const u8* text, u32 at, u32 end, u32* width) noexcept nogil:
        if at >= end:
            width[0] = 0
            return 0
        if likely(text[at] < 0x80):
            width[0] = 1
            return self.classes.first_page[text[at]]
        return self.classes.get(read_char(text + at, width))

    cdef inline u32 run_end(self, const u8* text, u32 at, u32 end, u32 wanted) noexcept nogil:
        cdef u32 width
        while self.class_at(text, at, end, &width) & wanted:
            at += width
        return at

    cdef inline u32 white_end(self, const u8* text, u32 start, u32 end) noexcept nogil:
        """A run of white space ends after its last line break, or leaves its last character to a word."""
        cdef u32 at, stop = self.run_end(text, start, end, WHITE)
        if self.family != GPT2 and not (self.whole_tail and stop == end):
            at = stop
            while at > start:
                if is_newline(text[at - 1]):
                    return at
                at -= 1
        if stop == end:
            return stop
        at = previous_char(text, stop)
        return at if at > start else stop

    cdef inline u32 gpt2_end(self, const u8* text, u32 start, u32 end) noexcept nogil:
        cdef u32 width, at = contraction_end(text, start, end, False)
        if at > start:
            return at
        at += text[at] == 0x20
        cdef u32 kind = self.class_at(text, at, end, &width) & (LETTER | NUMBER | OTHER)
        return self.run_end(text, at + width, end, kind) if kind else self.white_end(text, start, end)

    cdef inline u32 llama3_end(self, const u8* text, u32 start, u32 end) noexcept nogil:
        cdef u32 width, at = contraction_end(text, start, end, True)
        if at > start:
            return at
        cdef u32 kind = self.class_at(text, start, end, &width)
        if not kind & NUMBER and not is_newline(text[start]):
            at = self.run_end(text, start + width, end, LETTER)
            if kind & LETTER or at > start + width:
                return at
        return self.wordless_end(text, start, end, kind)

    cdef inline u32 wordless_end(self, const u8* text, u32 start, u32 end, u32 kind) noexcept nogil:
        """The alternatives that Llama-3 and o200k share: digits, punctuation, white space."""
        cdef u32 width, _digit, at = start
        if kind & NUMBER:
            for _digit in range(self.max_digits):
                if self.class_at(text, at, end, &width) & NUMBER:
                    at += width
            return at
        at += text[at] == 0x20
        if not self.class_at(text, at, end, &width) & OTHER:
            return self.white_end(text, start, end)
        at = self.run_end(text, at + width, end, OTHER)
        while at < end and (is_newline(text[at]) or (self.family == O200K and text[at] == c"/")):
            at += 1
        return at

    cdef inline u32 cased_end(self, const u8* text, u32 at, u32 end, u32* upper_end) noexcept nogil:
        """The end of UPPER* LOWER+ from `at`, giving back as few characters as it must; 0 if none."""
        cdef u32 width, last_lower = 0
        cdef u32 kind = self.class_at(text, at, end, &width)
        while kind & UPPER:
            at += width
            if kind & LOWER:
                last_lower = at
            kind = self.class_at(text, at, end, &width)
        upper_end[0] = at
        return self.run_end(text, at, end, LOWER) if kind & LOWER else last_lower

    cdef inline u32 o200k_end(self, const u8* text, u32 start, u32 end) noexcept nogil:
        cdef u32 width, upper_end, unused
        cdef u32 kind = self.class_at(text, start, end, &width)
        cdef bint prefixed = not kind & (LETTER | NUMBER) and not is_newline(text[start])
        cdef u32 first = start + width if prefixed else start
        cdef u32 at = self.cased_end(text, first, end, &upper_end)
        if at == 0 and prefixed and kind & LOWER:
            # A mark may be the optional prefix or the word itself.
            at = self.cased_end(text, start, end, &unused)
        if at == 0 and upper_end > first:
            at = upper_end
        if at == 0:
            return self.wordless_end(text, start, end, kind)
        return contraction_end(text, at, end, True) if self.contractions else at

    cdef inline u64 masked_starts(self, const u8* text, u32 size, u32* doubt) noexcept nogil:
        """Bits for the pieces that start in the next 64 bytes, given that one starts at `text`.

        `doubt` gets the first position that the masks cannot settle. A piece's start depends on nothing
        past the next character that is not white space, so starts are given up to the last such before it.
        """
        cdef Masks masks
        classify(text, &masks)
        # Beyond ASCII the masks take letters only: any other character is a doubt.
        cdef u64 letter = masks.letter | masks.wide, digit = masks.digit, white = masks.white
        cdef u64 lower = letter & ~masks.upper
        cdef u64 other = ~(letter | digit | white), after_space = masks.space << 1
        cdef u64 other_starts = other & ~(other << 1) & ~after_space
        # A contraction's apostrophe follows no space and no punctuation.
        cdef u64 doubts = masks.apostrophe & other_starts & letter >> 1 | 1ULL << min(size, 63U)
        cdef u64 leads = masks.lead & ((doubts & -doubts) - 1)
        cdef u32 width, telling = LETTER | UPPER if self.family == O200K else LETTER
        while leads and self.classes.get(read_char(text + lowest_bit(leads), &width)) & telling == LETTER:
            leads &= leads - 1
        doubts |= leads

        cdef u64 starts, blank, absorbed
        if self.family == GPT2:
            starts = other_starts | (letter & ~(letter << 1) | digit & ~(digit << 1)) & ~after_space
            starts |= white & ~(white << 1) | white & ~white >> 1
        else:
            blank = white & ~masks.newline
            # The carry runs through the line breaks that follow punctuation, which belong to it.
            absorbed = ((masks.newline + (masks.newline & other << 1)) ^ masks.newline) & masks.newline
            starts = other_starts | letter & ~((letter | blank | other_starts) << 1)
            starts |= digit if self.max_digits == 1 else digit & ~(digit << 1)
            starts |= white & ~(white << 1) & ~absorbed | blank & (masks.newline << 1 | ~white >> 1)
            doubts |= blank & masks.newline >> 1
            if self.max_digits != 1:
                doubts |= digit & digit << 1 & digit << 2 & digit << 3
            if self.family == O200K:
                starts |= masks.upper & lower << 1
                doubts |= other & absorbed << 1
        doubt[0] = lowest_bit(doubts)
        cdef u64 solid = ~white & ((1ULL << doubt[0]) - 1)
        return starts & ((2ULL << highest_bit(solid | 1)) - 2)

    cdef int find(self, const u8* text, u32 start, u32 end, Buffer* matches, Work* work) except -1 nogil:
        cdef u32 at, stop, doubt, base = 0
        cdef u32 scalar_until = 0 if VECTORS else end
        cdef u64 found, starts = 0
        cdef Span* out
        while start < end:
            stop = min(end, start + BLOCK)
            out = <Span*>reserve(matches, (stop - start + 64) * sizeof(Span))
            spend(work, stop - start)
            while start < stop:
                if start >= scalar_until:
                    # Each step's masks wait for the last step's, so its pieces are written out meanwhile.
                    found = self.masked_starts(text + start, end - start, &doubt)
                    out = write_pieces(out, base, starts)
                    base, starts = start, found
                    start += highest_bit(starts | 1)
                    if doubt == 63 and starts:
                        continue
                    out, starts = write_pieces(out, base, starts), 0
                    scalar_until = base + doubt + 1
                if self.family == GPT2:
                    at = self.gpt2_end(text, start, end)
                elif self.family == LLAMA3:
                    at = self.llama3_end(text, start, end)
                else:
                    at = self.o200k_end(text, start, end)
                out[0] = Span(start, at)
                out += 1
                start = at
            out, starts = write_pieces(out, base, starts), 0
            matches.size = <u8*>out - matches.data
        return 0
