"""The entry to the kernels: takes inputs as users give them, and returns finished results."""

cimport cython

from lodestar.kernels.core.text cimport Source, source_of
from lodestar.kernels.postprocess.columns cimport Columns, copy_padded, copy_tokens, count_of, empty_columns
from lodestar.kernels.postprocess.encoding cimport Encoding, new_encoding
from lodestar.kernels.postprocess.finishing cimport Finisher
from lodestar.kernels.postprocess.frames cimport Frame
from lodestar.kernels.postprocess.rows cimport Rows
from lodestar.kernels.runtime.batch cimport GIL_FREE_LENGTH, HUGE_LENGTH, Batch, Stream
from lodestar.kernels.runtime.pipeline cimport Output, Pipeline, Workspace
from lodestar.kernels.runtime.plan cimport Plan, check_paired

from functools import partial

from lodestar.errors import InputTypeError


cdef tuple texts_of(sequence, bint is_pretokenized):
    if not is_pretokenized:
        return (sequence,)
    if isinstance(sequence, (str, bytes)) or not hasattr(sequence, "__iter__"):
        raise InputTypeError(
            "PreTokenizedInputSequence must be Union[List[str], Tuple[str]]: "
            "with is_pretokenized=True, give each sequence as a list of words."
        )
    return tuple(sequence)


cdef tuple sequences_of(input, bint is_pretokenized):
    """An item of a batch is one sequence, or a pair of them in any kind of list, such as an array."""
    is_list = not isinstance(input, (str, bytes, dict)) and hasattr(input, "__getitem__")
    is_pair = is_list and getattr(input, "ndim", 1) and len(input) == 2
    if is_pair and not (is_pretokenized and isinstance(input[0], str)):
        return texts_of(input[0], is_pretokenized), texts_of(input[1], is_pretokenized)
    return (texts_of(input, is_pretokenized),)


cpdef tuple items_of(batch):
    """The items of what must be a list."""
    if isinstance(batch, (str, bytes)) or not hasattr(batch, "__iter__"):
        raise InputTypeError(f"A batch must be a list, not {type(batch).__name__}. Put a lone text in one.")
    return tuple(batch)


