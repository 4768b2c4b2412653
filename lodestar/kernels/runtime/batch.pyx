"""The one route of a batch: parts are encoded and finished into rows, on one thread or several.

Threads claim small shares of the parts in turn, so that a slow thread holds up no other. A share's tokens
become rows as soon as those before it in the same columns have, while they are still in the processor's
cache. Ids all go into one set of columns. Details are seven times as large, so each share that starts a row
starts columns of its own, and waits for nothing.
"""

cimport cython
from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock
)
from libc.string cimport memchr, memset

from lodestar.kernels.core.memory cimport Block, extend, release, reserve, reserve_result
from lodestar.kernels.core.primitives cimport add_atomically, mix, populate, u8, u32
from lodestar.kernels.core.text cimport Source, is_malformed, prefetch_source
from lodestar.kernels.core.work cimport (
    GATHERING, PAPER_DROPOUT, PLAIN, SENTENCEPIECE_DROPOUT, TOKENIZERS_DROPOUT, UNIGRAM_SAMPLING, lap
)
from lodestar.kernels.postprocess.columns cimport (
    NO_WORD, Detail, copy_tokens, count_of, detail_at, empty_columns, keep_first, release_columns
)
from lodestar.kernels.postprocess.finishing cimport Finisher
from lodestar.kernels.postprocess.rows cimport OFFSETS, WORD_IDS, Row, Rows
from lodestar.kernels.runtime.plan cimport INSIDE_WORD, NEW_TEXT

from functools import partial
from operator import itemgetter

from lodestar.errors import LodestarError
from lodestar.kernels.postprocess.rows import FIELDS
from lodestar.kernels.runtime.threads import available_cores, run_all, run_together

cdef enum:
    # Below this many characters each, a thread costs more to start than it saves.
    THREAD_CHARACTERS = 1 << 16
    SHARE_CHARACTERS = 1 << 15
    FIRST_ROOM = 1 << 26
    # Follows each part's ids, whose number is known only later. An id has 24 bits, so none has this top byte.
    PART_END = 0x7D000000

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

    cdef Stream at(self, u64 text):
        """A new stream that draws again from that text on."""
        cdef Stream again = Stream.__new__(Stream)
        again.sampling, again.texts = self.sampling, text
        return again


cdef void count_ids(const Buffer* ids, Part* parts) noexcept nogil:
    """Tells each part how many ids stand before its PART_END."""
    cdef const u8* start = ids.data
    cdef const u8* end = ids.data + ids.size
    cdef const u8* mark = start
    while start < end:
        mark = <const u8*>memchr(mark, PART_END >> 24, end - mark) + 1
        if (mark - start) % sizeof(u32) == 0:
            parts.tokens = (mark - start) // sizeof(u32) - 1
            parts, start = parts + 1, mark


cdef void number_words(Rows rows, const Part* part) noexcept nogil:
    """A part has counted its words from 0, and its tokens are the last in the columns."""
    cdef u32 base = 0 if part.joint == NEW_TEXT else rows.next_word - (part.joint == INSIDE_WORD)
    cdef Detail* details = detail_at(&rows.columns, count_of(&rows.columns) - part.tokens)
    cdef size_t index
    for index in range(part.tokens if base or part.word != NO_WORD else 0):
        details[index].word = details[index].word + base if part.word == NO_WORD else part.word
    rows.next_word = base + part.words


def pad_rows(Rows rows, size_t length):
    with nogil:
        rows.pad(length)


def write_field(Rows rows, int field, size_t length, Block out, size_t first):
    with nogil:
        rows.write_field(field, length, <long long*>out.buffer.data + first)


