"""Runs a model over pieces, remembering what it gave for each. Keys are always compared whole.

A cache holds 32-bit words: ids, or whole tokens. It grows with use, and at its limit it starts afresh.
"""

from libc.string cimport memcmp, memcpy, memset

from lodestar.kernels.memory cimport allocate_table, append, extend, release, reserve
from lodestar.kernels.model cimport Token, token_at, token_count
from lodestar.kernels.primitives cimport hash_bytes, likely, load64, prefetch
from lodestar.kernels.work cimport PIECE_TOKENS, PLAIN, spend

import os

cdef enum:
    SHORT = 15
    LONGEST = 255
    INLINE_WORDS = 3
    FIRST_BITS = 9
    GROWTH_BITS = 2
    # With the arena's spare room, a thread's two caches stay under 64 MiB.
    MAX_BITS = 19
    MAX_ARENA = 6 << 20
    # A piece that finds no place this near is not kept, so colliding text costs no more than a miss.
    MAX_PROBES = 16
    BATCH = 64

cdef bint ENABLED = os.environ.get("LODESTAR_NO_CACHE") != "1"

# For each size, the bits that belong to a key. Size 16 makes a key that no slot holds.
cdef Key MASKS[17]
for size in range(17):
    MASKS[size] = Key((1 << 8 * min(size, 8)) - 1, (1 << 8 * min(max(size - 8, 0), 7)) - 1)


cdef inline Key short_key(const u8* text, u64 size) noexcept nogil:
    size = min(size, <u64>SHORT + 1)
    return Key(load64(text) & MASKS[size].low, load64(text + 8) & MASKS[size].high | size << 56)


cdef inline bint is_long(Key key) noexcept nogil:
    return key.high >> 56 > SHORT


cdef inline u64 hash_of(Key key) noexcept nogil:
    cdef u64 mixed = key.low * 0x9E3779B97F4A7C15ULL + key.high
    return (mixed ^ mixed >> 32) * 0xBF58476D1CE4E5B9ULL


cdef inline size_t home_of(u64 hashed, u32 bits) noexcept nogil:
    """The first of two slots that share a cache line."""
    return hashed >> (64 - bits) & ~1ULL


cdef inline u64 difference(Key first, Key second) noexcept nogil:
    return (first.low ^ second.low) | (first.high ^ second.high)


cdef void clear(Cache* cache) noexcept nogil:
    release(&cache.table)
    release(&cache.arena)
    cache.slots, cache.bits, cache.used = NULL, 0, 0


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


cdef inline int make_room(Cache* cache) except -1 nogil:
    if cache.bits < MAX_BITS and cache.used >= 1U << cache.bits >> 1:
        resize(cache, cache.bits + GROWTH_BITS if cache.bits else FIRST_BITS)
    elif cache.used >= 3U << cache.bits >> 2 or cache.arena.size >= MAX_ARENA:
        memset(cache.slots, 0, sizeof(Slot) << cache.bits)
        cache.used = cache.arena.size = 0
    return 0


cdef inline const u32* words_of(const Cache* cache, const Slot* slot) noexcept nogil:
    if slot.count <= INLINE_WORDS and not is_long(slot.key):
        return slot.words
    return <const u32*>(cache.arena.data + slot.words[0])


cdef inline Slot* find(const Cache* cache, Key key, const u8* text, u32 size) noexcept nogil:
    """The slot that holds the piece, or an empty one for it, or NULL."""
    cdef size_t probe, home = home_of(hash_of(key), cache.bits)
    cdef Slot* slot
    for probe in range(MAX_PROBES):
        slot = cache.slots + ((home + probe) & ((<size_t>1 << cache.bits) - 1))
        if slot.key.high == 0:
            return slot
        if difference(slot.key, key) == 0:
            if size <= SHORT or memcmp(words_of(cache, slot) + slot.count, text, size) == 0:
                return slot
    return NULL


cdef inline int keep(Cache* cache, Slot* slot, Key key, const u8* text, u32 size, const u32* words,
                     u32 count) except -1 nogil:
    if count <= INLINE_WORDS and size <= SHORT:
        memcpy(slot.words, words, sizeof(slot.words))
    else:
        slot.words[0] = cache.arena.size
        append(&cache.arena, words, count * sizeof(u32))
        if size > SHORT:
            append(&cache.arena, text, (size + 3) & ~3U)
    slot.key, slot.count = key, count
    cache.used += 1
    return make_room(cache)


