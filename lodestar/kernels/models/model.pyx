"""What every model has in common."""

cimport cython
from libc.string cimport memcpy

from lodestar.kernels.core.memory cimport append, append_span, scratch
from lodestar.kernels.core.primitives cimport NONE
from lodestar.kernels.core.text cimport check_size
from lodestar.kernels.core.work cimport INPUT, PIECE_TOKENS, TOKENS, UNSETTLED, Scratch, spend

from lodestar.spec.tables import Texts

cdef enum:
    # Bytes of tokens that are handed over rather than copied.
    LARGE = 1 << 20
    # Bytes of tokens that one fixed-size copy takes, within a buffer's slack.
    FEW = 96


cdef class Model(Kernel):
    def __cinit__(self):
        self.surface_id = NONE
        self.cacheable, self.cache = True, Cache()

    def tokens_of(self, bytes piece not None):
        """The id, text and range of each token of one piece, with no stage before or after."""
        cdef Scratch space = Scratch()
        cdef Buffer* text = &space.work.buffers[<int>INPUT]
        cdef Buffer* tokens = &space.work.buffers[<int>TOKENS]
        cdef Span whole = Span(0, len(piece)), result
        cdef Token token
        cdef size_t index
        check_size(len(piece))
        append(text, <const u8*>piece, len(piece) + 1)
        self.tokenize_group(text.data, &whole, 1, tokens, &result, &space.work)
        found = []
        for index in range(result.start, result.end):
            token = token_at(tokens, index)[0]
            value = self.vocabulary.id_to_token(token.id)
            if token.id == self.surface_id:
                value = piece[token.start:token.end].decode()
            found.append((token.id, value, (token.start, token.end)))
        return found

    cdef int tokenize(self, const u8* text, u32 size, Buffer* tokens, Work* work) except -1 nogil:
        """Fills the empty buffer `tokens` from one non-empty piece."""
        return 0

    cdef int tokenize_group(self, const u8* text, const Span* pieces, u32 count, Buffer* tokens,
                            Span* results, Work* work) except -1 nogil:
        """Fills the empty buffer `tokens`, and says for each piece which of them are its own."""
        cdef Buffer* found = &work.buffers[<int>PIECE_TOKENS]
        cdef u32 index
        for index in range(count):
            scratch(found, 0)
            self.tokenize(text + pieces[index].start, pieces[index].end - pieces[index].start, found, work)
            results[index].start = token_count(tokens)
            if found.size <= FEW:
                memcpy(extend(tokens, found.size), found.data, FEW)
            elif tokens.size == 0 and found.size > LARGE:
                tokens[0], found[0] = found[0], tokens[0]
            else:
                append(tokens, found.data, found.size)
            results[index].end = token_count(tokens)
        return 0

    cdef int cut(self, const u8* text, u32 start, u32 end, Buffer* parts, Work* work) except -1 nogil:
        """Appends parts of a piece that tokenize apart as they do together. Short parts cache well."""
        return append_span(parts, start, end)

    cdef int likely_piece(self, u32 number, Buffer* text) except -1 nogil:
        """Appends a piece that texts often hold, the commonest first, or nothing."""
        return 0

    cdef void use_unknowns(self, Unknowns* unknowns, u32 id, bint as_bytes):
        self.surface_id = unknowns.id = id
        unknowns.as_bytes = as_bytes
        self.vocabulary.find_byte_tokens(unknowns.byte_ids)


@cython.final
cdef class Passthrough(Model):
    """Gives each piece back as one token, to show what the stages before a model do."""

    ID = NONE - 1

    def __init__(self):
        self.vocabulary = Vocabulary(Texts())
        self.surface_id = NONE - 1
        self.cacheable = False

    cdef int tokenize(self, const u8* text, u32 size, Buffer* tokens, Work* work) except -1 nogil:
        return add_token(tokens, self.surface_id, 0, size)


cdef int settle_unknowns(
    const Unknowns* unknowns, const u8* text, Buffer* tokens, Work* work
) except -1 nogil:
    """Spells unknown tokens as bytes, of which only the last has a span, or else fuses their runs."""
    cdef size_t index, count = token_count(tokens)
    for index in range(count):
        if token_at(tokens, index).id == unknowns.id:
            break
    else:
        return 0
    if not unknowns.as_bytes:
        fuse_runs(tokens, index, unknowns.id)
        return spend(work, count)
    cdef Buffer* found = &work.buffers[<int>UNSETTLED]
    found[0], tokens[0] = tokens[0], found[0]
    tokens.size = 0
    cdef Token token
    cdef u32 at
    for token in token_at(found, 0)[:count]:
        spend(work, 1)
        if token.id != unknowns.id:
            add_token(tokens, token.id, token.start, token.end)
            continue
        for at in range(token.start, token.end):
            add_token(
                tokens, unknowns.byte_ids[text[at]], token.start,
                token.end if at + 1 == token.end else token.start,
            )
    return 0


cdef void fuse_runs(Buffer* tokens, size_t first, u32 id) noexcept nogil:
    """Makes one token of each run of that id, from `first` on."""
    cdef Token* last = token_at(tokens, first)
    cdef Token token
    for token in (last + 1)[:token_count(tokens) - first - 1]:
        if token.id == id and last.id == id:
            last.end = token.end
        else:
            last += 1
            last[0] = token
    tokens.size = <u8*>(last + 1) - tokens.data
