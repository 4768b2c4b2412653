"""Post-processors. Each turns a list of encodings into another; the last list is joined end to end."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals

from lodestar.kernels.core.primitives cimport u32
from lodestar.kernels.core.utf8 cimport is_white_space
from lodestar.kernels.core.work cimport BLOCK
from lodestar.kernels.postprocess.encoding cimport Encoding, Entry, new_encoding

from lodestar.errors import InvalidTokenizerError


cdef class Processor:
    cdef list process(self, list encodings, bint add_special_tokens):
        return encodings


cdef inline bint is_blank(Py_UCS4 letter) noexcept:
    """White space, or a space in the byte-level alphabet."""
    return letter == 0x120 or is_white_space(letter)


@cython.final
cdef class TrimOffsets(Processor):
    """Moves offsets in past the blanks of the token's spelling. `spare_first` keeps a lone prefix space."""

    cdef bint spare_first

    def __init__(self, bint spare_first):
        self.spare_first = spare_first

    cdef int trim(self, Encoding encoding) except -1:
        cdef size_t index, leading, trailing, length
        cdef Entry* entry
        cdef str token
        for index in range(encoding.count()):
            entry, token = encoding.entry(index), encoding.token(index)
            leading, trailing, length = 0, 0, len(token)
            while leading < length and is_blank(token[leading]):
                leading += 1
            while trailing < length and is_blank(token[length - 1 - trailing]):
                trailing += 1
            if leading and not (leading == 1 and self.spare_first and (index == 0 or entry.start == 0)):
                entry.start = min(entry.start + leading, entry.end)
            if trailing and entry.end >= trailing:
                entry.end = max(entry.end - trailing, entry.start)
            if index % BLOCK == BLOCK - 1:
                PyErr_CheckSignals()
        return 0

    cdef list process(self, list encodings, bint add_special_tokens):
        for encoding in encodings:
            self.trim(encoding)
            for window in (<Encoding>encoding).overflow or ():
                self.trim(window)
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
            outer.add_special(id, text, 0, True, 1)
        cdef size_t index, start = outer.count()
        outer.take(inner, 0, inner.count())
        for index in range(start, outer.count()):
            outer.entry(index).special, outer.entry(index).attended = False, True
        outer.mark_sequence(0 if first else 1, start, outer.count())
        outer.add_special(self.sep[1], self.sep[0], not first, True, 1)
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
                    encoding.add_special(id, text, type_id, True, 1)
                results.append(encoding)
        return results
