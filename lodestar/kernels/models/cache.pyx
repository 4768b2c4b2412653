"""Runs a model over pieces, remembering what it gave for each. Keys are always compared whole.

A cache holds 32-bit cells: ids, or packed tokens. It grows with use, and at its limit it starts afresh.
A new piece leaves a gap in the output, and waits until there are enough for the model to take together.
"""

from libc.string cimport memcmp, memcpy, memmove, memset

from lodestar.kernels.core.memory cimport (
    allocate_table, append, append_over, append_u32, extend, release, reserve, scratch
)
from lodestar.kernels.core.primitives cimport NONE, hash_bytes, likely, load64, prefetch
from lodestar.kernels.core.text cimport check_size
from lodestar.kernels.core.work cimport GROUP_TOKENS, PLAIN, spend
from lodestar.kernels.models.model cimport token_at, token_count

import os

cdef enum:
    SHORT = 15
    LONGEST = 255
    INLINE_CELLS = 3
    FIRST_BITS = 9
    # Below this the table grows fourfold, and from here twofold.
    LARGE_BITS = 17
    # With the arena's spare room, a thread's two caches stay under 64 MiB.
    MAX_BITS = 19
    MAX_ARENA = 6 << 20
    # A piece that finds no place this near is not kept, so colliding text costs no more than a miss.
    MAX_PROBES = 16
    BATCH = 256
    # How many seeds ahead a slot is fetched.
    AHEAD = 32
    # Beyond these, a token is too seldom a piece to pay for its slot.
    MAX_SEEDS = 1 << 15
    # Added to a slot's count: its result is in the arena.
    IN_ARENA = 1 << 30
    # As a slot's count: its piece is waiting, and the first cell says which it is.
    WAITING = 0x7FFFFFFF

ctypedef struct Lookup:
    Key key
    const Slot* home

cdef bint ENABLED = os.environ.get("LODESTAR_NO_CACHE") != "1"

# For each size, the bytes of a key that lie past the piece.
cdef u64 FILLERS[2][SHORT + 1]
for size in range(SHORT + 1):
    FILLERS[1][size], FILLERS[0][size] = divmod((1 << 128) - (1 << 8 * size), 1 << 64)


cdef inline Key key_of(const u8* text, u64 size) noexcept nogil:
    if likely(size <= SHORT):
        return Key(load64(text) | FILLERS[0][size], load64(text + 8) | FILLERS[1][size])
    return Key(hash_bytes(text, min(size, <u64>LONGEST), 0), size)


cdef inline bint is_short(Key key) noexcept nogil:
    return key.high >> 63


cdef inline u64 hash_of(Key key) noexcept nogil:
    return key.low * 0x9E3779B97F4A7C15ULL + key.high * 0xBF58476D1CE4E5B9ULL


cdef inline size_t home_of(u64 hashed, u32 bits) noexcept nogil:
    """The first of two slots that share a cache line."""
    return hashed >> (64 - bits) & ~1ULL


cdef inline u64 difference(Key first, Key second) noexcept nogil:
    return (first.low ^ second.low) | (first.high ^ second.high)


cdef void clear(Cache* cache) noexcept nogil:
    release(&cache.table)
    release(&cache.arena)
    release(&cache.waiting_text)
    cache.slots = NULL
    cache.bits = cache.used = cache.asked = cache.waiting_count = cache.gap_count = 0


cdef int resize(Cache* cache, u32 bits) except -1 nogil:
    cdef Buffer table = Buffer(NULL, 0, 0)
    cdef size_t index, at, mask = (<size_t>1 << bits) - 1
    cdef Slot* slots = <Slot*>memset(allocate_table(&table, sizeof(Slot) << bits), 0, sizeof(Slot) << bits)
    for index in range(<size_t>1 << cache.bits if cache.slots != NULL else 0):
        if cache.slots[index].key.high:
            at = home_of(hash_of(cache.slots[index].key), bits)
            while slots[at].key.high:
                at = (at + 1) & mask
            slots[at] = cache.slots[index]
    release(&cache.table)
    cache.slots, cache.bits, cache.table = slots, bits, table
    return 0


