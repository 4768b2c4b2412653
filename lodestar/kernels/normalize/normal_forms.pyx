"""NFC, NFD, NFKC and NFKD, over tables that the caller pins."""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.memory cimport Buffer, append, extend, reserve, scratch
from lodestar.kernels.core.pairs cimport PairTable, look_up
from lodestar.kernels.core.primitives cimport NONE, bits_at_least, lowest_bit, u8, u32, u64
from lodestar.kernels.core.text cimport Draft, Text, align_by_position, require_anchor
from lodestar.kernels.core.utf8 cimport count_chars, previous_char, read_char, write_char
from lodestar.kernels.core.work cimport CHANGES, CHARS, SORTED_CHARS, Work, spend
from lodestar.kernels.normalize.normalizers cimport Normalizer

# A character's entry: its combining class, a flag, and where its decomposition starts (0 for none).
cpdef enum:
    CLASS_MASK = 0xFF
    # The character may change, move, or join the one before it.
    UNSTABLE = 0x100
    DECOMPOSITION_SHIFT = 9

cdef enum:
    SYLLABLES = 0xAC00
    LEADS = 0x1100
    VOWELS = 0x1161
    TAILS = 0x11A7
    LEAD_COUNT = 19
    VOWEL_COUNT = 21
    TAIL_COUNT = 28
    SYLLABLE_COUNT = LEAD_COUNT * VOWEL_COUNT * TAIL_COUNT
    FEW_MARKS = 16

ctypedef struct Char:
    u32 code
    u32 combining_class
    # As `align_by_position` reads it. It travels with the character when marks are reordered.
    int32_t change


cdef inline bint within(u32 code, u32 first, u32 count) noexcept nogil:
    return code - first < count


cdef int sort_marks(Char* marks, size_t count, Work* work) except -1 nogil:
    """A stable sort by combining class, linear in a long run."""
    cdef size_t index, at, total = 0
    cdef size_t places[256]
    cdef Char mark
    if count <= FEW_MARKS:
        for index in range(1, count):
            mark = marks[index]
            at = index
            while at and marks[at - 1].combining_class > mark.combining_class:
                marks[at] = marks[at - 1]
                at -= 1
            marks[at] = mark
        return 0
    cdef Char* spare = <Char*>scratch(&work.buffers[<int>SORTED_CHARS], count * sizeof(Char))
    memset(places, 0, sizeof(places))
    for index in range(count):
        places[marks[index].combining_class] += 1
    for index in range(256):
        places[index], total = total, total + places[index]
    for index in range(count):
        spend(work, 1)
        spare[places[marks[index].combining_class]] = marks[index]
        places[marks[index].combining_class] += 1
    memcpy(marks, spare, count * sizeof(Char))
    return 0


