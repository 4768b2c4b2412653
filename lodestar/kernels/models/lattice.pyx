"""All the segmentations of a text under a Unigram model: the n best, or one drawn at random."""

from libc.math cimport INFINITY, floor, frexp, ldexp
from libc.string cimport memset

from lodestar.kernels.core.memory cimport append_u32, extend, scratch
from lodestar.kernels.core.work cimport BEST_PATHS, EDGES, HYPOTHESES, QUEUE, RESULTS, SKIPPED, draw, spend
from lodestar.kernels.models.model cimport add_token, reverse_tokens

# The search gives up at the points where sentencepiece does, which decides its results on long texts.
cdef enum:
    MAX_AGENDA = 10000
    MAX_KEPT = 512
    MAX_FRESH_HYPOTHESES = 100000
    MAX_HYPOTHESES = 500000
    MAX_SHRINKS = 10

cdef u32 NO_EDGE = 0xFFFFFFFFU
cdef double LN2 = 0.6931471805599453
cdef double RECIPROCALS[32]
RECIPROCALS = [0.0] + [1.0 / number for number in range(1, 32)]


cdef inline Edge* edge_at(const Lattice* lattice, u32 index) noexcept nogil:
    return <Edge*>lattice.edges.data + index


cdef inline double add(const Lattice* lattice, double first, double second) noexcept nogil:
    # Not a rounded 64-bit sum: GCC 12 drops such roundings when it vectorizes two of them.
    return <float>first + <float>second if lattice.single else first + second


cdef int open_lattice(Lattice* lattice, u32 size, bint single, Work* work) except -1 nogil:
    cdef size_t places = <size_t>size + 1
    cdef u32* firsts = <u32*>scratch(&work.buffers[<int>BEST_PATHS], 2 * places * sizeof(u32))
    memset(firsts, 0xFF, places * sizeof(u32))
    lattice[0] = Lattice(&work.buffers[<int>EDGES], firsts, firsts + places, size, single)
    lattice.edges.size = 0
    return add_edge(lattice, 0, 0, 0, 0)


cdef int add_edge(Lattice* lattice, u32 id, u32 start, u32 end, double score) except -1 nogil:
    """Edges must come in the order of their starts."""
    cdef u32 index = lattice.edges.size // sizeof(Edge)
    (<Edge*>extend(lattice.edges, sizeof(Edge)))[0] = Edge(id, start, end, NO_EDGE, score, 0, 0)
    if lattice.firsts[end] == NO_EDGE:
        lattice.firsts[end] = index
    else:
        edge_at(lattice, lattice.lasts[end]).sibling = index
    lattice.lasts[end] = index
    return 0


cdef u32 close_lattice(Lattice* lattice) except 0 nogil:
    """Adds an edge for the end of the text, which is nobody's sibling, and returns its number."""
    (<Edge*>extend(lattice.edges, sizeof(Edge)))[0] = Edge(0, lattice.size, lattice.size, NO_EDGE, 0, 0, 0)
    return lattice.edges.size // sizeof(Edge) - 1


cdef inline Hypothesis* hypothesis_at(Work* work, u32 index) noexcept nogil:
    return <Hypothesis*>work.buffers[<int>HYPOTHESES].data + index


cdef inline u32 add_hypothesis(Work* work, Hypothesis hypothesis) except? 0 nogil:
    cdef Buffer* hypotheses = &work.buffers[<int>HYPOTHESES]
    (<Hypothesis*>extend(hypotheses, sizeof(Hypothesis)))[0] = hypothesis
    return hypotheses.size // sizeof(Hypothesis) - 1


# Tied paths are common, and come out in the order that the heap leaves them in. So this heap moves its
# items as the C++ library behind sentencepiece's wheels does: the hole sinks to a leaf, then the item rises.
cdef void rise(u32* heap, size_t at, u32 item, Work* work) noexcept nogil:
    while at and hypothesis_at(work, heap[(at - 1) >> 1]).bound < hypothesis_at(work, item).bound:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = item


