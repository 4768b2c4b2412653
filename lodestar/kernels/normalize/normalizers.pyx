"""The simple normalizers. Each reproduces the spans that the reference gives to what it writes."""

cimport cython

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.memory cimport Buffer, append, reserve, span_count
from lodestar.kernels.core.patterns cimport Literal, Pattern
from lodestar.kernels.core.primitives cimport (
    Span, item_of, load32, load64, size_of, store32, translate_eight, u8, u32
)
from lodestar.kernels.core.text cimport (
    adopt, attribute, check_size, copy, open_draft, read_source, replace_byte, require_anchor, source_of,
    substitute, write_alphabet
)
from lodestar.kernels.core.utf8 cimport (
    is_ascii, read_char, skip_white_space, skip_white_space_back, width_of
)
from lodestar.kernels.core.work cimport BLOCK, MATCHES, NORMALIZER_DRAFTS, Scratch, spend

# What CharMap does to a character. REPLACED + i selects replacement i.
cpdef enum:
    KEPT = 0
    PADDED = 1
    REPLACED = 2

cdef enum:
    NOT_ONE_BYTE = 0xFF


cdef class Normalizer(Kernel):
    cdef int apply(self, Text* text, Draft* draft, Work* work) except -1 nogil:
        """Writes the new text and returns 1, or returns 0 if nothing changes. `text` is not empty."""
        return 0

    def can_cut(self, str before, str after):
        """Whether any text cut between two characters comes out the same, its second part `continued`."""
        return False


cdef int normalize(tuple steps, Text* text, Work* work) except -1 nogil:
    cdef Py_ssize_t index
    cdef Draft draft
    for index in range(size_of(steps)):
        if text.size == 0:
            break
        draft = open_draft(&work.buffers[<int>NORMALIZER_DRAFTS], text)
        if (<Normalizer>item_of(steps, index)).apply(text, &draft, work):
            adopt(&draft, text)
        spend(work, text.size >> 2)
    return 0


def normalize_all(tuple steps, list texts, bint continued=False):
    cdef Scratch scratch = Scratch()
    cdef Text text
    results = []
    for source in texts:
        read_source(source_of(source), False, &scratch.work, &text)
        text.continued = continued
        normalize(steps, &text, &scratch.work)
        results.append(text.data[:text.size].decode())
    return results


@cython.final
cdef class CharMap(Normalizer):
    """Rewrites each character by itself, into bytes that all take its span."""

    cdef CodeTable actions
    cdef list owners
    cdef const u8** replacements
    cdef u32* sizes
    cdef u8 single_bytes[256]

    def __init__(self, CodeTable actions not None, list replacements):
        self.actions = actions
        self.owners = [replacement.encode() for replacement in replacements]
        self.replacements = <const u8**>self.table(len(replacements) * sizeof(u8*))
        self.sizes = <u32*>self.table(len(replacements) * sizeof(u32))
        cdef u32 index, action
        for index, owner in enumerate(self.owners):
            self.replacements[index] = <bytes>owner
            self.sizes[index] = len(owner)
        for index in range(256):
            action = actions.get(index) if index < 0x80 else PADDED
            self.single_bytes[index] = index if action == KEPT else NOT_ONE_BYTE
            if action >= REPLACED and self.sizes[action - REPLACED] == 1:
                self.single_bytes[index] = self.replacements[action - REPLACED][0]

    def can_cut(self, str before, str after):
        return True

    cdef int apply(self, Text* text, Draft* draft, Work* work) except -1 nogil:
        require_anchor(text)
        cdef const u8* data = text.data
        cdef const u8* single_bytes = self.single_bytes
        cdef u32 at = 0, start, stop, width = 0, action
        cdef u8* out
        while at < text.size:
            # First a run that keeps its length, then one character that does not.
            start, stop = at, min(text.size, at + BLOCK)
            out = reserve(draft.bytes, BLOCK)
            action = KEPT
            while at < stop:
                if at + 8 <= stop and is_ascii(load64(data + at)):
                    if is_ascii(translate_eight(single_bytes, data + at, out + (at - start))):
                        at += 8
                        continue
                out[at - start] = single_bytes[data[at]]
                if single_bytes[data[at]] != NOT_ONE_BYTE:
                    at += 1
                    continue
                action = self.actions.get(read_char(data + at, &width))
                if action != KEPT:
                    break
                store32(out + (at - start), load32(data + at))
                at += width
            draft.bytes.size += at - start
            if draft.spans != NULL:
                append(draft.spans, text.spans + start, (at - start) * sizeof(Span))
            spend(work, at - start + 1)
            if action == PADDED:
                out += at - start
                out[0] = 0x20
                store32(out + 1, load32(data + at))
                out[width + 1] = 0x20
                draft.bytes.size += width + 2
            elif action != KEPT:
                append(draft.bytes, self.replacements[action - REPLACED], self.sizes[action - REPLACED])
            if action != KEPT:
                if draft.spans != NULL:
                    attribute(draft, text.spans[at])
                at += width
        return 1


