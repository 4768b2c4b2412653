"""Many texts through a pipeline, on one thread or several, with the GIL released."""

cimport cython
from libc.string cimport memchr, memmove, memset

from lodestar.kernels.finishing cimport SEQUENCE
from lodestar.kernels.memory cimport append, append_word, extend, release, reserve
from lodestar.kernels.pipeline cimport Output
from lodestar.kernels.primitives cimport add_atomically, load32, mix
from lodestar.kernels.text cimport Source, prefetch_source, source_of
from lodestar.kernels.work cimport (
    ENTRIES, PAPER_DROPOUT, PLAIN, SENTENCEPIECE_DROPOUT, TOKENIZERS_DROPOUT, UNIGRAM_SAMPLING
)

import os
from threading import Thread

from lodestar.kernels.work import Cancelled

cdef enum:
    # Below this many characters, a thread costs more to start than it saves.
    THREAD_SHARE = 1 << 16
    FIRST_ROOM = 1 << 26
    # Rows are gathered in a buffer that stays in the processor's cache, each ending in a word that is no id.
    STAGED_BYTES = 1 << 15
    ROW_END = 0x7D000000

cdef dict PROCESSES = {
    "plain": PLAIN,
    "tokenizers": TOKENIZERS_DROPOUT,
    "paper": PAPER_DROPOUT,
    "sentencepiece": SENTENCEPIECE_DROPOUT,
    "unigram": UNIGRAM_SAMPLING,
}


@cython.final
cdef class Stream:
    """How to sample. A text's random numbers come from the seed and its own number, on any thread."""

    def __init__(self, str process, double rate, double alpha, int nbest, u64 seed):
        self.sampling = Sampling(PROCESSES[process], rate, alpha, nbest, mix(seed))


@cython.final
cdef class Batch:
    """The texts of one call, and what its threads share."""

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

    def __dealloc__(self):
        cdef size_t index
        for index in range(self.entries_owner.size // sizeof(Buffer)):
            release(self.entries + index)
        release(&self.entries_owner)

    cdef list run_for_entries(self):
        cdef size_t size = len(self.texts) * sizeof(Buffer)
        self.entries = <Buffer*>memset(extend(&self.entries_owner, size), 0, size)
        self.full, self.frame = True, b""
        return self.run(None)

    cdef tuple run_for_ids(self, Finisher finisher, bint add_special_tokens, threads):
        self.finisher, self.frame = finisher, finisher.frame(add_special_tokens)
        self.budget = <size_t>-1
        budget, truncation = finisher.budget(False, add_special_tokens), finisher.truncation
        if budget is not None:
            self.budget, self.keeps_end = budget, truncation.direction == "left"
            self.refuses_overflow = truncation.strategy == "only_second" or truncation.stride >= budget
        cdef list shares = self.run(threads)
        cdef Share whole = shares[0]
        for later in shares[1:]:
            whole.take_over(later)
        if finisher.padding is not None:
            whole.pad_rows(finisher)
        return whole.items, whole.starts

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

    cdef int add_row(self, Buffer* ids, const u32* row, size_t count, const u8* frame,
                     size_t frame_size) except -1 nogil:
        """Appends a text's ids, truncated and in their frame."""
        if count > self.budget:
            if self.budget and self.refuses_overflow:
                with gil:
                    self.finisher.check_truncation(count, None, self.budget)
            row += count - self.budget if self.keeps_end else 0
            count = self.budget
        cdef size_t at
        for at in range(0, frame_size, 4):
            if load32(frame + at) == SEQUENCE:
                append(ids, row, 4 * count)
            else:
                append_word(ids, load32(frame + at))
        return 0


def available_cores():
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cython.final
cdef class Share:
    """A run of a batch's texts, for one thread."""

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
        cdef size_t index
        cdef Output out
        out.full, out.spellings = self.batch.full, &self.spellings.buffer
        out.items = &space.work.buffers[<int>ENTRIES]
        out.items.size = 0
        if not out.full:
            # Room for an id to every other character. Pages that stay untouched cost nothing.
            reserve(&self.items.buffer, min(2 * self.batch.characters, <size_t>FIRST_ROOM))
            reserve(&self.starts.buffer, (self.last - self.first + 1) * sizeof(u64))
            (<u64*>extend(&self.starts.buffer, sizeof(u64)))[0] = 0
        for index in range(self.first, self.last):
            if index + 1 < self.last:
                prefetch_source(sources[index + 1])
            space.work.sampling.state = mix(self.batch.sampling.state + self.batch.first_number + index)
            self.batch.pipeline.run(sources[index], &out, space)
            if out.full:
                append(self.batch.entries + index, out.items.data, out.items.size)
                out.items.size = 0
                continue
            append_word(out.items, ROW_END)
            if out.items.size >= STAGED_BYTES or index + 1 == self.last:
                self.batch.pipeline.complete_ids(&out, space)
                self.add_rows(out.items, frame, frame_size)
        return 0

    cdef int add_rows(self, Buffer* staged, const u8* frame, size_t frame_size) except -1 nogil:
        cdef const u8* row = staged.data
        cdef const u8* end = staged.data + staged.size
        cdef const u8* mark = row
        while row < end:
            # An id has 24 bits, so only the end of a row has this byte at the top of a word.
            mark = <const u8*>memchr(mark, ROW_END >> 24, end - mark) + 1
            if (mark - row) % 4 == 0:
                self.batch.add_row(&self.items.buffer, <const u32*>row, (mark - row) // 4 - 1, frame,
                                   frame_size)
                (<u64*>extend(&self.starts.buffer, sizeof(u64)))[0] = self.items.buffer.size // sizeof(u32)
                row = mark
        staged.size = 0
        return 0

    cdef int add_to(self, Encoding encoding, size_t index) except -1:
        cdef Buffer* entries = self.batch.entries + index
        cdef size_t first = encoding.count()
        if first:
            append(&encoding.entries, entries.data, entries.size)
        else:
            encoding.entries, entries[0] = entries[0], encoding.entries
        return self.batch.pipeline.read_labels(encoding, first, &self.spellings.buffer)

    cdef int take_over(self, Share later) except -1:
        cdef size_t index, count = later.last - later.first, shift = self.items.buffer.size // sizeof(u32)
        cdef u64* starts = <u64*>extend(&self.starts.buffer, count * sizeof(u64))
        for index in range(count):
            starts[index] = shift + (<u64*>later.starts.buffer.data)[index + 1]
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
