"""Merges symbols one occurrence at a time: lowest rank first, then leftmost.

With the merges "ab a" and then "a b", abab becomes aba, b.
"""

from lodestar.kernels.core.memory cimport Buffer, append, scratch
from lodestar.kernels.core.pairs cimport PairIndex, bucket_of, hash_of, key_of, slot_at, value_in
from lodestar.kernels.core.primitives cimport (
    NONE, Span, highest_bit, least, lowest_bit, prefetch, u8, u32, u64
)
from lodestar.kernels.core.work cimport GROUP, PARTS, PLAIN, WINDOW_PARTS, spend
from lodestar.kernels.models.merge_queue cimport Part, merge_by_queue
from lodestar.kernels.models.merges cimport GRID_SIZE
from lodestar.kernels.models.model cimport Token

cdef enum:
    # A 64-bit mask marks the live symbols, with a sentinel at each end.
    WINDOW = 62
    # In pieces this short, each scan is a quarter as long.
    SHORT = 15
    # A key is a rank above a position, moved into the range that `least` takes.
    KEY_BASE = 1 << 23
    NO_KEY = KEY_BASE + (NONE << 6)
    # The last tokens of a window are the ones that the text after it may change.
    UNSURE = 2
    MAX_QUERIES = 192

# One piece of up to WINDOW symbols, at positions from 1.
ctypedef struct Lane:
    u32 keys[64]
    # The token that each symbol would make with the next.
    u32 offers[64]
    u32 ids[64]
    u64 live

# A look-up under way. It waits for memory twice, so each of its three steps is done for many at a time.
ctypedef struct Query:
    u64 pair
    u64 hashed
    const u8* slot
    Lane* lane
    u32 at


cdef inline void ask(Query* query, const PairIndex* pairs, Lane* lane, u32 at, u32 right) noexcept nogil:
    query.pair, query.lane, query.at = key_of(lane.ids[at], lane.ids[right]), lane, at
    query.hashed = hash_of(pairs, query.pair)
    prefetch(pairs.buckets + bucket_of(pairs, query.hashed))


cdef inline void note(Lane* lane, u32 at, u64 value) noexcept nogil:
    lane.keys[at] = KEY_BASE + ((value & NONE) << 6 | at)
    lane.offers[at] = value >> 24


cdef inline void answer(Query* queries, u32 count, const PairIndex* pairs) noexcept nogil:
    cdef u32 index
    for index in range(count):
        queries[index].slot = slot_at(pairs, queries[index].hashed)
        prefetch(queries[index].slot)
    for index in range(count):
        note(queries[index].lane, queries[index].at, value_in(queries[index].slot, queries[index].pair))


cdef inline u32 open_lane(Merges merges, Lane* lane, const Token* symbols, u32 count,
                          Query* queries) noexcept nogil:
    """Returns how many queries it has added, which must be answered before the lane runs."""
    cdef u32 at, id, asked = 0, row = 0, column
    for at in range(16):
        lane.keys[at] = NO_KEY
    for at in range(16, 16 if count <= SHORT else 64):
        lane.keys[at] = NO_KEY
    lane.live = (4ULL << count) - 1
    lane.ids[0] = lane.ids[count + 1] = NONE
    for at in range(count):
        lane.ids[at + 1] = id = symbols[at].id
        column = merges.line_of(id)
        if row and column:
            note(lane, at, merges.grid[row * GRID_SIZE + column])
        elif at:
            ask(&queries[asked], &merges.pairs.index, lane, at, at + 1)
            asked += 1
        row = column
    return asked


cdef void run_lanes(Merges merges, Lane** lanes, u32 count) noexcept nogil:
    """Merges pieces in step. One piece's look-ups each wait for the last; those of many pieces overlap."""
    cdef PairIndex pairs = merges.pairs.index
    cdef Query queries[2 * <int>GROUP]
    cdef u32 index, busy, best, at, right
    cdef Lane* lane
    while count:
        busy = 0
        for index in range(count):
            lane = lanes[index]
            best = least(lane.keys, 64) if lane.live >> (SHORT + 2) else least(lane.keys, 16)
            if best >= NO_KEY:
                continue
            at = best & 63
            right = lowest_bit(lane.live & (~1ULL << at))
            lane.live ^= 1ULL << right
            lane.keys[right] = NO_KEY
            lane.ids[at] = lane.offers[at]
            ask(&queries[2 * busy], &pairs, lane, highest_bit(lane.live & ((1ULL << at) - 1)), at)
            ask(&queries[2 * busy + 1], &pairs, lane, at, lowest_bit(lane.live & (~1ULL << at)))
            lanes[busy] = lane
            busy += 1
        answer(queries, 2 * busy, &pairs)
        count = busy


