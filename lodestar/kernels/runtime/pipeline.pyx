"""One text through every stage: added tokens, normalizers, added tokens again, pre-tokenizers, the model.

Offsets are an option of this one pipeline. When they are asked for, each byte carries the span of the input
that it came from; when not, the same steps skip that work.
"""

cimport cython

from lodestar.kernels.core.memory cimport append, append_span, append_u32, extend, span_count
from lodestar.kernels.core.primitives cimport NONE, likely
from lodestar.kernels.core.text cimport read_source, require_anchor
from lodestar.kernels.core.work cimport (
    CUTS, NORMALIZED_SEGMENTS, NORMALIZING, PIECES, PLAIN, RAW_SEGMENTS, READING, SPLITTING, lap, spend
)
from lodestar.kernels.models.cache cimport CHUNK, RECORDED
from lodestar.kernels.models.model cimport Token
from lodestar.kernels.models.phases cimport token_in, tokens_in
from lodestar.kernels.normalize.normalizers cimport normalize
from lodestar.kernels.postprocess.columns cimport Detail, add_spelling, release_columns
from lodestar.kernels.core.vocabulary cimport Name
from lodestar.kernels.pretokenize.added cimport Segment
from lodestar.kernels.pretokenize.splitters cimport split

cdef enum:
    # In bytes. One huge text should not pin its tokens' memory for good.
    LARGEST_KEPT_IDS = 1 << 22


cdef class Workspace(Scratch):
    """Belongs to one thread at a time, so nothing in it needs a lock."""

    def __init__(self, Model model not None):
        self.block = Phases(model)

    def __dealloc__(self):
        release_columns(&self.staged)
        release_columns(&self.spare)

    cdef int take_pieces(self, const Text* text, const Buffer* pieces) except -1 nogil:
        return 0

    cdef int take_added(self, const Text* text, Span place) except -1 nogil:
        return 0


cdef inline Span stray_span(const Text* input, Token token) noexcept nogil:
    """Where tokenizers puts a token that reaches past its piece: at those bytes of the whole input."""
    if token.start >= input.size:
        return Span(token.start, token.end)
    cdef u32 start = input.spans[token.start].start
    if token.end < input.size:
        return Span(start, input.spans[token.end].start)
    return Span(start, input.spans[token.end - 1].end if token.end == input.size else start + 2)


cdef inline Detail detail_of(const Text* text, Span piece, Token token, u32 word,
                             const Output* out) noexcept nogil:
    cdef const Span* spans = text.spans + piece.start
    cdef Span span
    if likely(token.end <= piece.end - piece.start):
        span.start = spans[token.start].start
        span.end = spans[token.end - 1].end if token.end > token.start else span.start
    else:
        span = stray_span(&out.input, token)
    return Detail(span.start, span.end, word, 0, 0, False, True)


cdef u32 label_of(const Text* text, Span piece, Token token, Output* out) except 0 nogil:
    """Has a token spelt as the text that it covers."""
    return add_spelling(out.tokens, Name(text.data + piece.start + token.start, token.end - token.start))


