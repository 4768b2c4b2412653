"""Takes pieces to tokens, one phase at a time over a block of them, which may span several texts.

1. Look up: every piece becomes a key, and then gets one value from the cache, with no branch that depends on
   the text.
2. Seek: long pieces are compared, and those that were not at home are sought further. The rest are new.
3. Settle: the model takes the new pieces together, and their values are put right.
4. Write: runs of single ids are copied, between the pieces that have a record.

Most of the cache lies outside the processor's own, so each phase asks for the memory that the next will read.
Keys are always compared whole.
"""

cimport cython
from libc.string cimport memcmp, memcpy

from lodestar.kernels.core.memory cimport (
    Block, append_over, append_span, append_u32, copy_over, extend, release, reserve, scratch, span_count
)
from lodestar.kernels.core.primitives cimport lowest_bit, pick, prefetch, top_bits
from lodestar.kernels.core.text cimport check_size
from lodestar.kernels.core.work cimport (
    CACHING, GROUP, GROUP_TOKENS, LOOKING_UP, SEEKING, TOKENIZING, WRITING, Scratch, lap, spend
)
from lodestar.kernels.models.cache cimport (
    CHUNK, EMPTY, LONG, LONGEST, RECORDED, SHORT, SLOTS, Entry, Key, are_equal, bucket_at, key_at, long_key,
    make_keys, match_keys, no_key, probed, put_key, short_key, short_size, value_at_home, value_of
)
from lodestar.kernels.models.model cimport token_at

import os

from lodestar.kernels.core.work import uses_vectors

cdef enum:
    # A block ends at this many pieces, which keeps its values in the processor's cache, or misses.
    BLOCK_PIECES = 1 << 14
    BLOCK_MISSES = 2 * GROUP
    # A group ends at this many bytes, which bounds the model's working memory.
    GROUP_BYTES = 1 << 20
    # One huge text should not pin its memory for good.
    LARGEST_KEPT = 1 << 23
    # Ids are copied so many at a time, which is no more than a buffer's slack.
    RUN_STEP = 16
    RECORD_STEP = 8
    # Beyond these, a token is too seldom a piece to pay for its slot.
    MAX_SEEDS = 1 << 16

cdef bint VECTORS = uses_vectors()
cdef bint USES_CACHE = os.environ.get("LODESTAR_NO_CACHE") != "1"

# A piece that is long, or was not at home. Without text, it is an id that was known, and lies in its key.
ctypedef struct Doubt:
    Key key
    # Of its value.
    u32 number
    Span text


cdef inline size_t list_negative(const u32* values, size_t count, u32* others) noexcept nogil:
    """Lists the values that have their top bit set, and returns how many there are."""
    cdef size_t first, listed = 0
    cdef u64 bits
    for first in range(0, count, 64):
        bits = top_bits(values + first) | <u64>top_bits(values + min(first + 32, count)) << 32
        bits &= <u64>-1 >> (64 - min(count - first, 64U))
        while bits:
            others[listed] = first + lowest_bit(bits)
            listed, bits = listed + 1, bits & (bits - 1)
    return listed


cdef inline void prefetch_record(const Table* table, u32 value) noexcept nogil:
    """Any value will do, so that no branch is needed."""
    cdef size_t record = <size_t>table.records + sizeof(u32) * (value & ~NEW & -<u32>(value < NEW))
    prefetch(<void*>record)
    # The line in which most records end, with their text if they have any.
    prefetch(<void*>(record + 48))


cdef inline size_t padded(size_t size) noexcept nogil:
    """The room that a long piece's text takes before its record."""
    return (size + 3) & ~<size_t>3


cdef inline void* add_doubt(Phases block, const Key* key, size_t number, u32 size) except NULL nogil:
    """Returns the place for its text."""
    cdef Doubt* doubt = <Doubt*>extend(&block.doubts, sizeof(Doubt))
    doubt.key, doubt.number, doubt.text = key[0], number, Span(block.text.size, block.text.size + size)
    return extend(&block.text, size)


