"""Pre-tokenizers: each turns a list of pieces, which are non-empty ranges of a text, into another."""

cimport cython
from libc.string cimport memcmp

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.memory cimport append_span, reserve, span_count
from lodestar.kernels.core.patterns cimport Literal, Pattern
from lodestar.kernels.core.primitives cimport (
    Span, item_of, load64, lowest_bit, size_of, store32, u8, u32, u64
)
from lodestar.kernels.core.text cimport (
    Draft, adopt, attribute, copy, open_draft, read_source, replace_byte, require_anchor, source_of,
    write_alphabet
)
from lodestar.kernels.core.utf8 cimport read_char, width_of
from lodestar.kernels.core.work cimport PIECES, Scratch, MATCHES, OTHER_PIECES, SPLITTER_DRAFTS, spend

# What Split does with a delimiter.
cpdef enum:
    REMOVED
    ISOLATED
    MERGED_WITH_PREVIOUS
    MERGED_WITH_NEXT
    CONTIGUOUS

# Which pieces Metaspace starts with its marker.
cpdef enum:
    NEVER
    FIRST
    ALWAYS


cdef class Splitter(Kernel):
    cdef int apply(self, Text* text, const Buffer* pieces, Buffer* out, Work* work) except -1 nogil:
        """Appends the new pieces to `out`. It may replace `text`, which they then refer to."""
        return 0


cdef Buffer* split(tuple steps, Text* text, Buffer* pieces, Work* work) except NULL nogil:
    """Takes the pieces in the PIECES buffer, and returns the buffer that holds the final ones."""
    cdef Buffer* out = &work.buffers[<int>OTHER_PIECES]
    cdef Py_ssize_t index
    for index in range(size_of(steps)):
        out.size = 0
        (<Splitter>item_of(steps, index)).apply(text, pieces, out, work)
        spend(work, span_count(out))
        pieces, out = out, pieces
    return pieces


def split_text(Splitter step not None, str text):
    """The pieces that one step makes of a text that is not empty."""
    cdef Scratch scratch = Scratch()
    cdef Buffer* pieces = &scratch.work.buffers[<int>PIECES]
    cdef Text read
    read_source(source_of(text), False, &scratch.work, &read)
    append_span(pieces, 0, read.size)
    pieces = split((step,), &read, pieces, &scratch.work)
    cdef const Span* spans = <const Span*>pieces.data
    return [read.data[spans[at].start:spans[at].end].decode() for at in range(span_count(pieces))]


cdef inline Span piece_at(const Buffer* pieces, size_t index) noexcept nogil:
    return (<const Span*>pieces.data)[index]


cdef inline int add_piece(Buffer* out, u32 start, u32 end) except -1 nogil:
    return append_span(out, start, end) if end > start else 0


# A piece being gathered from alternating matches and gaps.
ctypedef struct Gathering:
    u32 start
    bint after_delimiter


@cython.final
cdef class Split(Splitter):
    """Matches are the delimiters, or with `invert` the gaps between them are."""

    cdef Pattern pattern
    cdef int behavior
    cdef bint invert, keeps_matches

    def __init__(self, Pattern pattern not None, int behavior, bint invert=False):
        self.pattern, self.behavior, self.invert = pattern, behavior, invert
        self.keeps_matches = pattern.never_empty and (
            (behavior == REMOVED and invert) or (behavior == ISOLATED and pattern.tiles)
        )

    cdef inline int take(self, Gathering* open, u32 start, u32 end, bint delimiter,
                         Buffer* out) except -1 nogil:
        cdef bint joins = False
        if self.behavior == MERGED_WITH_PREVIOUS:
            joins = delimiter and not open.after_delimiter
        elif self.behavior == MERGED_WITH_NEXT:
            joins = open.after_delimiter and not delimiter
        elif self.behavior == CONTIGUOUS:
            joins = delimiter == open.after_delimiter
        if not joins:
            add_piece(out, open.start, start)
            open.start = end if self.behavior == REMOVED and delimiter else start
        open.after_delimiter = delimiter
        return 0

    cdef int apply(self, Text* text, const Buffer* pieces, Buffer* out, Work* work) except -1 nogil:
        cdef Buffer* matches = &work.buffers[<int>MATCHES]
        cdef size_t index, number
        cdef Span piece, match
        cdef Gathering open
        cdef u32 at
        for index in range(span_count(pieces)):
            piece = piece_at(pieces, index)
            if self.keeps_matches:
                self.pattern.find(text.data, piece.start, piece.end, out, work)
                continue
            matches.size = 0
            self.pattern.find(text.data, piece.start, piece.end, matches, work)
            at = piece.start
            open = Gathering(at, False)
            for number in range(span_count(matches)):
                match = piece_at(matches, number)
                if match.start > at:
                    self.take(&open, at, match.start, self.invert, out)
                self.take(&open, match.start, match.end, not self.invert, out)
                at = match.end
            if at < piece.end:
                self.take(&open, at, piece.end, self.invert, out)
            add_piece(out, open.start, piece.end)
        return 0