cdef int add_words(Model model, Cache* cache, const u8* text, Span piece, bint ids_only, Buffer* out,
                   Work* work) except -1 nogil:
    """Appends the result for one piece, from the cache if there is one and it knows the piece."""
    text += piece.start
    cdef u32 size = piece.end - piece.start
    cdef Slot* slot = NULL
    cdef Key key = short_key(text, size)
    if cache != NULL and size <= LONGEST:
        if size > SHORT:
            key = Key(hash_bytes(text, size, 0), 0xFFULL << 56 | size)
        slot = find(cache, key, text, size)
        if slot != NULL and slot.key.high:
            return append(out, words_of(cache, slot), slot.count * sizeof(u32))

    cdef Buffer* tokens = &work.buffers[<int>PIECE_TOKENS]
    tokens.size = 0
    model.tokenize(text, size, tokens, work)
    spend(work, 4 * <size_t>size)
    cdef size_t index, count = token_count(tokens)
    cdef u32* words = <u32*>extend(out, count * sizeof(u32) if ids_only else tokens.size)
    if ids_only:
        for index in range(count):
            words[index] = token_at(tokens, index).id
    elif count:
        memcpy(words, tokens.data, tokens.size)
    if slot != NULL:
        keep(cache, slot, key, text, size, words, count if ids_only else 3 * count)
    return 0


cdef inline int may_cache(Model model, Cache* cache, Work* work) except -1 nogil:
    if not (ENABLED and model.cacheable and work.sampling.process == PLAIN):
        return False
    if cache.slots == NULL:
        make_room(cache)
    return True


cdef int add_ids(Model model, Cache* cache, const u8* text, const Span* pieces, size_t count, Buffer* ids,
                 Work* work) except -1 nogil:
    cdef size_t index, batch
    if not may_cache(model, cache, work):
        for index in range(count):
            add_words(model, NULL, text, pieces[index], True, ids, work)
        return 0

    cdef Key keys[BATCH]
    cdef u64 hashes[BATCH]
    cdef const Slot* slots
    cdef const Slot* slot
    cdef u32* out
    cdef u32 bits
    while count:
        batch = min(count, <size_t>BATCH)
        slots, bits = cache.slots, cache.bits
        for index in range(batch):
            keys[index] = short_key(text + pieces[index].start, pieces[index].end - pieces[index].start)
            hashes[index] = hash_of(keys[index])
            prefetch(slots + home_of(hashes[index], bits))
        out = <u32*>reserve(ids, BATCH * INLINE_WORDS * sizeof(u32))
        for index in range(batch):
            slot = slots + home_of(hashes[index], bits)
            slot += difference(slot.key, keys[index]) != 0
            if likely((difference(slot.key, keys[index]) == 0) & (slot.count <= INLINE_WORDS)):
                # A fixed-size store, then the true count: no branch on the number of tokens.
                memcpy(out, slot.words, 16)
                out += slot.count
                continue
            ids.size = <u8*>out - ids.data
            add_words(model, cache, text, pieces[index], True, ids, work)
            out = <u32*>reserve(ids, BATCH * INLINE_WORDS * sizeof(u32))
            slots, bits = cache.slots, cache.bits
        ids.size = <u8*>out - ids.data
        spend(work, 2 * batch)
        pieces += batch
        count -= batch
    return 0


cdef int add_tokens(Model model, Cache* cache, const u8* text, const Span* pieces, size_t count,
                    Buffer* tokens, Work* work) except -1 nogil:
    """Appends tokens whose ranges count from the start of the first piece."""
    cdef size_t index, number, first
    cdef Token* token
    if not may_cache(model, cache, work):
        cache = NULL
    for index in range(count):
        first = token_count(tokens)
        add_words(model, cache, text, pieces[index], False, tokens, work)
        spend(work, 8)
        for number in range(first if index else token_count(tokens), token_count(tokens)):
            token = token_at(tokens, number)
            token.start += pieces[index].start - pieces[0].start
            token.end += pieces[index].start - pieces[0].start
    return 0
