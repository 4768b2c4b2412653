"""BPE as sentencepiece does it: any two symbols merge if they spell a piece, the best score first."""

cimport cython

from lodestar.kernels.core.memory cimport Buffer, append, release
from lodestar.kernels.core.primitives cimport NONE, Span, u8, u32
from lodestar.kernels.core.trie cimport Trie
from lodestar.kernels.core.utf8 cimport read_char
from lodestar.kernels.core.vocabulary cimport Vocabulary
from lodestar.kernels.core.work cimport PIECE_TOKENS, PLAIN, SYMBOLS, Work, spend
from lodestar.kernels.models.bpe cimport Merging
from lodestar.kernels.models.merge_queue cimport Part, merge_by_queue
from lodestar.kernels.models.merges cimport Merges
from lodestar.kernels.models.merging cimport merge
from lodestar.kernels.models.model cimport Token, Unknowns, add_token, settle_unknowns, token_at, token_count

# What sentencepiece does with a token that merging has left.
cpdef enum:
    KEPT
    UNKNOWN
    SPLIT

cdef enum:
    MAX_SPLIT_DEPTH = 100


@cython.final
cdef class ScoredBPE(Merging):
    """`symbols` is the vocabulary and the characters found only inside pieces.

    `symbol_kinds` has KEPT, UNKNOWN or SPLIT for each symbol. A `protected` token is one symbol
    from the start.
    """

    cdef Trie protected
    cdef bytes owner
    cdef const u8* symbol_kinds
    cdef Unknowns unknowns

    def __init__(self, Vocabulary vocabulary not None, Vocabulary symbols not None, Merges merges not None, *,
                 bytes symbol_kinds, Trie protected not None, list protected_ids, u32 unknown_id,
                 bint byte_fallback):
        self.vocabulary, self.protected, self.owner = vocabulary, protected, symbol_kinds
        self.symbol_kinds = self.owner
        self.use_symbols(symbols, merges)
        self.use_unknowns(&self.unknowns, unknown_id, byte_fallback)
        self.use_cuts(symbols, byte_fallback)
        for id in protected_ids:
            self.junctions.forbid_within(vocabulary.name(id))

    cdef bint is_known(self, u32 code):
        return self.char_ids.get(code) != NONE and self.symbol_kinds[self.char_ids.get(code)] == KEPT

    cdef int read_symbols(self, const u8* text, u32 at, u32 end, Buffer* tokens, Work* work) except -1 nogil:
        cdef u32 width, id = 0
        while at < end:
            width = self.protected.longest(self.protected.root, text + at, end - at, &id)
            if width == 0:
                id = self.char_ids.get(read_char(text + at, &width))
            add_token(tokens, id, at, at + width)
            spend(work, 1)
            at += width
        return 0

    cdef int tokenize_group(self, const u8* text, const Span* pieces, u32 count, Buffer* tokens,
                            Span* results, Work* work) except -1 nogil:
        cdef Buffer* symbols = &work.buffers[<int>SYMBOLS]
        cdef Buffer* decided = &work.buffers[<int>PIECE_TOKENS]
        cdef u32 index, number
        symbols.size = 0
        for index in range(count):
            results[index].start = token_count(symbols)
            self.read_symbols(text + pieces[index].start, 0, pieces[index].end - pieces[index].start,
                              symbols, work)
            results[index].end = token_count(symbols)
        merge(self.merges, <Token*>symbols.data, results, count, work)
        for index in range(count):
            decided.size = 0
            for number in range(results[index].start, results[index].end):
                self.decide(text + pieces[index].start, token_at(symbols, number)[0], 0, decided, work)
            settle_unknowns(&self.unknowns, text + pieces[index].start, decided, work)
            results[index] = Span(token_count(tokens), token_count(tokens) + token_count(decided))
            append(tokens, decided.data, decided.size)
        return 0

    cdef inline int decide(self, const u8* text, Token token, int depth, Buffer* tokens,
                           Work* work) except -1 nogil:
        if token.id == NONE or self.symbol_kinds[token.id] == UNKNOWN:
            token.id = self.unknowns.id
        elif self.symbol_kinds[token.id] == SPLIT and depth <= MAX_SPLIT_DEPTH:
            return self.undo(text, token, depth, tokens, work)
        return add_token(tokens, token.id, token.start, token.end)

    cdef int undo(self, const u8* text, Token token, int depth, Buffer* tokens, Work* work) except -1 nogil:
        """Splits an unused piece into the two that made it. Its own text alone decides which those are."""
        cdef Buffer symbols = Buffer(NULL, 0, 0), parts = Buffer(NULL, 0, 0)
        cdef size_t index, count
        cdef Part* halves
        try:
            self.read_symbols(text, token.start, token.end, &symbols, work)
            merge_by_queue(self.merges, token_at(&symbols, 0), token_count(&symbols), 2, PLAIN, &parts, work)
            halves, count = <Part*>parts.data, parts.size // sizeof(Part)
            for index in range(count):
                self.decide(text, Token(
                    halves[index].id if count > 1 else NONE,
                    token_at(&symbols, halves[index].first).start,
                    token_at(&symbols, halves[index + 1].first).start if index + 1 < count else token.end,
                ), depth + 1, tokens, work)
        finally:
            release(&symbols)
            release(&parts)
        return 0