@cython.final
cdef class Batch:
    """What the threads of one call share, and then its result."""

    def __init__(self, Pipeline pipeline not None, Plan plan not None, Stream stream):
        self.pipeline, self.plan, self.failures, self.rows = pipeline, plan, [], []
        self.lock = PyThread_allocate_lock()
        if self.lock == NULL:
            raise MemoryError
        self.divide()
        if stream is not None:
            self.sampling, self.first_number = stream.sampling, add_atomically(&stream.texts, plan.text_count)

    def __dealloc__(self):
        cdef size_t index
        for index in range(self.share_count()):
            release_columns(&self.share(index).tokens)
        release(&self.shares)
        if self.lock != NULL:
            PyThread_free_lock(self.lock)

    def starts(self):
        """Where each row starts among all the tokens, and where the last one ends, in 64 bits each."""
        cdef Block starts = Block()
        cdef Rows rows
        cdef size_t index, before = 0
        cdef u64* out
        reserve(&starts.buffer, (self.plan.count() + 1) * sizeof(u64))
        (<u64*>extend(&starts.buffer, sizeof(u64)))[0] = 0
        for rows in self.rows:
            out = <u64*>extend(&starts.buffer, rows.count() * sizeof(u64))
            for index in range(rows.count()):
                before += rows.width(index, self.length)
                out[index] = before
        return starts

    def field(self, str name):
        """One of `FIELDS` for all the tokens, in 64 bits each. The detailed ones need a detailed batch."""
        cdef int field = FIELDS.index(name)
        cdef size_t index, count = 0
        cdef Block out = Block()
        cdef Rows rows
        if field >= WORD_IDS and not self.plan.detailed:
            raise ValueError(f"{name} was not asked for")
        jobs = []
        for rows in self.rows:
            jobs.append(partial(write_field, rows, field, self.length, out, count))
            for index in range(rows.count()):
                count += rows.width(index, self.length) * (2 if field == OFFSETS else 1)
        extend(&out.buffer, count * sizeof(long long))
        run_all(jobs, self.threads)
        return out

    def encodings(self):
        """A view of each row of a detailed batch, without what overflows."""
        cdef Rows rows
        cdef size_t index
        self.pad()
        return [rows.encoding(index) for rows in self.rows for index in range(rows.count())]

    def take_ids(self):
        """The ids in 32 bits each, without a copy. For a batch without details, which is then spent."""
        cdef Block ids = Block()
        cdef Rows rows
        self.pad()
        if self.rows:
            (rows,), self.rows = self.rows, []
            ids.buffer, rows.columns.ids, ids.is_result = rows.columns.ids, ids.buffer, True
        return ids

    cdef int divide(self) except -1:
        cdef Plan plan = self.plan
        cdef Finisher finisher = plan.finisher
        vocabulary = self.pipeline.model.vocabulary
        single = finisher.post_processor.frame(False, plan.add_special_tokens) if plan.has_single else None
        pair = finisher.post_processor.frame(True, plan.add_special_tokens) if plan.has_pair else None
        cdef size_t index, room, first = 0, unshared = 0
        cdef Rows rows = None
        cdef Share* share
        reserve(&self.shares, (plan.characters // SHARE_CHARACTERS + 1) * sizeof(Share))
        for index in range(plan.count()):
            unshared += plan.cost(plan.part(index))
            if unshared < SHARE_CHARACTERS and index + 1 < plan.count():
                continue
            if rows is None or (plan.detailed and plan.part(first).opens_row):
                rows = Rows(finisher, vocabulary, single, pair, plan.add_special_tokens, plan.detailed)
                self.rows.append(rows)
            share = <Share*>memset(extend(&self.shares, sizeof(Share)), 0, sizeof(Share))
            share.first, share.last, share.rows = first, index + 1, <void*>rows
            first, unshared = index + 1, 0
        if rows is not None and not plan.detailed:
            # Room for an id to every character. Pages that stay untouched cost nothing.
            room = min(sizeof(u32) * plan.characters, <size_t>FIRST_ROOM)
            self.needs_pages = not reserve_result(&rows.columns.ids, room) and self.share_count() > 1
            reserve(&rows.rows, plan.count() * sizeof(Row))
        return 0

    cdef int run(self, threads) except -1:
        """Of several errors, the earliest text's is raised."""
        self.threads = max(min(self.plan.characters // THREAD_CHARACTERS, self.share_count()), 1)
        if self.threads > 1:
            self.threads = min(self.threads, threads or available_cores())
        try:
            if self.plan.longest_part >= HUGE_LENGTH:
                # Beside a huge text this thread only waits, so that Ctrl-C reaches it at once.
                run_together(None, self.help, self.threads)
            elif self.threads > 1:
                run_together(self.lead, self.help, self.threads - 1)
            else:
                self.lead()
        finally:
            add_atomically(&self.cancelled, 1)
        if self.failures:
            raise min(self.failures, key=itemgetter(0))[1]
        cdef Rows rows
        for rows in self.rows:
            self.longest = max(self.longest, rows.longest)
        if self.plan.finisher.pad is not None:
            self.length = self.plan.finisher.padded_length(self.longest)
        return 0

    cdef int pad(self) except -1:
        """For results that are views of the columns. `field` pads what it writes."""
        if self.length:
            run_all([partial(pad_rows, rows, self.length) for rows in self.rows], self.threads)
            self.length = 0
        return 0

    def lead(self):
        """What a signal handler raises is not kept for later."""
        self.take_part(LodestarError)

    def help(self):
        self.take_part(BaseException)

    cdef int take_part(self, expected) except -1:
        """Encodes shares until none is left. An `expected` error is kept, and ends the claiming for all."""
        cdef Workspace space = None
        cdef size_t number = 0
        try:
            space = self.pipeline.borrow()
            space.work.sampling, space.work.cancelled = self.sampling, &self.cancelled
            if self.plan.characters < GIL_FREE_LENGTH and not self.plan.long_texts:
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
        while self.claim(number, &space.staged):
            self.encode(self.share(number[0]), space)
            self.gather(number, &space.staged)
            lap(&space.work, GATHERING, 0)
        return 0

    cdef bint claim(self, size_t* number, Columns* staged) noexcept nogil:
        """Takes the next share if there is one, and used buffers if the thread has handed its own over."""
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        cdef bint found = self.claimed < self.share_count() and not self.stopped
        while staged.ids.data == NULL and self.recycled < self.claimed:
            if not self.share(self.recycled).is_gathered:
                break
            staged[0], self.share(self.recycled).tokens = self.share(self.recycled).tokens, staged[0]
            self.recycled += 1
        if found:
            number[0] = self.claimed
            self.claimed += 1
        PyThread_release_lock(self.lock)
        return found

    cdef int encode(self, const Share* share, Workspace space) except -1 nogil:
        cdef size_t index, before
        cdef Part* part
        cdef Output out
        out.tokens = &space.staged
        empty_columns(out.tokens, self.plan.detailed)
        reserve(&out.tokens.ids, sizeof(u32) * min(self.plan.characters, <size_t>SHARE_CHARACTERS))
        for index in range(share.first, share.last):
            part, before = self.plan.part(index), count_of(out.tokens)
            if index + 1 < self.plan.count():
                prefetch_source(part[1].source)
            space.work.sampling.state = mix(self.sampling.state + self.first_number + part.text)
            if not (part.stops_early and self.encode_enough(part, &out, space)):
                self.pipeline.run(part.source, &out, space)
            if out.tokens.detailed:
                part.tokens, part.words = count_of(out.tokens) - before, out.next_word
            else:
                space.block.add_id(PART_END, &out.tokens.ids, &space.work)
        if not out.tokens.detailed:
            self.pipeline.complete_ids(&out, space)
            count_ids(&out.tokens.ids, self.plan.part(share.first))
        return 0

    cdef int encode_enough(self, const Part* part, Output* out, Workspace space) except -1 nogil:
        """Encodes more and more of the end that truncation keeps, until it is over the budget. Else False."""
        # A surrogate is an error even where truncation would cut it off.
        if is_malformed(part.source):
            return False
        self.pipeline.complete_ids(out, space)
        cdef size_t before = count_of(out.tokens), reach = self.plan.cost(part)
        cdef Source end
        cdef bint is_cut
        while 2 * reach < part.source.length:
            with gil:
                is_cut = self.plan.end_of(part, reach, &end)
            if is_cut:
                self.pipeline.run(end, out, space)
                self.pipeline.complete_ids(out, space)
                if count_of(out.tokens) - before > self.plan.budget(part):
                    return True
                keep_first(out.tokens, before)
            reach *= 4
        return False

    cdef int gather(self, size_t* number, Columns* staged) except -1 nogil:
        """Makes rows of a share and of those that waited for it, or leaves it to the thread it waits for."""
        cdef Share* share = self.share(number[0])
        cdef const Columns* tokens = staged
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        share.is_waiting = number[0] > 0 and (share - 1).rows == share.rows and not (share - 1).is_gathered
        cdef bint is_due = not share.is_waiting
        if share.is_waiting:
            share.tokens, staged[0] = staged[0], share.tokens
        PyThread_release_lock(self.lock)
        while is_due:
            self.add_rows(share, tokens)
            PyThread_acquire_lock(self.lock, WAIT_LOCK)
            share.is_gathered = True
            is_due = number[0] + 1 < self.share_count() and share[1].is_waiting
            PyThread_release_lock(self.lock)
            if is_due:
                number[0] += 1
                share, tokens = share + 1, &share[1].tokens
        return 0

    cdef int add_rows(self, const Share* share, const Columns* tokens) except -1 nogil:
        cdef size_t index, first = 0, room = count_of(tokens) + 4 * (share.last - share.first)
        cdef const Part* part
        cdef Row* row = &(<Rows>share.rows).current
        # With room for the frames of most models, so that the columns seldom grow twice.
        cdef u8* ids = reserve(&(<Rows>share.rows).columns.ids, room * sizeof(u32))
        if self.needs_pages:
            populate(ids, room * sizeof(u32))
        reserve(&(<Rows>share.rows).columns.details, room * sizeof(Detail) * tokens.detailed)
        for index in range(share.first, share.last):
            part = self.plan.part(index)
            if part.opens_row:
                (<Rows>share.rows).open_row(part.is_pair)
            copy_tokens(&(<Rows>share.rows).columns, tokens, first, part.tokens)
            row.shape.lengths[part.sequence] += part.tokens
            first += part.tokens + (not tokens.detailed)
            if tokens.detailed:
                number_words(<Rows>share.rows, part)
            if part.closes_row:
                (<Rows>share.rows).close_row()
        return 0
