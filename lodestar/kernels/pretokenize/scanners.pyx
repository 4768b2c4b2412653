"""Dedicated scanners for the split patterns in wide use.

Each pattern has a scalar rule that gives the end of the piece that starts at a position. That rule is the
definition, and the portable path. Where vectors are at hand, bit masks find the pieces in a window of up to
63 bytes at once. A window needs only a few carried bits of the one before, so many are under way together.
The rule takes the end of the text, and the rare places that the masks leave in doubt.
"""

cimport cython

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.memory cimport Buffer, append_span
from lodestar.kernels.core.patterns cimport Pattern
from lodestar.kernels.core.primitives cimport Masks, classify, highest_bit, likely, lowest_bit, u8, u32, u64
from lodestar.kernels.core.utf8 cimport previous_char, read_char
from lodestar.kernels.core.work cimport BLOCK, Work, spend
from lodestar.kernels.pretokenize.starts cimport MAX_MASKS, Starts, add_ended

from lodestar.kernels.core.work import uses_vectors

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

# In each mask, one bit for each byte from `base` on.
ctypedef struct Window:
    u32 base
    # It ends before a character, and not within a run of digits.
    u32 size
    u64 starts
    # Where the masks cannot tell. From the first of these on, nothing is known.
    u64 doubts

# All the bytes of a character are in its classes. Only for o200k, a letter is `upper`, `lower` or both.
ctypedef struct Classes:
    u64 letter, upper, lower, mark, other

# Whether the last byte of the window before was each of these.
ctypedef struct Carries:
    u64 letter, other, space, white, newline, prefix, absorbed, indent, lowered, caseless

# Cython cannot give a function attributes, but it keeps those of an earlier declaration.
cdef extern from *:
    """
    LODE_VECTORS static size_t judge_windows(void *, const uint8_t *, uint32_t, void *, void *);
    """

cdef bint VECTORS = uses_vectors()


cdef inline bint is_newline(u8 byte) noexcept nogil:
    return byte == 0x0A or byte == 0x0D


cdef inline bint is_ascii_white(u8 byte) noexcept nogil:
    return byte == 0x20 or 0x09 <= byte <= 0x0D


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


cdef inline u64 after(u64 mask, u64* carry, u32 size) noexcept nogil:
    """The bytes that follow one in the mask. The carry comes from the last window and goes to the next."""
    mask = mask << 1 | carry[0]
    carry[0] = mask >> size & 1
    return mask


cdef inline u64 runs_from(u64 starts, u64 mask) noexcept nogil:
    """The bytes of the mask from each start in it to the end of that run. An addition carries that far."""
    starts &= mask
    return ((starts + mask) ^ mask | starts) & mask


cdef inline void add_case_changes(const Classes* classes, Carries* carries, u32 size,
                                  Window* window) noexcept nogil:
    """In o200k, a capital starts a word if the one before it has had a small letter.

    After letters without case it may or may not, by what follows.
    """
    cdef u64 capitals = classes.upper & ~classes.lower
    cdef u64 lowered = runs_from(classes.lower & ~classes.upper | carries.lowered, classes.lower)
    window.starts |= capitals & after(lowered, &carries.lowered, size)
    window.doubts |= capitals & after(classes.lower & ~lowered, &carries.caseless, size)


