"""The loops of Unigram training: finding candidate pieces, and weighing them on the lattices of words.

Every candidate is a stretch of the words' text. So each position knows the longest candidate that starts
there, each candidate knows its longest prefix among the others, and a lattice is built without a search.

Sums are taken in the order that tokenizers takes them in, since rounding decides between equal splits.
"""

import numpy as np

from libc.math cimport INFINITY, exp, log

from lodestar.kernels.core.memory cimport Buffer, extend, reserve, scratch
from lodestar.kernels.core.primitives cimport prefetch, u32
from lodestar.kernels.core.work cimport BEST_PATHS, EDGES, HYPOTHESES, QUEUE, RESULTS, Scratch, spend

cdef enum:
    # Candidate 0 stands for a character that is no candidate. It also ends each chain of prefixes.
    UNKNOWN = 0
    # Edge 0 leads into a lattice.
    ENTRY = 0
    # The reference's search for a second-best split has a heap of this shape, which it cuts when it is full.
    CHILDREN = 4
    FULL_AGENDA = 100000
    CUT_AGENDA = 20
    # The links of a chain of prefixes are fetched this many positions apart.
    AHEAD = 6

cdef double UNKNOWN_PENALTY = 10

ctypedef struct Suffix:
    u32 position
    u32 character

# Suffixes that agree in their first `length` characters.
ctypedef struct Group:
    u32 first
    u32 end
    u32 length
    u32 prefix

ctypedef struct Piece:
    double score
    u32 length
    u32 prefix
    u32 start
    u32 occurrences

PIECE = np.dtype(
    [("score", "f8"), ("length", "u4"), ("prefix", "u4"), ("start", "u4"), ("occurrences", "u4")]
)

ctypedef struct Edge:
    double score
    u32 piece
    u32 start
    u32 end
    # The next edge with the same end, or 0.
    u32 sibling

# A place between two characters.
ctypedef struct Node:
    double forward
    double backward
    u32 first_out
    u32 first_in
    u32 last_in

# A path from an edge to the end of the lattice. `bound` adds the best way to get there.
ctypedef struct Hypothesis:
    double bound
    double score
    u32 edge
    u32 rest