cdef inline int make_room(Cache* cache, u32 doublings) except -1 nogil:
    """A full cache grows only if at least half of the pieces so far were known. Fresh memory is dear."""
    cdef bint arena_has_room = cache.arena.size < <size_t>MAX_ARENA << doublings
    if cache.used < 5U << cache.bits >> 3 and arena_has_room:
        return 0
    cdef bint pays = cache.bits < LARGE_BITS or cache.asked >= 2 * <u64>cache.used
    if pays and cache.bits < MAX_BITS + doublings and arena_has_room:
        return resize(cache, cache.bits + 1 + (cache.bits < LARGE_BITS - 1))
    memset(cache.slots, 0, sizeof(Slot) << cache.bits)
    cache.used = cache.asked = cache.arena.size = 0
    return 0


cdef inline Slot* find(const Cache* cache, Key key, const u8* text, u32 size) noexcept nogil:
    """The slot that holds the piece, or an empty one for it, or NULL."""
    cdef size_t probe, home = home_of(hash_of(key), cache.bits)
    cdef Slot* slot
    for probe in range(MAX_PROBES):
        slot = cache.slots + ((home + probe) & ((<size_t>1 << cache.bits) - 1))
        if slot.key.high == 0:
            return slot
        if difference(slot.key, key) == 0:
            if size <= SHORT or memcmp(cache.arena.data + slot.cells[1], text, size) == 0:
                return slot
    return NULL


cdef inline void copy_cells(u32* target, const u32* source, size_t count) noexcept nogil:
    """Most results are a few cells, for which a call costs more than the copy."""
    cdef size_t index
    if count > 8:
        memcpy(target, source, 4 * count)
    else:
        for index in range(count):
            target[index] = source[index]


cdef inline void shrink_to_cells(Buffer* tokens, Span* results, u32 count, bint full) noexcept nogil:
    """Rewrites the tokens in place as ids or packed tokens, and their ranges to count cells."""
    cdef u32* cells = <u32*>tokens.data
    cdef u32 index, number, first, previous_end
    cdef Token token
    for index in range(count):
        first, token.end = cells - <u32*>tokens.data, 0
        for number in range(results[index].start, results[index].end):
            previous_end, token = token.end, token_at(tokens, number)[0]
            if full:
                cells = pack(cells, token, previous_end)
            else:
                cells[0] = token.id
                cells += 1
        results[index] = Span(first, cells - <u32*>tokens.data)


