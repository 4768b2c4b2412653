"""Text on its way through the pipeline: UTF-8 bytes, and on request where each came from."""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from libc.stdint cimport int32_t, uint16_t

from lodestar.kernels.core.memory cimport scratch
from lodestar.kernels.core.primitives cimport likely, load64, store32, u64
from lodestar.kernels.core.utf8 cimport alphabet_char, is_continuation, is_valid, width_of, write_char
from lodestar.kernels.core.work cimport INPUT, INPUT_SPANS, fail

from lodestar.errors import InputTypeError, UnsupportedTokenizerError

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

ctypedef fused Unit:
    u8
    uint16_t
    u32

cdef str TOO_LONG = (
    "A text is larger than 2 GiB of UTF-8, before or after normalizing. Encode it as several documents."
)
cdef str NOT_UTF8 = "A text in an Arrow array is not UTF-8. Check the array with validate(full=True)."


cdef Source source_of(object text) except *:
    if not isinstance(text, str):
        raise InputTypeError(
            f"TextInputSequence must be str, not {type(text).__name__}. Decode bytes first, "
            "and pass is_pretokenized=True with a list of words."
        )
    cdef int char_size = 0 if PyUnicode_IS_ASCII(text) else PyUnicode_KIND(text)
    return Source(PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), char_size, 0)


cdef int check_size(size_t size) except -1 nogil:
    return 0 if size <= <size_t>MAX_TEXT_BYTES else fail(TOO_LONG)


cdef int refuse_surrogate(u32 code, size_t index) except -1 with gil:
    # A TypeError, as in tokenizers.
    raise InputTypeError(
        f"The text holds the lone surrogate U+{code:04X} at character {index}, which is not Unicode text. "
        "It usually comes from cutting UTF-16 or from errors='surrogateescape': repair it at its source."
    )


cdef inline u32 write_eight(const Unit* units, u8* out) noexcept nogil:
    """The size of eight characters in UTF-8, or 0 if one is a surrogate or takes four bytes.

    Widths change too often in most languages to branch on, and compilers make vector code of these loops.
    """
    cdef u64 seen = 0, wide = 0x8080808080808080ULL
    if Unit is uint16_t:
        wide = 0xFF80FF80FF80FF80ULL
    elif Unit is u32:
        wide = 0xFFFFFF80FFFFFF80ULL
    cdef int index
    cdef u8 narrow[8]
    for index in range(sizeof(Unit)):
        seen |= load64(<const u8*>units + 8 * index)
    if likely(seen & wide == 0):
        for index in range(8):
            narrow[index] = <u8>units[index]
        memcpy(out, narrow, 8)
        return 8
    cdef int32_t code, two, three, spelt, rare = 0, size = 0
    cdef int32_t spellings[8]
    cdef int32_t widths[8]
    for index in range(8):
        code = units[index]
        two, three = -(code >= 0x80), -(code >= 0x800)
        spelt = code ^ (code ^ (0x80C0 | code >> 6 | (code & 0x3F) << 8)) & two
        spelt ^= (spelt ^ (0x8080E0 | code >> 12 | (code & 0xFC0) << 2 | (code & 0x3F) << 16)) & three
        spellings[index], widths[index] = spelt, 1 - two - three
        rare |= (code >> 11 == 0xD800 >> 11) | code >> 16
    for index in range(8):
        store32(out + size, spellings[index])
        size += widths[index]
    return 0 if rare else size


cdef Py_ssize_t write_utf8(const Unit* units, size_t length, size_t offset, u8* out) except -1 nogil:
    cdef u8* first = out
    cdef size_t at = 0, index, size
    while at < length:
        size = write_eight(units + at, out) if at + 8 <= length else 0
        out += size
        for index in range(at, at if size else min(at + 8, length)):
            if units[index] >> 11 == 0xD800 >> 11:
                refuse_surrogate(units[index], offset + index)
            out += write_char(out, units[index])
        at += 8
    return out - first


cdef bint any_surrogate(const Unit* units, size_t length) noexcept nogil:
    cdef size_t at, index, whole = length - length % 64
    cdef Unit found = 0
    # Compilers make vector code of a loop of fixed length.
    for at in range(0, whole, 64):
        for index in range(64):
            found |= units[at + index] >> 11 == 0xD800 >> 11
    for at in range(whole, length):
        found |= units[at] >> 11 == 0xD800 >> 11
    return found


