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

/* A function with LODE_VECTORS may be called only if `lode_has_vectors`. All that it calls is compiled into it. */
#ifdef LODE_X86
#define LODE_VECTORS __attribute__((target("avx2,bmi,bmi2,popcnt"), flatten))
static inline int lode_has_vectors(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"); }
#elif defined(LODE_NEON)
#define LODE_VECTORS __attribute__((flatten))
static inline int lode_has_vectors(void) { return 1; }
#else
#define LODE_VECTORS
static inline int lode_has_vectors(void) { return 0; }
#endif

static inline uint32_t lode_load32(const void *from) { uint32_t bits; memcpy(&bits, from, 4); return bits; }
static inline uint64_t lode_load64(const void *from) { uint64_t bits; memcpy(&bits, from, 8); return bits; }
static inline void lode_store32(void *to, uint32_t bits) { memcpy(to, &bits, 4); }

#ifdef __GNUC__
#define lode_lowest_bit(bits) __builtin_ctzll(bits)
#define lode_highest_bit(bits) (63 - __builtin_clzll(bits))
/* Without the empty statement, GCC drops every call of a function that only prefetches. */
#define lode_prefetch(address) do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
#define lode_likely(condition) __builtin_expect(!!(condition), 1)
#define lode_add_atomically(counter, amount) __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED)
#define lode_exchange(place, pointer) __atomic_exchange_n(place, pointer, __ATOMIC_ACQ_REL)
#define lode_order_writes() __atomic_thread_fence(__ATOMIC_RELEASE)
#else
#include <intrin.h>
static inline int lode_lowest_bit(uint64_t bits) { unsigned long at; _BitScanForward64(&at, bits); return at; }
static inline int lode_highest_bit(uint64_t bits) { unsigned long at; _BitScanReverse64(&at, bits); return at; }
#define lode_prefetch(address) ((void)(address))
#define lode_likely(condition) (condition)
#define lode_add_atomically(counter, amount) _InterlockedExchangeAdd64((volatile __int64 *)(counter), amount)
#define lode_exchange(place, pointer) _InterlockedExchangePointer(place, pointer)
static inline void lode_order_writes(void) { volatile long unused = 0; _InterlockedIncrement(&unused); }
#endif

/* Large tables are read at random, so small pages cost a fault and a TLB miss at every turn. */
static inline void lode_advise_huge_pages(void *start, size_t size) {
#ifdef MADV_HUGEPAGE
    uintptr_t skipped = (uintptr_t)start & 4095;
    madvise((char *)start - skipped, size + skipped, MADV_HUGEPAGE);
#endif
}

/* One call for pages that are about to be written costs less than a fault for each. It may fail harmlessly. */
static inline void lode_populate(void *start, size_t size) {
#ifdef MADV_POPULATE_WRITE
    uintptr_t skipped = (uintptr_t)start & 4095;
    madvise((char *)start - skipped, size + skipped, MADV_POPULATE_WRITE);
#endif
}

/* The least of `count` keys, a multiple of 16. Keys lie in [2^23, 2^31 - 2^23), where they order as floats do. */
static inline uint32_t lode_least(const uint32_t *keys, size_t count) {
#ifdef LODE_X86
#define LODE_LEAST_OF_16(values) _mm_min_ps(_mm_min_ps(_mm_loadu_ps(values), _mm_loadu_ps(values + 4)), \
                                            _mm_min_ps(_mm_loadu_ps(values + 8), _mm_loadu_ps(values + 12)))
    const float *values = (const float *)keys;
    __m128 low = LODE_LEAST_OF_16(values);
    for (size_t at = 16; at < count; at += 16) low = _mm_min_ps(low, LODE_LEAST_OF_16(values + at));
    low = _mm_min_ps(low, _mm_movehl_ps(low, low));
    return (uint32_t)_mm_cvtsi128_si32(_mm_castps_si128(_mm_min_ss(low, _mm_shuffle_ps(low, low, 1))));
#elif defined(LODE_NEON)
    uint32x4_t low = vld1q_u32(keys);
    for (size_t at = 0; at < count; at += 16) {
        uint32x4x4_t some = vld1q_u32_x4(keys + at);
        low = vminq_u32(low, vminq_u32(vminq_u32(some.val[0], some.val[1]), vminq_u32(some.val[2], some.val[3])));
    }
    return vminvq_u32(low);
#else
    uint32_t least = keys[0];
    for (size_t at = 1; at < count; at++) least = keys[at] < least ? keys[at] : least;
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

/* The top bit of each of 32 words. */
static inline uint32_t lode_top_bits(const uint32_t *words) {
    uint32_t bits = 0;
#ifdef LODE_X86
    _Pragma("GCC unroll 2") for (int at = 0; at < 32; at += 16) {
        const __m128i *some = (const __m128i *)(words + at);
        __m128i low = _mm_packs_epi32(_mm_loadu_si128(some), _mm_loadu_si128(some + 1));
        __m128i high = _mm_packs_epi32(_mm_loadu_si128(some + 2), _mm_loadu_si128(some + 3));
        bits |= (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(low, high)) << at;
    }
#elif defined(LODE_NEON)
    uint8x16_t low = vcltzq_s8(vld4q_s8((const int8_t *)words).val[3]);
    uint8x16_t high = vcltzq_s8(vld4q_s8((const int8_t *)(words + 16)).val[3]);
    bits = (uint32_t)lode_gather(low, high, low, high);
#else
    for (int at = 0; at < 32; at++) bits |= words[at] >> 31 << at;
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
typedef struct { uint64_t letter, upper, digit, space, newline, white, apostrophe, slash, wide, lead; } lode_masks;

#ifdef LODE_X86
/* A byte's bits in these two, by its low half and by its high half, meet in the bits of its ranges:
 * 0x80 A-O and a-o, 0x40 P-Z and p-z, 0x20 digits, 0x10 space, 8 line breaks, 4 tab to CR, 2 apostrophe, 1 slash. */
#define LODE_BY_LOW 0x70, 0xE0, 0xE0, 0xE0, 0xE0, 0xE0, 0xE0, 0xE2, 0xE0, 0xE4, 0xCC, 0x84, 0x84, 0x8C, 0x80, 0x81
#define LODE_BY_HIGH 0x0C, 0, 0x13, 0x20, 0x80, 0x40, 0x80, 0x40, 0, 0, 0, 0, 0, 0, 0, 0
/* The bytes of `low` and `high` that have this bit. */
#define LODE_BIT(low, high, bit) ((uint32_t)_mm256_movemask_epi8(_mm256_slli_epi16(low, 7 - (bit))) \
                                  | (uint64_t)_mm256_movemask_epi8(_mm256_slli_epi16(high, 7 - (bit))) << 32)

LODE_VECTORS static inline __m256i lode_ranges(__m256i bytes) {
    static const uint8_t by_low[32] = {LODE_BY_LOW, LODE_BY_LOW}, by_high[32] = {LODE_BY_HIGH, LODE_BY_HIGH};
    return _mm256_shuffle_epi8(_mm256_loadu_si256((const __m256i *)by_low), bytes)
         & _mm256_shuffle_epi8(_mm256_loadu_si256((const __m256i *)by_high),
                               _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(15));
}

LODE_VECTORS static inline void lode_classify(const uint8_t *text, lode_masks *masks) {
    __m256i first = _mm256_loadu_si256((const __m256i *)text), second = _mm256_loadu_si256((const __m256i *)text + 1);
    __m256i low = lode_ranges(first), high = lode_ranges(second);
    masks->wide = LODE_BIT(first, second, 7);
    masks->lead = LODE_BIT(first, second, 6) & masks->wide;
    masks->digit = LODE_BIT(low, high, 5);
    masks->letter = LODE_BIT(low | _mm256_add_epi8(low, low), high | _mm256_add_epi8(high, high), 7);
    masks->upper = ~LODE_BIT(first, second, 5) & masks->letter;
    masks->space = LODE_BIT(low, high, 4);
    masks->newline = LODE_BIT(low, high, 3);
    masks->white = LODE_BIT(low, high, 2) | masks->space;
    masks->apostrophe = LODE_BIT(low, high, 1);
    masks->slash = LODE_BIT(low, high, 0);
}
#elif defined(LODE_NEON)
static inline void lode_classify(const uint8_t *text, lode_masks *masks) {
    uint8x16x4_t bytes = vld1q_u8_x4(text);
    masks->upper = LODE_BITS_WITHIN('A', 'Z');
    masks->letter = LODE_BITS_WITHIN('a', 'z') | masks->upper;
    masks->digit = LODE_BITS_WITHIN('0', '9');
    masks->space = LODE_BITS_WITHIN(' ', ' ');
    masks->newline = LODE_BITS_WITHIN('\n', '\n') | LODE_BITS_WITHIN('\r', '\r');
    masks->white = LODE_BITS_WITHIN('\t', '\r') | masks->space;
    masks->apostrophe = LODE_BITS_WITHIN('\'', '\'');
    masks->slash = LODE_BITS_WITHIN('/', '/');
    masks->wide = LODE_BITS_WITHIN(0x80, 0xFF);
    masks->lead = LODE_BITS_WITHIN(0xC0, 0xFF);
}
#else
/* Without vectors the scanners' scalar rules are the quicker form, so nothing classifies. */
static inline void lode_classify(const uint8_t *text, lode_masks *result) { memset(result, 0, sizeof *result); }
#endif

#endif
