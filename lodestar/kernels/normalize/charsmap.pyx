"""SentencePiece's precompiled character map, and the two different ways in which the references apply it."""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset, strlen

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.memory cimport Buffer, Kernel, append, extend, reserve
from lodestar.kernels.core.primitives cimport Span, load32, pick, store32, u8, u32
from lodestar.kernels.core.text cimport Draft, Text, align_by_position, attribute, check_size, require_anchor
from lodestar.kernels.core.trie cimport Trie
from lodestar.kernels.core.utf8 cimport (
    METASPACE_BYTES, count_chars, is_continuation, read_char, width_of, write_char
)
from lodestar.kernels.core.work cimport BLOCK, CHANGES, Work, spend
from lodestar.kernels.normalize.graphemes cimport BREAK_MASK, PREPEND, cluster_end
from lodestar.kernels.normalize.normalizers cimport Normalizer

cdef enum:
    # Real rules are under 20 bytes. The bound keeps a map with a cycle from taking quadratic time.
    LONGEST_RULE = 256
    NOT_SIMPLE = 0xFF

ctypedef struct Rule:
    u32 matched
    const u8* replacement


cdef inline u32 child_offset(u32 unit) noexcept nogil:
    return unit >> 10 << ((unit & 0x200) >> 6)


cdef inline bint has_value(u32 unit) noexcept nogil:
    return unit & 0x80000100U == 0x100


@cython.final
cdef class CharsMap(Kernel):
    """A Darts double array, whose values are places in a block of zero-terminated UTF-8 replacements."""

    cdef u32* units
    cdef u32 count
    cdef u8* replacements

    def __init__(self, bytes units, bytes replacements):
        self.count = len(units) // 4
        self.units = <u32*>memcpy(self.table(len(units)), <const u8*>units, len(units))
        self.replacements = <u8*>self.table(len(replacements))
        memcpy(self.replacements, <const u8*>replacements, len(replacements))
        cdef u32 at, leaf, value
        for at in range(self.count):
            if has_value(self.units[at]):
                leaf = at ^ child_offset(self.units[at])
                value = self.units[leaf] & 0x7FFFFFFF if leaf < self.count else 0x7FFFFFFF
                if value > len(replacements) or is_continuation(self.replacements[value]):
                    raise ValueError(f"its entry {at} points outside the replacements")

    cdef inline u32 step(self, u32 node, u8 byte) noexcept nogil:
        """The child of a node, or 0. The root is node 0."""
        node ^= child_offset(self.units[node]) ^ byte
        return node if byte and node < self.count and self.units[node] & 0x800000FFU == byte else 0

    cdef inline Rule find(self, const u8* text, u32 size, bint shortest) noexcept nogil:
        cdef Rule rule = Rule(0, NULL)
        cdef u32 at, value, node = 0
        for at in range(min(size, <u32>LONGEST_RULE)):
            node = self.step(node, text[at])
            if node == 0:
                break
            if has_value(self.units[node]) and (at + 1 == size or not is_continuation(text[at + 1])):
                value = self.units[node ^ child_offset(self.units[node])] & 0x7FFFFFFF
                rule = Rule(at + 1, self.replacements + value)
                if shortest:
                    break
        return rule

    cdef bint has_prefix(self, const u8* text, u32 size) noexcept:
        cdef u32 at, node = 0
        for at in range(size):
            node = self.step(node, text[at])
            if node == 0:
                return False
        return True

    cdef u8 simple_byte(self, u8 byte) noexcept:
        """What an ASCII byte becomes before another ASCII byte, if that is always one byte."""
        cdef u32 node = self.step(0, byte)
        if node and any([self.step(node, following) for following in range(0x80)]):
            return NOT_SIMPLE
        cdef Rule rule = self.find(&byte, 1, True)
        if not rule.matched:
            return byte
        return rule.replacement[0] if strlen(<const char*>rule.replacement) == 1 else NOT_SIMPLE


