/* Vector, bit and page primitives. Each has a portable form, which LODESTAR_PORTABLE=1 selects at run time
 * where the choice is made at run time. */
#ifndef LODESTAR_PRIMITIVES_H
#define LODESTAR_PRIMITIVES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Lodestar's kernels assume a little-endian processor."
#endif

#if defined(__GNUC__) && defined(__x86_64__)
#define LODE_X86 1
#include <immintrin.h>
#elif defined(__GNUC__) && defined(__aarch64__)
#define LODE_NEON 1
#include <arm_neon.h>
#endif
#ifdef __linux__
#include <sys/mman.h>
#endif

static inline uint32_t lode_load32(const void *from) { uint32_t bits; memcpy(&bits, from, 4); return bits; }
static inline uint64_t lode_load64(const void *from) { uint64_t bits; memcpy(&bits, from, 8); return bits; }
static inline void lode_store32(void *to, uint32_t bits) { memcpy(to, &bits, 4); }

#ifdef __GNUC__
#define lode_lowest_bit(bits) __builtin_ctzll(bits)
#define lode_highest_bit(bits) (63 - __builtin_clzll(bits))
#define lode_prefetch(address) __builtin_prefetch(address)
#define lode_likely(condition) __builtin_expect(!!(condition), 1)
#define lode_add_atomically(counter, amount) __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED)
#else
#include <intrin.h>
static inline int lode_lowest_bit(uint64_t bits) { unsigned long at; _BitScanForward64(&at, bits); return at; }
static inline int lode_highest_bit(uint64_t bits) { unsigned long at; _BitScanReverse64(&at, bits); return at; }
#define lode_prefetch(address) ((void)(address))
#define lode_likely(condition) (condition)
#define lode_add_atomically(counter, amount) _InterlockedExchangeAdd64((volatile __int64 *)(counter), amount)
#endif

/* Large tables are read at random, so small pages cost a fault and a TLB miss at every turn. */
static inline void lode_advise_huge_pages(void *start, size_t size) {
#ifdef MADV_HUGEPAGE
    uintptr_t skipped = (uintptr_t)start & 4095;
    madvise((char *)start - skipped, size + skipped, MADV_HUGEPAGE);
#endif
}

/* The least of `count` keys, a multiple of 8. Keys lie in [2^23, 2^31 - 2^23), where they order as floats do. */
static inline uint32_t lode_least(const uint32_t *keys, int count) {
#ifdef LODE_X86
    const float *values = (const float *)keys;
    __m128 low = _mm_loadu_ps(values), high = _mm_loadu_ps(values + 4);
    for (int at = 8; at < count; at += 8) {
        low = _mm_min_ps(low, _mm_loadu_ps(values + at));
        high = _mm_min_ps(high, _mm_loadu_ps(values + at + 4));
    }
    low = _mm_min_ps(low, high);
    low = _mm_min_ps(low, _mm_movehl_ps(low, low));
    return (uint32_t)_mm_cvtsi128_si32(_mm_castps_si128(_mm_min_ss(low, _mm_shuffle_ps(low, low, 1))));
#elif defined(LODE_NEON)
    uint32x4_t low = vld1q_u32(keys), high = vld1q_u32(keys + 4);
    for (int at = 8; at < count; at += 8) {
        low = vminq_u32(low, vld1q_u32(keys + at));
        high = vminq_u32(high, vld1q_u32(keys + at + 4));
    }
    return vminvq_u32(vminq_u32(low, high));
#else
    uint32_t least = keys[0];
    for (int at = 1; at < count; at++) least = keys[at] < least ? keys[at] : least;
    return least;
#endif
}

#ifdef LODE_NEON
/* NEON cannot gather one bit from each lane, so the lanes get weights and are summed in pairs. */
static inline uint64_t lode_gather(uint8x16_t first, uint8x16_t second, uint8x16_t third, uint8x16_t fourth) {
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201ULL));
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(vandq_u8(first, weights), vandq_u8(second, weights)),
                                vpaddq_u8(vandq_u8(third, weights), vandq_u8(fourth, weights)));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

/* Both read `bytes`, four vectors. */
#define LODE_IN(quarter, first, last) \
    vcleq_u8(vsubq_u8(bytes.val[quarter], vdupq_n_u8(first)), vdupq_n_u8((last) - (first)))
#define LODE_BITS_WITHIN(first, last) lode_gather( \
    LODE_IN(0, first, last), LODE_IN(1, first, last), LODE_IN(2, first, last), LODE_IN(3, first, last))
#endif

/* One bit for each of 64 bytes: whether it is `least` or more. */
static inline uint64_t lode_bits_at_least(const uint8_t *text, uint8_t least) {
    uint64_t bits = 0;
#ifdef LODE_X86
    _Pragma("GCC unroll 4") for (int at = 0; at < 64; at += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(text + at));
        __m128i reached = _mm_cmpeq_epi8(_mm_max_epu8(bytes, _mm_set1_epi8((char)least)), bytes);
        bits |= (uint64_t)_mm_movemask_epi8(reached) << at;
    }
