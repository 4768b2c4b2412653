/* Comparing keys with the buckets of the cache, and making many keys at once.
 *
 * A bucket is 16 words: the values of four slots, then their keys' first words, their second and their third.
 * A key is three words, and then its home: the offset of its bucket in bytes. Many keys lie in four rows, one
 * for each of those words. */
#ifndef LODESTAR_BUCKETS_H
#define LODESTAR_BUCKETS_H

#include "primitives.h"

#define LODE_SHORT 12
#define LODE_CHUNK 512
typedef struct { uint32_t first[LODE_CHUNK], second[LODE_CHUNK], third[LODE_CHUNK], home[LODE_CHUNK]; } lode_keys;

#define LODE_FIRST_FACTOR 0x9E3779B1U
#define LODE_SECOND_FACTOR 0x85EBCA77U
#define LODE_THIRD_FACTOR 0xC2B2AE3DU

/* In a table of two to the power of `bits` buckets. */
static inline uint32_t lode_home(uint32_t first, uint32_t second, uint32_t third, uint32_t bits) {
    return (first * LODE_FIRST_FACTOR + second * LODE_SECOND_FACTOR + third * LODE_THIRD_FACTOR) >> (32 - bits) << 6;
}

#ifdef LODE_NEON
static inline uint32x4_t lode_same(const uint32_t *bucket, uint32_t first, uint32_t second, uint32_t third) {
    return vceqq_u32(vdupq_n_u32(first), vld1q_u32(bucket + 4)) & vceqq_u32(vdupq_n_u32(second), vld1q_u32(bucket + 8))
         & vceqq_u32(vdupq_n_u32(third), vld1q_u32(bucket + 12));
}
#endif

/* The first slot of the bucket that has the key, or 4. */
static inline uint32_t lode_first_match(const uint32_t *bucket, uint32_t first, uint32_t second, uint32_t third) {
#ifdef LODE_X86
    const __m128i *rows = (const __m128i *)bucket;
    __m128i same = _mm_cmpeq_epi32(_mm_set1_epi32(first), rows[1]) & _mm_cmpeq_epi32(_mm_set1_epi32(second), rows[2])
                 & _mm_cmpeq_epi32(_mm_set1_epi32(third), rows[3]);
    return __builtin_ctz(_mm_movemask_ps(_mm_castsi128_ps(same)) | 16);
#elif defined(LODE_NEON)
    const uint32x4_t slots = {0, 1, 2, 3};
    return vminvq_u32(vbslq_u32(lode_same(bucket, first, second, third), slots, vdupq_n_u32(4)));
#else
    uint32_t found = 4;
    for (uint32_t at = 4; at--;)
        if (!((bucket[4 + at] ^ first) | (bucket[8 + at] ^ second) | (bucket[12 + at] ^ third))) found = at;
    return found;
#endif
}

/* The two functions below need `lode_has_vectors`. Each does the first of `count` items in bulk, and returns how
 * many that was. The caller does the rest in the portable form, which is their definition:
 * - lode_make_keys: `short_key` in models/cache.pxd, into the rows from `at` on. A span is a start and an end.
 *   It fetches each home, and notes in `room` what each piece leaves of LODE_SHORT bytes.
 * - lode_match_keys: `value_at_home` there. No two slots may have the same key. */
#define LODE_HOME(number) ((const uint32_t *)((const char *)buckets + keys->home[number]))

#ifdef LODE_X86
#define LODE_LOAD(from) _mm256_loadu_si256((const __m256i *)(from))
#define LODE_STORE(to, words) _mm256_storeu_si256((__m256i *)(to), words)
#define LODE_HALF(from) _mm_loadu_si128((const __m128i *)(from))
#define LODE_HALVES(low, high) _mm256_inserti128_si256(_mm256_castsi128_si256(LODE_HALF(low)), LODE_HALF(high), 1)

/* Sets all but the first `kept` bits of each word. */
LODE_VECTORS static inline __m256i lode_filled(__m256i words, __m256i kept) {
    return words | _mm256_sllv_epi32(_mm256_set1_epi32(-1), _mm256_max_epi32(kept, _mm256_setzero_si256()));
}