cdef int fill_gaps(Model model, Cache* cache, Buffer* out, Work* work) except -1 nogil:
    """Tokenizes the waiting pieces, and makes room for their results from the last gap to the first."""
    if cache.gap_count == 0:
        return 0
    cdef Buffer* found = &work.buffers[<int>GROUP_TOKENS]
    cdef Span results[<int>GROUP]
    scratch(found, 0)
    model.tokenize_group(cache.waiting_text.data, cache.waiting, cache.waiting_count, found, results, work)
    check_size(token_count(found) * 3 // 2)
    shrink_to_cells(found, results, cache.waiting_count, cache.full)
    cdef const u32* cells = <u32*>found.data
    cdef size_t index, shift = 0, end = out.size // 4
    cdef Span result
    cdef Slot* slot
    for index in range(cache.waiting_count):
        slot, result = cache.waiting_slots[index], results[index]
        if slot == NULL:
            continue
        slot.count = result.end - result.start
        if slot.count <= INLINE_CELLS and is_short(slot.key):
            memcpy(slot.cells, cells + result.start, sizeof(slot.cells))
        else:
            slot.cells[0] = cache.arena.size
            append_over(&cache.arena, cells + result.start, 4 * slot.count)
            slot.count += IN_ARENA

    for index in range(cache.gap_count):
        shift += results[cache.gaps[index].piece].end - results[cache.gaps[index].piece].start
    extend(out, 4 * shift)
    cdef u32* gap
    for index in reversed(range(cache.gap_count)):
        result, gap = results[cache.gaps[index].piece], <u32*>out.data + cache.gaps[index].place
        if end > cache.gaps[index].place:
            memmove(gap + shift, gap, 4 * (end - cache.gaps[index].place))
        end, shift = cache.gaps[index].place, shift - (result.end - result.start)
        copy_cells(gap + shift, cells + result.start, result.end - result.start)
    index = cache.waiting_text.size
    cache.waiting_count = cache.gap_count = cache.waiting_text.size = 0
    if index > MAX_ARENA:
        release(&cache.waiting_text)
    if cache.slots != NULL:
        make_room(cache, model.cache_doublings)
    return spend(work, 4 * index)


cdef inline int add_result(const Cache* cache, const Slot* slot, Buffer* out) except -1 nogil:
    if slot.count <= INLINE_CELLS:
        return append_over(out, slot.cells, 4 * slot.count)
    return append_over(out, cache.arena.data + slot.cells[0], 4 * (slot.count - IN_ARENA))


cdef inline Slot* bring_home(Cache* cache, Slot* slot) noexcept nogil:
    """A piece that comes again is likelier than the one that took its place. No slot between is empty."""
    cdef Slot* home = cache.slots + home_of(hash_of(slot.key), cache.bits)
    if slot == home or home[1].count == WAITING:
        return slot
    slot[0], home[1] = home[1], slot[0]
    return home + 1


cdef int add_slowly(Model model, Cache* cache, const Key* key, const u8* text, u32 size, Buffer* out,
                    Work* work) except -1 nogil:
    """For a piece that is long, has many tokens, is not in its home slot, or is new. No key, no caching."""
    cdef Slot* slot = find(cache, key[0], text, size) if key != NULL and size <= LONGEST else NULL
    cdef u32 piece = cache.waiting_count
    if slot == NULL or slot.key.high == 0:
        cache.waiting[piece] = Span(cache.waiting_text.size, cache.waiting_text.size + size)
        append_over(&cache.waiting_text, text, size)
        cache.waiting_slots[piece] = slot
        cache.waiting_count += 1
        if slot != NULL:
            slot.key, slot.count, slot.cells[0], slot.cells[1] = key[0], WAITING, piece, cache.arena.size
            cache.used += 1
            if size > SHORT:
                append_over(&cache.arena, text, size)
    elif slot.count == WAITING:
        piece = slot.cells[0]
    else:
        return add_result(cache, bring_home(cache, slot), out)
    cache.gaps[cache.gap_count] = Gap(out.size // 4, piece)
    cache.gap_count += 1
    if cache.waiting_count == GROUP or cache.gap_count == MAX_GAPS or cache.waiting_text.size > MAX_ARENA:
        fill_gaps(model, cache, out, work)
    return 0


cdef Py_ssize_t add_batch(Model model, Cache* cache, const u8* text, const Span* pieces, size_t count,
                          Buffer* out, Work* work) except -1 nogil:
    """Returns how many pieces it has added, which is fewer than `count` if the table has grown."""
    cdef Lookup lookups[BATCH]
    cdef Lookup* lookup
    cdef Lookup* last
    cdef const Slot* slots = cache.slots
    cdef const Slot* slot
    cdef u32 bits = cache.bits
    cdef size_t index, full = cache.full
    cdef Span piece
    for index in range(count):
        lookups[index].key = key_of(text + pieces[index].start, pieces[index].end - pieces[index].start)
        lookups[index].home = slots + home_of(hash_of(lookups[index].key), bits)
        prefetch(lookups[index].home)
    cdef u32* cells = <u32*>reserve(out, 16 * BATCH)
    lookup, last = lookups, lookups + count
    while lookup < last:
        slot = lookup.home + (lookup.home.key.low != lookup.key.low)
        if likely(difference(slot.key, lookup.key) == 0 and slot.count <= INLINE_CELLS):
            # A fixed-size store, then the true count: no branch on the number of tokens.
            memcpy(cells, slot.cells, 16)
            cells += slot.count
        else:
            out.size, piece = <u8*>cells - out.data, pieces[lookup - lookups]
            if difference(slot.key, lookup.key) == 0 and is_short(slot.key) and slot.count != WAITING:
                add_result(cache, slot, out)
            else:
                add_slowly(model, cache, &lookup.key, text + piece.start, piece.end - piece.start, out, work)
            cells = <u32*>reserve(out, 16 * BATCH)
            if cache.bits != bits:
                last = lookup + 1
        if full:
            cells[0] = NONE
            cells += 1
        lookup += 1
    out.size = <u8*>cells - out.data
    count = last - lookups
    cache.asked += count
    spend(work, 2 * count)
    return count


cdef Block find_seeds(Model model, Work* work):
    """Slots for the likely pieces that are one token. They go through the model, as a new piece would."""
    cdef Block seeds = Block(), text = Block()
    cdef Buffer* found = &work.buffers[<int>GROUP_TOKENS]
    cdef Span pieces[<int>GROUP]
    cdef Span results[<int>GROUP]
    cdef u32 number, index, size, gathered = 0, count = min(model.likely_count, <u32>MAX_SEEDS)
    cdef Slot seed
    for number in range(count if ENABLED else 0):
        pieces[gathered].start = text.buffer.size
        model.likely_piece(number, &text.buffer)
        pieces[gathered].end = text.buffer.size
        gathered += 0 < pieces[gathered].end - pieces[gathered].start <= SHORT
        if gathered < GROUP and number + 1 < count:
            continue
        scratch(found, 0)
        model.tokenize_group(text.buffer.data, pieces, gathered, found, results, work)
        for index in range(gathered):
            size = pieces[index].end - pieces[index].start
            if results[index].end - results[index].start == 1 and covers(found, results[index].start, size):
                seed.key, seed.count = key_of(text.buffer.data + pieces[index].start, size), 1
                pack(seed.cells, token_at(found, results[index].start)[0], 0)
                append(&seeds.buffer, &seed, sizeof(Slot))
        gathered = text.buffer.size = 0
    return seeds


cdef inline bint covers(const Buffer* tokens, u32 number, u32 size) noexcept:
    return token_at(tokens, number).start == 0 and token_at(tokens, number).end == size


cdef int plant(Cache* cache, const Buffer* seeds) except -1 nogil:
    cdef size_t index, count = seeds.size // sizeof(Slot)
    cdef const Slot* seed = <Slot*>seeds.data
    cdef u32 bits = FIRST_BITS
    cdef Slot* slot
    while 1U << bits < 3 * count:
        bits += 1
    resize(cache, bits)
    for index in range(count):
        prefetch(cache.slots + home_of(hash_of(seed[min(index + AHEAD, count - 1)].key), bits))
        slot = find(cache, seed[index].key, NULL, 0)
        if slot != NULL:
            slot[0] = seed[index]
            slot.cells[0] &= 0xFFFFFFFFU if cache.full else <u32>NONE
    cache.used = count
    return 0


cdef int add_pieces(Model model, Cache* cache, const u8* text, const Span* pieces, size_t count, Buffer* out,
                    Work* work) except -1 nogil:
    """Appends the pieces' ids, or each piece's packed tokens and then NONE. `fill_gaps` completes them."""
    cdef size_t index = 0, size
    if ENABLED and model.cacheable and work.sampling.process == PLAIN:
        if cache.slots == NULL:
            plant(cache, &model.seeds.buffer)
        while index < count:
            size = min(count - index, <size_t>BATCH)
            index += add_batch(model, cache, text, pieces + index, size, out, work)
        return 0
    for index in range(count):
        size = pieces[index].end - pieces[index].start
        add_slowly(model, cache, NULL, text + pieces[index].start, size, out, work)
        if cache.full:
            append_u32(out, NONE)
    # A sampled piece must draw from its own text's stream.
    return 0 if work.sampling.process == PLAIN else fill_gaps(model, cache, out, work)
