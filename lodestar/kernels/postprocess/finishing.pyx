"""What happens to encodings after the model: truncation, post-processing, padding."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals

from lodestar.kernels.postprocess.encoding cimport check_stride, new_encoding
from lodestar.kernels.postprocess.processors cimport NumberSequences, Processor

from array import array

from lodestar.errors import InputValueError

# Typed, so that the loops over them need no iterator.
cdef list NO_WINDOWS = []
cdef tuple NO_PROCESSORS = ()


@cython.final
cdef class Finisher:
    """`processors` is None where there is no post-processor. `added` is how many tokens they add to one
    text and to a pair.
    """

    def __init__(self, tuple processors, tuple added not None, truncation, padding):
        self.processors, self.added, self.truncation, self.padding = processors, added, truncation, padding
        self.frames = [None, None]
        self.only_numbers = processors is not None and all([
            isinstance(processor, NumberSequences) for processor in processors
        ])

    cdef Encoding finish(self, Encoding first, Encoding second, bint add_special_tokens):
        """Takes both encodings over. `second` may be None."""
        if self.truncation is not None:
            budget = self.budget(second is not None, add_special_tokens)
            if budget is not None:
                self.truncate(first, second, budget)
        first = self.process(first, second, add_special_tokens)
        if self.padding is not None:
            self.pad([first])
        return first

    def finish_copies(self, Encoding first not None, Encoding second, bint add_special_tokens):
        second = None if second is None else second.copy(True)
        return self.finish(first.copy(True), second, add_special_tokens)

    cdef Encoding process(self, Encoding first, Encoding second, bint add_special_tokens):
        if self.processors is None and second is None:
            return first
        if self.only_numbers and second is None and not first.overflow:
            first.mark_sequence(0, 0, first.count())
            first.set_type(0)
            return first
        cdef list encodings = [first] if second is None else [first, second]
        cdef Encoding encoding, window
        cdef Py_ssize_t sequence
        for sequence, encoding in enumerate(encodings):
            encoding.mark_sequence(sequence, 0, encoding.count())
            if self.processors is not None:
                encoding.set_type(sequence)
                for window in encoding.overflow or NO_WINDOWS:
                    window.mark_sequence(sequence, 0, window.count())
        for processor in self.processors if self.processors is not None else NO_PROCESSORS:
            encodings = (<Processor>processor).process(encodings, add_special_tokens)
        cdef Encoding joined = None
        for encoding in encodings:
            if joined is None and not encoding.overflow:
                joined = encoding
                continue
            if joined is None:
                joined = new_encoding()
            joined.absorb(encoding, False)
        return new_encoding() if joined is None else joined

    cdef object budget(self, bint is_pair, bint add_special_tokens):
        """How many tokens the texts may keep, or None. As in tokenizers, a negative budget means no limit."""
        if self.truncation is None:
            return None
        budget = self.truncation.max_length - (self.added[is_pair] if add_special_tokens else 0)
        return budget if budget >= 0 else None

    cdef int check_truncation(self, size_t first, object second, size_t budget) except -1:
        """Raises if texts of these lengths, which are over a non-zero budget, cannot be cut as asked."""
        strategy = self.truncation.strategy
        if strategy == "only_second" and second is None:
            raise InputValueError(
                "The text is too long, and the truncation strategy only_second has no second text to cut. "
                "Pass a pair, or use longest_first."
            )
        other = first if strategy == "only_second" else second or 0
        if strategy != "longest_first" and other >= budget:
            raise InputValueError(
                f"The truncation strategy {strategy} cannot fit the pair: the other text alone has {other} "
                f"tokens, with room for {budget}. Raise max_length, or use longest_first."
            )
        return check_stride(budget, self.truncation.stride) if second is None else 0

    cdef int truncate(self, Encoding first, Encoding second, size_t budget) except -1:
        cdef size_t kept = first.count(), second_kept = 0 if second is None else second.count()
        if kept + second_kept <= budget:
            return 0
        if budget:
            self.check_truncation(kept, None if second is None else second_kept, budget)
        strategy = self.truncation.strategy
        if budget == 0:
            kept = second_kept = 0
        elif strategy == "only_first" or (strategy == "longest_first" and 2 * second_kept <= budget):
            kept = budget - second_kept
        elif strategy == "only_second" or 2 * kept <= budget:
            second_kept = budget - kept
        else:
            # The odd token goes to the longer text, or to the second on a tie.
            kept = budget // 2 + (budget % 2 if kept > second_kept else 0)
            second_kept = budget - kept
        cdef bint left = self.truncation.direction == "left"
        first.shorten(kept, self.truncation.stride, left)
        return 0 if second is None else second.shorten(second_kept, self.truncation.stride, left)

    cdef bytes frame(self, bint add_special_tokens):
        """The ids that post-processing puts around one text, learnt by running it on a stand-in."""
        cdef Encoding stand_in
        if self.frames[add_special_tokens] is None:
            stand_in = new_encoding()
            stand_in.add_special(SEQUENCE, "", 0, True, 1)
            ids = self.process(stand_in, None, add_special_tokens).ids
            self.frames[add_special_tokens] = array("I", ids).tobytes()
        return self.frames[add_special_tokens]

    cdef size_t padded_length(self, size_t longest) except? 0:
        length = longest if self.padding.length is None else self.padding.length
        multiple = self.padding.pad_to_multiple_of or 1
        return (length + multiple - 1) // multiple * multiple

    cdef int pad(self, list encodings) except -1:
        padding = self.padding
        cdef size_t length = self.padded_length(max([len(encoding) for encoding in encodings], default=0))
        for encoding in encodings:
            (<Encoding>encoding).lengthen(
                length, padding.direction == "left", padding.pad_id, padding.pad_type_id, padding.pad_token
            )
            PyErr_CheckSignals()
        return 0
