"""The state of decoding while a model generates."""

cimport cython

from lodestar.arguments import whole_number
from lodestar.errors import LodestarError

cdef Py_UCS4 REPLACEMENT = 0xFFFD


cdef inline bint ends_inside_character(str text) except -1:
    return len(text) > 0 and text[len(text) - 1] == REPLACEMENT


cdef list checked_ids(id):
    # An array or a tensor of no dimensions is one id, though it claims to be iterable.
    are_several = hasattr(id, "__iter__") and getattr(id, "ndim", 1)
    return [whole_number("An id", each, 0xFFFFFFFF) for each in (id if are_several else [id])]


@cython.auto_pickle(False)
cdef class StreamState:
    """A token's text can depend on the one before, so the ids of the last chunk stay as context."""

    cdef object skip
    cdef list ids
    cdef str context_text
    cdef Py_ssize_t context_length

    def __cinit__(self):
        self.skip, self.ids, self.context_text = False, [], ""

    def _start(self, ids, bint skip_special_tokens):
        self.ids, self.skip = list(ids), skip_special_tokens

    def __getstate__(self):
        return {
            "_skip": self.skip,
            "_ids": tuple(self.ids),
            "_context_text": self.context_text,
            "_context_length": self.context_length,
        }

    def __setstate__(self, state):
        self._start(state["_ids"], state["_skip"])
        self.context_text, self.context_length = state["_context_text"], state["_context_length"]

    def _advance(self, decode, id):
        cdef str text
        if self.ids and not self.context_text:
            text = decode(self.ids, self.skip)
            if not ends_inside_character(text):
                self.context_text, self.context_length = text, len(self.ids)
        cdef list ids = self.ids + ([id] if type(id) is int and 0 <= id <= 0xFFFFFFFF else checked_ids(id))
        text = decode(ids, self.skip)
        self.ids = ids
        if ends_inside_character(text):
            return None
        if not text.startswith(self.context_text):
            if len(text.encode()) <= len(self.context_text.encode()):
                return None
            # vLLM knows this error by its first three words, and then starts a new stream.
            raise LodestarError(
                f"Invalid prefix encountered: the id {ids[len(ids) - 1]} turns {self.context_text!r}, which "
                f"was already given out, into {text!r}. This decoder cannot stream them: decode them at once."
            )
        chunk = text[len(self.context_text):]
        if not chunk:
            return None
        self.ids = ids[self.context_length:]
        self.context_text, self.context_length = decode(self.ids, self.skip), len(self.ids)
        return chunk
