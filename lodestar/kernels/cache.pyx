"""Runs a model over pieces, remembering what it gave for each. Keys are always compared whole.

A cache holds 32-bit words: ids, or packed tokens. It grows with use, and at its limit it starts afresh.
"""

from libc.string cimport memcmp, memcpy, memmove, memset

from lodestar.kernels.memory cimport allocate_table, append, append_word, extend, release, reserve, scratch
from lodestar.kernels.model cimport GROUP, token_at, token_count
from lodestar.kernels.primitives cimport NONE, hash_bytes, likely, load64, prefetch
from lodestar.kernels.text cimport check_size
from lodestar.kernels.work cimport GROUP_TOKENS, PLAIN, spend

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

# Pieces that wait for the model, and the word of the output at which each one's result belongs.
ctypedef struct Misses:
    Span pieces[<int>GROUP]
    Key keys[<int>GROUP]
    size_t places[<int>GROUP]
    u32 count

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


cdef inline void shrink_to_words(Buffer* tokens, Span* results, u32 count, bint full) noexcept nogil:
    """Rewrites the tokens in place as ids or packed tokens, and their ranges to count words."""
    cdef u32* words = <u32*>tokens.data
    cdef u32 index, number, first, previous_end
    cdef Token token
    for index in range(count):
        first, token.end = words - <u32*>tokens.data, 0
        for number in range(results[index].start, results[index].end):
            previous_end, token = token.end, token_at(tokens, number)[0]
            if full:
                words = pack(words, token, previous_end)
            else:
                words[0] = token.id
                words += 1
        results[index] = Span(first, words - <u32*>tokens.data)


cdef int resolve(Model model, Cache* cache, const u8* text, Misses* misses, bint full, Buffer* out,
                 Work* work) except -1 nogil:
    """Tokenizes the waiting pieces together, and opens gaps for their results, the last one first."""
    cdef Buffer* found = &work.buffers[<int>GROUP_TOKENS]
    cdef Span results[<int>GROUP]
    scratch(found, 0)
    model.tokenize_group(text, misses.pieces, misses.count, found, results, work)
    check_size(token_count(found) * 3 // 2)
    shrink_to_words(found, results, misses.count, full)
    cdef size_t index, count, size, shift = results[misses.count - 1].end, end = out.size // 4
    extend(out, 4 * shift)
    cdef u32* gap
    cdef const u32* words
    cdef Slot* slot
    cdef Span piece
    for index in reversed(range(misses.count)):
        words, count = <u32*>found.data + results[index].start, results[index].end - results[index].start
        gap, piece = <u32*>out.data + misses.places[index], misses.pieces[index]
        if end > misses.places[index]:
            memmove(gap + shift, gap, 4 * (end - misses.places[index]))
        end, shift = misses.places[index], shift - count
        memcpy(gap + shift, words, 4 * count)
        size = piece.end - piece.start
        if cache != NULL and size <= LONGEST:
            slot = find(cache, misses.keys[index], text + piece.start, size)
            if slot != NULL and slot.key.high == 0:
                keep(cache, slot, misses.keys[index], text + piece.start, size, words, count)
        spend(work, 4 * size)
    misses.count = 0
    return 0


cdef int add_slowly(Model model, Cache* cache, const u8* text, Span piece, Misses* misses, bint full,
                    Buffer* out, Work* work) except -1 nogil:
    """For a piece that is long, has many tokens, is not in its home slot, or is new."""
    cdef u32 size = piece.end - piece.start
    cdef Key key = short_key(text + piece.start, size)
    cdef Slot* slot
    if cache != NULL and size <= LONGEST:
        if size > SHORT:
            key = Key(hash_bytes(text + piece.start, size, 0), 0xFFULL << 56 | size)
        slot = find(cache, key, text + piece.start, size)
        if slot != NULL and slot.key.high:
            return append(out, words_of(cache, slot), slot.count * sizeof(u32))
    if misses.count == GROUP:
        resolve(model, cache, text, misses, full, out, work)
    misses.pieces[misses.count], misses.keys[misses.count] = piece, key
    misses.places[misses.count] = out.size // 4
    misses.count += 1
    return 0


cdef inline int add_batch(Model model, Cache* cache, const u8* text, const Span* pieces, size_t count,
                          Misses* misses, bint full, Buffer* out, Work* work) except -1 nogil:
    cdef Key keys[BATCH]
    cdef u64 hashes[BATCH]
    cdef const Slot* slots = cache.slots
    cdef const Slot* slot
    cdef u32 bits = cache.bits
    cdef size_t index
    for index in range(count):
        keys[index] = short_key(text + pieces[index].start, pieces[index].end - pieces[index].start)
        hashes[index] = hash_of(keys[index])
        prefetch(slots + home_of(hashes[index], bits))
    cdef u32* words = <u32*>reserve(out, 16 * BATCH)
    for index in range(count):
        slot = slots + home_of(hashes[index], bits)
        slot += difference(slot.key, keys[index]) != 0
        if likely((difference(slot.key, keys[index]) | slot.count >> 2) == 0):
            # A fixed-size store, then the true count: no branch on the number of tokens.
            memcpy(words, slot.words, 16)
            words += slot.count
        else:
            out.size = <u8*>words - out.data
            add_slowly(model, cache, text, pieces[index], misses, full, out, work)
            words = <u32*>reserve(out, 16 * BATCH)
            slots, bits = cache.slots, cache.bits
        if full:
            words[0] = NONE
            words += 1
    out.size = <u8*>words - out.data
    return spend(work, 2 * count)


cdef int add_words(Model model, Cache* cache, const u8* text, const Span* pieces, size_t count, bint full,
                   Buffer* out, Work* work) except -1 nogil:
    """Appends the pieces' ids, or with `full` each piece's packed tokens and then the word NONE."""
    cdef Misses misses
    cdef size_t index = 0
    misses.count = 0
    if not (ENABLED and model.cacheable and work.sampling.process == PLAIN):
        cache = NULL
    elif cache.slots == NULL:
        make_room(cache)
    while index < count:
        if cache == NULL:
            add_slowly(model, NULL, text, pieces[index], &misses, full, out, work)
            if full:
                append_word(out, NONE)
            index += 1
        else:
            add_batch(model, cache, text, pieces + index, min(count - index, <size_t>BATCH), &misses, full,
                      out, work)
            index += BATCH
    return resolve(model, cache, text, &misses, full, out, work) if misses.count else 0