@cython.final
cdef class Pipeline:
    """`always_tracked` keeps spans even for ids, for steps that ask where a piece came from. `needs_anchor`
    says that the model stands in for a step that calls `require_anchor`. With `cuts_pieces`, a model that
    can cut long pieces further does so. `workspaces` belongs to the model.
    """

    def __init__(self, AddedTokens raw_tokens not None, tuple normalizers,
                 AddedTokens normalized_tokens not None, tuple splitters, Model model not None, *,
                 bint always_tracked, bint needs_anchor, bint cuts_pieces, Pool workspaces not None):
        self.raw_tokens, self.normalized_tokens = raw_tokens, normalized_tokens
        self.normalizers, self.splitters, self.model = normalizers, splitters, model
        self.always_tracked, self.needs_anchor, self.workspaces = always_tracked, needs_anchor, workspaces
        self.cuts_pieces = cuts_pieces and model.cuts

    cdef Workspace borrow(self):
        cdef Workspace space = self.workspaces.take()
        if space is None:
            space = Workspace(self.model)
        try:
            space.block.enter()
        except BaseException:
            space.block.leave()
            raise
        return space

    cdef int give_back(self, Workspace space) except -1:
        space.work.sampling.process = PLAIN
        space.work.cancelled = NULL
        space.trim()
        if space.staged.ids.capacity > LARGEST_KEPT_IDS:
            release_columns(&space.staged)
            release_columns(&space.spare)
        space.block.leave()
        return self.workspaces.put(space)

    cdef int run(self, Source source, Output* out, Workspace space) except -1 nogil:
        cdef Buffer* segments = &space.work.buffers[<int>RAW_SEGMENTS]
        cdef Text* input = &out.input
        cdef Text part
        cdef Segment segment
        cdef size_t index
        read_source(source, out.tokens.detailed or self.always_tracked, &space.work, input)
        lap(&space.work, READING, input.size)
        out.next_word = 0
        self.raw_tokens.split(input.data, input.size, segments, &space.work)
        for index in range(segments.size // sizeof(Segment)):
            segment = (<Segment*>segments.data)[index]
            if segment.id != NONE:
                self.add_added(input, segment.id, Span(segment.start, segment.end), out, space)
                continue
            part = Text(
                input.data + segment.start, segment.end - segment.start, NULL, input.origin + segment.start,
                False, input.continued and segment.start == 0,
            )
            if input.spans != NULL:
                part.spans = input.spans + segment.start
                part.origin = part.spans[0].start
            self.run_part(part, out, space)
        return spend(&space.work, 16)

    cdef int complete_ids(self, Output* out, Workspace space) except -1 nogil:
        """Ids are held back until this is called, so that new pieces of several texts are taken together."""
        return space.block.write_ids(&out.tokens.ids, &space.work)

    cdef int run_part(self, Text text, Output* out, Workspace space) except -1 nogil:
        cdef Buffer* segments = &space.work.buffers[<int>NORMALIZED_SEGMENTS]
        cdef Buffer* pieces = &space.work.buffers[<int>PIECES]
        cdef Segment segment
        cdef size_t index
        normalize(self.normalizers, &text, &space.work)
        self.normalized_tokens.split(text.data, text.size, segments, &space.work)
        lap(&space.work, NORMALIZING, text.size)
        for index in range(segments.size // sizeof(Segment)):
            segment = (<Segment*>segments.data)[index]
            if segment.id == NONE:
                pieces.size = 0
                append_span(pieces, segment.start, segment.end)
                self.run_pieces(text, pieces, out, space)
            else:
                self.add_added(&text, segment.id, Span(segment.start, segment.end), out, space)
        return 0

    cdef int run_pieces(self, Text text, Buffer* pieces, Output* out, Workspace space) except -1 nogil:
        """`pieces` is the PIECES buffer, with the ranges that are to be split."""
        cdef Work* work = &space.work
        cdef Buffer* parts = &work.buffers[<int>CUTS]
        if self.needs_anchor:
            require_anchor(&text)
        pieces = split(self.splitters, &text, pieces, work)
        lap(work, SPLITTING, span_count(pieces))

        if space.takes_words:
            return space.take_pieces(&text, pieces)
        # Dropout couples all the merges of a piece, so it must see pieces whole.
        if not self.cuts_pieces or work.sampling.process != PLAIN:
            return self.run_model(&text, pieces, True, out, space)
        cdef Span place
        for place in (<Span*>pieces.data)[:span_count(pieces)]:
            parts.size = 0
            self.model.cut(text.data, place.start, place.end, parts, work)
            lap(work, SPLITTING, span_count(parts) - 1)
            self.run_model(&text, parts, False, out, space)
            out.next_word += 1
        return 0

    cdef int run_model(self, const Text* text, const Buffer* pieces, bint are_words, Output* out,
                       Workspace space) except -1 nogil:
        cdef const Span* spans = <Span*>pieces.data
        cdef size_t taken, count = span_count(pieces)
        if not out.tokens.detailed:
            return space.block.add_ids(text.data, spans, count, &out.tokens.ids, &space.work)
        while taken := min(count, <size_t>CHUNK):
            space.block.add_pieces(text.data, spans, taken, &space.work)
            space.block.settle(&space.work)
            self.add_details(text, spans, are_words, out, space)
            space.block.close_block()
            spans, count = spans + taken, count - taken
        return 0

    cdef int add_details(self, const Text* text, const Span* pieces, bint are_words, Output* out,
                         Workspace space) except -1 nogil:
        """Writes the tokens of the settled block, which has a value for each of the pieces."""
        cdef const u32* values = <u32*>space.block.values.data
        cdef size_t index, total = space.block.token_count()
        cdef u32* id = <u32*>extend(&out.tokens.ids, total * sizeof(u32))
        cdef Detail* detail = <Detail*>extend(&out.tokens.details, total * sizeof(Detail))
        cdef u32 number, word = out.next_word, surface_id = self.model.surface_id
        cdef const u32* record
        cdef Token token
        cdef Span piece
        for index in range(space.block.values.size // sizeof(u32)):
            piece = pieces[index]
            if values[index] < RECORDED:
                token = Token(values[index], 0, piece.end - piece.start)
                id[0], detail[0] = token.id, detail_of(text, piece, token, word, out)
                if token.id == surface_id:
                    detail.label = label_of(text, piece, token, out)
                id, detail = id + 1, detail + 1
            else:
                record, token.end = space.block.record_of(values[index]), 0
                for number in range(tokens_in(record)):
                    token = token_in(record, number, token.end)
                    id[0], detail[0] = token.id, detail_of(text, piece, token, word, out)
                    if token.id == surface_id:
                        detail.label = label_of(text, piece, token, out)
                    id, detail = id + 1, detail + 1
            word += are_words
        out.next_word = word
        return spend(&space.work, 4 * total)

    cdef int add_added(self, const Text* text, u32 id, Span place, Output* out,
                       Workspace space) except -1 nogil:
        if space.takes_words:
            return space.take_added(text, place)
        if not out.tokens.detailed:
            return space.block.add_id(id, &out.tokens.ids, &space.work)
        cdef Token token = Token(id, 0, place.end - place.start)
        cdef Detail detail = detail_of(text, place, token, out.next_word, out)
        detail.label = label_of(text, place, token, out)
        out.next_word += 1
        append_u32(&out.tokens.ids, id)
        return append(&out.tokens.details, &detail, sizeof(Detail))