@cython.final
cdef class ClusterMap(Normalizer):
    """The map as tokenizers applies it.

    A grapheme cluster of under six bytes is replaced whole by the rule for its shortest prefix. Otherwise
    each character is mapped by itself. A deletion is charged to the character before, so at the start of the
    text it is forgotten, and later spans shift left.
    """

    cdef CharsMap rules
    cdef CodeTable graphemes
    cdef u8 simple[256]

    def __init__(self, CharsMap rules not None, CodeTable graphemes not None):
        self.rules, self.graphemes = rules, graphemes
        for byte in range(256):
            # A carriage return forms a cluster with a line feed.
            self.simple[byte] = rules.simple_byte(byte) if byte < 0x80 and byte != 0x0D else NOT_SIMPLE

    def can_cut(self, Py_UCS4 before, Py_UCS4 after):
        return self.graphemes.get(after) == 0 and self.graphemes.get(before) & BREAK_MASK != PREPEND

    cdef int write(self, const u8* old, u32 old_size, Rule rule, Draft* draft, Work* work) except -1 nogil:
        cdef const u8* new = rule.replacement if rule.matched else old
        cdef u32 size = strlen(<const char*>new) if rule.matched else old_size
        append(draft.bytes, new, size)
        check_size(draft.bytes.size)
        if draft.spans == NULL:
            return 0
        cdef Buffer* changes = &work.buffers[<int>CHANGES]
        cdef int32_t index, old_count = count_chars(old, old_size), new_count = count_chars(new, size)
        cdef int32_t* change = <int32_t*>extend(changes, new_count * sizeof(int32_t))
        for index in range(new_count):
            change[index] = index >= old_count
        if new_count < old_count and changes.size:
            change[new_count - 1] += new_count - old_count
        return 0

    cdef int apply(self, Text* text, Draft* draft, Work* work) except -1 nogil:
        cdef const u8* data = text.data
        cdef const u8* simple = self.simple
        cdef u32 at = 0, start, stop, width
        cdef bint modified = False
        cdef Rule rule
        cdef u8* out
        work.buffers[<int>CHANGES].size = 0
        while at < text.size:
            start, stop = at, min(text.size - 1, at + BLOCK)
            out = reserve(draft.bytes, BLOCK)
            while at < stop and (simple[data[at]] | data[at + 1]) < 0x80:
                out[at - start] = simple[data[at]]
                modified |= simple[data[at]] != data[at]
                at += 1
            draft.bytes.size += at - start
            if draft.spans != NULL:
                stop = (at - start) * sizeof(int32_t)
                memset(extend(&work.buffers[<int>CHANGES], stop), 0, stop)

            stop = cluster_end(self.graphemes, data, at, text.size)
            spend(work, stop - start)
            start = at
            while at < stop:
                width = stop - at if at == start and stop - at < 6 else width_of(data[at])
                rule = self.rules.find(data + at, width, True)
                if not rule.matched:
                    width = width_of(data[at])
                modified |= rule.matched > 0
                self.write(data + at, width, rule, draft, work)
                at += width
        if not modified:
            return 0
        require_anchor(text)
        if draft.spans != NULL:
            align_by_position(text, &work.buffers[<int>CHANGES], draft)
        return 1


