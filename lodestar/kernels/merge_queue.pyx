"""BPE over a linked list and a priority queue: the general form, and the one that dropout is defined on.

Entries wait by rank, then position. One is stale once its position no longer offers the same merge. With a
dropout rate p the processes differ in when they draw, and in what becomes of an entry that they skip:

    tokenizers      draws for every entry, stale or not; any passing draw brings the skipped ones back
    paper           draws for live entries; each merge brings the skipped ones back
    sentencepiece   draws for live entries; a skipped entry is gone
"""

from lodestar.kernels.memory cimport append, extend, scratch
from lodestar.kernels.pairs cimport Pair, look_up
from lodestar.kernels.primitives cimport NONE, u8, u64
from lodestar.kernels.work cimport (
    LINKS, PLAIN, QUEUE, SENTENCEPIECE_DROPOUT, SKIPPED, TOKENIZERS_DROPOUT, draw, spend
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


cdef inline int offer(Merges merges, Link* links, u32 at, Buffer* queue) except -1 nogil:
    cdef Link* link = links + at
    cdef Pair pair = look_up(&merges.pairs.index, link.id, links[link.next].id)
    link.offer = pair.result
    link.entry = <u64>pair.rank << RANK_SHIFT | <u64>at << POSITION_SHIFT | <u8>(link.entry + 1)
    return 0 if pair.result == NONE else push(queue, link.entry)


cdef int merge_by_queue(Merges merges, const Token* symbols, u32 count, u32 fewest, Process process,
                        Buffer* parts, Work* work) except -1 nogil:
    """Appends what the symbols merge into, stopping when only `fewest` are left."""
    cdef Link* links = <Link*>scratch(&work.buffers[<int>LINKS], (<size_t>count + 1) * sizeof(Link))
    cdef Buffer* queue = &work.buffers[<int>QUEUE]
    cdef Buffer* skipped = &work.buffers[<int>SKIPPED]
    cdef u32 at, right, remaining = count
    cdef u64 entry
    cdef bint live
    queue.size = skipped.size = 0
    for at in range(count):
        links[at] = Link(symbols[at].id, at - 1, at + 1, NONE, 0)
    links[count].id = NONE
    for at in range(count):
        offer(merges, links, at, queue)
        spend(work, 4)

    while queue.size and remaining > fewest:
        spend(work, 16)
        entry = pop(queue)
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
                push(queue, (<u64*>(skipped.data + skipped.size))[0])
        if not live:
            continue
        right = links[at].next
        links[at].id = links[at].offer
        links[at].next = links[right].next
        links[links[right].next].previous = at
        links[right].offer, links[right].entry = NONE, NO_ENTRY
        remaining -= 1
        if at:
            offer(merges, links, links[at].previous, queue)
        offer(merges, links, at, queue)

    at = 0
    while at < count:
        (<Part*>extend(parts, sizeof(Part)))[0] = Part(links[at].id, at)
        at = links[at].next
    return 0
