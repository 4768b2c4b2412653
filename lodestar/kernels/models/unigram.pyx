"""Unigram: the segmentation with the best sum of scores.

Of tied paths, the one with the longer last token wins: with a = -1 and aa = -2, aaa becomes a, aa.
A character with no token of its own may be unknown, at 10 below the lowest score.
"""

cimport cython
from libc.math cimport fabs
from libc.string cimport memset

from lodestar.kernels.core.memory cimport Buffer, scratch
from lodestar.kernels.core.primitives cimport NONE, u8, u32
from lodestar.kernels.core.text cimport Text, read_source, source_of
from lodestar.kernels.core.trie cimport Node, Trie
from lodestar.kernels.core.utf8 cimport width_of
from lodestar.kernels.core.vocabulary cimport Vocabulary
from lodestar.kernels.core.work cimport (
    BEST_PATHS, BLOCK, PLAIN, TOKENS, UNSETTLED, Scratch, Work, fail, spend
)
from lodestar.kernels.models.lattice cimport (
    Lattice, add_edge, best_paths, open_lattice, read_path, sample_path
)
from lodestar.kernels.models.model cimport (
    Model, Token, Unknowns, add_token, reverse_tokens, settle_unknowns, token_at, token_count
)

cdef enum:
    UNKNOWN_PENALTY = 10
    # sentencepiece takes the running score back to zero once it passes this.
    REBASE_LIMIT = 100000

# The best path to a position. Until one is found its size is 0.
ctypedef struct SingleBest:
    float score
    u32 id
    u32 size

ctypedef struct DoubleBest:
    double score
    u32 id
    u32 size

ctypedef fused Best:
    SingleBest
    DoubleBest


cdef inline bint improve(Best* start, double weight, u32 id, u32 size) noexcept nogil:
    """Offers a token to the position at which it ends."""
    cdef Best path
    if Best is SingleBest:
        path = SingleBest(start.score + <float>weight, id, size)
    else:
        path = DoubleBest(start.score + weight, id, size)
    cdef bint better = (start[size].size == 0) | (path.score > start[size].score)
    if better:
        start[size] = path
    return better


cdef int find_best(Unigram model, Best* best, const u8* text, u32 size, Buffer* tokens,
                   Work* work) except -1 nogil:
    """`best` has room for each position and the end. It is cleared a block at a time, just before use."""
    cdef const Node* nodes = model.trie.nodes
    cdef const double* weights = model.path_weights
    cdef u32 start = 0, at = 0, width, id, stop, cleared = 0, root = model.trie.root
    cdef size_t steps
    cdef Node node
    while start < size:
        stop, steps = min(size, start + BLOCK), 0
        at = min(<size_t>size, <size_t>stop + model.vocabulary.longest + 4) + 1
        memset(best + cleared, 0, (at - cleared) * sizeof(Best))
        cleared = at
        while start < stop and steps < 64 * BLOCK:
            if Best is SingleBest:
                if fabs(best[start].score) > REBASE_LIMIT:
                    for at in range(start + 1, cleared):
                        best[at].score -= best[start].score
                    best[start].score = 0
            # The first character is nearly always a token, so branches of its own are easy to foresee.
            width, node = width_of(text[start]), Node(root, 0)
            for at in range(start, start + width):
                node = nodes[node.base + text[at]]
                if <u8>node.label != text[at]:
                    # A leaf without a token.
                    node = Node(0, <u32>NONE << 8)
                    break
            if (id := node.label >> 8) != NONE:
                improve(best + start, weights[id], id, width)
            elif improve(best + start, model.unknown_weight, model.unknowns.id, width):
                model.require_unknown()
            for at in range(start + width, size):
                node = nodes[node.base + text[at]]
                if <u8>node.label != text[at]:
                    break
                if (id := node.label >> 8) != NONE:
                    improve(best + start, weights[id], id, at + 1 - start)
            steps += 4 + at - start
            start += width
        spend(work, steps)
    while start:
        add_token(tokens, best[start].id, start - best[start].size, start)
        start -= best[start].size
        spend(work, 1)
    reverse_tokens(tokens)
    return 0


