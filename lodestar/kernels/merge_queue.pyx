"""BPE over a linked list and a priority queue: the general form, and the one that dropout is defined on.

Entries wait by rank, then position. One is stale once its position no longer offers the same merge. With a
dropout rate p the processes differ in when they draw, and in what becomes of an entry that they skip:

    tokenizers      draws for every entry, stale or not; any passing draw brings the skipped ones back
    paper           draws for live entries; each merge brings the skipped ones back
    sentencepiece   draws for live entries; a skipped entry is gone
"""

from lodestar.kernels.memory cimport append, extend, scratch
from lodestar.kernels.pairs cimport Pair, look_up
from lodestar.kernels.primitives cimport NONE, u64
from lodestar.kernels.work cimport (
    LINKS, PLAIN, QUEUE, SENTENCEPIECE_DROPOUT, SKIPPED, TOKENIZERS_DROPOUT, draw, spend
)

ctypedef struct Link:
    u32 id
    u32 previous
    u32 next
    # The token that it would make with the next one.
    u32 offer

ctypedef struct Entry:
    u64 order
    u32 result


cdef inline int push(Buffer* queue, Entry entry) except -1 nogil:
    cdef size_t at = queue.size // sizeof(Entry)
    extend(queue, sizeof(Entry))
    cdef Entry* heap = <Entry*>queue.data
    while at and heap[(at - 1) >> 1].order > entry.order:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = entry
    return 0


cdef inline Entry pop(Buffer* queue) noexcept nogil:
    queue.size -= sizeof(Entry)
    cdef size_t at = 0, child = 1, count = queue.size // sizeof(Entry)
    cdef Entry* heap = <Entry*>queue.data
    cdef Entry first = heap[0], last = heap[count]
    while child < count:
        child += heap[child + 1].order < heap[child].order
        if heap[child].order >= last.order:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = last
    return first


cdef inline int offer(Merges merges, Link* links, u32 at, u32 count, Buffer* queue) except -1 nogil:
    cdef Link* link = links + at
    link.offer = NONE
    if link.next == count:
        return 0
    cdef Pair pair = look_up(&merges.pairs.index, link.id, links[link.next].id)
    link.offer = pair.result
    if pair.result != NONE:
        push(queue, Entry(<u64>pair.rank << 32 | at, pair.result))
    return 0


cdef int merge_by_queue(Merges merges, const Token* symbols, u32 count, u32 fewest, Process process,
                        Buffer* parts, Work* work) except -1 nogil:
    """Appends what the symbols merge into, stopping when only `fewest` are left."""
    cdef Link* links = <Link*>scratch(&work.buffers[<int>LINKS], (count + 1) * sizeof(Link))
    cdef Buffer* queue = &work.buffers[<int>QUEUE]
    cdef Buffer* skipped = &work.buffers[<int>SKIPPED]
    cdef u32 at, right, remaining = count
    cdef Entry entry
    cdef bint live
    queue.size = skipped.size = 0
    for at in range(count):
        links[at] = Link(symbols[at].id, at - 1, at + 1, NONE)
    for at in range(count):
        offer(merges, links, at, count, queue)
        spend(work, 4)

    while queue.size and remaining > fewest:
        spend(work, 16)
        entry = pop(queue)
        at = <u32>entry.order
        live = links[at].offer == entry.result
        if process != PLAIN and (live or process == TOKENIZERS_DROPOUT):
            if draw(&work.sampling) < work.sampling.rate:
                if process != SENTENCEPIECE_DROPOUT:
                    append(skipped, &entry, sizeof(Entry))
                continue
            while skipped.size:
                skipped.size -= sizeof(Entry)
                push(queue, (<Entry*>(skipped.data + skipped.size))[0])
        if not live:
            continue
        right = links[at].next
        links[at].id = entry.result
        links[at].next = links[right].next
        links[links[right].next].previous = at
        links[right].offer = NONE
        remaining -= 1
        if at:
            offer(merges, links, links[at].previous, count, queue)
        offer(merges, links, at, count, queue)

    at = 0
    while at < count:
        (<Part*>extend(parts, sizeof(Part)))[0] = Part(links[at].id, at)
        at = links[at].next
    return 0