@cython.final
cdef class LongestMap(Normalizer):
    """The whole of sentencepiece's normalizer: longest rule first, spaces tidied and made visible.

    Spans tile the input: what a rule writes starts where its match starts, and ends where the next does.
    `protected` holds the user-defined pieces, which no rule touches.
    """

    cdef CharsMap rules
    cdef Trie protected
    cdef bint dummy_prefix, dummy_suffix, squeeze
    cdef u32 space, space_size
    cdef u8 simple[256]
    # For each character of two or three bytes, whether no rule and no protected piece starts with it.
    cdef u8* inert

    def __init__(self, CharsMap rules not None, Trie protected not None, *, bint dummy_prefix,
                 bint dummy_suffix, bint squeeze, bint escape):
        self.rules, self.protected = rules, protected
        self.dummy_prefix, self.dummy_suffix, self.squeeze = dummy_prefix, dummy_suffix, squeeze
        self.space = METASPACE_BYTES if escape else 0x20
        self.space_size = 3 if escape else 1
        for byte in range(256):
            plain = byte < 0x80 and not protected.starts_with(byte)
            self.simple[byte] = rules.simple_byte(byte) if plain else NOT_SIMPLE
        cdef u32 code, size
        cdef u8 spelt[4]
        self.inert = <u8*>self.table(1 << 16)
        for code in range(0x80, 1 << 16):
            size = write_char(spelt, code)
            self.inert[code] = not (protected.starts_with(spelt[0]) or rules.has_prefix(spelt, size))

    def can_cut(self, str before, str after):
        """The caller keeps the cut out of protected pieces."""
        return self.rules.count == 0 and not self.squeeze and not self.dummy_suffix

    cdef inline Rule next_rule(self, const u8* text, u32 size, u32* new_size) noexcept nogil:
        cdef u32 id = 0
        cdef Rule rule = Rule(self.protected.longest(self.protected.root, text, size, &id), text)
        if not rule.matched:
            rule = self.rules.find(text, size, False)
            if rule.matched:
                new_size[0] = strlen(<const char*>rule.replacement)
                return rule
            rule = Rule(width_of(text[0]), text)
        new_size[0] = rule.matched
        return rule

    cdef inline u8* put(self, u8* out, u32 byte, u32* after_space) noexcept nogil:
        """Writes a byte, or the visible space, or nothing for a squeezed space, without a branch."""
        cdef u32 is_space = -<u32>(byte == 0x20)
        store32(out, pick(is_space, self.space, byte))
        out += (1 + ((self.space_size - 1) & is_space)) & ~(is_space & after_space[0])
        after_space[0] = is_space & -<u32>self.squeeze
        return out

    cdef int put_dummy(self, u32 position, Draft* draft) except -1 nogil:
        append(draft.bytes, &self.space, self.space_size)
        return attribute(draft, Span(position, position)) if draft.spans != NULL else 0

    cdef inline u32 position_of(self, const Text* text, u32 at) noexcept nogil:
        if text.spans == NULL:
            return 0
        return text.spans[at].start if at < text.size else text.spans[at - 1].end

    cdef int apply(self, Text* text, Draft* draft, Work* work) except -1 nogil:
        cdef const u8* data = text.data
        cdef const u8* simple = self.simple
        cdef u32 at = 0, size, index, stop, inner
        cdef u32 after_space = -<u32>self.squeeze
        cdef Rule rule
        cdef u8* out
        while self.squeeze:
            if at == text.size:
                return 1
            rule = self.next_rule(data + at, text.size - at, &size)
            if size != 1 or rule.replacement[0] != 0x20:
                break
            at += rule.matched
            spend(work, 1)
        if self.dummy_prefix and not text.continued:
            self.put_dummy(self.position_of(text, at), draft)

        while at < text.size:
            stop = min(text.size - 1, at + BLOCK) if draft.spans == NULL else at
            out = reserve(draft.bytes, 3 * BLOCK)
            index = at
            while at < stop:
                if (simple[data[at]] | data[at + 1]) < 0x80:
                    out = self.put(out, simple[data[at]], &after_space)
                    at += 1
                elif data[at] < 0xF0 and at + 3 < stop and self.inert[read_char(data + at, &size)]:
                    store32(out, load32(data + at))
                    out, at, after_space = out + size, at + size, 0
                else:
                    break
            draft.bytes.size = out - draft.bytes.data
            spend(work, at - index + 1)

            rule = self.next_rule(data + at, text.size - at, &size)
            out = reserve(draft.bytes, 3 * <size_t>size)
            # Only the spaces at the start of a replacement are squeezed.
            inner = 0
            for index in range(size):
                inner |= rule.replacement[index] != 0x20 or not after_space
                if inner:
                    after_space = 0
                out = self.put(out, rule.replacement[index], &after_space)
            draft.bytes.size = out - draft.bytes.data
            check_size(draft.bytes.size)
            if draft.spans != NULL:
                attribute(draft, Span(text.spans[at].start, 0))
            at += rule.matched
        return self.finish(self.position_of(text, at), draft)

    cdef int finish(self, u32 end, Draft* draft) except -1 nogil:
        cdef Buffer* written = draft.bytes
        cdef u32 mask = 0xFFFFFF if self.space_size == 3 else 0xFF
        while self.squeeze and written.size >= self.space_size:
            if load32(written.data + written.size - self.space_size) & mask != self.space:
                break
            written.size -= self.space_size
            if draft.spans != NULL:
                draft.spans.size = written.size * sizeof(Span)
                end = (<Span*>draft.spans.data)[written.size].start
        if self.dummy_suffix:
            self.put_dummy(end, draft)
        cdef size_t at = written.size if draft.spans != NULL else 0
        while at:
            at -= 1
            (<Span*>draft.spans.data)[at].end = end
            end = (<Span*>draft.spans.data)[at].start
        return 1
