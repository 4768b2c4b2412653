"""One text through every stage: added tokens, normalizers, added tokens again, pre-tokenizers, the model.

Offsets are an option of this one pipeline. When they are asked for, each byte carries the span of the input
that it came from; when not, the same steps skip that work.
"""

cimport cython

from lodestar.kernels.added cimport Segment
from lodestar.kernels.cache cimport add_ids, add_tokens, clear
from lodestar.kernels.encoding cimport Entry
from lodestar.kernels.memory cimport append, append_span, append_word, extend, release, span_count
from lodestar.kernels.model cimport token_count
from lodestar.kernels.normalizers cimport normalize
from lodestar.kernels.primitives cimport NONE, likely, load32, u8
from lodestar.kernels.splitters cimport split
from lodestar.kernels.text cimport check_size, read_source, require_anchor
from lodestar.kernels.work cimport CUTS, NORMALIZED_SEGMENTS, PIECES, PLAIN, RAW_SEGMENTS, TOKENS, Work, spend


@cython.final
cdef class Workspace(Scratch):
    """Belongs to one thread at a time, so nothing in it needs a lock."""

    def __dealloc__(self):
        clear(&self.id_cache)
        clear(&self.token_cache)
        release(&self.spellings)


cdef inline Span stray_span(const Text* input, Token token) noexcept nogil:
    """Where tokenizers puts a token that reaches past its piece: at those bytes of the whole input."""
    if token.start >= input.size:
        return Span(token.start, token.end)
    cdef u32 start = input.spans[token.start].start
    if token.end < input.size:
        return Span(start, input.spans[token.end].start)
    return Span(start, input.spans[token.end - 1].end if token.end == input.size else start + 2)