cdef class Unigram(Model):
    """Unigram as tokenizers does it: 64-bit sums, one piece at a time.

    `no_unknown` is the error for a text that needs an unknown token when `unknown_id` is None.
    """

    cdef Trie trie
    # What a token adds in the best path and in the lattice. These differ from its score only in subclasses.
    cdef double* path_weights
    cdef double* lattice_weights
    cdef double unknown_weight
    cdef bint single
    cdef Unknowns unknowns
    cdef str no_unknown

    def __init__(self, Vocabulary vocabulary not None, Trie trie not None, tuple scores, *, unknown_id,
                 bint byte_fallback, str no_unknown=None):
        self.vocabulary, self.trie, self.no_unknown = vocabulary, trie, no_unknown
        self.path_weights = self.lattice_weights = self.new_weights(scores)
        self.unknown_weight = min(scores, default=0) - UNKNOWN_PENALTY
        self.use_unknowns(&self.unknowns, NONE if unknown_id is None else unknown_id, byte_fallback)

    cdef double* new_weights(self, tuple values) except NULL:
        cdef double* weights = <double*>self.table(len(values) * sizeof(double))
        cdef size_t id
        for id in range(len(values)):
            weights[id] = values[id]
        return weights

    def nbest(self, str piece, u32 count):
        """The best segmentations of one non-empty piece, as (ids, score)."""
        cdef Scratch space = Scratch()
        cdef Work* work = &space.work
        cdef Buffer* tokens = &work.buffers[<int>TOKENS]
        cdef Text text
        cdef Lattice lattice
        read_source(source_of(piece), False, work, &text)
        self.fill_lattice(text.data, text.size, &lattice, work)
        paths = []
        for number in range(best_paths(&lattice, count, work)):
            tokens.size = 0
            score = read_path(&lattice, number, tokens, work)
            self.settle(text.data, tokens, work)
            paths.append(([token_at(tokens, index).id for index in range(token_count(tokens))], score))
        return paths

    @cython.final
    cdef inline int require_unknown(self) except -1 nogil:
        return fail(self.no_unknown) if self.unknowns.id == NONE and self.no_unknown is not None else 0

    cdef int fill_lattice(self, const u8* text, u32 size, Lattice* lattice, Work* work) except -1 nogil:
        cdef u32 start = 0, at, base, width, id
        cdef bint covered
        cdef Node node
        open_lattice(lattice, size, self.single, work)
        while start < size:
            width, covered, base = width_of(text[start]), False, self.trie.root
            for at in range(start, size):
                node = self.trie.nodes[base + text[at]]
                if <u8>node.label != text[at]:
                    break
                base, id = node.base, node.label >> 8
                if id != NONE:
                    add_edge(lattice, id, start, at + 1, self.lattice_weights[id])
                    covered |= at + 1 == start + width
                spend(work, 4)
            if not covered:
                self.require_unknown()
                add_edge(lattice, self.unknowns.id, start, start + width, self.unknown_weight)
            start += width
        return 0

    cdef int settle(self, const u8* text, Buffer* tokens, Work* work) except -1 nogil:
        """Fuses each run of unknown tokens, then tries it as a token and as bytes that all take its span."""
        cdef Buffer* found = &work.buffers[<int>UNSETTLED]
        cdef size_t index = 0, count = token_count(tokens)
        cdef Token token
        found[0], tokens[0] = tokens[0], found[0]
        tokens.size = 0
        while index < count:
            token = token_at(found, index)[0]
            index += 1
            spend(work, 1)
            if token.id == self.unknowns.id:
                while index < count and token_at(found, index).id == token.id:
                    token.end = token_at(found, index).end
                    index += 1
                token.id = self.vocabulary.find(text + token.start, token.end - token.start)
            if token.id == NONE and self.spell_bytes(text, token, tokens):
                continue
            add_token(tokens, self.unknowns.id if token.id == NONE else token.id, token.start, token.end)
        return 0

    cdef int spell_bytes(self, const u8* text, Token run, Buffer* tokens) except -1 nogil:
        cdef u32 at
        for at in range(run.start, run.end):
            if not self.unknowns.as_bytes or self.unknowns.byte_ids[text[at]] == NONE:
                return False
        for at in range(run.start, run.end):
            add_token(tokens, self.unknowns.byte_ids[text[at]], run.start, run.end)
        return True

    cdef int tokenize(self, const u8* text, u32 size, Buffer* tokens, Work* work) except -1 nogil:
        cdef Lattice lattice
        cdef void* best
        if work.sampling.process == PLAIN:
            best = scratch(&work.buffers[<int>BEST_PATHS], (<size_t>size + 1) * sizeof(DoubleBest))
            if self.single:
                find_best(self, <SingleBest*>best, text, size, tokens, work)
            else:
                find_best(self, <DoubleBest*>best, text, size, tokens, work)
        else:
            self.fill_lattice(text, size, &lattice, work)
            sample_path(&lattice, tokens, work)
        return self.settle(text, tokens, work)


@cython.final
cdef class RunningUnigram(Unigram):
    """Unigram as sentencepiece does it: one running 32-bit sum over the whole text.

    So a word's tokens can depend on the text before it. `user_defined` lists the ids that are weighed by
    their length and not their score; `lowest` is the lowest score of an ordinary piece. Unless `single`, the
    sum has 64 bits.
    """

    def __init__(self, Vocabulary vocabulary, Trie trie, tuple scores, *, list user_defined, double lowest,
                 unknown_id, bint byte_fallback, bint single=True):
        super().__init__(vocabulary, trie, scores, unknown_id=unknown_id, byte_fallback=byte_fallback)
        self.single, self.cacheable = single, False
        self.unknown_weight = <float>lowest - <float>UNKNOWN_PENALTY
        if user_defined:
            self.path_weights, self.lattice_weights = self.new_weights(scores), self.new_weights(scores)
        for id in user_defined:
            self.path_weights[id] = <float>(0.1 * (vocabulary.name(id).size - 1))
            self.lattice_weights[id] = <float>(0.1 * (len(vocabulary.token(id)) - 1))

    cdef int settle(self, const u8* text, Buffer* tokens, Work* work) except -1 nogil:
        return settle_unknowns(&self.unknowns, text, tokens, work)
