"""What happens to tokens after the model: truncation, post-processing, padding."""

cimport cython

from lodestar.kernels.postprocess.columns cimport copy_tokens, count_of, detail_at, empty_columns, keep_first
from lodestar.kernels.postprocess.encoding cimport check_stride, new_encoding
from lodestar.kernels.postprocess.frames cimport SPECIAL, Item
from lodestar.kernels.postprocess.processors cimport trim_offsets

from lodestar.errors import InputValueError
from lodestar.kernels.postprocess.encoding import as_encoding

cdef tuple STRATEGIES = ("longest_first", "only_first", "only_second")


@cython.final
cdef class Finisher:
    """`truncation` and `padding` are None, or have the fields of their classes in the spec."""

    def __init__(self, PostProcessor post_processor=None, truncation=None, padding=None):
        self.post_processor = post_processor or PostProcessor()
        cdef int is_pair, add_special_tokens
        for is_pair in range(2):
            for add_special_tokens in range(2):
                added = self.post_processor.added[is_pair] * add_special_tokens
                # As in tokenizers, a negative budget means no limit.
                budget = -1 if truncation is None else truncation.max_length - added
                self.budgets[is_pair][add_special_tokens] = UNLIMITED if budget < 0 else budget
        if truncation is not None:
            self.stride, self.strategy = truncation.stride, STRATEGIES.index(truncation.strategy)
            self.cuts_left = truncation.direction == "left"
        if padding is not None:
            self.pad = new_encoding()
            self.pad.add_special(padding.pad_id, padding.pad_token, padding.pad_type_id, False)
            self.length = UNLIMITED if padding.length is None else padding.length
            self.multiple, self.pads_left = padding.pad_to_multiple_of or 1, padding.direction == "left"

    cdef int fit(self, size_t* lengths, bint is_pair, bint add_special_tokens) except -1 nogil:
        """Lowers the two texts' lengths to what truncation keeps, and returns whether it cuts any."""
        cdef size_t budget = self.budgets[is_pair][add_special_tokens]
        cdef size_t first = lengths[0], second = lengths[1], spared = lengths[self.strategy == ONLY_FIRST]
        if first + second <= budget:
            return False
        if budget == 0:
            lengths[0] = lengths[1] = 0
            return True
        if self.strategy != LONGEST_FIRST:
            if (self.strategy == ONLY_SECOND and not is_pair) or spared >= budget:
                with gil:
                    self.refuse_fit(lengths, is_pair, budget)
        if self.strategy == ONLY_FIRST or (self.strategy == LONGEST_FIRST and 2 * second <= budget):
            lengths[0] = budget - second
        elif self.strategy == ONLY_SECOND or 2 * first <= budget:
            lengths[1] = budget - first
        else:
            # The odd token goes to the longer text, or to the second on a tie.
            lengths[0] = budget // 2 + (budget % 2 if first > second else 0)
            lengths[1] = budget - lengths[0]
        if 0 < lengths[0] < first and lengths[0] <= self.stride:
            with gil:
                check_stride(lengths[0], self.stride)
        if 0 < lengths[1] < second and lengths[1] <= self.stride:
            with gil:
                check_stride(lengths[1], self.stride)
        return True

    cdef int refuse_fit(self, const size_t* lengths, bint is_pair, size_t budget) except -1:
        if self.strategy == ONLY_SECOND and not is_pair:
            raise InputValueError(
                "The text is too long, and the truncation strategy only_second has no second text to cut. "
                "Pass a pair, or use longest_first."
            )
        raise InputValueError(
            f"The truncation strategy {STRATEGIES[self.strategy]} cannot fit the pair: the other text alone "
            f"has {lengths[self.strategy == ONLY_FIRST]} tokens, with room for {budget}. Raise max_length, "
            "or use longest_first."
        )

    cdef int finish_row(self, Columns* tokens, size_t* lengths, Frame frame, bint is_pair,
                        bint add_special_tokens, Vocabulary vocabulary, Columns* spare) except -1 nogil:
        """Truncates and frames the end of `tokens`: the frame's lead, and then texts of these `lengths`.

        Returns as `fit` does.
        """
        cdef size_t index, at, first = count_of(tokens) - lengths[0] - lengths[1]
        cdef size_t ends[2]
        cdef size_t starts[2]
        starts[0], starts[1], ends[0], ends[1] = 0, lengths[0], lengths[0], lengths[0] + lengths[1]
        cdef bint is_cut = self.fit(lengths, is_pair, add_special_tokens)
        cdef bint stays = frame.in_place and not (is_cut and self.cuts_left)
        if stays:
            keep_first(tokens, first + lengths[0])
        else:
            empty_columns(spare, tokens.detailed)
            for index in range(2):
                at = ends[index] - lengths[index] if self.cuts_left else starts[index]
                copy_tokens(spare, tokens, first + at, lengths[index])
            keep_first(tokens, first)
        cdef const Item* item
        for index in range(frame.lead, frame.count):
            item = frame.items + index
            if item.sequence == SPECIAL:
                copy_tokens(tokens, &frame.stand_in.columns, index, 1)
                continue
            if not stays:
                first = count_of(tokens)
                copy_tokens(tokens, spare, item.sequence * lengths[0], lengths[item.sequence])
            if tokens.detailed:
                for at in range(first, count_of(tokens) if item.type_id else 0):
                    detail_at(tokens, at).type_id = item.type_id
                for at in range(item.trim_count):
                    trim_offsets(tokens, first, vocabulary, item.trims[at])
        return is_cut

    cdef size_t padded_length(self, size_t longest) noexcept:
        cdef size_t length = longest if self.length == UNLIMITED else self.length
        return (length + self.multiple - 1) // self.multiple * self.multiple

    cdef Encoding finish(self, Encoding first, Encoding second, bint add_special_tokens, size_t longest):
        """For what rows leave out: overflow, and encodings that a caller brings. Takes both over.

        `second` may be None. `longest` is the longest row of their batch.
        """
        cdef size_t lengths[2]
        lengths[0], lengths[1] = first.count(), 0 if second is None else second.count()
        self.fit(lengths, second is not None, add_special_tokens)
        first.shorten(lengths[0], self.stride, self.cuts_left)
        if second is not None:
            second.shorten(lengths[1], self.stride, self.cuts_left)
        first = self.post_processor.process(first, second, add_special_tokens)
        if self.pad is not None:
            first.lengthen(self.padded_length(max(longest, first.count())), self.pads_left, self.pad)
        return first

    def finish_copies(self, first, second, bint add_special_tokens):
        second = None if second is None else (<Encoding>as_encoding(second)).copy(True)
        return self.finish((<Encoding>as_encoding(first)).copy(True), second, add_special_tokens, 0)