@cython.final
cdef class NormalForm(Normalizer):
    """`entries` are ranges with their classes and flags. A character that decomposes is unstable too, unless
    it is in `stable`. Without `compositions` it is a D form.
    """

    cdef CodeTable entries
    # Runs of code points, each ended by a zero.
    cdef u32* decompositions
    cdef PairTable compositions
    cdef bint composes
    # No unstable character starts with a lower byte.
    cdef u8 first_lead

    def __init__(self, list entries, dict decompositions, set stable, PairTable compositions):
        self.compositions = compositions
        self.composes = compositions is not None
        cdef size_t place = 1, room = place + len(decompositions) + sum(map(len, decompositions.values()))
        cdef str parts
        cdef Py_UCS4 part
        self.decompositions = <u32*>self.table(room * sizeof(u32))
        rows = list(entries)
        for code, parts in decompositions.items():
            rows.append((code, code, place << DECOMPOSITION_SHIFT | (0 if code in stable else UNSTABLE)))
            for part in parts:
                self.decompositions[place] = part
                place += 1
            place += 1
        self.entries = CodeTable(rows, as_bits=True)
        cdef u32 first = 0x80
        while first < 0x800 and not self.entries.get(first) & UNSTABLE:
            first += 1
        self.first_lead = 0xC0 | first >> 6

    cdef inline int push(self, Buffer* chars, u32 code, int32_t change) except -1 nogil:
        (<Char*>extend(chars, sizeof(Char)))[0] = Char(code, self.entries.get(code) & CLASS_MASK, change)
        return 0

    cdef inline int decompose(self, u32 code, Buffer* chars) except -1 nogil:
        cdef u32 index, first = self.entries.get(code) >> DECOMPOSITION_SHIFT
        if first:
            index = first
            while self.decompositions[index]:
                self.push(chars, self.decompositions[index], index > first)
                index += 1
        elif within(code, SYLLABLES, SYLLABLE_COUNT):
            index = code - SYLLABLES
            self.push(chars, LEADS + index // (VOWEL_COUNT * TAIL_COUNT), 0)
            self.push(chars, VOWELS + index // TAIL_COUNT % VOWEL_COUNT, 1)
            if index % TAIL_COUNT:
                self.push(chars, TAILS + index % TAIL_COUNT, 1)
        else:
            self.push(chars, code, 0)
        return 0

    cdef inline u32 composite(self, u32 first, u32 second) noexcept nogil:
        if within(first, LEADS, LEAD_COUNT) and within(second, VOWELS, VOWEL_COUNT):
            return SYLLABLES + ((first - LEADS) * VOWEL_COUNT + second - VOWELS) * TAIL_COUNT
        if within(first, SYLLABLES, SYLLABLE_COUNT) and within(second, TAILS + 1, TAIL_COUNT - 1):
            return first + second - TAILS if (first - SYLLABLES) % TAIL_COUNT == 0 else NONE
        return look_up(&self.compositions.index, first, second).result

    cdef size_t compose(self, Char* chars, size_t count) noexcept nogil:
        cdef Char* starter = NULL
        cdef size_t index, kept = 0
        cdef u32 code
        cdef Char current
        for index in range(count):
            current = chars[index]
            if starter != NULL and (
                starter == chars + kept - 1 or chars[kept - 1].combining_class < current.combining_class
            ):
                code = self.composite(starter.code, current.code)
                if code != NONE:
                    starter.code = code
                    starter.change += current.change - 1
                    continue
            if current.combining_class == 0:
                starter = chars + kept
            chars[kept] = current
            kept += 1
        return kept

    cdef int rewrite(self, Draft* draft, Work* work) except -1 nogil:
        """Orders, composes and writes the decomposed characters."""
        cdef Char* chars = <Char*>work.buffers[<int>CHARS].data
        cdef size_t index, first = 0, count = work.buffers[<int>CHARS].size // sizeof(Char)
        for index in range(count + 1):
            spend(work, 1)
            if index == count or chars[index].combining_class == 0:
                if index > first + 1:
                    sort_marks(chars + first, index - first, work)
                first = index + 1
        if self.composes:
            count = self.compose(chars, count)
        reserve(draft.bytes, 4 * count)
        for index in range(count):
            spend(work, 1)
            draft.bytes.size += write_char(draft.bytes.data + draft.bytes.size, chars[index].code)
            if draft.spans != NULL:
                append(&work.buffers[<int>CHANGES], &chars[index].change, sizeof(int32_t))
        return 0

    cdef int keep(self, const u8* data, u32 size, Draft* draft, Work* work) except -1 nogil:
        cdef size_t zeros
        append(draft.bytes, data, size)
        if draft.spans != NULL:
            zeros = count_chars(data, size) * sizeof(int32_t)
            memset(extend(&work.buffers[<int>CHANGES], zeros), 0, zeros)
        return 0

    cdef inline u32 next_unstable(self, const u8* data, u32 at, u32 size) noexcept nogil:
        cdef u32 width, lead
        cdef u64 leads
        while at < size:
            leads = bits_at_least(data + at, self.first_lead)
            while leads and (lead := at + lowest_bit(leads)) < size:
                if self.entries.get(read_char(data + lead, &width)) & UNSTABLE:
                    return lead
                leads &= leads - 1
            at += 64
        return size

    cdef int apply(self, Text* text, Draft* draft, Work* work) except -1 nogil:
        require_anchor(text)
        cdef const u8* data = text.data
        cdef Buffer* chars = &work.buffers[<int>CHARS]
        cdef u32 at = 0, copied = 0, start, width, code
        work.buffers[<int>CHANGES].size = 0
        while (at := self.next_unstable(data, at, text.size)) < text.size:
            # Only a run of unstable characters changes, with the one before it that they may join.
            start = previous_char(data, at) if self.composes and at > copied else at
            self.keep(data + copied, start - copied, draft, work)
            chars.size = 0
            copied = start
            while copied < text.size:
                code = read_char(data + copied, &width)
                if copied > at and not self.entries.get(code) & UNSTABLE:
                    break
                self.decompose(code, chars)
                spend(work, 4)
                copied += width
            self.rewrite(draft, work)
            at = copied
        if copied == 0:
            return 0
        self.keep(data + copied, text.size - copied, draft, work)
        if draft.spans != NULL:
            align_by_position(text, &work.buffers[<int>CHANGES], draft)
        return 1

    def can_cut(self, str before, Py_UCS4 after):
        return not self.entries.get(after) & UNSTABLE
