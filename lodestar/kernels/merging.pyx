"""Merges symbols one occurrence at a time: lowest rank first, then leftmost.

With the merges "ab a" and then "a b", abab becomes aba, b.
"""

from lodestar.kernels.memory cimport append, scratch
from lodestar.kernels.merge_queue cimport Part, merge_by_queue
from lodestar.kernels.model cimport Token, token_count
from lodestar.kernels.pairs cimport PairIndex, look_up
from lodestar.kernels.primitives cimport NONE, highest_bit, least, lowest_bit, u32, u64
from lodestar.kernels.work cimport PARTS, PLAIN, WINDOW_PARTS, spend

cdef enum:
    # A 64-bit word marks the live symbols, with a sentinel at each end.
    WINDOW = 62
    # A key is a rank above a position, moved into the range that `least` takes.
    KEY_BASE = 1 << 23
    NO_KEY = KEY_BASE + (NONE << 6)
    # The last tokens of a window are the ones that the text after it may change.
    UNSURE = 2


cdef inline u32 key_of(const PairIndex* ranks, u32 left, u32 right, u32 at) noexcept nogil:
    return KEY_BASE + (look_up(ranks, left, right) << 6 | at)


cdef inline u32 merge_window(Merges merges, const Token* symbols, u32 count, Part* parts) noexcept nogil:
    """Merges up to WINDOW symbols on the stack, and returns how many parts they make."""
    cdef PairIndex ranks = merges.ranks.index
    cdef u32 ids[64]
    cdef u32 keys[64]
    cdef u32 at, left, right, following, id, best, scanned = (count + 8) & ~7U
    cdef u64 live = (4ULL << count) - 1
    ids[0] = ids[count + 1] = NONE
    keys[0] = NO_KEY
    for at in range(scanned - 8, scanned):
        keys[at] = NO_KEY
    for at in range(1, count):
        ids[at] = symbols[at - 1].id
        keys[at] = key_of(&ranks, symbols[at - 1].id, symbols[at].id, at)
    ids[count] = symbols[count - 1].id

    best = least(keys, scanned)
    while best < NO_KEY:
        at = best & 63
        left = highest_bit(live & ((1ULL << at) - 1))
        right = lowest_bit(live & (~1ULL << at))
        live ^= 1ULL << right
        following = lowest_bit(live & (~1ULL << at))
        ids[at] = id = merges.result((best - KEY_BASE) >> 6, ids[at], ids[right])
        # The scan leaves out the two new pairs, so that it overlaps their look-ups.
        keys[left] = keys[at] = keys[right] = NO_KEY
        best = least(keys, scanned)
        keys[left] = key_of(&ranks, ids[left], id, left)
        keys[at] = key_of(&ranks, id, ids[following], at)
        best = min(best, min(keys[left], keys[at]))

    live = (live >> 1) & ((1ULL << count) - 1)
    count = 0
    while live:
        at = lowest_bit(live)
        parts[count] = Part(ids[at + 1], at)
        count += 1
        live &= live - 1
    return count


cdef int merge_in_windows(Merges merges, const Token* symbols, u32 count, Buffer* parts,
                          Work* work) except -1 nogil:
    """Merges a long word in linear time, or returns 0 where hostile merges keep undoing its progress.

    A sequence of tokens is BPE's output exactly if each adjacent two are BPE's output for their own text:
    the first merge across any boundary would also happen with just those two. So each window starts at the
    last token kept, and is accepted if it makes that token again. Otherwise it backs up and widens.
    """
    cdef Buffer* window = &work.buffers[<int>WINDOW_PARTS]
    cdef size_t width = WINDOW, budget = 16 * <size_t>count, kept, made, index
    cdef u32 start = 0, seam = 0, size
    cdef Part* found
    while True:
        size = min(width, count - start)
        if size > budget:
            return 0
        budget -= size
        spend(work, 4 * <size_t>size)
        if size <= WINDOW:
            made = merge_window(merges, symbols + start, size, <Part*>scratch(window, WINDOW * sizeof(Part)))
        else:
            window.size = 0
            merge_by_queue(merges, symbols + start, size, 1, PLAIN, window, work)
            made = window.size // sizeof(Part)
        found = <Part*>window.data
        for index in range(made):
            found[index].first += start

        if start and (found[1].first if made > 1 else start + size) != seam:
            kept = parts.size // sizeof(Part)
            kept -= min(kept, 2 * width // WINDOW)
            seam = (<Part*>parts.data)[kept + 1].first if kept + 1 < parts.size // sizeof(Part) else start
            start = (<Part*>parts.data)[kept].first
            parts.size = kept * sizeof(Part)
            width *= 2
        elif start + size == count:
            append(parts, found, made * sizeof(Part))
            return 1
        elif made < UNSURE + 2:
            width *= 2
        else:
            kept = made - UNSURE - 1
            append(parts, found, kept * sizeof(Part))
            start, seam = found[kept].first, found[kept + 1].first
            if made > 8 * UNSURE:
                width = max(width // 2, <size_t>WINDOW)


cdef int merge(Merges merges, Buffer* tokens, bint by_queue, Work* work) except -1 nogil:
    """Merges the symbols in `tokens` in place."""
    cdef Token* symbols = <Token*>tokens.data
    cdef u32 index, made, count = token_count(tokens)
    cdef Buffer* long_parts = &work.buffers[<int>PARTS]
    cdef Part short_parts[WINDOW]
    cdef Part* parts = short_parts
    if count < 2:
        return 0
    by_queue |= work.sampling.process != PLAIN
    if count <= WINDOW and not by_queue:
        made = merge_window(merges, symbols, count, parts)
    else:
        long_parts.size = 0
        if by_queue or not merge_in_windows(merges, symbols, count, long_parts, work):
            long_parts.size = 0
            merge_by_queue(merges, symbols, count, 1, work.sampling.process, long_parts, work)
        parts, made = <Part*>long_parts.data, long_parts.size // sizeof(Part)
    for index in range(made):
        symbols[index] = Token(
            parts[index].id,
            symbols[parts[index].first].start,
            symbols[(parts[index + 1].first if index + 1 < made else count) - 1].end,
        )
    tokens.size = made * sizeof(Token)
    return 0