@cython.final
cdef class Alphabet(Normalizer):
    """Spells each byte in the byte-level alphabet."""

    def can_cut(self, str before, str after):
        return True

    cdef int apply(self, Text* text, Draft* draft, Work* work) except -1 nogil:
        require_anchor(text)
        write_alphabet(text, 0, text.size, draft)
        return 1


@cython.final
cdef class Strip(Normalizer):
    cdef bint left, right

    def __init__(self, bint left, bint right):
        self.left, self.right = left, right

    def can_cut(self, str before, str after):
        cdef bytes spelt = before.encode() + bytes(4)
        return skip_white_space(spelt, 0, len(spelt) - 4) == 0

    cdef int apply(self, Text* text, Draft* draft, Work* work) except -1 nogil:
        cdef u32 start = skip_white_space(text.data, 0, text.size) if self.left and not text.continued else 0
        cdef u32 end = skip_white_space_back(text.data, start, text.size) if self.right else text.size
        if end - start == text.size:
            return 0
        require_anchor(text)
        copy(text, start, end, draft)
        return 1


@cython.final
cdef class Prepend(Normalizer):
    """The prefix shares the span of the first character. An empty prefix takes that span away."""

    cdef Literal prefix

    def __init__(self, str prefix):
        self.prefix = Literal(prefix)

    def can_cut(self, str before, str after):
        return self.prefix.size > 0

    cdef int apply(self, Text* text, Draft* draft, Work* work) except -1 nogil:
        if text.continued:
            return 0
        cdef u32 width = 0
        substitute(text, 0, self.prefix.data, self.prefix.size, draft)
        if self.prefix.size == 0:
            width = width_of(text.data[0])
            insert_at_start(text, text.data, width, draft)
        copy(text, width, text.size, draft)
        return 1


cdef int insert_at_start(Text* text, const u8* new, u32 size, Draft* draft) except -1 nogil:
    append(draft.bytes, new, size)
    text.unanchored |= size > 0
    if draft.spans != NULL:
        attribute(draft, Span(text.origin, text.origin))
    return 0


@cython.final
cdef class Replace(Normalizer):
    """New text takes the span of the last character matched, or of the one before an empty match."""

    cdef Pattern pattern
    cdef Literal content
    cdef int old_byte
    cdef u32 packed

    def __init__(self, Pattern pattern not None, str content):
        self.pattern = pattern
        self.content = Literal(content)
        self.old_byte = -1
        if isinstance(pattern, Literal) and (<Literal>pattern).size == 1 and self.content.size <= 4:
            self.old_byte = (<Literal>pattern).data[0]
            self.packed = int.from_bytes(self.content.owner, "little")

    def can_cut(self, str before, str after):
        return self.pattern.can_cut(before, after)

    cdef int apply(self, Text* text, Draft* draft, Work* work) except -1 nogil:
        if self.old_byte >= 0:
            replace_byte(text, 0, text.size, self.old_byte, self.packed, self.content.size, draft)
            return 1
        cdef Buffer* matches = &work.buffers[<int>MATCHES]
        matches.size = 0
        self.pattern.find(text.data, 0, text.size, matches, work)
        if matches.size == 0:
            return 0
        cdef size_t index
        cdef Span match
        cdef u32 at = 0
        check_size(span_count(matches) * self.content.size)
        for index in range(span_count(matches)):
            match = (<Span*>matches.data)[index]
            copy(text, at, match.start, draft)
            if match.end == 0:
                insert_at_start(text, self.content.data, self.content.size, draft)
            else:
                substitute(text, match.end - 1, self.content.data, self.content.size, draft)
            at = match.end
        copy(text, at, text.size, draft)
        return 1
