"""Lets byte-level BPE start a character as the token that its bytes would merge into anyway.

Until a character is whole, one of its own merges is on offer, so none of a higher rank can happen. Starting
it whole is therefore exact if every merge between it, or an unfinished end of it, and a neighbour ranks above
all of its own. Neighbours are told apart by their nearest byte, which can only forbid too much.
"""

cimport cython

from lodestar.kernels.core.pairs cimport Pair, look_up
from lodestar.kernels.core.utf8 cimport alphabet_byte, is_continuation, read_char, valid_width, width_of
from lodestar.kernels.core.vocabulary cimport Name, Vocabulary
from lodestar.kernels.models.merges cimport Merges

ctypedef struct Shape:
    u8 first
    u8 last
    # Whether it is the start of a character and no more, or the end of one and no more.
    u8 is_head
    u8 is_tail
    # From 1, if it is one whole character.
    u32 number


cdef u32 read_bytes(Name name, Shape* shape, u8* head) noexcept:
    """Fills the shape, and up to four bytes of `head`. Returns the token's size in bytes."""
    cdef u32 at = 0, size = 0, width
    shape.is_tail = True
    while at < name.size:
        shape.last = alphabet_byte(read_char(name.data + at, &width))
        shape.is_tail &= is_continuation(shape.last)
        if size < 4:
            head[size] = shape.last
        at, size = at + width, size + 1
    shape.first = head[0]
    shape.is_head = size < width_of(shape.first)
    return size


cdef u32 highest_rank(Merges merges, const u32* byte_ids, const u8* head, u32 size, u32 id) noexcept:
    """Merges a character's bytes alone. NONE unless they make the token `id`."""
    cdef u32 parts[4]
    cdef u32 at, best_at = 0, highest = 0
    cdef Pair best, pair
    for at in range(size):
        parts[at] = byte_ids[head[at]]
    while size > 1:
        best.rank = NONE
        for at in range(size - 1):
            pair = look_up(&merges.pairs.index, parts[at], parts[at + 1])
            if pair.rank < best.rank:
                best, best_at = pair, at
        if best.rank == NONE:
            return NONE
        highest, parts[best_at], size = max(highest, best.rank), best.result, size - 1
        for at in range(best_at + 1, size):
            parts[at] = parts[at + 1]
    return highest if parts[0] == id else NONE


cdef inline void forbid(u64* unsafe, u32 neighbour, bint applies) noexcept:
    unsafe[neighbour >> 6] |= <u64>applies << (neighbour & 63)


@cython.final
cdef class WholeChars(Kernel):
    """No two tokens of the vocabulary may share an id."""

    def __init__(self, Vocabulary vocabulary not None, Merges merges not None, list byte_ids):
        cdef Kernel temporary = Kernel()
        cdef Shape* shapes = <Shape*>temporary.table(vocabulary.id_limit * sizeof(Shape))
        cdef u32 ids[256]
        cdef u8 head[4]
        cdef u32 id, size, rank, code, byte
        ids = byte_ids
        head[0] = 0
        found = []
        for id in range(vocabulary.id_limit):
            size = read_bytes(vocabulary.name(id), shapes + id, head)
            if 2 <= size <= 4 and valid_width(head, size) == size:
                rank = highest_rank(merges, ids, head, size, id)
                if rank != NONE:
                    found.append((read_char(head, &size), id, rank))
        self.chars = <WholeChar*>self.table((len(found) + 1) * sizeof(WholeChar))
        self.chars[0].id = NONE
        for number, (code, id, rank) in enumerate(found, 1):
            self.chars[number].id, self.chars[number].rank, shapes[id].number = id, rank, number
        self.numbers = CodeTable([(code, code, shapes[id].number) for code, id, _rank in found])

        # For an unfinished end's outer byte and its neighbour, the lowest rank that joins them.
        cdef u32* before_head = <u32*>temporary.table(sizeof(u32) << 16, 0xFF)
        cdef u32* after_tail = <u32*>temporary.table(sizeof(u32) << 16, 0xFF)
        cdef size_t index
        cdef Shape left, right
        cdef u32* lowest
        cdef WholeChar* whole
        for index in range(merges.rule_count()):
            rule = merges.rule(index)
            left, right = shapes[rule.left], shapes[rule.right]
            if right.is_head:
                lowest = before_head + (right.first << 8 | left.last)
                lowest[0] = min(lowest[0], rule.rank)
            if left.is_tail:
                lowest = after_tail + (left.last << 8 | right.first)
                lowest[0] = min(lowest[0], rule.rank)
            whole = self.chars + right.number
            forbid(whole.unsafe_before, left.last, rule.rank <= whole.rank)
            whole = self.chars + left.number
            forbid(whole.unsafe_after, right.first, rule.rank <= whole.rank)
        for index in range(1, len(found) + 1):
            whole = self.chars + index
            left = shapes[whole.id]
            for byte in range(256):
                forbid(whole.unsafe_before, byte, before_head[left.first << 8 | byte] <= whole.rank)
                forbid(whole.unsafe_after, byte, after_tail[left.last << 8 | byte] <= whole.rank)