@cython.final
cdef class Engine:
    """It never changes, so any number of threads may call it. `cutter` is as for `Plan`."""

    cdef Pipeline pipeline
    cdef readonly Finisher finisher
    cdef object cutter
    # From this length on, one text is worth a plan.
    cdef size_t long_text

    def __init__(self, Pipeline pipeline not None, Finisher finisher not None, cutter=None):
        self.pipeline, self.finisher, self.cutter = pipeline, finisher, cutter
        self.long_text = HUGE_LENGTH if cutter is None else cutter.part_length // 8

    def encode(self, sequence, pair, bint is_pretokenized, bint add_special_tokens, Stream stream):
        cdef bint is_plain = pair is None and not is_pretokenized and stream is None
        if is_plain and source_of(sequence).length < self.long_text:
            return self.encode_short(sequence, add_special_tokens)
        sequences = (texts_of(sequence, is_pretokenized),)
        if pair is not None:
            sequences += (texts_of(pair, is_pretokenized),)
        return self.encode_all([sequences], is_pretokenized, add_special_tokens, stream)[0]

    def encode_batch(self, inputs, bint is_pretokenized, bint add_special_tokens, Stream stream):
        sequences = [sequences_of(input, is_pretokenized) for input in items_of(inputs)]
        return self.encode_all(sequences, is_pretokenized, add_special_tokens, stream)

    def encode_columns(self, texts, pairs, bint add_special_tokens, bint detailed, threads, Stream stream):
        """Both columns are as `Plan.add_columns` takes them."""
        cdef Plan plan = self.new_plan(add_special_tokens, detailed, stream)
        plan.add_columns(texts, pairs)
        cdef Batch batch = Batch(self.pipeline, plan, stream)
        batch.run(threads)
        return batch

    def overflow_of(self, tuple sequences, bint is_pretokenized, bint add_special_tokens, Stream stream,
                    size_t first_text, size_t longest):
        """The windows of one input. Few callers read them, so it is encoded again for those who do."""
        stream = None if stream is None else stream.at(first_text)
        wholes = self.bare().encode_all([(texts,) for texts in sequences], is_pretokenized, False, stream)
        return self.finish_wholes(tuple(wholes), add_special_tokens, longest).overflow

    def encode_windows(self, texts, pairs, bint add_special_tokens, threads):
        """For each row of the columns, its encoding and then the windows that overflow."""
        cdef Finisher finisher = self.finisher
        cdef Encoding encoding
        columns = [
            self.bare().encode_columns(column, None, False, True, threads, None).encodings()
            for column in ([texts] if pairs is None else [texts, pairs])
        ]
        check_paired(len(columns[0]), len(columns[len(columns) - 1]))
        encodings = [self.finish_wholes(wholes, add_special_tokens, 0) for wholes in zip(*columns)]
        if finisher.pad is not None:
            length = finisher.padded_length(max(map(len, encodings), default=0))
            for encoding in encodings:
                encoding.lengthen(length, finisher.pads_left, finisher.pad)
        return [[encoding, *(encoding.overflow or ())] for encoding in encodings]

    cdef Engine bare(self):
        return Engine(self.pipeline, Finisher(), self.cutter)

    cdef Encoding finish_wholes(self, tuple wholes, bint add_special_tokens, size_t longest):
        cdef Encoding second = None
        if len(wholes) == 2:
            second = (<Encoding>wholes[1]).copy(False)
            second.set_type(1)
        return self.finisher.finish((<Encoding>wholes[0]).copy(False), second, add_special_tokens, longest)

    cdef Plan new_plan(self, bint add_special_tokens, bint detailed, Stream stream):
        # A text's draws come one after another from its own stream, so it cannot be cut.
        return Plan(self.finisher, self.cutter if stream is None else None, add_special_tokens, detailed)

    cdef list encode_all(self, list inputs, bint is_pretokenized, bint add_special_tokens, Stream stream):
        """Each input is one or two sequences, and each sequence is one text or its words."""
        cdef Plan plan = self.new_plan(add_special_tokens, True, stream)
        cdef tuple sequences
        for sequences in inputs:
            plan.add_input(sequences, is_pretokenized)
        cdef Batch batch = Batch(self.pipeline, plan, stream)
        batch.run(None)
        batch.pad()
        cdef size_t index, first_text = batch.first_number
        cdef Encoding encoding
        cdef Rows rows
        cdef list encodings = []
        for rows in batch.rows:
            for index in range(rows.count()):
                encoding, sequences = rows.encoding(index), inputs[len(encodings)]
                if rows.row(index).is_cut:
                    encoding.make_overflow = partial(
                        self.overflow_of, sequences, is_pretokenized, add_special_tokens, stream, first_text,
                        batch.longest,
                    )
                if stream is not None:
                    first_text += sum(map(len, sequences))
                encodings.append(encoding)
        return encodings

    cdef Encoding encode_short(self, text, bint add_special_tokens):
        """The call whose latency matters. It makes its row in the workspace, with no plan and no batch."""
        cdef Finisher finisher = self.finisher
        cdef Frame frame = finisher.post_processor.frame(False, add_special_tokens)
        cdef Encoding encoding = new_encoding()
        cdef Source source = source_of(text)
        cdef Workspace space = self.pipeline.borrow()
        cdef Columns* tokens = &space.staged
        cdef Output out
        out.tokens = tokens
        encoding.vocabulary, encoding.frame = self.pipeline.model.vocabulary, frame
        try:
            empty_columns(tokens, True)
            copy_tokens(tokens, &frame.stand_in.columns, 0, frame.lead)
            if source.length < GIL_FREE_LENGTH:
                self.pipeline.run(source, &out, space)
            else:
                with nogil:
                    self.pipeline.run(source, &out, space)
            encoding.shape.lengths[0] = count_of(tokens) - frame.lead
            if finisher.finish_row(
                tokens, encoding.shape.lengths, frame, False, add_special_tokens, encoding.vocabulary,
                &space.spare,
            ):
                encoding.make_overflow = partial(
                    self.overflow_of, ((text,),), False, add_special_tokens, None, 0, 0
                )
            if finisher.pad is None:
                encoding.view_copy(tokens)
            else:
                encoding.shape.shift = copy_padded(
                    &encoding.columns, tokens, 0, count_of(tokens), &finisher.pad.columns,
                    finisher.padded_length(count_of(tokens)), finisher.pads_left,
                )
        finally:
            self.pipeline.give_back(space)
        return encoding