cdef inline u64 first_byte(u64 eight, u8 byte) noexcept nogil:
    """Its lowest set bit is the top one of the first such byte among the eight."""
    eight ^= 0x0101010101010101ULL * byte
    return (eight - 0x0101010101010101ULL) & ~eight & 0x8080808080808080ULL


@cython.final
cdef class Metaspace(Splitter):
    """Turns spaces into `marker`, and starts pieces with one. With `splits`, each marker starts a piece.

    With a space as the marker, this is also the byte-level prefix space.
    """

    cdef Literal marker
    cdef u32 packed
    cdef int prefixing
    cdef bint splits

    def __init__(self, str marker, int prefixing, bint splits):
        self.marker, self.prefixing, self.splits = Literal(marker), prefixing, splits
        self.asks_origin = prefixing == FIRST
        self.packed = int.from_bytes(self.marker.owner, "little")

    cdef inline bint is_marker(self, const u8* text) noexcept nogil:
        cdef const u8* marker = self.marker.data
        return text[0] == marker[0] and memcmp(text, marker, self.marker.size) == 0

    cdef inline bint is_short_and_plain(self, const u8* text, u32 size) noexcept nogil:
        """Whether it fits 16 bytes and holds no space or marker, like most pieces after another splitter."""
        cdef u64 low = load64(text), high = load64(text + 8)
        low = first_byte(low, 0x20) | first_byte(low, self.packed)
        high = first_byte(high, 0x20) | first_byte(high, self.packed)
        return size <= (lowest_bit(low) >> 3 if low else 8 + (lowest_bit(high | 1ULL << 63) >> 3))

    cdef inline bint needs_prefix(self, const Text* text, u32 start) noexcept nogil:
        if self.prefixing == NEVER or text.data[start] == 0x20 or self.is_marker(text.data + start):
            return False
        if self.prefixing == ALWAYS:
            return True
        return (text.origin + start if text.spans == NULL else text.spans[start].start) == 0

    cdef int apply(self, Text* text, const Buffer* pieces, Buffer* out, Work* work) except -1 nogil:
        cdef Draft draft = open_draft(&work.buffers[<int>SPLITTER_DRAFTS], text)
        cdef size_t index
        cdef Span piece
        cdef u32 start, at
        for index in range(span_count(pieces)):
            piece = piece_at(pieces, index)
            start = draft.bytes.size
            if self.needs_prefix(text, piece.start):
                store32(reserve(draft.bytes, 4), self.packed)
                draft.bytes.size += self.marker.size
                if draft.spans != NULL:
                    attribute(&draft, text.spans[piece.start])
            if self.is_short_and_plain(text.data + piece.start, piece.end - piece.start):
                copy(text, piece.start, piece.end, &draft)
                append_span(out, start, draft.bytes.size)
                continue
            replace_byte(text, piece.start, piece.end, 0x20, self.packed, self.marker.size, &draft)
            if self.splits:
                for at in range(start + 1, draft.bytes.size):
                    if self.is_marker(draft.bytes.data + at):
                        append_span(out, start, at)
                        start = at
            append_span(out, start, draft.bytes.size)
            spend(work, 1)
        return adopt(&draft, text)


@cython.final
cdef class AlphabetPieces(Splitter):
    """Spells the pieces in the byte-level alphabet."""

    cdef int apply(self, Text* text, const Buffer* pieces, Buffer* out, Work* work) except -1 nogil:
        cdef Draft draft = open_draft(&work.buffers[<int>SPLITTER_DRAFTS], text)
        cdef size_t index
        cdef u32 start
        require_anchor(text)
        for index in range(span_count(pieces)):
            start = draft.bytes.size
            write_alphabet(text, piece_at(pieces, index).start, piece_at(pieces, index).end, &draft)
            append_span(out, start, draft.bytes.size)
        return adopt(&draft, text)


@cython.final
cdef class Scripts(Splitter):
    """Splits where the script changes. Script 0 joins the piece before, and is dropped if there is none."""

    cdef CodeTable scripts

    def __init__(self, CodeTable scripts not None):
        self.scripts = scripts

    cdef int apply(self, Text* text, const Buffer* pieces, Buffer* out, Work* work) except -1 nogil:
        cdef size_t index
        cdef Span piece
        cdef u32 at, width, script, current
        for index in range(span_count(pieces)):
            piece = piece_at(pieces, index)
            at, current = piece.start, 0
            while at < piece.end:
                script = self.scripts.get(read_char(text.data + at, &width))
                if script and script != current:
                    if current:
                        append_span(out, piece.start, at)
                    piece.start, current = at, script
                at += width
            if current:
                append_span(out, piece.start, piece.end)
        return 0


@cython.final
cdef class FixedLength(Splitter):
    cdef size_t length

    def __init__(self, size_t length):
        self.length = max(length, 1)

    cdef int apply(self, Text* text, const Buffer* pieces, Buffer* out, Work* work) except -1 nogil:
        cdef size_t index, chars
        cdef Span piece
        cdef u32 at
        for index in range(span_count(pieces)):
            piece = piece_at(pieces, index)
            at, chars = piece.start, 0
            while at < piece.end:
                at += width_of(text.data[at])
                chars += 1
                if chars == self.length or at == piece.end:
                    append_span(out, piece.start, at)
                    piece.start, chars = at, 0
        return 0