@cython.final
cdef class Scanner(Pattern):
    """`max_digits`, 1 or 3, bounds a number in the Llama-3 and o200k families. With `whole_tail`, white space
    at the very end is one piece even if it holds a line break. Without `contractions`, o200k's words take
    none.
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

    cdef inline Classes classes_in(self, int family, const u8* text, const Masks* masks, u64 leads,
                                   Window* window) noexcept nogil:
        """Beyond ASCII, a character is looked up. Digits and white space are rare there, and in doubt."""
        cdef u64 bits, wide_other = 0
        cdef u32 kind, width
        cdef Classes classes = Classes(0, masks.upper, masks.letter & ~masks.upper, 0, 0)
        while leads:
            kind = self.classes.get(read_char(text + lowest_bit(leads), &width))
            bits = (leads & -leads) * ((1U << width) - 1)
            leads &= leads - 1
            if family == O200K:
                classes.upper |= bits & -<u64>(kind & UPPER != 0)
                classes.lower |= bits & -<u64>(kind & LOWER != 0)
            if likely(kind & LETTER):
                continue
            if kind & LOWER:
                classes.mark |= bits
            elif kind & OTHER:
                wide_other |= bits
            else:
                window.doubts |= bits
        classes.letter = masks.letter | masks.wide & ~wide_other
        classes.other = ~(classes.letter | masks.digit | masks.white)
        return classes

    cdef inline void take_contractions(self, int family, const u8* text, u32 end, u64 apostrophes,
                                       u64 unclear, Window* window) noexcept nogil:
        """No piece starts within a contraction, and one starts after it. Before `unclear`, it is in doubt."""
        cdef u32 at, stop
        while apostrophes:
            at, apostrophes = lowest_bit(apostrophes), apostrophes & (apostrophes - 1)
            stop = contraction_end(text, window.base + at, end, family != GPT2) - window.base
            if stop == at:
                continue
            if stop >= window.size or unclear >> stop & 1:
                window.doubts |= 1ULL << at
                return
            # In o200k it belongs to the word before it.
            at += family != O200K
            window.starts = window.starts & ~((1ULL << stop) - (1ULL << at)) | 1ULL << stop

    cdef inline void judge(self, int family, const u8* text, u32 end, Carries* carries,
                           Window* window) noexcept nogil:
        """Fills in the window that starts at its base. What it says of bytes past `end` means nothing."""
        cdef Masks masks
        classify(text + window.base, &masks)
        cdef u64 inner = masks.wide & ~masks.lead, digit = masks.digit, white = masks.white
        cdef u64 more_digits = digit & digit << 1
        cdef u32 size = highest_bit(~(inner | more_digits) | 1)
        window.doubts = 0
        if size == 0:
            size, window.doubts = 63, 1ULL << 62
        cdef u64 within = (1ULL << min(size, end - window.base)) - 1
        cdef u64 leads = masks.lead & within
        cdef Classes classes = self.classes_in(family, text + window.base, &masks, leads, window)

        cdef u64 after_letter = after(classes.letter, &carries.letter, size)
        cdef u64 after_other = after(classes.other, &carries.other, size)
        cdef u64 after_space = after(masks.space, &carries.space, size)
        cdef u64 words = classes.letter & ~after_letter, numbers = digit & ~more_digits
        cdef u64 symbols = classes.other & ~after_other & ~after_space
        cdef u64 gaps = white & ~after(white, &carries.white, size), last_white = white & ~white >> 1
        cdef u64 blank = white & ~masks.newline, after_newline, prefixes, absorbed, after_absorbed, indent
        if family == GPT2:
            window.starts = symbols | (words | numbers) & ~after_space | gaps | last_white
        else:
            # A blank, or a symbol that starts a piece, is the prefix of a word that follows it.
            prefixes = blank | symbols | runs_from(symbols << 1, inner)
            words &= ~after(prefixes, &carries.prefix, size)
            # Line breaks that follow symbols belong to them.
            absorbed = runs_from(after_other | carries.absorbed, masks.newline)
            after_absorbed = after(absorbed, &carries.absorbed, size)
            after_newline = after(masks.newline, &carries.newline, size)
            gaps = gaps & ~absorbed | blank & (after_newline | last_white)
            # Blanks after a line break start no piece if another line break follows them.
            indent = runs_from(after_newline & ~after_absorbed | carries.indent, blank)
            window.doubts |= masks.newline & after(indent, &carries.indent, size)
            window.starts = symbols | words | gaps | self.digit_groups(numbers, digit)
            if family == O200K:
                window.doubts |= masks.slash & after_absorbed | classes.mark & ~after_letter
                add_case_changes(&classes, carries, size, window)

        window.size = size
        if family != O200K:
            self.take_contractions(family, text, end, masks.apostrophe & symbols & within, 0, window)
        elif self.contractions:
            self.take_contractions(
                family, text, end, masks.apostrophe & after_letter & within,
                classes.letter | masks.apostrophe, window,
            )
        window.starts &= within
        window.doubts &= within

    cdef inline u64 digit_groups(self, u64 numbers, u64 digit) noexcept nogil:
        """Where the groups start, given where the runs of digits do."""
        if self.max_digits == 1:
            return digit
        cdef u64 groups = numbers, fourth = digit & digit << 1 & digit << 2
        while numbers := numbers << 3 & fourth:
            groups |= numbers
        return groups

    cdef inline size_t judge_all(self, int family, const u8* text, u32 end, Window* last,
                                 Starts* found) noexcept nogil:
        """Judges the windows after `last` until one has a doubt. Returns how many it has put in `found`."""
        cdef Carries carries = Carries(0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
        cdef Window window = last[0]
        cdef size_t count = 0
        while count < MAX_MASKS and window.base + window.size < end and not window.doubts:
            window.base += window.size
            self.judge(family, text, end, &carries, &window)
            found[count] = Starts(window.starts, window.base)
            count += 1
        last[0] = window
        return count

    cdef u32 find_by_masks(self, const u8* text, u32* start, u32 end, Buffer* matches) except 0 nogil:
        """Moves `start` past the pieces that the masks are sure of. Returns the place just past a doubt."""
        cdef Starts found[<int>MAX_MASKS]
        cdef Window window = Window(start[0], 0, 0, 0)
        cdef size_t count = judge_windows(<void*>self, text, end, &window, found)
        found[0].bits &= ~1ULL
        cdef u32 doubt = min(window.base + lowest_bit(window.doubts | 1ULL << window.size), end)

        # A piece's start depends on nothing past the next character that is not white space.
        cdef u32 sure = doubt
        while sure > start[0] and is_ascii_white(text[sure - 1]):
            sure -= 1
        while count and found[count - 1].base >= sure:
            count -= 1
        if count:
            found[count - 1].bits &= (1ULL << (sure - found[count - 1].base)) - 1
        add_ended(found, count, start, matches)
        return doubt + 1

    cdef int find(self, const u8* text, u32 start, u32 end, Buffer* matches, Work* work) except -1 nogil:
        cdef u32 at, stop
        while start < end:
            at = start
            stop = self.find_by_masks(text, &start, end, matches) if VECTORS else start + BLOCK
            spend(work, stop - at)
            while start < min(stop, end):
                if self.family == GPT2:
                    at = self.gpt2_end(text, start, end)
                elif self.family == LLAMA3:
                    at = self.llama3_end(text, start, end)
                else:
                    at = self.o200k_end(text, start, end)
                append_span(matches, start, at)
                start = at
        return 0


cdef size_t judge_windows "judge_windows"(void* scanner, const u8* text, u32 end, void* last,
                                          void* found) noexcept nogil:
    """`judge_all`, compiled for each family apart and with vector instructions."""
    if (<Scanner>scanner).family == GPT2:
        return (<Scanner>scanner).judge_all(GPT2, text, end, <Window*>last, <Starts*>found)
    if (<Scanner>scanner).family == LLAMA3:
        return (<Scanner>scanner).judge_all(LLAMA3, text, end, <Window*>last, <Starts*>found)
    return (<Scanner>scanner).judge_all(O200K, text, end, <Window*>last, <Starts*>found)