cdef int push(Buffer* agenda, u32 item, Work* work) except -1 nogil:
    append_u32(agenda, item)
    rise(<u32*>agenda.data, agenda.size // 4 - 1, item, work)
    return 0


cdef u32 pop(Buffer* agenda, Work* work) noexcept nogil:
    agenda.size -= 4
    cdef u32* heap = <u32*>agenda.data
    cdef size_t at = 0, child = 1, count = agenda.size // 4
    cdef u32 first = heap[0], last = heap[count]
    while child < count:
        if child + 1 < count:
            child += not hypothesis_at(work, heap[child + 1]).bound < hypothesis_at(work, heap[child]).bound
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    rise(heap, at, last, work)
    return first


cdef int find_totals(Lattice* lattice, u32 last, Work* work) except -1 nogil:
    cdef u32 index, before
    cdef Edge* edge
    cdef double total
    for index in range(1, last + 1):
        edge = edge_at(lattice, index)
        before = lattice.firsts[edge.start]
        while before != NO_EDGE:
            total = add(lattice, edge_at(lattice, before).total, edge.score)
            if before == lattice.firsts[edge.start] or total > edge.total:
                edge.total, edge.best_previous = total, before
            before = edge_at(lattice, before).sibling
        spend(work, 4)
    return 0


cdef int keep_only_best(Lattice* lattice, u32 last, Work* work) except -1 nogil:
    cdef u32 edge = last, path = 0
    while edge:
        edge = edge_at(lattice, edge).best_previous
        path = add_hypothesis(work, Hypothesis(edge, path, 0, edge_at(lattice, last).total))
    work.buffers[<int>RESULTS].size = 0
    append_u32(&work.buffers[<int>RESULTS], path)
    return 1


cdef int best_paths(Lattice* lattice, u32 count, Work* work) except -1 nogil:
    """A* from the end of the text, with the best prefixes as its exact bound. Returns how many it found."""
    cdef Buffer* agenda = &work.buffers[<int>QUEUE]
    cdef Buffer* survivors = &work.buffers[<int>SKIPPED]
    cdef Buffer* results = &work.buffers[<int>RESULTS]
    cdef u32 last = close_lattice(lattice), path, before, newest = 0, shrunk_at = 0, shrinks = 0
    cdef size_t kept = min(<size_t>MAX_KEPT, 10 * <size_t>count), _index
    cdef Hypothesis top
    cdef Edge* edge
    find_totals(lattice, last, work)
    agenda.size = results.size = work.buffers[<int>HYPOTHESES].size = 0
    push(agenda, add_hypothesis(work, Hypothesis(last, 0, 0, edge_at(lattice, last).total)), work)
    while agenda.size and results.size < 4 * count:
        path = pop(agenda, work)
        top = hypothesis_at(work, path)[0]
        if top.edge == 0:
            append_u32(results, path)
            continue
        before = lattice.firsts[edge_at(lattice, top.edge).start]
        while before != NO_EDGE:
            edge = edge_at(lattice, before)
            newest = add_hypothesis(work, Hypothesis(
                before, path, add(lattice, edge.score, top.score), add(lattice, edge.total, top.score)
            ))
            push(agenda, newest, work)
            before = edge.sibling
        spend(work, 16)
        if newest + 1 >= MAX_HYPOTHESES:
            return keep_only_best(lattice, last, work)
        if agenda.size >= 4 * MAX_AGENDA or (
            agenda.size > 4 * kept and newest + 1 - shrunk_at >= MAX_FRESH_HYPOTHESES
        ):
            if shrinks == MAX_SHRINKS:
                return keep_only_best(lattice, last, work)
            shrinks, shrunk_at, survivors.size = shrinks + 1, newest + 1, 0
            for _index in range(kept):
                push(survivors, pop(agenda, work), work)
            agenda[0], survivors[0] = survivors[0], agenda[0]
    return results.size // 4


cdef inline Hypothesis* result_at(size_t number, Work* work) noexcept nogil:
    return hypothesis_at(work, (<u32*>work.buffers[<int>RESULTS].data)[number])


cdef double read_path(const Lattice* lattice, size_t number, Buffer* tokens, Work* work) except? -1 nogil:
    """Appends the tokens of one of the best paths, and returns its score."""
    cdef u32 path = result_at(number, work).rest
    cdef Edge* edge
    while path:
        edge = edge_at(lattice, hypothesis_at(work, path).edge)
        add_token(tokens, edge.id, edge.start, edge.end)
        path = hypothesis_at(work, path).rest
    return result_at(number, work).bound


# C libraries round exp and log differently, and samples must be the same everywhere.
cdef double exponential(double power) noexcept nogil:
    """For powers up to 0."""
    if not power > -700:
        return 0
    if power == 0:
        return 1
    cdef double twos = floor(power / LN2 + 0.5), series = 1
    cdef int term
    power -= twos * LN2
    for term in range(13, 0, -1):
        series = 1 + series * (power * RECIPROCALS[term])
    return ldexp(series, <int>twos)


cdef double logarithm(double value) noexcept nogil:
    cdef int twos, term
    cdef double ratio = frexp(value, &twos), series = 0
    ratio = (ratio - 1) / (ratio + 1)
    for term in range(31, 0, -2):
        series = series * (ratio * ratio) + RECIPROCALS[term]
    return 2 * ratio * series + twos * LN2


cdef double summed_weight(const Lattice* lattice, u32 position) noexcept nogil:
    """The log of the summed weights of the paths that end at a position."""
    cdef double largest = -INFINITY, weights = 0
    cdef u32 index = lattice.firsts[position]
    while index != NO_EDGE:
        largest = max(largest, edge_at(lattice, index).total)
        index = edge_at(lattice, index).sibling
    index = lattice.firsts[position]
    while index != NO_EDGE:
        weights += exponential(edge_at(lattice, index).total - largest)
        index = edge_at(lattice, index).sibling
    return largest if weights == 1 else largest + logarithm(weights)


cdef int sample_best(Lattice* lattice, Buffer* tokens, Work* work) except -1 nogil:
    cdef size_t number, count = best_paths(lattice, work.sampling.nbest, work), chosen = 0
    cdef double weight, weights = 0
    for number in range(count):
        weight = exponential(work.sampling.alpha * (result_at(number, work).bound - result_at(0, work).bound))
        weights += weight
        if draw(&work.sampling) * weights < weight:
            chosen = number
    read_path(lattice, chosen, tokens, work)
    return 0


cdef int sample_path(Lattice* lattice, Buffer* tokens, Work* work) except -1 nogil:
    """Draws a path with the weight exp(alpha * score): among the n best, or forward and then back."""
    if work.sampling.nbest:
        return sample_best(lattice, tokens, work)
    cdef u32 index, position = 0
    cdef double before = 0, left
    cdef Edge* edge
    for index in range(1, lattice.edges.size // sizeof(Edge)):
        edge = edge_at(lattice, index)
        if edge.start != position:
            position = edge.start
            before = summed_weight(lattice, position)
        edge.total = before + work.sampling.alpha * edge.score
        spend(work, 8)
    position, before = lattice.size, summed_weight(lattice, lattice.size)
    while position:
        left = draw(&work.sampling)
        edge = edge_at(lattice, lattice.firsts[position])
        while edge.sibling != NO_EDGE:
            left -= exponential(edge.total - before)
            if left < 0:
                break
            edge = edge_at(lattice, edge.sibling)
        add_token(tokens, edge.id, edge.start, edge.end)
        spend(work, 16)
        position, before = edge.start, edge.total - work.sampling.alpha * edge.score
    reverse_tokens(tokens)
    return 0
