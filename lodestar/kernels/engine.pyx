"""The entry to the kernels: one input or a batch, on one thread or several. An engine never changes."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memmove

from lodestar.kernels.encoding cimport Encoding, Entry, new_encoding
from lodestar.kernels.finishing cimport SEQUENCE, Finisher
from lodestar.kernels.memory cimport Block, Buffer, append, append_word, extend, reserve
from lodestar.kernels.pipeline cimport Output, Pipeline, Workspace
from lodestar.kernels.primitives cimport add_atomically, load32, mix, u8, u32, u64
from lodestar.kernels.text cimport Source, source_of
from lodestar.kernels.work cimport (
    PAPER_DROPOUT, PLAIN, SENTENCEPIECE_DROPOUT, TOKENIZERS_DROPOUT, UNIGRAM_SAMPLING, Sampling
)

import os
from threading import Thread

from lodestar.errors import InputTypeError
from lodestar.kernels.work import Cancelled

cdef enum:
    # Below this many characters, a thread costs more to start than it saves.
    THREAD_SHARE = 1 << 16
    # Below this, giving the GIL up costs more than the call.
    GIL_FREE_LENGTH = 256
    FIRST_ROOM = 1 << 26

cdef dict PROCESSES = {
    "plain": PLAIN,
    "tokenizers": TOKENIZERS_DROPOUT,
    "paper": PAPER_DROPOUT,
    "sentencepiece": SENTENCEPIECE_DROPOUT,
    "unigram": UNIGRAM_SAMPLING,
}


@cython.final
cdef class Stream:
    """How to sample. Each text gets random numbers from the seed and its own number, whatever thread runs it."""

    cdef Sampling sampling
    cdef public u64 texts

    def __init__(self, str process, double rate, double alpha, int nbest, u64 seed):
        self.sampling = Sampling(PROCESSES[process], rate, alpha, nbest, mix(seed))


@cython.final
cdef class Batch:
    """The texts of one call, and what its threads share."""

    cdef Pipeline pipeline
    cdef tuple texts
    cdef Block sources
    cdef size_t characters
    cdef Sampling sampling
    cdef u64 first_number, cancelled
    cdef bint full
    # For ids only: what goes around each row, and how a row is truncated.
    cdef Finisher finisher
    cdef bytes frame
    cdef size_t budget
    cdef bint keeps_end, refuses_overflow

    def __init__(self, Pipeline pipeline, tuple texts, Stream stream):
        self.pipeline, self.texts, self.sources = pipeline, texts, Block()
        cdef Source* sources = <Source*>extend(&self.sources.buffer, len(texts) * sizeof(Source))
        cdef Py_ssize_t index
        for index in range(len(texts)):
            sources[index] = source_of(texts[index])
            self.characters += sources[index].length
        if stream is not None:
            self.sampling, self.first_number = stream.sampling, stream.texts
            stream.texts += len(texts)

    cdef list run(self, threads):
        """Returns finished shares that cover the texts in order."""
        cdef size_t count = 1, index, taken = 0, first = 0
        if self.characters >= 2 * THREAD_SHARE:
            count = min(threads or available_cores(), self.characters // THREAD_SHARE)
        cdef Source* sources = <Source*>self.sources.buffer.data
        cdef list shares = []
        for index in range(len(self.texts) - 1 if count > 1 else 0):
            taken += sources[index].length
            if taken * count >= self.characters * (len(shares) + 1) and len(shares) + 1 < count:
                shares.append(Share(self, first, index + 1))
                first = index + 1
        shares.append(Share(self, first, len(self.texts)))
        if len(shares) == 1:
            (<Share>shares[0]).run()
            return shares

        helpers = [Thread(target=share.run_aside, daemon=True) for share in shares[1:]]
        try:
            for helper in helpers:
                helper.start()
            (<Share>shares[0]).run()
            for helper, share in zip(helpers, shares[1:]):
                helper.join()
                if (<Share>share).error is not None:
                    raise (<Share>share).error
        finally:
            add_atomically(&self.cancelled, 1)
        return shares

    cdef int frame_row(self, Buffer* ids, size_t start, const u8* frame, size_t frame_size) except -1 nogil:
        """Truncates the row that starts at byte `start`, and puts the frame around it."""
        cdef size_t at, size = ids.size - start
        if size // 4 > self.budget:
            if self.budget and self.refuses_overflow:
                with gil:
                    self.finisher.check_truncation(size // 4, None, self.budget)
            if self.keeps_end:
                memmove(ids.data + start, ids.data + ids.size - 4 * self.budget, 4 * self.budget)
            size = 4 * self.budget
            ids.size = start + size
        if frame_size == 4 and load32(frame) == SEQUENCE:
            return 0
        for at in range(0, frame_size, 4):
            if load32(frame + at) == SEQUENCE:
                reserve(ids, size)
                append(ids, ids.data + start, size)
            else:
                append_word(ids, load32(frame + at))
        ids.size -= size
        memmove(ids.data + start, ids.data + start + size, ids.size - start)
        return 0


def available_cores():
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cython.final
cdef class Share:
    """A run of a batch's texts, for one thread."""

    cdef Batch batch
    cdef size_t first, last
    cdef Block items, spellings
    # Where each text's items start, and where the last one's end, counted in items.
    cdef Block starts
    cdef object error

    def __init__(self, Batch batch, size_t first, size_t last):
        self.batch, self.first, self.last = batch, first, last
        self.items, self.spellings, self.starts = Block(), Block(), Block()

    def run_aside(self):
        try:
            self.run()
        except Cancelled:
            pass
        except BaseException as error:
            self.error = error

    cdef int run(self) except -1:
        cdef Batch batch = self.batch
        cdef Workspace space = batch.pipeline.borrow()
        cdef const u8* frame = <const u8*>batch.frame
        cdef size_t frame_size = len(batch.frame)
        space.work.sampling = batch.sampling
        space.work.cancelled = &batch.cancelled
        try:
            if batch.characters < GIL_FREE_LENGTH:
                return self.run_texts(space, frame, frame_size)
            with nogil:
                self.run_texts(space, frame, frame_size)
        finally:
            batch.pipeline.give_back(space)
        return 0

    cdef int run_texts(self, Workspace space, const u8* frame, size_t frame_size) except -1 nogil:
        cdef Source* sources = <Source*>self.batch.sources.buffer.data
        cdef u64* starts = <u64*>extend(&self.starts.buffer, (self.last - self.first + 1) * sizeof(u64))
        cdef size_t index, start, item_size = sizeof(Entry) if self.batch.full else sizeof(u32)
        cdef Output out
        out.items, out.full, out.spellings = &self.items.buffer, self.batch.full, &self.spellings.buffer
        # Room for an id to every other character. Pages that stay untouched cost nothing.
        reserve(out.items, min(2 * self.batch.characters, <size_t>FIRST_ROOM))
        starts[0] = 0
        for index in range(self.first, self.last):
            space.work.sampling.state = mix(self.batch.sampling.state + self.batch.first_number + index)
            start = out.items.size
            self.batch.pipeline.run(sources[index], &out, space)
            if not out.full:
                self.batch.frame_row(out.items, start, frame, frame_size)
            starts[index - self.first + 1] = out.items.size // item_size
        return 0

    cdef int add_to(self, Encoding encoding, size_t index) except -1:
        cdef u64* start = <u64*>self.starts.buffer.data + (index - self.first)
        cdef size_t first = encoding.count()
        append(&encoding.entries, <Entry*>self.items.buffer.data + start[0], (start[1] - start[0]) * sizeof(Entry))
        return self.batch.pipeline.read_labels(encoding, first, &self.spellings.buffer)

    cdef int take_over(self, Share later) except -1:
        cdef size_t index, count = later.last - later.first
        cdef u64* starts = <u64*>extend(&self.starts.buffer, count * sizeof(u64))
        for index in range(count):
            starts[index] = self.items.buffer.size // sizeof(u32) + (<u64*>later.starts.buffer.data)[index + 1]
        return append(&self.items.buffer, later.items.buffer.data, later.items.buffer.size)

    cdef int pad_rows(self, Finisher finisher) except -1:
        cdef u64* starts = <u64*>self.starts.buffer.data
        cdef size_t row, at, rows = self.starts.buffer.size // sizeof(u64) - 1, start = 0
        cdef size_t size = max([starts[row + 1] - starts[row] for row in range(rows)], default=0)
        cdef size_t length = finisher.padded_length(size), width
        cdef u32 pad_id = finisher.padding.pad_id
        cdef bint left = finisher.padding.direction == "left"
        cdef Block padded = Block()
        cdef u32* out
        for row in range(rows):
            size = starts[row + 1] - start
            width = max(size, length)
            out = <u32*>extend(&padded.buffer, width * sizeof(u32))
            for at in range(width):
                out[at] = pad_id
            memmove(out + (width - size if left else 0), <u32*>self.items.buffer.data + start, 4 * size)
            start += size
            starts[row + 1] = starts[row] + width
        self.items = padded
        return 0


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
    cdef Pipeline pipeline
    cdef Finisher finisher

    def __init__(self, Pipeline pipeline not None, Finisher finisher not None):
        self.pipeline, self.finisher = pipeline, finisher

    def encode(self, sequence, pair, bint is_pretokenized, bint add_special_tokens, Stream stream):
        if pair is not None or is_pretokenized or stream is not None:
            sequences = tuple([texts_of(text, is_pretokenized) for text in (sequence, pair)[:1 + (pair is not None)]])
            return self.encode_all([sequences], is_pretokenized, add_special_tokens, stream)[0]
        # One plain text is the call whose latency matters, so it goes without a batch.
        cdef Source source = source_of(sequence)
        cdef Encoding encoding = new_encoding()
        cdef Workspace space = self.pipeline.borrow()
        cdef Output out
        out.items, out.full, out.spellings = &encoding.entries, True, &space.spellings
        space.spellings.size = 0
        try:
            reserve(out.items, (source.length // 4 + 4) * sizeof(Entry))
            if source.length < GIL_FREE_LENGTH:
                self.pipeline.run(source, &out, space)
            else:
                with nogil:
                    self.pipeline.run(source, &out, space)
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
        batch.full, batch.frame = True, b""
        shares = iter(batch.run(None))
        cdef Share share = next(shares)
        cdef Encoding encoding
        cdef size_t number = 0, word, first, index
        results = []
        for sequences in inputs:
            sides = [None, None]
            for side, sequence in enumerate(sequences):
                sides[side] = encoding = new_encoding()
                for word in range(len(sequence)):
                    if number == share.last:
                        share = next(shares)
                    first = encoding.count()
                    share.add_to(encoding, number)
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
        batch.finisher, batch.frame = self.finisher, self.finisher.frame(add_special_tokens)
        batch.budget = <size_t>-1
        budget = self.finisher.budget(False, add_special_tokens)
        if budget is not None:
            truncation = self.finisher.truncation
            batch.budget, batch.keeps_end = budget, truncation.direction == "left"
            batch.refuses_overflow = truncation.strategy == "only_second" or truncation.stride >= budget
        cdef list shares = batch.run(threads)
        cdef Share whole = shares[0]
        for later in shares[1:]:
            whole.take_over(later)
        if self.finisher.padding is not None:
            whole.pad_rows(self.finisher)
        return whole.items, whole.starts
