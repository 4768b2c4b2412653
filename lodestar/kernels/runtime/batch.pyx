"""Many texts through a pipeline, on one thread or several, with the GIL released.

Threads claim small shares of the texts in turn, so that a slow thread holds up no other. A share's ids become
rows as soon as those before it have, while they are still in the processor's cache.
"""

cimport cython
from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock
)
from libc.string cimport memset

from lodestar.kernels.core.memory cimport append, append_u32, extend, release, reserve, scratch
from lodestar.kernels.core.primitives cimport add_atomically, mix
from lodestar.kernels.core.text cimport Source, prefetch_source, source_of
from lodestar.kernels.core.work cimport (
    ENTRIES, PAPER_DROPOUT, PLAIN, SENTENCEPIECE_DROPOUT, TOKENIZERS_DROPOUT, UNIGRAM_SAMPLING
)
from lodestar.kernels.postprocess.rows cimport ROW_END
from lodestar.kernels.runtime.pipeline cimport Output

import os
from operator import itemgetter
from threading import Thread

from lodestar.errors import LodestarError

cdef enum:
    # Below this many characters each, a thread costs more to start than it saves.
    THREAD_CHARACTERS = 1 << 16
    SHARE_CHARACTERS = 1 << 15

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


def available_cores():
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cython.final
cdef class Batch:
    """The texts of one call, and what its threads share."""

    def __init__(self, Pipeline pipeline, tuple texts, Stream stream):
        self.pipeline, self.texts, self.sources, self.failures = pipeline, texts, Block(), []
        self.lock = PyThread_allocate_lock()
        if self.lock == NULL:
            raise MemoryError
        cdef size_t index, count = len(texts), first = 0, unshared = 0
        cdef Source* sources = <Source*>extend(&self.sources.buffer, count * sizeof(Source))
        for index in range(count):
            sources[index] = source_of(texts[index])
            self.characters += sources[index].length
            self.has_huge_text |= sources[index].length >= HUGE_LENGTH
        reserve(&self.shares, (self.characters // SHARE_CHARACTERS + 1) * sizeof(Share))
        for index in range(count):
            unshared += sources[index].length
            if unshared >= SHARE_CHARACTERS or index + 1 == count:
                (<Share*>extend(&self.shares, sizeof(Share)))[0] = Share(
                    first, index + 1, Buffer(NULL, 0, 0), False
                )
                first, unshared = index + 1, 0
        if stream is not None:
            self.sampling, self.first_number = stream.sampling, stream.texts
            stream.texts += count

    def __dealloc__(self):
        cdef size_t index
        for index in range(self.entries.size // sizeof(Buffer)):
            release(<Buffer*>self.entries.data + index)
        for index in range(self.share_count()):
            release(&self.share(index).made)
        release(&self.entries)
        release(&self.shares)
        if self.lock != NULL:
            PyThread_free_lock(self.lock)

    cdef int run(self, Rows rows, threads) except -1:
        """Fills `rows`, or without them makes entries. Of several errors, the earliest text's is raised."""
        cdef size_t size = len(self.texts) * sizeof(Buffer)
        cdef size_t count = min(self.characters // THREAD_CHARACTERS, self.share_count())
        self.rows = rows
        if rows is None:
            memset(extend(&self.entries, size), 0, size)
        if count > 1:
            count = min(count, threads or available_cores())
        # Beside a huge text this thread only waits, so that Ctrl-C reaches it at once.
        helpers = [Thread(target=self.help, daemon=True) for _ in range(not self.has_huge_text, count)]
        try:
            for helper in helpers:
                helper.start()
            if not self.has_huge_text:
                # What a signal handler raises does not wait for the helpers.
                self.take_part(LodestarError)
            for helper in helpers:
                # A signal that lands on another thread wakes no waiting one.
                while helper.is_alive():
                    helper.join(0.05)
        finally:
            add_atomically(&self.cancelled, 1)
        if self.failures:
            raise min(self.failures, key=itemgetter(0))[1]
        return 0

    def help(self):
        self.take_part(BaseException)

    cdef int take_part(self, expected) except -1:
        """Encodes shares until none is left. An `expected` error is kept, and ends the claiming for all."""
        cdef Workspace space = None
        cdef size_t number = 0
        try:
            space = self.pipeline.borrow()
            space.work.sampling, space.work.cancelled = self.sampling, &self.cancelled
            if self.characters < GIL_FREE_LENGTH:
                return self.encode_shares(space, &number)
            with nogil:
                self.encode_shares(space, &number)
        except expected as error:
            self.failures.append((number, error))
        finally:
            PyThread_acquire_lock(self.lock, WAIT_LOCK)
            self.stopped = True
            PyThread_release_lock(self.lock)
            if space is not None:
                self.pipeline.give_back(space)
        return 0

    cdef int encode_shares(self, Workspace space, size_t* number) except -1 nogil:
        while self.claim(number, &space.work.buffers[<int>ENTRIES]):
            self.encode(self.share(number[0]), space)
            if self.rows is not None:
                self.gather(self.share(number[0]))
        return 0

    cdef bint claim(self, size_t* number, Buffer* staging) noexcept nogil:
        """Takes the next share if there is one, and a used buffer if the thread has handed its own over."""
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        cdef bint found = self.claimed < self.share_count() and not self.stopped
        if found:
            number[0] = self.claimed
            self.claimed += 1
        if staging.data == NULL and self.recycled < self.gathered:
            staging[0], self.share(self.recycled).made = self.share(self.recycled).made, staging[0]
            self.recycled += 1
        PyThread_release_lock(self.lock)
        return found

    cdef int encode(self, Share* share, Workspace space) except -1 nogil:
        cdef Source* sources = <Source*>self.sources.buffer.data
        cdef Buffer* entries = <Buffer*>self.entries.data
        cdef size_t index
        cdef Output out
        out.full, out.spellings = self.rows is None, &share.made
        # Shares lie side by side, so the buffer that changes with every piece is the thread's own.
        out.items = &space.work.buffers[<int>ENTRIES]
        scratch(out.items, 4 * min(self.characters, <size_t>SHARE_CHARACTERS))
        for index in range(share.first, share.last):
            if index + 1 < share.last:
                prefetch_source(sources[index + 1])
            space.work.sampling.state = mix(self.sampling.state + self.first_number + index)
            self.pipeline.run(sources[index], &out, space)
            if not out.full:
                append_u32(out.items, ROW_END)
            elif sources[index].length >= HUGE_LENGTH:
                entries[index], out.items[0] = out.items[0], entries[index]
            else:
                append(entries + index, out.items.data, out.items.size)
                out.items.size = 0
        if not out.full:
            self.pipeline.complete_ids(&out, space)
            share.made, out.items[0] = out.items[0], share.made
        return 0

    cdef int gather(self, Share* finished) except -1 nogil:
        """Makes rows of the shares whose turn has come, unless another thread is at it."""
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        finished.finished = True
        if not self.gathering:
            self.gathering = True
            while self.gathered < self.claimed and self.share(self.gathered).finished:
                PyThread_release_lock(self.lock)
                self.rows.add_all(&self.share(self.gathered).made)
                PyThread_acquire_lock(self.lock, WAIT_LOCK)
                self.gathered += 1
            self.gathering = False
        PyThread_release_lock(self.lock)
        return 0

    cdef int add_to(self, Encoding encoding, size_t index) except -1:
        """Hands over the entries of one text. Texts must be taken in order."""
        cdef Buffer* entries = <Buffer*>self.entries.data + index
        cdef size_t first = encoding.count()
        if first:
            append(&encoding.entries, entries.data, entries.size)
        else:
            encoding.entries, entries[0] = entries[0], encoding.entries
        self.gathered += index == self.share(self.gathered).last
        return self.pipeline.read_labels(encoding, first, &self.share(self.gathered).made)