cdef inline u32 add_new(Phases block, const Key* key, Span text) except 0 nogil:
    """Has a piece wait, and returns its value until then. Without a key, it will not be kept."""
    cdef u32 number = span_count(&block.new_spans)
    cdef Entry* entry = <Entry*>extend(&block.entries, sizeof(Entry))
    entry.keeps = key != NULL
    if entry.keeps:
        entry.key = key[0]
    append_span(&block.new_spans, text.start, text.end)
    return NEW + number


cdef inline u32 add_new_once(Phases block, const Key* key, Span text) except 0 nogil:
    """`add_new`, unless the block has had the same piece lately."""
    cdef uint16_t* recent = &block.recent[key.home // 64 % RECENT]
    cdef u32 size = text.end - text.start
    cdef const u8* data = block.text.data
    cdef const Entry* entry
    if recent[0] < span_count(&block.new_spans):
        entry = <Entry*>block.entries.data + recent[0]
        if entry.keeps and are_equal(&entry.key, key) and (
            size <= SHORT
            or memcmp(data + (<Span*>block.new_spans.data)[recent[0]].start, data + text.start, size) == 0
        ):
            return NEW + recent[0]
    recent[0] = span_count(&block.new_spans)
    return add_new(block, key, text)


cdef inline u32 add_record(Buffer* records, const Token* tokens, size_t count) except 0 nogil:
    """Returns its value."""
    # Its place must fit in the 30 bits below NEW.
    check_size(records.size // 2)
    cdef u32 value = NEW + records.size // sizeof(u32), end = 0, irregular = 0
    cdef u32* record = <u32*>extend(records, (1 + count) * sizeof(u32))
    cdef size_t index
    for index in range(count):
        record[1 + index] = (tokens[index].end - end) << 24 | tokens[index].id
        irregular |= (tokens[index].start ^ end) | (tokens[index].end - end) >> 8
        end = tokens[index].end
    record[0] = count | HAS_SPANS if irregular else count
    for index in range(count if irregular else 0):
        append_span(records, tokens[index].start, tokens[index].end)
    return value


cdef inline u32* copy_run(u32* ids, const u32* values, size_t count) noexcept nogil:
    """A fixed-size copy, and then the true count: most runs take one turn of the loop."""
    cdef size_t at = 0
    while True:
        memcpy(ids + at, values + at, RUN_STEP * sizeof(u32))
        at += RUN_STEP
        if at >= count:
            return ids + count


cdef inline u32* copy_record(u32* ids, const u32* record) noexcept nogil:
    cdef u32 cells[RECORD_STEP]
    cdef size_t index, at = 0, count = tokens_in(record)
    while True:
        for index in range(RECORD_STEP):
            cells[index] = record[1 + at + index] & NONE
        memcpy(ids + at, cells, sizeof(cells))
        at += RECORD_STEP
        if at >= count:
            return ids + count


cdef inline bint is_full(Phases block) noexcept nogil:
    return (
        block.missed >= BLOCK_MISSES or block.text.size >= GROUP_BYTES
        or block.values.size >= BLOCK_PIECES * sizeof(u32)
    )


cdef void empty_block(Phases block, size_t largest_kept) noexcept nogil:
    cdef Buffer* buffers[7]
    cdef Buffer* buffer
    buffers[:] = [
        &block.values, &block.others, &block.doubts, &block.text, &block.new_spans, &block.entries,
        &block.new_records,
    ]
    block.unmatched = block.missed = 0
    for buffer in buffers[:7]:
        buffer.size = 0
        if buffer.capacity > largest_kept:
            release(buffer)


@cython.final
cdef class Phases:
    """One thread's open block."""

    def __init__(self, Model model not None):
        self.model = model

    def __dealloc__(self):
        empty_block(self, 0)

    cdef int enter(self) except -1:
        """Starts to read the model's cache. The first to do so seeds it."""
        if not (USES_CACHE and self.model.cacheable):
            return 0
        cdef u32 seeds = min(self.model.likely_count, <u32>MAX_SEEDS)
        self.generation = self.model.cache.enter(seeds)
        self.table = self.generation.table
        if not self.model.cache.is_seeded:
            self.model.cache.is_seeded = True
            self.plant_seeds(seeds)
        return 0

    cdef void leave(self) noexcept:
        # A call that has failed leaves its block open.
        if self.values.size:
            empty_block(self, 0)
        if self.generation is not None:
            self.model.cache.leave()
            self.generation = None

    cdef int plant_seeds(self, u32 count) except -1:
        """The likely pieces take the way of any others, so they cannot disagree with them."""
        cdef Scratch space = Scratch()
        cdef Block text = Block()
        cdef Span pieces[<int>GROUP]
        cdef u32 number, gathered = 0
        for number in range(count):
            pieces[gathered].start = text.buffer.size
            self.model.likely_piece(number, &text.buffer)
            pieces[gathered].end = text.buffer.size
            gathered += 0 < pieces[gathered].end - pieces[gathered].start <= SHORT
            if gathered == GROUP or number + 1 == count:
                self.add_pieces(text.buffer.data, pieces, gathered, &space.work)
                self.settle(&space.work)
                self.close_block()
                gathered = text.buffer.size = 0
        return 0

    cdef int add_ids(self, const u8* text, const Span* pieces, size_t count, Buffer* out,
                     Work* work) except -1 nogil:
        """Appends the pieces' ids. The last may stay in the block, until `write_ids` is called."""
        cdef size_t taken
        while taken := min(count, <size_t>CHUNK):
            self.add_pieces(text, pieces, taken, work)
            pieces, count = pieces + taken, count - taken
            if is_full(self):
                self.write_ids(out, work)
        # A sampled piece must draw from its own text's stream.
        return 0 if work.sampling.process == PLAIN else self.write_ids(out, work)

    cdef int add_id(self, u32 id, Buffer* out, Work* work) except -1 nogil:
        """The same for an id that is known already."""
        cdef Key key = no_key(id)
        if self.uses_cache(work):
            put_key(&self.keys, self.unmatched, key)
            add_doubt(self, &key, self.values.size // sizeof(u32), 0)
            self.unmatched += 1
        append_u32(&self.values, id)
        if self.unmatched == CHUNK:
            self.match()
        return self.write_ids(out, work) if is_full(self) else 0

    cdef int add_pieces(self, const u8* text, const Span* pieces, size_t count, Work* work) except -1 nogil:
        """The first phase. The text is not read again once this has returned."""
        cdef size_t taken
        cdef Span piece
        cdef u32 size
        spend(work, 2 * count)
        if self.uses_cache(work):
            while taken := min(count, CHUNK - self.unmatched):
                self.add_keys(text, pieces, taken)
                if self.unmatched == CHUNK:
                    self.match()
                pieces, count = pieces + taken, count - taken
                lap(work, LOOKING_UP, taken)
            return 0
        for piece in pieces[:count]:
            size = piece.end - piece.start
            append_u32(&self.others, self.values.size // sizeof(u32))
            append_u32(&self.values, add_new(self, NULL, Span(self.text.size, self.text.size + size)))
            append_over(&self.text, text + piece.start, size)
        self.missed += count
        return 0

    cdef int add_keys(self, const u8* text, const Span* pieces, size_t count) except -1 nogil:
        cdef Table table = self.table
        cdef size_t at = 0, first = self.values.size // sizeof(u32), first_key = self.unmatched
        # Until it is matched, a piece's value is what it leaves of SHORT, which is negative if it is long.
        cdef u32* room = <u32*>extend(&self.values, count * sizeof(u32))
        cdef u32 longs[<int>CHUNK]
        cdef u32 index, size
        cdef Key key
        if VECTORS:
            at = make_keys(table.buckets, table.bits, text, pieces, count, &self.keys, first_key, room)
        for index in range(at, count):
            size = pieces[index].end - pieces[index].start
            key, room[index] = short_key(&table, text + pieces[index].start, size), SHORT - size
            put_key(&self.keys, first_key + index, key)
            prefetch(bucket_at(&table, key.home))
        for index in longs[:list_negative(room, count, longs)]:
            size = pieces[index].end - pieces[index].start
            key = long_key(&table, text + pieces[index].start, size) if size <= LONGEST else no_key(0)
            put_key(&self.keys, first_key + index, key)
            prefetch(bucket_at(&table, key.home))
            copy_over(add_doubt(self, &key, first + index, size), text + pieces[index].start, size)
        self.unmatched += count
        self.asked += count
        return 0

    cdef int match(self) except -1 nogil:
        """Gives each key its value in its home bucket. A short piece that has none there becomes a doubt."""
        cdef Table table = self.table
        cdef size_t at, count = self.unmatched, first = self.values.size // sizeof(u32) - count, missed = 0
        cdef u32* values = <u32*>self.values.data + first
        cdef u32* others = <u32*>reserve(&self.others, count * sizeof(u32))
        cdef u32 misses[<int>CHUNK]
        cdef u32 index
        cdef Key key
        at = match_keys(table.buckets, &self.keys, count, values) if VECTORS else 0
        for index in range(at, count):
            values[index] = value_at_home(&table, key_at(&self.keys, index))
        count = list_negative(values, count, others)
        for at in range(count):
            misses[missed] = index = others[at]
            missed += values[index] >= NEW
            prefetch_record(&table, values[index])
            others[at] = first + index
        for index in misses[:missed]:
            key = key_at(&self.keys, index)
            prefetch(probed(&table, &key, bucket_at(&table, key.home)[SLOTS - 1] != EMPTY))
            if key.third >> 24 != LONG >> 24:
                # Its key is all that is left of its text.
                memcpy(add_doubt(self, &key, first + index, short_size(&key)), &key, sizeof(Key))
        self.others.size += count * sizeof(u32)
        self.unmatched, self.missed = 0, self.missed + missed
        return 0

    cdef int seek(self) except -1 nogil:
        """The second phase."""
        cdef Table table = self.table
        cdef u32* values = <u32*>self.values.data
        cdef const Doubt* doubt
        cdef u32 size, value
        for doubt in (<Doubt*>self.doubts.data)[:self.doubts.size // sizeof(Doubt)]:
            size, value = doubt.text.end - doubt.text.start, values[doubt.number]
            if not 0 < size <= LONGEST:
                values[doubt.number] = add_new(self, NULL, doubt.text) if size else doubt.key.first
                continue
            if value >= NEW:
                value = value_of(&table, &doubt.key)
                prefetch_record(&table, value)
            if value < NEW and size > SHORT:
                if memcmp(table.records + (value & ~NEW), self.text.data + doubt.text.start, size) == 0:
                    value += padded(size) // sizeof(u32)
                else:
                    value = NEW
            values[doubt.number] = value if value < NEW else add_new_once(self, &doubt.key, doubt.text)
        return 0

    cdef int settle(self, Work* work) except -1 nogil:
        """Up to the third phase. Afterwards `others` lists just the values that have a record."""
        self.match()
        lap(work, LOOKING_UP, 0)
        self.seek()
        lap(work, SEEKING, self.doubts.size // sizeof(Doubt))
        cdef const Span* spans = <Span*>self.new_spans.data
        cdef size_t first = 0, last, size, count = span_count(&self.new_spans), listed = 0
        # Groups of one size, since a small one takes nearly as many rounds as a full one.
        cdef size_t most = count // (count // GROUP + 1) + 1
        while first < count:
            last, size = first, 0
            while last < min(count, first + most) and size <= GROUP_BYTES:
                last, size = last + 1, size + spans[last].end - spans[last].start
            self.tokenize_new(first, last - first, work)
            lap(work, TOKENIZING, size)
            first = last
        self.records[0], self.records[1] = self.table.records, <u32*>self.new_records.data

        reserve(&self.entries, 0)
        cdef const Entry* entries = <Entry*>self.entries.data
        cdef u32* values = <u32*>self.values.data
        cdef u32* others = <u32*>self.others.data
        cdef u32 index, value, is_new
        for index in others[:self.others.size // sizeof(u32)]:
            # Without a branch, since new pieces come at random.
            value = values[index]
            is_new = -<u32>(value >= NEW)
            value = pick(is_new, entries[(value - NEW) & is_new].value, value)
            values[index], others[listed] = value, index
            listed += value >= RECORDED
        self.others.size = listed * sizeof(u32)
        return spend(work, 4 * self.text.size)

    cdef int tokenize_new(self, size_t first, u32 count, Work* work) except -1 nogil:
        """Takes a group of the new pieces through the model, and completes their entries."""
        cdef Buffer* found = &work.buffers[<int>GROUP_TOKENS]
        cdef Buffer* records = &self.new_records
        cdef const Span* pieces = <Span*>self.new_spans.data + first
        cdef Entry* entry = <Entry*>self.entries.data + first
        cdef Span results[<int>GROUP]
        cdef const Token* tokens
        cdef u32 index, size, made
        cdef bint keeps_text
        scratch(found, 0)
        self.model.tokenize_group(self.text.data, pieces, count, found, results, work)
        for index in range(count):
            tokens, made = token_at(found, results[index].start), results[index].end - results[index].start
            size, entry.first = pieces[index].end - pieces[index].start, records.size // sizeof(u32)
            keeps_text = entry.keeps and size > SHORT
            if keeps_text:
                append_over(records, self.text.data + pieces[index].start, padded(size))
            if made == 1 and tokens.start == 0 and tokens.end == size and not keeps_text:
                entry.value = tokens.id
            else:
                entry.value = add_record(records, tokens, made)
            entry.count = records.size // sizeof(u32) - entry.first
            entry += 1
        return 0

    cdef size_t token_count(self) noexcept nogil:
        """Of the settled block."""
        cdef const u32* values = <u32*>self.values.data
        cdef size_t listed = self.others.size // sizeof(u32), total = self.values.size // sizeof(u32) - listed
        cdef u32 index
        for index in (<u32*>self.others.data)[:listed]:
            total += tokens_in(self.record_of(values[index]))
        return total

    cdef int write_ids(self, Buffer* out, Work* work) except -1 nogil:
        """Settles the block, appends its ids, which is the fourth phase, and closes it."""
        if self.values.size == 0:
            return 0
        self.settle(work)
        cdef const u32* values = <u32*>self.values.data
        cdef const u32* recorded = <u32*>self.others.data
        cdef size_t count = self.values.size // sizeof(u32), listed = self.others.size // sizeof(u32)
        cdef size_t total = self.token_count(), done = 0
        cdef u32 index
        cdef u32* ids = <u32*>extend(out, total * sizeof(u32))
        for index in recorded[:listed]:
            ids = copy_record(copy_run(ids, values + done, index - done), self.record_of(values[index]))
            done = index + 1
        copy_run(ids, values + done, count - done)
        lap(work, WRITING, total)
        count = span_count(&self.new_spans)
        self.close_block()
        lap(work, CACHING, count)
        return 0

    cdef int close_block(self) except -1 nogil:
        """Offers the new pieces to the cache, and moves on to its newest generation."""
        if self.asked and self.entries.size:
            self.model.cache.add(
                self.generation, <Entry*>self.entries.data, span_count(&self.new_spans),
                <u32*>self.new_records.data, self.asked,
            )
            self.asked = 0
        empty_block(self, LARGEST_KEPT)
        if self.generation is not None and self.generation is not self.model.cache.current:
            with gil:
                self.leave()
                self.enter()
        return 0
