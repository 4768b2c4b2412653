"""BPE over a linked list and a priority queue: the general form, and the one that dropout is defined on.

Entries wait by rank, then position. One is stale once its position no longer offers the same merge. With a
dropout rate p the processes differ in when they draw, and in what becomes of an entry that they skip:

    tokenizers      draws for every entry, stale or not; any passing draw brings the skipped ones back
    paper           draws for live entries; each merge brings the skipped ones back
    sentencepiece   draws for live entries; a skipped entry is gone
"""

from libc.string cimport memset

from lodestar.kernels.memory cimport append, extend, scratch
from lodestar.kernels.merges cimport GRID_SIZE
from lodestar.kernels.pairs cimport key_of, slot_for, value_in
from lodestar.kernels.primitives cimport NONE, highest_bit, u8, u64
from lodestar.kernels.work cimport (
    LINKS, PARKED, PLAIN, QUEUE, SENTENCEPIECE_DROPOUT, SKIPPED, TOKENIZERS_DROPOUT, draw, spend
)

ctypedef struct Link:
    u32 id
    u32 previous
    u32 next
    # The token that it would make with the next one, and the entry that says so.
    u32 offer
    u64 entry

# An entry is a rank, a position, and a few bits that tell the successive offers of one position apart.
cdef enum:
    RANK_SHIFT = 40
    POSITION_SHIFT = 8
    # Sixteen to each doubling of the rank.
    TIERS = 16 * 25
    # Below this many symbols the heap is shallow anyway.
    TIERED_COUNT = 128

# An entry that is not due yet, linked to the one parked before it in its tier, from 1.
ctypedef struct Parked:
    u64 entry
    u32 earlier

# Only the entries of tiers up to the current one are in the heap, which keeps that small for a whole text.
ctypedef struct Queue:
    Buffer* heap
    Buffer* parked
    u32 tier
    u32 last_parked[TIERS]

cdef u64 NO_ENTRY = 0xFFFFFFFFFFFFFFFFULL


cdef inline void rise(u64* heap, size_t at, u64 entry) noexcept nogil:
    while at and heap[(at - 1) >> 2] > entry:
        heap[at] = heap[(at - 1) >> 2]
        at = (at - 1) >> 2
    heap[at] = entry


cdef inline int push(Buffer* queue, u64 entry) except -1 nogil:
    extend(queue, 8)
    rise(<u64*>queue.data, queue.size // 8 - 1, entry)
    return 0


cdef inline u64 pop(Buffer* queue) noexcept nogil:
    """In a heap with four children to a node, the hole sinks to a leaf without a branch to mispredict."""
    queue.size -= 8
    cdef size_t at = 0, child = 1, left, right, count = queue.size // 8
    cdef u64* heap = <u64*>queue.data
    cdef u64 first = heap[0], last = heap[count]
    heap[count] = heap[count + 1] = heap[count + 2] = NO_ENTRY
    while child < count:
        left = child + (heap[child + 1] < heap[child])
        right = child + 2 + (heap[child + 3] < heap[child + 2])
        child = left + ((right - left) & -<size_t>(heap[right] < heap[left]))
        heap[at] = heap[child]
        at, child = child, 4 * child + 1
    rise(heap, at, last)
    return first


cdef inline int enqueue(Queue* queue, u64 entry) except -1 nogil:
    cdef u64 rank = (entry >> RANK_SHIFT) + 16
    cdef u32 tier = 16 * (highest_bit(rank) - 5) + (rank >> (highest_bit(rank) - 4))
    if tier <= queue.tier:
        return push(queue.heap, entry)
    (<Parked*>extend(queue.parked, sizeof(Parked)))[0] = Parked(entry, queue.last_parked[tier])
    queue.last_parked[tier] = queue.parked.size // sizeof(Parked)
    return 0


cdef inline int has_entries(Queue* queue, Work* work) except -1 nogil:
    cdef u32 number
    while queue.heap.size == 0 and queue.tier + 1 < TIERS:
        queue.tier += 1
        number = queue.last_parked[queue.tier]
        while number:
            push(queue.heap, (<Parked*>queue.parked.data)[number - 1].entry)
            number = (<Parked*>queue.parked.data)[number - 1].earlier
            spend(work, 4)
    return queue.heap.size != 0


cdef inline int offer(Link* links, u32 at, u64 value, Queue* queue) except -1 nogil:
    cdef Link* link = links + at
    link.offer = value >> 24
    link.entry = value << RANK_SHIFT | <u64>at << POSITION_SHIFT | <u8>(link.entry + 1)
    return 0 if link.offer == NONE else enqueue(queue, link.entry)


cdef inline u64 value_at(Merges merges, const Link* links, u32 at) noexcept nogil:
    cdef u64 key = key_of(links[at].id, links[links[at].next].id)
    return value_in(slot_for(&merges.pairs.index, key), key)


cdef int merge_by_queue(Merges merges, const Token* symbols, u32 count, u32 fewest, Process process,
                        Buffer* parts, Work* work) except -1 nogil:
    """Appends what the symbols merge into, stopping when only `fewest` are left."""
    cdef Link* links = <Link*>scratch(&work.buffers[<int>LINKS], (<size_t>count + 1) * sizeof(Link))
    cdef Queue queue
    queue.heap, queue.parked, queue.tier = &work.buffers[<int>QUEUE], &work.buffers[<int>PARKED], TIERS
    if count >= TIERED_COUNT:
        queue.tier = 0
        memset(queue.last_parked, 0, sizeof(queue.last_parked))
    cdef Buffer* skipped = &work.buffers[<int>SKIPPED]
    cdef u32 at, right, row, column, remaining = count
    cdef u64 entry, value
    cdef bint live
    queue.heap.size = queue.parked.size = skipped.size = 0
    for at in range(count):
        links[at] = Link(symbols[at].id, at - 1, at + 1, NONE, 0)
    links[count].id = NONE
    column = merges.line_of(links[0].id)
    for at in range(count):
        row = column
        column = merges.line_of(links[at + 1].id)
        value = merges.grid[row * GRID_SIZE + column] if row and column else value_at(merges, links, at)
        offer(links, at, value, &queue)
        spend(work, 4)

    while remaining > fewest and has_entries(&queue, work):
        spend(work, 16)
        entry = pop(queue.heap)
        at = <u32>(entry >> POSITION_SHIFT)
        live = links[at].entry == entry
        if merges.shares_ids:
            # tokenizers knows an offer by the id that it makes, which here may be another offer's too.
            live = links[at].offer == merges.rule(entry >> RANK_SHIFT).result
        if process != PLAIN and (live or process == TOKENIZERS_DROPOUT):
            if draw(&work.sampling) < work.sampling.rate:
                if process != SENTENCEPIECE_DROPOUT:
                    append(skipped, &entry, 8)
                continue
            while skipped.size:
                skipped.size -= 8
                push(queue.heap, (<u64*>(skipped.data + skipped.size))[0])
        if not live:
            continue
        right = links[at].next
        links[at].id = links[at].offer
        links[at].next = links[right].next
        links[links[right].next].previous = at
        links[right].offer, links[right].entry = NONE, NO_ENTRY
        remaining -= 1
        # Read first, so that the two look-ups overlap.
        value = value_at(merges, links, at)
        if at:
            offer(links, links[at].previous, value_at(merges, links, links[at].previous), &queue)
        offer(links, at, value, &queue)

    at = 0
    while at < count:
        (<Part*>extend(parts, sizeof(Part)))[0] = Part(links[at].id, at)
        at = links[at].next
    return 0
