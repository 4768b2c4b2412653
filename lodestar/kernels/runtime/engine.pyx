"""The entry to the kernels: takes inputs as users give them, and returns finished results."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals

from lodestar.kernels.core.memory cimport append
from lodestar.kernels.core.text cimport Source, source_of
from lodestar.kernels.core.work cimport ENTRIES
from lodestar.kernels.postprocess.encoding cimport Encoding, new_encoding
from lodestar.kernels.postprocess.finishing cimport Finisher
from lodestar.kernels.postprocess.rows cimport Rows
from lodestar.kernels.runtime.batch cimport GIL_FREE_LENGTH, HUGE_LENGTH, Batch, Stream
from lodestar.kernels.runtime.pipeline cimport Output, Pipeline, Workspace

from lodestar.errors import InputTypeError


cdef tuple texts_of(sequence, bint is_pretokenized):
    if not is_pretokenized:
        return (sequence,)
    if isinstance(sequence, (str, bytes)) or not hasattr(sequence, "__iter__"):
        raise InputTypeError("With is_pretokenized=True, each sequence must be a list of words.")
    return tuple(sequence)


cdef tuple sequences_of(input, bint is_pretokenized):
    """An item of a batch is one sequence, or a pair of them."""
    is_pair = isinstance(input, (tuple, list)) and len(input) == 2
    if is_pair and not (is_pretokenized and isinstance(input[0], str)):
        return texts_of(input[0], is_pretokenized), texts_of(input[1], is_pretokenized)
    return (texts_of(input, is_pretokenized),)


cdef tuple items_of(batch):
    if isinstance(batch, (str, bytes)) or not hasattr(batch, "__iter__"):
        raise InputTypeError(f"A batch must be a list, not {type(batch).__name__}. Put a lone text in one.")
    return tuple(batch)


@cython.final
cdef class Engine:
    """It never changes, so any number of threads may call it."""

    cdef Pipeline pipeline
    cdef Finisher finisher

    def __init__(self, Pipeline pipeline not None, Finisher finisher not None):
        self.pipeline, self.finisher = pipeline, finisher

    def encode(self, sequence, pair, bint is_pretokenized, bint add_special_tokens, Stream stream):
        if pair is not None or is_pretokenized or stream is not None:
            sequences = [texts_of(sequence, is_pretokenized)]
            if pair is not None:
                sequences.append(texts_of(pair, is_pretokenized))
            return self.encode_all([sequences], is_pretokenized, add_special_tokens, stream)[0]
        # One plain text is the call whose latency matters, so it goes without a batch.
        cdef Source source = source_of(sequence)
        if source.length >= HUGE_LENGTH:
            return self.encode_all([[(sequence,)]], False, add_special_tokens, None)[0]
        cdef Encoding encoding = new_encoding()
        cdef Workspace space = self.pipeline.borrow()
        cdef Output out
        out.items, out.full, out.spellings = &space.work.buffers[<int>ENTRIES], True, &space.spellings
        out.items.size = out.spellings.size = 0
        try:
            if source.length < GIL_FREE_LENGTH:
                self.pipeline.run(source, &out, space)
            else:
                with nogil:
                    self.pipeline.run(source, &out, space)
            append(&encoding.entries, out.items.data, out.items.size)
            self.pipeline.read_labels(encoding, 0, &space.spellings)
        finally:
            self.pipeline.give_back(space)
        return self.finisher.finish(encoding, None, add_special_tokens)

    def encode_batch(self, inputs, bint is_pretokenized, bint add_special_tokens, Stream stream):
        sequences = [sequences_of(input, is_pretokenized) for input in items_of(inputs)]
        encodings = self.encode_all(sequences, is_pretokenized, add_special_tokens, stream)
        if self.finisher.padding is not None:
            self.finisher.pad(encodings)
        return encodings

    cdef list encode_all(self, list inputs, bint is_pretokenized, bint add_special_tokens, Stream stream):
        """Each input is one or two sequences, and each sequence is one text or its words."""
        texts = tuple([text for sequences in inputs for sequence in sequences for text in sequence])
        cdef Batch batch = Batch(self.pipeline, texts, stream)
        batch.run(None, None)
        cdef Encoding encoding
        cdef size_t number = 0, word, first, index
        results = []
        for sequences in inputs:
            sides = [None, None]
            for side, sequence in enumerate(sequences):
                sides[side] = encoding = new_encoding()
                for word in range(len(sequence)):
                    first = encoding.count()
                    batch.add_to(encoding, number)
                    number += 1
                    for index in range(first, encoding.count() if is_pretokenized else 0):
                        encoding.entry(index).word = word
                if side:
                    encoding.set_type(side)
            results.append(self.finisher.finish(sides[0], sides[1], add_special_tokens))
            PyErr_CheckSignals()
        return results

    def encode_ids(self, texts, bint add_special_tokens, threads, Stream stream):
        """Returns two buffers: all ids as 32-bit words, and the rows' starts and end as 64-bit words."""
        cdef Batch batch = Batch(self.pipeline, items_of(texts), stream)
        cdef Rows rows = Rows(self.finisher, add_special_tokens, len(batch.texts), batch.characters)
        batch.run(rows, threads)
        if self.finisher.padding is not None:
            rows.pad()
        return rows.ids, rows.starts