cdef void sort_suffixes(Suffix* suffixes, size_t count) noexcept nogil:
    """A quicksort in three parts, since most characters repeat."""
    cdef size_t below, at, above
    cdef u32 pivot
    while count > 1:
        pivot, below, at, above = suffixes[count // 2].character, 0, 0, count
        while at < above:
            if suffixes[at].character < pivot:
                suffixes[at], suffixes[below] = suffixes[below], suffixes[at]
                below += 1
                at += 1
            elif suffixes[at].character > pivot:
                above -= 1
                suffixes[at], suffixes[above] = suffixes[above], suffixes[at]
            else:
                at += 1
        if below < count - above:
            sort_suffixes(suffixes, below)
            suffixes, count = suffixes + above, count - above
        else:
            sort_suffixes(suffixes + above, count - above)
            count = below


cdef void count_shared(const u32* text, const u32* ends, size_t count, u32* shared) noexcept nogil:
    cdef const u32* before = text
    cdef const u32* word
    cdef size_t number
    for number in range(1, count):
        word = text + ends[number - 1] + 1
        while word[shared[number]] and word[shared[number]] == before[shared[number]]:
            shared[number] += 1
        before = word


cdef inline int add_edge(Buffer* edges, Edge edge) except -1 nogil:
    (<Edge*>extend(edges, sizeof(Edge)))[0] = edge
    return 0


cdef inline double add_logs(double one, double other) noexcept nogil:
    cdef double low = min(one, other), high = max(one, other)
    # Further apart than this, the sum in the logarithm rounds to 1.
    return high if high > low + 37 else high + log(exp(low - high) + 1)


cdef double digamma(double x) noexcept nogil:
    """The asymptotic series around x - 1/2, after the recurrence has brought x up to 7."""
    cdef double shift = 0, inverse, square, fourth
    while x < 7:
        shift -= 1 / x
        x += 1
    x -= 0.5
    inverse = 1 / x
    square = inverse * inverse
    fourth = square * square
    return shift + (
        log(x) + 1.0 / 24 * square - 7.0 / 960 * fourth + 31.0 / 8064 * fourth * square
        - 127.0 / 30720 * fourth * fourth
    )


cdef inline void rise(u32* heap, size_t at, u32 item, const Hypothesis* found) noexcept nogil:
    while at and found[item].bound >= found[heap[(at - 1) // CHILDREN]].bound:
        heap[at] = heap[(at - 1) // CHILDREN]
        at = (at - 1) // CHILDREN
    heap[at] = item


cdef int push(Buffer* agenda, u32 item, const Hypothesis* found) except -1 nogil:
    extend(agenda, sizeof(u32))
    rise(<u32*>agenda.data, agenda.size // sizeof(u32) - 1, item, found)
    return 0


cdef u32 pop(Buffer* agenda, const Hypothesis* found) noexcept nogil:
    """Moves the gap to the bottom, and lets the last item rise from there. That decides the order of ties."""
    agenda.size -= sizeof(u32)
    cdef u32* heap = <u32*>agenda.data
    cdef size_t count = agenda.size // sizeof(u32), at = 0, best, child
    cdef u32 first = heap[0]
    while at * CHILDREN + 1 < count:
        best = at * CHILDREN + 1
        for child in range(best + 1, min(best + CHILDREN, count)):
            if found[heap[child]].bound > found[heap[best]].bound:
                best = child
        heap[at] = heap[best]
        at = best
    rise(heap, at, heap[count], found)
    return first


cdef class Candidates(Scratch):
    """The pieces that may still enter the vocabulary, as records of `PIECE` in `pieces`.

    At first they are every character, and every substring of up to `max_length` characters that is
    followed by two different ones, in the order of their texts. `text` has a zero after each word, at `ends`.
    """

    cdef readonly object pieces
    cdef Piece[::1] table
    cdef u32[::1] longest
    cdef const u32[::1] ends
    # How many characters at each word's start are those of the word before.
    cdef u32[::1] shared
    cdef const double[::1] counts
    cdef Edge* edges
    cdef Node* nodes

    def __init__(self, const u32[::1] text, const u32[::1] ends, const double[::1] counts, u32 max_length):
        cdef u32[::1] suffixes = np.empty(2 * len(text), np.uint32)
        cdef Buffer* found = &self.work.buffers[<int>HYPOTHESES]
        self.ends, self.counts, self.longest = ends, counts, np.zeros(len(text), np.uint32)
        self.shared = np.zeros(len(ends), np.uint32)
        with nogil:
            count_shared(&text[0], &ends[0], ends.shape[0], &self.shared[0])
            self.find(&text[0], <Suffix*>&suffixes[0], max_length, found)
        self.table = self.pieces = np.frombuffer(found.data[:found.size], PIECE).copy()

    cdef int find(self, const u32* text, Suffix* suffixes, u32 max_length, Buffer* found) except -1 nogil:
        """Walks the top of the suffix tree, sorting each group by its next character."""
        cdef Buffer* stack = &self.work.buffers[<int>QUEUE]
        cdef Group group = Group(0, self.longest.shape[0], 0, UNKNOWN)
        cdef u32 at, first, end, start
        cdef bint branches
        for at in range(group.end):
            suffixes[at].position = at
        (<Piece*>extend(found, sizeof(Piece)))[0] = Piece(0, 1, UNKNOWN, 0, 0)
        (<Group*>extend(stack, sizeof(Group)))[0] = group
        while stack.size:
            stack.size -= sizeof(Group)
            group = (<Group*>(stack.data + stack.size))[0]
            spend(&self.work, group.end - group.first)
            start, branches = suffixes[group.first].position, False
            for at in range(group.first, group.end):
                suffixes[at].character = text[suffixes[at].position + group.length]
                branches |= suffixes[at].character != suffixes[group.first].character
            if group.length == 1 or (group.length and branches):
                (<Piece*>extend(found, sizeof(Piece)))[0] = Piece(
                    0, group.length, group.prefix, start, group.end - group.first
                )
                group.prefix = found.size // sizeof(Piece) - 1
            sort_suffixes(suffixes + group.first, group.end - group.first)
            end = group.end
            while end > group.first:
                first = end - 1
                while first > group.first and suffixes[first - 1].character == suffixes[first].character:
                    first -= 1
                if suffixes[first].character and (
                    group.length == 0 or (group.length < max_length and end - first > 1)
                ):
                    (<Group*>extend(stack, sizeof(Group)))[0] = Group(
                        first, end, group.length + 1, group.prefix
                    )
                else:
                    for at in range(first, end):
                        self.longest[suffixes[at].position] = group.prefix
                end = first
        return 0

    def keep(self, chosen):
        """Keeps the candidates with these numbers, in this order, after the unknown one."""
        kept = np.concatenate(([UNKNOWN], chosen)).astype(np.uint32)
        numbers = np.zeros(len(self.pieces), np.uint32)
        numbers[kept] = np.arange(len(kept))
        cdef u32[::1] heirs = numbers
        cdef size_t at
        cdef u32 prefix
        # A candidate that goes leaves its places to its longest prefix that stays.
        for at in range(1, heirs.shape[0]):
            prefix = at
            while prefix != UNKNOWN and not heirs[prefix]:
                prefix = self.table[prefix].prefix
            heirs[at] = heirs[prefix]
        for at in range(self.longest.shape[0]):
            self.longest[at] = heirs[self.longest[at]]
        self.table = self.pieces = self.pieces[kept]
        self.pieces["prefix"] = numbers[self.pieces["prefix"]]

    def score(self, const double[::1] weights, bint sparse):
        """Scores all but the unknown candidate by their shares. `sparse` takes digamma for the logarithm."""
        cdef double total = 0
        cdef Py_ssize_t at
        for at in range(weights.shape[0]):
            total += weights[at]
        total = digamma(total) if sparse else log(total)
        for at in range(weights.shape[0]):
            self.table[at + 1].score = (digamma(weights[at]) if sparse else log(weights[at])) - total

    cdef void score_unknown(self) noexcept nogil:
        cdef double lowest = 0
        cdef Py_ssize_t at
        for at in range(1, self.table.shape[0]):
            lowest = min(lowest, self.table[at].score)
        self.table[UNKNOWN].score = lowest - UNKNOWN_PENALTY

    cdef inline void fetch_ahead(self, size_t position) noexcept nogil:
        """A large corpus has more candidates than the processor's cache holds, and the longest are rare."""
        cdef const Piece* pieces = &self.table[0]
        cdef const u32* longest = &self.longest[0] + position
        if position + 4 * AHEAD < self.longest.shape[0]:
            prefetch(&pieces[longest[4 * AHEAD]].prefix)
            prefetch(&pieces[pieces[longest[3 * AHEAD]].prefix].prefix)
            prefetch(&pieces[pieces[pieces[longest[2 * AHEAD]].prefix].prefix].prefix)

    cdef int build(self, u32 start, u32 size) except -1 nogil:
        """The lattice of a stretch of text. Edges leave a node shortest first, and an unknown one last."""
        cdef Buffer* room = &self.work.buffers[<int>EDGES]
        cdef Node* nodes = <Node*>scratch(&self.work.buffers[<int>BEST_PATHS], (size + 1) * sizeof(Node))
        cdef Edge* edges = <Edge*>scratch(room, sizeof(Edge))
        cdef const Piece* pieces = &self.table[0]
        cdef u32 at, piece, shortest, low, high, count = 1
        add_edge(room, Edge(0, UNKNOWN, 0, 0, 0))
        for at in range(size):
            nodes[at] = Node(-INFINITY, -INFINITY, count, 0, 0)
            self.fetch_ahead(start + at)
            piece, shortest = self.longest[start + at], 0
            while piece != UNKNOWN:
                shortest = pieces[piece].length
                if shortest <= size - at:
                    add_edge(room, Edge(pieces[piece].score, piece, at, at + shortest, 0))
                    count += 1
                piece = pieces[piece].prefix
            edges, low, high = <Edge*>room.data, nodes[at].first_out, count - 1
            while low < high:
                edges[low], edges[high] = edges[high], edges[low]
                low, high = low + 1, high - 1
            if shortest != 1:
                add_edge(room, Edge(pieces[UNKNOWN].score, UNKNOWN, at, at + 1, 0))
                count += 1
        nodes[size] = Node(-INFINITY, 0, count, 0, 0)
        nodes[0].forward = 0
        self.edges, self.nodes = <Edge*>room.data, nodes
        return spend(&self.work, count)

    cdef void find_best(self, u32 size) noexcept nogil:
        """Gives each node the score of the best path to it, and links the edges that end there."""
        cdef Edge* edge
        cdef Node* end
        cdef u32 index
        for index in range(1, self.nodes[size].first_out):
            edge = self.edges + index
            end = self.nodes + edge.end
            end.forward = max(end.forward, self.nodes[edge.start].forward + edge.score)
            if end.first_in:
                self.edges[end.last_in].sibling = index
            else:
                end.first_in = index
            end.last_in = index

    cdef int sum_forward(self, u32 size, u32 shared) except -1 nogil:
        """Gives each node the sum of all paths to it. Those in the `shared` start are the last word's."""
        cdef double* sums = <double*>reserve(&self.work.buffers[<int>RESULTS], sizeof(double) * (size + 1))
        cdef const Edge* edge
        cdef u32 at
        sums[0] = 0
        for at in range(shared + 1, size + 1):
            sums[at] = -INFINITY
        for edge in self.edges[1:self.nodes[size].first_out]:
            if edge.end > shared:
                sums[edge.end] = add_logs(sums[edge.end], edge.score + sums[edge.start])
        for at in range(size + 1):
            self.nodes[at].forward = sums[at]
        return 0

    def expected_counts(self):
        """How often each candidate is used, over all splits of all words by their probabilities."""
        result = np.zeros(len(self.pieces))
        cdef double[::1] expected = result
        cdef u32 start = 0, size, at, index
        cdef Py_ssize_t word
        cdef double total
        cdef Edge* edge
        cdef Node* nodes
        with nogil:
            self.score_unknown()
            for word in range(self.ends.shape[0]):
                size = self.ends[word] - start
                self.build(start, size)
                nodes, start = self.nodes, start + size + 1
                for at in range(size, 0, -1):
                    total = -INFINITY
                    for index in range(nodes[at - 1].first_out, nodes[at].first_out):
                        edge = self.edges + index
                        prefetch(&expected[edge.piece])
                        total = add_logs(total, edge.score + nodes[edge.end].backward)
                    nodes[at - 1].backward = total
                self.sum_forward(size, self.shared[word])
                for index in range(1, nodes[size].first_out):
                    edge = self.edges + index
                    total = nodes[edge.start].forward + edge.score + nodes[edge.end].backward
                    expected[edge.piece] += self.counts[word] * exp(total - nodes[size].forward)
        return result

    cdef int count_best(self, double* uses) except -1 nogil:
        """How often each candidate is in the best split of a word. Of equal edges, the longest is taken."""
        cdef u32 start = 0, at
        cdef Py_ssize_t word
        cdef double following, best
        cdef Edge* edge
        for word in range(self.ends.shape[0]):
            at, following = self.ends[word] - start, 0
            self.build(start, at)
            self.find_best(at)
            start += at + 1
            while at:
                edge = self.edges + self.nodes[at].first_in
                best = self.nodes[at].forward + following
                while edge.sibling and self.nodes[edge.start].forward + edge.score + following < best:
                    edge = self.edges + edge.sibling
                uses[edge.piece] += self.counts[word]
                at, following = edge.start, edge.score
        return 0

    cdef Hypothesis* second_best(self, u32 piece) except? NULL nogil:
        """The first step of a candidate's second-best split, by A*. NULL if its best split is not itself."""
        cdef Buffer* room = &self.work.buffers[<int>HYPOTHESES]
        cdef Buffer* agenda = &self.work.buffers[<int>QUEUE]
        cdef u32 size = self.table[piece].length, top = 0, index, at
        cdef u32[<int>CUT_AGENDA] best
        cdef Hypothesis* found
        cdef Edge* edge
        cdef double score
        cdef bint seen_best = False
        self.build(self.table[piece].start, size)
        self.find_best(size)
        room.size = agenda.size = 0
        found = <Hypothesis*>extend(room, sizeof(Hypothesis))
        found[0], at = Hypothesis(0, 0, ENTRY, 0), size
        while True:
            spend(&self.work, 1)
            index, score = self.nodes[at].first_in, found[top].score
            while True:
                edge = self.edges + index
                (<Hypothesis*>extend(room, sizeof(Hypothesis)))[0] = Hypothesis(
                    self.nodes[edge.start].forward + edge.score + score, edge.score + score, index, top
                )
                found = <Hypothesis*>room.data
                push(agenda, room.size // sizeof(Hypothesis) - 1, found)
                index = edge.sibling
                if not index:
                    break
            if agenda.size > FULL_AGENDA * sizeof(u32):
                for index in range(CUT_AGENDA):
                    best[index] = pop(agenda, found)
                agenda.size = 0
                for index in range(CUT_AGENDA):
                    push(agenda, best[index], found)
            top = pop(agenda, found)
            while found[top].edge == ENTRY:
                if seen_best:
                    return found + found[top].rest
                if self.edges[found[found[top].rest].edge].piece != piece:
                    return NULL
                seen_best, top = True, pop(agenda, found)
            at = self.edges[found[top].edge].start

    def losses(self):
        """The likelihood that is lost without each candidate: inf if it must stay, -inf if it is unused."""
        result = np.full(len(self.pieces), -np.inf)
        counted = np.zeros(len(self.pieces))
        cdef double[::1] losses = result, uses = counted
        cdef double words = np.sum(self.counts), total, new_total, replaced
        cdef Hypothesis* found
        cdef Hypothesis* step
        cdef u32 piece, count = len(self.pieces)
        with nogil:
            self.score_unknown()
            self.count_best(&uses[0])
        total = counted.sum()
        with nogil:
            for piece in range(1, count):
                if self.table[piece].length > 1 and not uses[piece]:
                    continue
                step = self.second_best(piece) if self.table[piece].length > 1 else NULL
                if step == NULL:
                    losses[piece] = INFINITY
                    continue
                # The length of the split belongs here. The reference has the number of candidates.
                new_total = log(total + uses[piece] * (count - 1))
                found, replaced = <Hypothesis*>self.work.buffers[<int>HYPOTHESES].data, 0
                while step != found:
                    replaced += log(uses[self.edges[step.edge].piece] + uses[piece]) - new_total
                    step = found + step.rest
                losses[piece] = uses[piece] / words * (log(uses[piece]) - log(total) - replaced)
        return result