LODE_VECTORS static inline size_t lode_make_keys(const uint32_t *buckets, uint32_t bits, const uint8_t *text,
                                                 const void *spans, size_t count, lode_keys *keys, size_t at,
                                                 uint32_t *room) {
    const __m256i word = _mm256_set1_epi32(32), shift = _mm256_set1_epi32(32 - bits);
    const uint32_t *pieces = spans;
    for (size_t left = count / 8; left--; pieces += 16, at += 8, room += 8) {
        /* The low half of each vector serves the first four pieces, and the high half the others. */
#define LODE_TEXTS(number) LODE_HALVES(text + pieces[2 * (number)], text + pieces[2 * (number) + 8])
        __m256i a = LODE_TEXTS(0), b = LODE_TEXTS(1), c = LODE_TEXTS(2), d = LODE_TEXTS(3);
        __m256i ab = _mm256_unpacklo_epi32(a, b), cd = _mm256_unpacklo_epi32(c, d);
        __m256i tails = _mm256_unpacklo_epi64(_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
        __m256i minus_sizes = _mm256_hsub_epi32(LODE_HALVES(pieces, pieces + 8), LODE_HALVES(pieces + 4, pieces + 12));
        __m256i spare = _mm256_add_epi32(minus_sizes, _mm256_set1_epi32(LODE_SHORT));
        __m256i kept = _mm256_slli_epi32(_mm256_abs_epi32(minus_sizes), 3);
        __m256i first = lode_filled(_mm256_unpacklo_epi64(ab, cd), kept);
        __m256i second = lode_filled(_mm256_unpackhi_epi64(ab, cd), kept = _mm256_sub_epi32(kept, word));
        __m256i third = lode_filled(tails, _mm256_sub_epi32(kept, word));
        __m256i hash = _mm256_add_epi32(_mm256_mullo_epi32(first, _mm256_set1_epi32(LODE_FIRST_FACTOR)),
                                        _mm256_mullo_epi32(second, _mm256_set1_epi32(LODE_SECOND_FACTOR)));
        hash = _mm256_add_epi32(hash, _mm256_mullo_epi32(third, _mm256_set1_epi32(LODE_THIRD_FACTOR)));
        /* A long piece's key is made later, so no bucket is worth fetching for it. */
        hash = _mm256_andnot_si256(_mm256_srai_epi32(spare, 31), hash);
        LODE_STORE(keys->first + at, first), LODE_STORE(keys->second + at, second);
        LODE_STORE(keys->third + at, third), LODE_STORE(room, spare);
        LODE_STORE(keys->home + at, _mm256_slli_epi32(_mm256_srlv_epi32(hash, shift), 6));
        /* Reading the homes back takes fewer steps than taking them out of the vector. */
        __asm__ volatile("" ::: "memory");
        _Pragma("GCC unroll 8") for (int number = 0; number < 8; number++) lode_prefetch(LODE_HOME(at + number));
    }
    return count / 8 * 8;
}

LODE_VECTORS static inline size_t lode_match_keys(const uint32_t *buckets, const lode_keys *keys, size_t count,
                                                  uint32_t *values) {
    size_t at = 0;
    for (; at + 8 <= count; at += 8) {
        __m256i first = LODE_LOAD(keys->first + at), second = LODE_LOAD(keys->second + at);
        __m256i third = LODE_LOAD(keys->third + at);
        /* Each half of a vector serves one key, and ends as the complement of its value, or zero. */
#define LODE_ROW(number, row) LODE_HALVES(LODE_HOME(at + number) + 4 * row, LODE_HOME(at + number + 4) + 4 * row)
#define LODE_SAME(number, row, words) _mm256_cmpeq_epi32(LODE_ROW(number, row), _mm256_shuffle_epi32(words, 0x55 * number))
#define LODE_FOUND(number) _mm256_andnot_si256( \
    LODE_ROW(number, 0), LODE_SAME(number, 1, first) & LODE_SAME(number, 2, second) & LODE_SAME(number, 3, third))
        __m256i a = LODE_FOUND(0), b = LODE_FOUND(1), c = LODE_FOUND(2), d = LODE_FOUND(3);
        __m256i low = _mm256_unpacklo_epi32(a, b) | _mm256_unpackhi_epi32(a, b);
        __m256i high = _mm256_unpacklo_epi32(c, d) | _mm256_unpackhi_epi32(c, d);
        LODE_STORE(values + at, ~(_mm256_unpacklo_epi64(low, high) | _mm256_unpackhi_epi64(low, high)));
    }
    return at;
}
#else
static inline size_t lode_make_keys(const uint32_t *buckets, uint32_t bits, const uint8_t *text, const void *spans,
                                    size_t count, lode_keys *keys, size_t at, uint32_t *room) {
    return 0;
}

static inline size_t lode_match_keys(const uint32_t *buckets, const lode_keys *keys, size_t count, uint32_t *values) {
    size_t at = 0;
#ifdef LODE_NEON
#define LODE_FOUND(number) vornq_u32(vld1q_u32(LODE_HOME(number)), \
    lode_same(LODE_HOME(number), keys->first[number], keys->second[number], keys->third[number]))
    for (; at + 4 <= count; at += 4)
        vst1q_u32(values + at, vpminq_u32(vpminq_u32(LODE_FOUND(at), LODE_FOUND(at + 1)),
                                          vpminq_u32(LODE_FOUND(at + 2), LODE_FOUND(at + 3))));
#endif
    return at;
}
#endif

#endif
