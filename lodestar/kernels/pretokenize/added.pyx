"""Finds added tokens: leftmost, then longest. A match that its flags reject still hides shorter ones.

There is also a search that takes the longest token first, wherever it is.
"""

cimport cython
from libc.string cimport memchr

from lodestar.kernels.core.memory cimport append, extend
from lodestar.kernels.core.primitives cimport NONE, bits_among, lowest_bit, u64
from lodestar.kernels.core.utf8 cimport (
    count_chars, previous_char, read_char, skip_white_space, skip_white_space_back
)
from lodestar.kernels.core.vocabulary cimport Vocabulary
from lodestar.kernels.core.work cimport MATCHES, spend

from lodestar.spec.tables import Texts

cdef enum:
    # With more first bytes than this, a look-up for each byte is quicker than vectors.
    FEW_STARTS = 6


cdef inline int add_segment(Buffer* segments, u32 id, u32 start, u32 end) except -1 nogil:
    if start < end:
        (<Segment*>extend(segments, sizeof(Segment)))[0] = Segment(id, start, end)
    return 0


cdef inline bint is_ascii_space(u8 byte) noexcept nogil:
    return byte == 0x20 or 0x09 <= byte <= 0x0D


@cython.final
cdef class AddedTokens(Kernel):
    """Each rule is (id, single_word, lstrip, rstrip, ignored). `word_chars` is only read for single_word.

    With `in_order`, each token is sought in the whole text before the next, and strips only ASCII white
    space. The longer tokens must then come first, and none may be ignored.
    """

    def __init__(self, list texts, list rules, CodeTable word_chars not None, bint in_order=False):
        self.in_order = in_order
        self.trie = Trie(Vocabulary(Texts(texts)))
        self.word_chars, self.longest = word_chars, max(map(len, texts), default=0)
        self.rules = <AddedRule*>self.table(len(rules) * sizeof(AddedRule))
        for index, (id, single_word, lstrip, rstrip, ignored) in enumerate(rules):
            self.rules[index] = AddedRule(id, single_word, lstrip, rstrip, ignored)
        for byte in range(0xFF):
            if self.trie.starts_with(byte):
                self.starts[byte] = True
                self.start_bytes[self.start_count] = byte
                self.start_count += 1

    cdef u32 next_start(self, const u8* text, u32 at, u32 size) noexcept nogil:
        cdef const u8* found
        cdef u64 bits
        if self.start_count == 0:
            return size
        if self.start_count == 1:
            found = <const u8*>memchr(text + at, self.start_bytes[0], size - at)
            return size if found == NULL else found - text
        while self.start_count <= FEW_STARTS and size - at >= 64:
            if bits := bits_among(text + at, self.start_bytes, self.start_count):
                return at + lowest_bit(bits)
            at += 64
        while at < size and not self.starts[text[at]]:
            at += 1
        return at

    def occurrences(self, str text):
        """The longest token at each character where one starts, as a range, whatever its flags say."""
        cdef bytes spelt = text.encode()
        cdef const u8* data = spelt
        cdef u32 size, first, number = 0, end = len(spelt), at = self.next_start(data, 0, end)
        found = []
        while at < end:
            size = self.trie.longest(self.trie.root, data + at, end - at, &number)
            if size:
                first = count_chars(data, at)
                found.append((first, first + count_chars(data + at, size)))
            at = self.next_start(data, at + 1, end)
        return found

    cdef bint occur_in(self, const Text* text) noexcept nogil:
        """Whether the text spells any token, whatever its flags say."""
        cdef u32 number = 0, at = self.next_start(text.data, 0, text.size)
        while at < text.size:
            if self.trie.longest(self.trie.root, text.data + at, text.size - at, &number):
                return True
            at = self.next_start(text.data, at + 1, text.size)
        return False

    cdef bint touches_word(self, const u8* text, u32 start, u32 end, u32 size) noexcept nogil:
        cdef u32 width
        if start and self.word_chars.get(read_char(text + previous_char(text, start), &width)):
            return True
        return end < size and self.word_chars.get(read_char(text + end, &width))

    cdef int split(self, const u8* text, u32 size, Buffer* segments, Work* work) except -1 nogil:
        """Fills `segments`. The scan resumes before stripped white space, so tokens can overlap."""
        if self.in_order:
            return self.split_in_order(text, size, segments, work)
        cdef u32 at = self.next_start(text, 0, size), taken = 0, white_end = 0, start, end, number = 0
        cdef AddedRule rule
        segments.size = 0
        while at < size:
            start = at
            end = start + self.trie.longest(self.trie.root, text + start, size - start, &number)
            at = self.next_start(text, max(end, start + 1), size)
            spend(work, 16)
            if end == start:
                continue
            rule = self.rules[number]
            if rule.ignored or (rule.single_word and self.touches_word(text, start, end, size)):
                continue
            if rule.lstrip:
                start = max(skip_white_space_back(text, taken, start), taken)
            if rule.rstrip:
                # Going on from the last run's end keeps a run of white-space tokens linear.
                end = white_end = skip_white_space(text, max(end, white_end), size)
            add_segment(segments, NONE, taken, start)
            add_segment(segments, rule.id, start, end)
            taken = end
        return add_segment(segments, NONE, taken, size)

    cdef int split_in_order(self, const u8* text, u32 size, Buffer* segments, Work* work) except -1 nogil:
        """Splits at the first token of the order that the text has, and then each part that is left."""
        # A stack of what is still to be done, with the start of the text on top.
        cdef Buffer* pending = &work.buffers[<int>MATCHES]
        cdef Segment part
        cdef Segment* stacked
        cdef size_t low, high
        cdef u32 number
        segments.size = pending.size = 0
        add_segment(pending, NONE, 0, size)
        while pending.size:
            pending.size -= sizeof(Segment)
            low = pending.size // sizeof(Segment)
            part = (<Segment*>pending.data)[low]
            number = self.first_in_order(text, size, part, work) if part.id == NONE else NONE
            if number == NONE:
                append(segments, &part, sizeof(Segment))
                continue
            self.split_at(number, text, size, part, pending, work)
            stacked, high = <Segment*>pending.data, pending.size // sizeof(Segment) - 1
            while low < high:
                stacked[low], stacked[high] = stacked[high], stacked[low]
                low, high = low + 1, high - 1
        return 0

    cdef u32 token_at(self, const u8* text, u32 size, u32 at, u32 end, u32* number) noexcept nogil:
        """The length of the longest token that starts at a place and ends by `end`, or 0."""
        cdef u32 length = self.trie.longest(self.trie.root, text + at, end - at, number)
        if length and self.rules[number[0]].single_word and self.touches_word(text, at, at + length, size):
            return 0
        return length

    cdef u32 first_in_order(self, const u8* text, u32 size, Segment part, Work* work) except -1 nogil:
        cdef u32 first = NONE, number = 0, at = self.next_start(text, part.start, part.end)
        while at < part.end:
            if self.token_at(text, size, at, part.end, &number):
                first = min(first, number)
            at = self.next_start(text, at + 1, part.end)
            spend(work, 16)
        return first

    cdef int split_at(self, u32 wanted, const u8* text, u32 size, Segment part, Buffer* segments,
                      Work* work) except -1 nogil:
        cdef AddedRule rule = self.rules[wanted]
        cdef u32 taken = part.start, number = 0, end, start = self.next_start(text, taken, part.end)
        while start < part.end:
            end = start + self.token_at(text, size, start, part.end, &number)
            if end > start and number == wanted:
                while rule.lstrip and start > taken and is_ascii_space(text[start - 1]):
                    start -= 1
                while rule.rstrip and end < part.end and is_ascii_space(text[end]):
                    end += 1
                add_segment(segments, NONE, taken, start)
                add_segment(segments, rule.id, start, end)
                taken = end
            start = self.next_start(text, max(taken, start + 1), part.end)
            spend(work, 16)
        return add_segment(segments, NONE, taken, part.end)