@cython.final
cdef class Pipeline:
    """`always_tracked` keeps spans even for ids, for steps that ask where a piece came from. `needs_anchor`
    says that the model stands in for a step that calls `require_anchor`. `workspaces` is the model's pool.
    """

    def __init__(self, AddedTokens raw_tokens not None, tuple normalizers, AddedTokens normalized_tokens not None,
                 tuple splitters, Model model not None, *, bint always_tracked, bint needs_anchor,
                 list workspaces not None):
        self.raw_tokens, self.normalized_tokens = raw_tokens, normalized_tokens
        self.normalizers, self.splitters, self.model = normalizers, splitters, model
        self.always_tracked, self.needs_anchor, self.workspaces = always_tracked, needs_anchor, workspaces

    cdef Workspace borrow(self):
        # The GIL makes this atomic. With no lock and no standing threads, a forked child can simply go on.
        return self.workspaces.pop() if self.workspaces else Workspace()

    cdef int give_back(self, Workspace space) except -1:
        space.work.sampling.process = PLAIN
        space.work.cancelled = NULL
        space.trim()
        self.workspaces.append(space)
        return 0

    cdef int run(self, Source source, Output* out, Workspace space) except -1 nogil:
        cdef Buffer* segments = &space.work.buffers[<int>RAW_SEGMENTS]
        cdef Text* input = &out.input
        cdef Text part
        cdef Segment segment
        cdef size_t index
        read_source(source, out.full or self.always_tracked, &space.work, input)
        out.next_word = 0
        self.raw_tokens.split(input.data, input.size, segments, &space.work)
        for index in range(segments.size // sizeof(Segment)):
            segment = (<Segment*>segments.data)[index]
            if segment.id != NONE:
                self.add_added(input, segment.id, Span(segment.start, segment.end), out)
                continue
            part = Text(input.data + segment.start, segment.end - segment.start, NULL, segment.start, False)
            if input.spans != NULL:
                part.spans = input.spans + segment.start
                part.origin = part.spans[0].start
            self.run_part(part, out, space)
        return spend(&space.work, 16)

    cdef int run_part(self, Text text, Output* out, Workspace space) except -1 nogil:
        cdef Buffer* segments = &space.work.buffers[<int>NORMALIZED_SEGMENTS]
        cdef Segment segment
        cdef size_t index
        normalize(self.normalizers, &text, &space.work)
        self.normalized_tokens.split(text.data, text.size, segments, &space.work)
        for index in range(segments.size // sizeof(Segment)):
            segment = (<Segment*>segments.data)[index]
            if segment.id == NONE:
                self.run_pieces(text, Span(segment.start, segment.end), out, space)
            else:
                self.add_added(&text, segment.id, Span(segment.start, segment.end), out)
        return 0

    cdef int run_pieces(self, Text text, Span place, Output* out, Workspace space) except -1 nogil:
        cdef Work* work = &space.work
        cdef Buffer* pieces = &work.buffers[<int>PIECES]
        cdef Buffer* parts = &work.buffers[<int>CUTS]
        cdef Buffer* tokens = &work.buffers[<int>TOKENS]
        if self.needs_anchor:
            require_anchor(&text)
        pieces.size = 0
        append_span(pieces, place.start, place.end)
        pieces = split(self.splitters, &text, pieces, work)

        # Dropout couples all the merges of a piece, so it must see pieces whole.
        cdef bint cuts = self.model.cuts and work.sampling.process == PLAIN
        cdef Span* piece = <Span*>pieces.data
        cdef Span* end = piece + span_count(pieces)
        if not cuts and not out.full:
            return add_ids(self.model, &space.id_cache, text.data, piece, end - piece, out.items, work)
        cdef Span* first
        cdef size_t count
        while piece < end:
            first, count = piece, 1
            if cuts:
                parts.size = 0
                self.model.cut(text.data, piece.start, piece.end, parts, work)
                first, count = <Span*>parts.data, span_count(parts)
            if out.full:
                tokens.size = 0
                add_tokens(self.model, &space.token_cache, text.data, first, count, tokens, work)
                self.add_entries(&text, piece[0], <Token*>tokens.data, token_count(tokens), False, out)
            else:
                add_ids(self.model, &space.id_cache, text.data, first, count, out.items, work)
            piece += 1
        return 0

    cdef int add_added(self, const Text* text, u32 id, Span place, Output* out) except -1 nogil:
        cdef Token token = Token(id, 0, place.end - place.start)
        return self.add_entries(text, place, &token, 1, True, out) if out.full else append_word(out.items, id)

    cdef int add_entries(self, const Text* text, Span piece, const Token* tokens, size_t count, bint spelt,
                         Output* out) except -1 nogil:
        """Adds the tokens of one word. With `spelt`, each is spelt as the text that it covers."""
        cdef Entry* entries = <Entry*>extend(out.items, count * sizeof(Entry))
        cdef const Span* spans = text.spans + piece.start
        cdef size_t index
        cdef Token token
        cdef Span span
        for index in range(count):
            token = tokens[index]
            if not likely(token.end <= piece.end - piece.start):
                span = stray_span(&out.input, token)
            else:
                span.start = spans[token.start].start
                span.end = spans[token.end - 1].end if token.end > token.start else span.start
            entries[index] = Entry(token.id, span.start, span.end, out.next_word, 0, 0, False, True)
            if spelt or token.id == self.model.surface_id:
                check_size(out.spellings.size)
                entries[index].label = out.spellings.size + 1
                append_word(out.spellings, token.end - token.start)
                append(out.spellings, text.data + piece.start + token.start, token.end - token.start)
        out.next_word += 1
        return 0

    cdef int read_labels(self, Encoding encoding, size_t first, const Buffer* spellings) except -1:
        """Hands the spellings of the entries from `first` on over to their encoding."""
        cdef size_t index
        cdef const u8* spelling
        encoding.vocabulary = self.model.vocabulary
        for index in range(first, encoding.count() if spellings.size else 0):
            if encoding.entry(index).label:
                spelling = spellings.data + encoding.entry(index).label - 1
                encoding.entry(index).label = encoding.new_label(spelling[4:4 + load32(spelling)].decode())
        return 0
