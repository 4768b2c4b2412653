"""Counts the words that the stages before the model make of texts."""

cimport cython
from libc.string cimport memchr

from lodestar.kernels.core.memory cimport Buffer, append, append_span, release, span_count
from lodestar.kernels.core.primitives cimport Span, bits_among, u8, u32
from lodestar.kernels.core.text cimport UTF8, Source, Text, read_source, source_of
from lodestar.kernels.core.work cimport PIECES, spend
from lodestar.kernels.pretokenize.splitters cimport Splitter
from lodestar.kernels.pretokenize.starts cimport MAX_MASKS, Starts, add_ended, first_bits
from lodestar.kernels.runtime.pipeline cimport Output, Pipeline, Workspace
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
cdef class WordCounter(Workspace):
    """For one thread at a time. Where the pipeline's model takes bytes, they are spelt only by `move_to`."""

    cdef Pipeline pipeline
    cdef Output out
    cdef WordTable pieces, added
    # Whether lines in which no added token starts can be split as the pieces of one text.
    cdef bint joins_lines

    def __init__(self, Pipeline pipeline not None):
        super().__init__(pipeline.model)
        self.pipeline, self.pieces, self.added = pipeline, WordTable(), WordTable()
        self.out.tokens, self.takes_words = &self.staged, True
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
                    self.pipeline.run((<Source*>sources.data)[index], &self.out, self)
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
                    self.pipeline.run(Source(start, stop - start, UTF8, 0), &self.out, self)
                    start = stop

    def move_to(self, WordTable table not None, bint with_added):
        """Adds what it has counted to the table, and starts from nothing."""
        table.add_table(self.pieces, self.pipeline.needs_anchor)
        if with_added:
            table.add_table(self.added)
        self.pieces, self.added = WordTable(), WordTable()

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
        self.pipeline.run_pieces(text, pieces, &self.out, self)
        return True

    cdef int take_added(self, const Text* text, Span place) except -1 nogil:
        return self.added.add_word(text.data + place.start, place.end - place.start, 1)

    cdef int take_pieces(self, const Text* text, const Buffer* pieces) except -1 nogil:
        cdef Span piece
        for piece in (<Span*>pieces.data)[:span_count(pieces)]:
            if piece.end > piece.start:
                self.pieces.add_later(text.data + piece.start, piece.end - piece.start, 1)
        return spend(&self.work, span_count(pieces))