#elif defined(LODE_NEON)
    uint8x16x4_t bytes = vld1q_u8_x4(text);
    bits = LODE_BITS_WITHIN(least, 0xFF);
#else
    for (int at = 0; at < 64; at++) bits |= (uint64_t)(text[at] >= least) << at;
#endif
    return bits;
}

/* One bit for each of 64 bytes: whether it is one of `count` values. */
static inline uint64_t lode_bits_among(const uint8_t *text, const uint8_t *values, int count) {
    uint64_t bits = 0;
#ifdef LODE_X86
    __m128i found[4] = {0};
    for (int index = 0; index < count; index++) {
        __m128i value = _mm_set1_epi8((char)values[index]);
        _Pragma("GCC unroll 4") for (int quarter = 0; quarter < 4; quarter++)
            found[quarter] |= _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)text + quarter), value);
    }
    _Pragma("GCC unroll 4") for (int quarter = 0; quarter < 4; quarter++)
        bits |= (uint64_t)_mm_movemask_epi8(found[quarter]) << 16 * quarter;
#elif defined(LODE_NEON)
    uint8x16x4_t bytes = vld1q_u8_x4(text);
    for (int index = 0; index < count; index++) bits |= LODE_BITS_WITHIN(values[index], values[index]);
#else
    for (int at = 0; at < 64; at++) bits |= (uint64_t)(memchr(values, text[at], count) != NULL) << at;
#endif
    return bits;
}

/* One bit for each of 64 bytes. */
typedef struct { uint64_t letter, upper, digit, space, newline, white, apostrophe, wide, lead; } lode_masks;

#ifdef LODE_X86
static inline int lode_has_masks(void) { return __builtin_cpu_supports("avx2"); }

#define LODE_IS(bytes, value) _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(value))
#define LODE_WITHIN(bytes, first, last) _mm256_cmpgt_epi8( \
    _mm256_set1_epi8(-127 + (last) - (first)), _mm256_add_epi8(bytes, _mm256_set1_epi8((char)(128 - (first)))))
#define LODE_BITS(test) ((uint64_t)(uint32_t)_mm256_movemask_epi8(test) << half)

__attribute__((target("avx2"), unused)) static void lode_classify(const uint8_t *text, lode_masks *result) {
    lode_masks masks = {0};
    _Pragma("GCC unroll 2") for (int half = 0; half < 64; half += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(text + half));
        masks.letter |= LODE_BITS(LODE_WITHIN(_mm256_or_si256(bytes, _mm256_set1_epi8(32)), 'a', 'z'));
        masks.upper |= LODE_BITS(LODE_WITHIN(bytes, 'A', 'Z'));
        masks.digit |= LODE_BITS(LODE_WITHIN(bytes, '0', '9'));
        masks.space |= LODE_BITS(LODE_IS(bytes, ' '));
        masks.newline |= LODE_BITS(_mm256_or_si256(LODE_IS(bytes, '\n'), LODE_IS(bytes, '\r')));
        masks.white |= LODE_BITS(LODE_WITHIN(bytes, '\t', '\r'));
        masks.apostrophe |= LODE_BITS(LODE_IS(bytes, '\''));
        masks.wide |= LODE_BITS(bytes);
        masks.lead |= LODE_BITS(_mm256_and_si256(bytes, _mm256_add_epi8(bytes, bytes)));
    }
    masks.white |= masks.space;
    *result = masks;
}
#elif defined(LODE_NEON)
static inline int lode_has_masks(void) { return 1; }

static inline void lode_classify(const uint8_t *text, lode_masks *masks) {
    uint8x16x4_t bytes = vld1q_u8_x4(text);
    masks->upper = LODE_BITS_WITHIN('A', 'Z');
    masks->letter = LODE_BITS_WITHIN('a', 'z') | masks->upper;
    masks->digit = LODE_BITS_WITHIN('0', '9');
    masks->space = LODE_BITS_WITHIN(' ', ' ');
    masks->newline = LODE_BITS_WITHIN('\n', '\n') | LODE_BITS_WITHIN('\r', '\r');
    masks->white = LODE_BITS_WITHIN('\t', '\r') | masks->space;
    masks->apostrophe = LODE_BITS_WITHIN('\'', '\'');
    masks->wide = LODE_BITS_WITHIN(0x80, 0xFF);
    masks->lead = LODE_BITS_WITHIN(0xC0, 0xFF);
}
#else
/* Without vectors the scanners' scalar rules are the quicker form, so nothing classifies. */
static inline int lode_has_masks(void) { return 0; }
static inline void lode_classify(const uint8_t *text, lode_masks *result) { memset(result, 0, sizeof *result); }
#endif

#endif
