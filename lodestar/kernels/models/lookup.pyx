"""The models that only look tokens up: WordPiece, WordLevel, and sentencepiece's words and characters."""

cimport cython

from lodestar.kernels.core.memory cimport Buffer, extend
from lodestar.kernels.core.primitives cimport NONE, Span, load32, u8, u32
from lodestar.kernels.core.trie cimport Match, Trie
from lodestar.kernels.core.utf8 cimport METASPACE_BYTES, count_chars, width_of
from lodestar.kernels.core.vocabulary cimport Vocabulary
from lodestar.kernels.core.work cimport GROUP, Work, fail, spend
from lodestar.kernels.models.model cimport Model, Token, Unknowns, add_token, settle_unknowns


cdef class WordLevel(Model):
    """`no_unknown` is the error for a text that needs an unknown token which the vocabulary lacks."""

    cdef u32 unknown_id
    cdef str no_unknown

    def __init__(self, Vocabulary vocabulary not None, str unknown, str no_unknown):
        self.vocabulary = vocabulary
        self.unknown_id = vocabulary.id_of(unknown)
        self.no_unknown = no_unknown

    cdef int unknown(self) except -1 nogil:
        return fail(self.no_unknown) if self.unknown_id == NONE else <int>self.unknown_id

    cdef int tokenize(self, const u8* text, u32 size, Buffer* tokens, Work* work) except -1 nogil:
        cdef u32 id = self.vocabulary.find(text, size)
        return add_token(tokens, self.unknown() if id == NONE else id, 0, size)


@cython.final
cdef class WordPiece(WordLevel):
    """Longest match first. If any part of a piece has no match, the whole piece is unknown."""

    cdef Trie trie
    cdef u32 continuing
    cdef size_t max_chars

    def __init__(self, Vocabulary vocabulary, str unknown, str no_unknown, str prefix, size_t max_chars):
        super().__init__(vocabulary, unknown, no_unknown)
        self.trie = Trie(vocabulary)
        self.max_chars = max_chars
        self.continuing = self.trie.root
        cdef u8 byte
        for byte in prefix.encode():
            node = self.trie.nodes[self.continuing + byte]
            self.continuing = node.base if <u8>node.label == byte else 0

    cdef inline bint is_too_long(self, const u8* text, u32 size) noexcept nogil:
        return size > self.max_chars and count_chars(text, size) > self.max_chars

    cdef inline int give_up(self, Span piece, Token* tokens, Span* result) except -1 nogil:
        tokens[result.start] = Token(self.unknown(), 0, piece.end - piece.start)
        result.end = result.start + 1
        return 0

    cdef int tokenize_group(self, const u8* text, const Span* pieces, u32 count, Buffer* tokens,
                            Span* results, Work* work) except -1 nogil:
        """Each round takes one more token from all the pieces that have some text left."""
        cdef Span rests[<int>GROUP]
        cdef u32 numbers[<int>GROUP]
        cdef Match found[<int>GROUP + 1]
        cdef size_t index, kept, unfinished = 0, room = 0
        cdef u32 number, start, size, base = self.trie.root
        for number in range(count):
            start, size = pieces[number].start, pieces[number].end - pieces[number].start
            results[number] = Span(room, room)
            if self.is_too_long(text + start, size):
                room += 1
                extend(tokens, sizeof(Token))
                self.give_up(pieces[number], <Token*>tokens.data, results + number)
            else:
                room += size
                extend(tokens, size * sizeof(Token))
                rests[unfinished], numbers[unfinished] = pieces[number], number
                unfinished += size > 0
        cdef Token* out = <Token*>tokens.data
        while unfinished:
            spend(work, self.trie.longest_all(base, text, rests, unfinished, found))
            kept = 0
            for index in range(unfinished):
                number = numbers[index]
                if found[index].id == NONE:
                    self.give_up(pieces[number], out, results + number)
                    continue
                start = pieces[number].start
                out[results[number].end] = Token(
                    found[index].id, rests[index].start - start, found[index].end - start
                )
                results[number].end += 1
                rests[kept], numbers[kept] = Span(found[index].end, rests[index].end), number
                kept += found[index].end < rests[index].end
            base, unfinished = self.continuing, kept
        return 0


@cython.final
cdef class Units(Model):
    """Each word, or each character, is one token. `protected` tokens count as characters."""

    cdef Trie pieces, protected
    cdef bint by_word
    cdef Unknowns unknowns

    def __init__(self, Vocabulary vocabulary not None, Trie pieces not None, Trie protected not None, *,
                 bint by_word, u32 unknown_id, bint byte_fallback):
        self.vocabulary, self.pieces, self.protected, self.by_word = vocabulary, pieces, protected, by_word
        self.use_unknowns(&self.unknowns, unknown_id, byte_fallback)

    cdef int tokenize(self, const u8* text, u32 size, Buffer* tokens, Work* work) except -1 nogil:
        cdef u32 at = 0, id = 0, length
        while at < size:
            length = width_of(text[at])
            if self.by_word:
                while at + length < size and load32(text + at + length) & 0xFFFFFF != METASPACE_BYTES:
                    length += 1
            else:
                length = max(length, self.protected.longest(self.protected.root, text + at, size - at, &id))
            if self.pieces.longest(self.pieces.root, text + at, length, &id) != length:
                id = self.unknowns.id
            add_token(tokens, id, at, at + length)
            spend(work, length)
            at += length
        return settle_unknowns(&self.unknowns, text, tokens, work)