cdef inline u32 close_lane(const Lane* lane, Token* symbols) noexcept nogil:
    """Puts the merged tokens in place of the symbols, and returns how many there are."""
    cdef u64 live = lane.live & ~3ULL
    cdef u32 at = 1, following, made = 0
    while live:
        following = lowest_bit(live)
        symbols[made] = Token(lane.ids[at], symbols[at - 1].start, symbols[following - 2].end)
        at, made, live = following, made + 1, live & (live - 1)
    return made


cdef u32 merge_window(Merges merges, const Token* symbols, u32 count, Part* parts) noexcept nogil:
    cdef Lane lane
    cdef Lane* lanes = &lane
    cdef u32 made = 0
    cdef Query queries[WINDOW]
    answer(queries, open_lane(merges, &lane, symbols, count, queries), &merges.pairs.index)
    run_lanes(merges, &lanes, 1)
    cdef u64 live = (lane.live >> 1) & ((1ULL << count) - 1)
    while live:
        parts[made] = Part(lane.ids[lowest_bit(live) + 1], lowest_bit(live))
        made, live = made + 1, live & (live - 1)
    return made


cdef int merge_in_windows(Merges merges, const Token* symbols, u32 count, Buffer* parts,
                          Work* work) except -1 nogil:
    """Merges a long piece in linear time, or returns 0 where hostile merges keep undoing its progress.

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


cdef u32 merge_long(Merges merges, Token* symbols, u32 count, bint by_queue, Work* work) except 0 nogil:
    cdef Buffer* found = &work.buffers[<int>PARTS]
    found.size = 0
    if by_queue or not merge_in_windows(merges, symbols, count, found, work):
        found.size = 0
        merge_by_queue(merges, symbols, count, 1, work.sampling.process, found, work)
    cdef Part* parts = <Part*>found.data
    cdef u32 index, made = found.size // sizeof(Part)
    for index in range(made):
        symbols[index] = Token(
            parts[index].id,
            symbols[parts[index].first].start,
            symbols[(parts[index + 1].first if index + 1 < made else count) - 1].end,
        )
        spend(work, 1)
    return made


cdef int merge(Merges merges, Token* symbols, Span* pieces, u32 count, Work* work) except -1 nogil:
    """Merges up to GROUP pieces, each a range of `symbols`, in place. Their ranges shrink to fit."""
    cdef Lane lanes[<int>GROUP]
    # Filled from the middle, short pieces one way and long ones the other, so that they do not alternate.
    cdef Lane* running[2 * <int>GROUP]
    cdef Query queries[MAX_QUERIES]
    cdef u32 index, size, asked = 0, first = GROUP, last = GROUP
    cdef Token* piece
    cdef bint by_queue = merges.shares_ids or work.sampling.process != PLAIN
    for index in range(count):
        piece, size = symbols + pieces[index].start, pieces[index].end - pieces[index].start
        lanes[index].live = 0
        if size < 2:
            continue
        if by_queue or size > WINDOW:
            pieces[index].end = pieces[index].start + merge_long(merges, piece, size, by_queue, work)
            continue
        if asked + size > MAX_QUERIES:
            answer(queries, asked, &merges.pairs.index)
            asked = 0
        asked += open_lane(merges, &lanes[index], piece, size, &queries[asked])
        first, last = first - (size <= SHORT), last + (size > SHORT)
        running[first if size <= SHORT else last - 1] = &lanes[index]
    answer(queries, asked, &merges.pairs.index)
    run_lanes(merges, &running[first], last - first)
    for index in range(count):
        if lanes[index].live:
            pieces[index].end = pieces[index].start + close_lane(lanes + index, symbols + pieces[index].start)
    return 0