cdef bint is_malformed(Source source) noexcept nogil:
    """Whether reading it would raise."""
    if source.char_size == UTF8:
        return not is_valid(<const u8*>source.data, source.length)
    if source.char_size == 2:
        return any_surrogate(<const uint16_t*>source.data, source.length)
    return source.char_size == 4 and any_surrogate(<const u32*>source.data, source.length)


cdef int read_source(Source source, bint tracked, Work* work, Text* text) except -1 nogil:
    """Copies a string as UTF-8. Asking Python for that would keep a second copy inside the string."""
    check_size(source.length)
    cdef size_t widest = min(max(source.char_size, 0) + 1, 4)
    cdef u8* out = <u8*>scratch(&work.buffers[<int>INPUT], source.length * widest)
    cdef size_t size = source.length
    if source.char_size <= 0:
        memcpy(out, source.data, size)
        if source.char_size == UTF8 and not is_valid(out, size):
            fail(NOT_UTF8)
    elif source.char_size == 1:
        size = write_utf8(<const u8*>source.data, source.length, source.offset, out)
    elif source.char_size == 2:
        size = write_utf8(<const uint16_t*>source.data, source.length, source.offset, out)
    else:
        size = write_utf8(<const u32*>source.data, source.length, source.offset, out)
    check_size(size)
    out[size] = 0
    text[0] = Text(out, size, NULL, source.offset, False, source.offset > 0)

    cdef Span* spans
    cdef u32 at, chars = source.offset
    if tracked:
        text.spans = spans = <Span*>scratch(&work.buffers[<int>INPUT_SPANS], size * sizeof(Span))
        for at in range(size):
            chars += not is_continuation(out[at])
            spans[at] = Span(chars - 1, chars)
    return 0


cdef int adopt(const Draft* draft, Text* text) except -1 nogil:
    """Makes a finished draft the current text."""
    check_size(draft.bytes.size)
    reserve(draft.bytes, 0)[0] = 0
    text.data = draft.bytes.data
    text.size = draft.bytes.size
    if draft.spans != NULL:
        reserve(draft.spans, 0)
        text.spans = <Span*>draft.spans.data
    return 0


cdef int require_anchor(const Text* text) except -1 nogil:
    """Guards the steps that the reference maps back through the input, which fails for such a text."""
    if text.unanchored:
        with gil:
            raise UnsupportedTokenizerError(
                "A Replace that matches nothing at the start of the text, or an empty Prepend, is followed "
                "by another rewrite. There tokenizers panics or doubles the text. Use Prepend with the text "
                "to insert, or make that Replace the last step that rewrites."
            )
    return 0


cdef int align_by_position(const Text* text, const Buffer* changes, Draft* draft) except -1 nogil:
    """Gives spans to a whole draft from one number per character, counting rather than by meaning.

    A character with change 1 is inserted and repeats the span last consumed. Any other consumes the next
    character of `text`, takes its span, and drops `-change` more. So NFC turns e, U+0301, x into
    changes -1, 0 and spans (0, 1), (2, 3).
    """
    cdef const int32_t* change = <const int32_t*>changes.data
    cdef Span* spans = <Span*>scratch(draft.spans, draft.bytes.size * sizeof(Span))
    cdef Span span = Span(text.origin, text.origin)
    cdef size_t written
    cdef u32 at = 0
    cdef int _dropped
    for written in range(draft.bytes.size):
        if not is_continuation(draft.bytes.data[written]):
            if change[0] <= 0 and at < text.size:
                span = text.spans[at]
                for _dropped in range(1 - change[0]):
                    if at < text.size:
                        at += width_of(text.data[at])
            elif at:
                span = text.spans[at - 1]
            change += 1
        spans[written] = span
    draft.spans.size = draft.bytes.size * sizeof(Span)
    return 0


cdef int write_alphabet(const Text* text, u32 start, u32 end, Draft* draft) except -1 nogil:
    """Spells bytes in the byte-level alphabet."""
    cdef u32 at
    reserve(draft.bytes, 2 * <size_t>(end - start))
    for at in range(start, end):
        draft.bytes.size += write_char(draft.bytes.data + draft.bytes.size, alphabet_char(text.data[at]))
        if draft.spans != NULL:
            attribute(draft, text.spans[at])
    return 0
