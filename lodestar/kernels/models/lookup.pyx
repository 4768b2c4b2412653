"""The models that only look tokens up: WordPiece, WordLevel, and sentencepiece's words and characters."""

cimport cython

from lodestar.kernels.core.memory cimport Buffer
from lodestar.kernels.core.primitives cimport NONE, load32, u8, u32
from lodestar.kernels.core.trie cimport Trie
from lodestar.kernels.core.utf8 cimport METASPACE_BYTES, count_chars, width_of
from lodestar.kernels.core.vocabulary cimport Vocabulary
from lodestar.kernels.core.work cimport Work, fail, spend
from lodestar.kernels.models.model cimport Model, Unknowns, add_token, settle_unknowns


cdef class WordLevel(Model):
    """`no_unknown` is the error for a text that needs an unknown token which the vocabulary lacks."""

    cdef u32 unknown_id
    cdef str no_unknown

    def __init__(self, Vocabulary vocabulary not None, str unknown, str no_unknown):
        self.vocabulary = vocabulary
        self.unknown_id = vocabulary.id_of(unknown)
        self.no_unknown = no_unknown

    cdef int unknown_piece(self, u32 size, Buffer* tokens) except -1 nogil:
        tokens.size = 0
        if self.unknown_id == NONE:
            return fail(self.no_unknown)
        return add_token(tokens, self.unknown_id, 0, size)

    cdef int tokenize(self, const u8* text, u32 size, Buffer* tokens, Work* work) except -1 nogil:
        cdef u32 id = self.vocabulary.find(text, size)
        return self.unknown_piece(size, tokens) if id == NONE else add_token(tokens, id, 0, size)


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

    cdef int tokenize(self, const u8* text, u32 size, Buffer* tokens, Work* work) except -1 nogil:
        if size > self.max_chars and count_chars(text, size) > self.max_chars:
            return self.unknown_piece(size, tokens)
        cdef u32 at = 0, id = 0, length
        while at < size:
            length = self.trie.longest(self.continuing if at else self.trie.root, text + at, size - at, &id)
            if length == 0:
                return self.unknown_piece(size, tokens)
            add_token(tokens, id, at, at + length)
            spend(work, length)
            at += length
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
