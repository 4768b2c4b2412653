"""The table of BPE merges: for two adjacent tokens, a rank and the token that they make."""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.string cimport memchr, memcpy, memset

from lodestar.kernels.core.memory cimport append, reserve, scratch
from lodestar.kernels.core.pairs cimport key_of, slot_for, value_in
from lodestar.kernels.core.primitives cimport NONE, u8
from lodestar.kernels.core.utf8 cimport is_continuation
from lodestar.kernels.core.vocabulary cimport Name, Vocabulary


class BadMerge(ValueError):
    """Its arguments are the merge's index, and the token that is missing or None if it is not a pair."""


cdef inline Name utf8_of(str text) except *:
    cdef Py_ssize_t size
    cdef const u8* data = <const u8*>PyUnicode_AsUTF8AndSize(text, &size)
    return Name(data, size)


cdef inline u32 known_id(Vocabulary vocabulary, const u8* text, size_t size, size_t index) except? 0:
    cdef u32 id = vocabulary.find(text, size)
    if id == NONE:
        raise BadMerge(index, text[:size].decode("utf-8", "replace"))
    return id


@cython.final
cdef class Merges(Kernel):
    def __init__(self):
        self.rules = Block()

    cdef Merges indexed(self, u32 id_limit):
        if self.rule_count() >= NONE:
            raise BadMerge(NONE - 1, None)
        self.pairs = PairTable.__new__(PairTable)
        self.pairs.fill(<Pair*>self.rules.buffer.data, self.rule_count())
        self.id_limit = id_limit
        self.lines = <uint16_t*>self.table(id_limit * sizeof(uint16_t))
        self.grid = <u64*>self.table(GRID_SIZE * GRID_SIZE * sizeof(u64))
        return self

    cdef int use_grid(self, list ids) except -1:
        """Takes up to 256 ids, among which NONE is skipped."""
        cdef u32 members[<int>GRID_SIZE]
        cdef u32 id, row, column, count = 1
        cdef u64 key
        memset(self.lines, 0, self.id_limit * sizeof(uint16_t))
        for id in ids:
            if id != NONE:
                members[count], self.lines[id], count = id, count, count + 1
        for row in range(1, count):
            for column in range(1, count):
                key = key_of(members[row], members[column])
                self.grid[row * GRID_SIZE + column] = value_in(slot_for(&self.pairs.index, key), key)
        return 0

    @staticmethod
    def listed(Vocabulary vocabulary not None, list merges, u32 prefix_size):
        """From pairs, or strings with one space, in rank order. A repeated merge takes its last rank.

        The result is the left token and the right one, less that many bytes of prefix.
        """
        cdef Merges self = Merges()
        cdef Block spelling = Block()
        cdef Name left, right
        cdef const u8* space
        cdef u8* text
        cdef size_t index
        cdef Pair rule
        self.shares_ids = vocabulary.shares_ids
        reserve(&self.rules.buffer, len(merges) * sizeof(Pair))
        for index in range(len(merges)):
            merge = merges[index]
            if isinstance(merge, str):
                left = utf8_of(merge)
                if left.size and left.data[0] == c"#" and (<str>merge).startswith("#version"):
                    continue
                space = <const u8*>memchr(left.data, 0x20, left.size)
                if space == NULL:
                    raise BadMerge(index, None)
                right = Name(space + 1, left.data + left.size - space - 1)
                left.size = space - left.data
                if memchr(right.data, 0x20, right.size) != NULL:
                    raise BadMerge(index, None)
            else:
                left, right = utf8_of(merge[0]), utf8_of(merge[1])
            if right.size < prefix_size:
                raise BadMerge(index, None)
            text = <u8*>scratch(&spelling.buffer, <size_t>left.size + right.size)
            memcpy(text, left.data, left.size)
            memcpy(text + left.size, right.data, right.size)
            rule.left = known_id(vocabulary, text, left.size, index)
            rule.right = known_id(vocabulary, text + left.size, right.size, index)
            rule.rank = self.rule_count()
            if prefix_size:
                memcpy(text + left.size, right.data + prefix_size, right.size - prefix_size)
            rule.result = known_id(vocabulary, text, left.size + right.size - prefix_size, index)
            append(&self.rules.buffer, &rule, sizeof(Pair))
        return self.indexed(vocabulary.id_limit)

    @staticmethod
    def ranked(Vocabulary vocabulary not None, list ranks, bytes frozen):
        """From a rank for each id, None where merging cannot make it: any two tokens that spell it merge.

        Tokens may share a rank. Those marked in `frozen` merge with nothing.
        """
        cdef Merges self = Merges()
        cdef u32 id, at, rank
        cdef Name name
        cdef Pair rule
        for id in range(len(ranks)):
            if ranks[id] is None:
                continue
            rank = ranks[id]
            name = vocabulary.name(id)
            for at in range(1, name.size):
                if is_continuation(name.data[at]):
                    continue
                rule = Pair(vocabulary.find(name.data, at), NONE, rank, id)
                if rule.left != NONE:
                    rule.right = vocabulary.find(name.data + at, name.size - at)
                if rule.right == NONE or frozen[rule.left] or frozen[rule.right]:
                    continue
                append(&self.rules.buffer, &rule, sizeof(Pair))
        return self.indexed(vocabulary.id_limit)
