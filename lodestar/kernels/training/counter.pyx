"""Counts the words that the stages before the model make of texts."""

cimport cython
from libc.string cimport memchr

from lodestar.kernels.core.memory cimport Buffer, append, append_span, release, span_count
from lodestar.kernels.core.primitives cimport NONE, Span, bits_among, u8, u32
from lodestar.kernels.core.text cimport UTF8, Source, Text, read_source, require_anchor, source_of
from lodestar.kernels.core.work cimport NORMALIZED_SEGMENTS, PIECES, RAW_SEGMENTS, Scratch, spend
from lodestar.kernels.normalize.normalizers cimport normalize
from lodestar.kernels.pretokenize.added cimport Segment
from lodestar.kernels.pretokenize.splitters cimport Splitter, split
from lodestar.kernels.pretokenize.starts cimport MAX_MASKS, Starts, add_ended, first_bits
from lodestar.kernels.runtime.pipeline cimport Pipeline
from lodestar.kernels.training.word_table cimport WordTable

from lodestar.errors import InputTypeError

cdef enum:
    LINE_FEED = 10
    # Lines are split together up to about this size, which one call of `add_ended` can take.
    LINES_BYTES = 64 * MAX_MASKS


def take_texts(items, size_t characters):
    """The next texts of an iterator over strings or batches of them: about so many characters, or none."""
    cdef list texts = []
    cdef size_t taken = 0
    for item in items:
        if isinstance(item, str):
            texts.append(item)
            taken += len(<str>item) + 16
        else:
            for text in _batch(item):
                if not isinstance(text, str):
                    raise _not_text(text)
                texts.append(text)
                taken += len(<str>text) + 16
        if taken >= characters:
            break
    return texts


cdef object _batch(item):
    if isinstance(item, dict):
        # Going over a record would count its keys.
        raise _not_text(item)
    try:
        return iter(item)
    except TypeError:
        raise _not_text(item) from None


cdef object _not_text(item):
    return InputTypeError(
        f"Training takes strings or batches of strings, not {type(item).__name__}. "
        "Decode bytes first, and take the text out of each record."
    )


@cython.final
cdef class WordCounter(Scratch):
    """For one thread at a time. Where the pipeline's model takes bytes, they are spelt only by `move_to`."""

    cdef Pipeline pipeline
    cdef WordTable pieces, added
    # Whether lines in which no added token starts can be split as the pieces of one text.
    cdef bint joins_lines

    def __init__(self, Pipeline pipeline not None):
        self.pipeline, self.pieces, self.added = pipeline, WordTable(), WordTable()
        self.joins_lines = not pipeline.normalizers and not any([
            (<Splitter>step).asks_origin for step in pipeline.splitters
        ])

    @property
    def size(self):
        """That of the distinct words that it holds."""
        return self.pieces.size + self.added.size

    def count_texts(self, texts):
        """Takes each string whole."""
        cdef tuple owners = tuple(texts)
        cdef Buffer sources = Buffer(NULL, 0, 0)
        cdef Source source
        cdef size_t index
        try:
            for text in owners:
                source = source_of(text)
                append(&sources, &source, sizeof(Source))
            with nogil:
                for index in range(sources.size // sizeof(Source)):
                    self.count((<Source*>sources.data)[index])
        finally:
            release(&sources)

    def count_lines(self, bytes data not None):
        """Takes each line of UTF-8 as a text, with its line feed."""
        cdef const u8* start = data
        cdef const u8* end = start + len(data)
        cdef const u8* stop
        cdef const u8* last
        with nogil:
            while start < end:
                last = min(start + LINES_BYTES, end)
                stop = last
                while start < stop < end and (stop - 1)[0] != LINE_FEED:
                    stop -= 1
                if self.joins_lines and stop > start and self.count_together(start, stop - start):
                    start = stop
                    continue
                while start < last:
                    stop = <const u8*>memchr(start, LINE_FEED, end - start)
                    stop = end if stop == NULL else stop + 1
                    self.count(Source(start, stop - start, UTF8, 0))
                    start = stop

    def move_to(self, WordTable table not None, bint with_added):
        """Adds what it has counted to the table, and starts from nothing."""
        table.add_table(self.pieces, self.pipeline.needs_anchor)
        if with_added:
            table.add_table(self.added)
        self.pieces, self.added = WordTable(), WordTable()

    cdef int count(self, Source source) except -1 nogil:
        cdef Buffer* segments = &self.work.buffers[<int>RAW_SEGMENTS]
        cdef Text text, part
        cdef Segment segment
        cdef size_t index
        read_source(source, self.pipeline.always_tracked, &self.work, &text)
        self.pipeline.raw_tokens.split(text.data, text.size, segments, &self.work)
        for index in range(segments.size // sizeof(Segment)):
            segment = (<Segment*>segments.data)[index]
            if segment.id != NONE:
                self.count_added(&text, segment)
                continue
            part = Text(
                text.data + segment.start, segment.end - segment.start, NULL, segment.start, False, False
            )
            if text.spans != NULL:
                part.spans = text.spans + segment.start
                part.origin = part.spans[0].start
            self.count_part(part)
        return spend(&self.work, 16)

    cdef int count_together(self, const u8* lines, size_t size) except -1 nogil:
        """Spares short lines the cost of a text each. Counts nothing and gives False if they need it."""
        cdef Text text
        read_source(Source(lines, size, UTF8, 0), False, &self.work, &text)
        if self.pipeline.raw_tokens.occur_in(&text) or self.pipeline.normalized_tokens.occur_in(&text):
            return False
        cdef Buffer* pieces = &self.work.buffers[<int>PIECES]
        cdef Starts found[<int>MAX_MASKS]
        cdef u8 line_feed = LINE_FEED
        cdef u32 start = 0, at, count = 0
        for at in range(0, size - 1, 64):
            found[count].base = at + 1
            found[count].bits = first_bits(bits_among(text.data + at, &line_feed, 1), size - 1 - at)
            count += 1
        pieces.size = 0
        add_ended(found, count, &start, pieces)
        append_span(pieces, start, size)
        self.count_pieces(text, pieces)
        return True

    cdef int count_part(self, Text text) except -1 nogil:
        cdef Buffer* segments = &self.work.buffers[<int>NORMALIZED_SEGMENTS]
        cdef Buffer* pieces = &self.work.buffers[<int>PIECES]
        cdef Segment segment
        cdef size_t index
        normalize(self.pipeline.normalizers, &text, &self.work)
        self.pipeline.normalized_tokens.split(text.data, text.size, segments, &self.work)
        for index in range(segments.size // sizeof(Segment)):
            segment = (<Segment*>segments.data)[index]
            if segment.id == NONE:
                pieces.size = 0
                append_span(pieces, segment.start, segment.end)
                self.count_pieces(text, pieces)
            else:
                self.count_added(&text, segment)
        return 0

    cdef int count_added(self, const Text* text, Segment segment) except -1 nogil:
        if segment.end > segment.start:
            self.added.add_word(text.data + segment.start, segment.end - segment.start, 1)
        return 0

    cdef int count_pieces(self, Text text, Buffer* pieces) except -1 nogil:
        if self.pipeline.needs_anchor:
            require_anchor(&text)
        pieces = split(self.pipeline.splitters, &text, pieces, &self.work)
        cdef Span piece
        for piece in (<Span*>pieces.data)[:span_count(pieces)]:
            if piece.end > piece.start:
                self.pieces.add_later(text.data + piece.start, piece.end - piece.start, 1)
        return spend(&self.work, span_count(pieces))
