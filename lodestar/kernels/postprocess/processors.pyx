"""Post-processors. Each turns a list of encodings into another; the last list is joined end to end."""

cimport cython

from lodestar.kernels.core.primitives cimport u32
from lodestar.kernels.core.utf8 cimport is_white_space, previous_char, read_char
from lodestar.kernels.postprocess.encoding cimport Encoding, new_encoding
from lodestar.kernels.postprocess.columns cimport Detail, count_of, detail_at, spelling_at
from lodestar.kernels.core.vocabulary cimport Name

from lodestar.errors import InvalidTokenizerError


cdef class Processor:
    cdef list process(self, list encodings, bint add_special_tokens):
        return encodings


cdef inline bint is_blank(u32 code) noexcept nogil:
    """White space, or a space in the byte-level alphabet."""
    return code == 0x120 or is_white_space(code)


cdef void trim_offsets(Columns* tokens, size_t first, Vocabulary vocabulary, int spares) noexcept nogil:
    """Moves the offsets from `first` on in past the blanks of each token's spelling."""
    cdef size_t index
    cdef u32 at, width, leading, trailing
    cdef Detail* detail
    cdef Name token
    for index in range(first, count_of(tokens)):
        detail, token = detail_at(tokens, index), spelling_at(tokens, index, vocabulary)
        at = leading = trailing = 0
        while at < token.size and is_blank(read_char(token.data + at, &width)):
            at, leading = at + width, leading + 1
        at = token.size
        while at and is_blank(read_char(token.data + previous_char(token.data, at), &width)):
            at, trailing = at - width, trailing + 1
        if leading == 1 and spares != SPARES_NONE:
            leading = not (detail.start == 0 or (index == first and spares == SPARES_FIRST_TOKEN))
        if leading:
            detail.start = min(detail.start + leading, detail.end)
        if trailing and detail.end >= trailing:
            detail.end = max(detail.end - trailing, detail.start)


@cython.final
cdef class TrimOffsets(Processor):
    """`spare_first` keeps a lone prefix space."""

    def __init__(self, bint spare_first):
        self.spares = SPARES_FIRST_TOKEN if spare_first else SPARES_NONE

    cdef list process(self, list encodings, bint add_special_tokens):
        cdef Encoding encoding, window
        for encoding in encodings:
            for window in [encoding, *(encoding.overflow or ())]:
                trim_offsets(&window.columns, 0, window.vocabulary, self.spares)
        return encodings


@cython.final
cdef class NumberSequences(Processor):
    cdef list process(self, list encodings, bint add_special_tokens):
        for sequence, encoding in enumerate(encodings):
            (<Encoding>encoding).mark_sequence(sequence, 0, (<Encoding>encoding).count())
        return encodings


@cython.final
cdef class Wrap(Processor):
    """cls A sep, then B sep. In RoBERTa's form B starts with a second sep, and every type id is 0."""

    cdef tuple cls, sep
    cdef bint roberta

    def __init__(self, tuple cls not None, tuple sep not None, bint roberta):
        self.cls, self.sep, self.roberta = cls, sep, roberta

    cdef Encoding wrap(self, Encoding inner, bint first):
        cdef Encoding outer = new_encoding()
        if first or self.roberta:
            text, id = self.cls if first else self.sep
            outer.add_special(id, text, 0, True)
        cdef size_t index, start = outer.count()
        outer.take(inner, 0, inner.count())
        for index in range(start, outer.count()):
            outer.detail(index).special, outer.detail(index).attended = False, True
        outer.mark_sequence(0 if first else 1, start, outer.count())
        outer.add_special(self.sep[1], self.sep[0], not first, True)
        if self.roberta:
            outer.set_type(0)
        return outer

    cdef list process(self, list encodings, bint add_special_tokens):
        cdef Encoding inner, outer
        results = []
        for inner in encodings:
            outer = inner
            if self.roberta:
                inner.set_type(0)
            if add_special_tokens:
                outer = self.wrap(inner, not results)
                if inner.overflow:
                    outer.overflow = [self.wrap(window, not results) for window in inner.overflow]
            results.append(outer)
        return results


@cython.final
cdef class Template(Processor):
    """A template is a list of (what, type id). What is a sequence's number, a list of (token, id), or the
    message of an error that is only due if the item is used.
    """

    cdef list single, pair
    cdef str place

    def __init__(self, list single not None, list pair not None, str place):
        self.single, self.pair, self.place = single, pair, place

    cdef list process(self, list encodings, bint add_special_tokens):
        if not 1 <= len(encodings) <= 2:
            raise InvalidTokenizerError(
                f"{self.place} follows a template that has made {len(encodings)} parts, but takes one text "
                "or a pair. Combine the two templates into one."
            )
        cdef Encoding encoding
        cdef u32 type_id
        results = []
        for what, type_id in self.single if len(encodings) == 1 else self.pair:
            if isinstance(what, int):
                if what >= len(encodings):
                    raise InvalidTokenizerError(f"{self.place}.single names the sequence B. Use A there.")
                encoding = encodings[what]
                if encoding in results:
                    encoding = encoding.copy(True)
                encoding.set_type(type_id)
                encoding.mark_sequence(what, 0, encoding.count())
                results.append(encoding)
            elif add_special_tokens:
                if isinstance(what, str):
                    raise InvalidTokenizerError(what)
                encoding = new_encoding()
                for text, id in <list>what:
                    encoding.add_special(id, text, type_id, True)
                results.append(encoding)
        return results
