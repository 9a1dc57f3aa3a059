/* The operations of kernel_blocks.h for x86-64 with AVX2. */
#include "kernel_parts.h"

#if defined(PLW_HAS_AVX2)
#include "kernel_shuffles.h"

#include <immintrin.h>

#define VECTOR __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define VECTOR_INLINE VECTOR PLW_INLINE

typedef struct block {
    __m256i low;
    __m256i high;
} block;

#define BYTEWISE(name, operation)                                                                  \
    VECTOR_INLINE block name(block a, block b) {                                                   \
        return (block){operation(a.low, b.low), operation(a.high, b.high)};                        \
    }
BYTEWISE(either, _mm256_or_si256)
BYTEWISE(both, _mm256_and_si256)
BYTEWISE(differ, _mm256_xor_si256)
BYTEWISE(average, _mm256_avg_epu8)
BYTEWISE(minus, _mm256_subs_epu8)
BYTEWISE(equal, _mm256_cmpeq_epi8)
BYTEWISE(signed_greater, _mm256_cmpgt_epi8)
BYTEWISE(least, _mm256_min_epu8)
BYTEWISE(not_but, _mm256_andnot_si256)
BYTEWISE(shuffle, _mm256_shuffle_epi8)

#define SHIFT_RIGHT(a, count)                                                                      \
    ((block){_mm256_srli_epi16((a).low, count), _mm256_srli_epi16((a).high, count)})
#define PRECEDING_HALF(before, half, count)                                                        \
    _mm256_alignr_epi8(half, _mm256_permute2x128_si256(before, half, 0x21), 16 - (count))
#define PRECEDING(before, a, count)                                                                \
    ((block){PRECEDING_HALF((before).high, (a).low, count),                                        \
             PRECEDING_HALF((a).low, (a).high, count)})

VECTOR_INLINE block twice(__m256i half) {
    return (block){half, half};
}

VECTOR_INLINE block splat(char byte) {
    return twice(_mm256_set1_epi8(byte));
}

VECTOR_INLINE block load(const char *at) {
    return (block){_mm256_loadu_si256((const void *)at),
                   _mm256_loadu_si256((const void *)(at + 32))};
}

VECTOR_INLINE void store(char *at, block a) {
    _mm256_storeu_si256((void *)at, a.low);
    _mm256_storeu_si256((void *)(at + 32), a.high);
}

/* A masked load takes the whole groups of four bytes, and touches no others. */
VECTOR_INLINE __m256i load_groups(uintptr_t at, __m256i places, __m256i count, __m256i rest) {
    const int *groups = (const int *)at; /* NOLINT(performance-no-int-to-ptr) */
    return _mm256_or_si256(_mm256_maskload_epi32(groups, _mm256_cmpgt_epi32(count, places)),
                           _mm256_and_si256(rest, _mm256_cmpeq_epi32(count, places)));
}

VECTOR_INLINE block load_short(const char *at, size_t size) {
    uint32_t last;
    memcpy(&last, at + size - sizeof last, sizeof last);
    __m256i rest = _mm256_set1_epi32((int)((uint64_t)last << size % 4 * 8 >> 32));
    __m256i count = _mm256_set1_epi32((int)(size / 4));
    __m256i low = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    __m256i high = _mm256_setr_epi32(8, 9, 10, 11, 12, 13, 14, 15);
    /* As a number, since C has no pointer that far behind a short text. */
    return (block){load_groups((uintptr_t)at, low, count, rest),
                   load_groups((uintptr_t)at + 32, high, count, rest)};
}

VECTOR_INLINE block is_control(block a) {
    return equal(least(a, splat(0x1F)), a);
}

VECTOR_INLINE block look_up(const unsigned char table[16], block a) {
    return shuffle(twice(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table))), a);
}

/* A shuffle gives 0 for an index with the high bit. */
VECTOR_INLINE block look_up_ascii(const unsigned char table[16], block a) {
    return look_up(table, a);
}

VECTOR_INLINE block but_not(block a, block b) {
    return not_but(b, a);
}

VECTOR_INLINE block is_quote_or_backslash(block a) {
    static const unsigned char by_low_half[16] = {['"' & 15] = '"', ['\\' & 15] = '\\'};
    return equal(look_up(by_low_half, a), a);
}

VECTOR_INLINE block is_unusual(block a) {
    /* Volatile, so that gcc loads it. It would take three instructions to make it. */
    static const volatile __m256i spaces = {0x2020202020202020, 0x2020202020202020,
                                            0x2020202020202020, 0x2020202020202020};
    return either(is_quote_or_backslash(a), signed_greater(twice(spaces), a));
}

VECTOR_INLINE block choose(block where, block a, block b) {
    return (block){_mm256_blendv_epi8(b.low, a.low, where.low),
                   _mm256_blendv_epi8(b.high, a.high, where.high)};
}

VECTOR_INLINE uint64_t bits(block a) {
    return (uint32_t)_mm256_movemask_epi8(a.low) | (uint64_t)_mm256_movemask_epi8(a.high) << 32;
}

VECTOR_INLINE bool is_ascii(block a) {
    return !_mm256_movemask_epi8(_mm256_or_si256(a.low, a.high));
}

VECTOR_INLINE bool is_zero(block a) {
    __m256i all = _mm256_or_si256(a.low, a.high);
    return _mm256_testz_si256(all, all);
}

VECTOR_INLINE size_t count_bits(uint64_t mask) {
    return (size_t)__builtin_popcountll(mask);
}

/* The same as `keeping`, for the second eight of sixteen bytes. */
#define KEEP_LATER(low, high) (KEEP(low, high) + PLW_EACH_BYTE(8))
static const uint64_t keeping_later[256 + 1] = {EACH_MASK(KEEP_LATER)};

VECTOR_INLINE char *squeeze_8(char *out, __m128i a, const uint64_t *orders, uint8_t kept) {
    _mm_storel_epi64((void *)out,
                     _mm_shuffle_epi8(a, _mm_loadu_si128((const void *)&orders[kept])));
    return out + count_bits(kept);
}

VECTOR_INLINE char *squeeze_16(char *out, __m128i a, uint64_t kept) {
    out = squeeze_8(out, a, keeping, (uint8_t)kept);
    return squeeze_8(out, a, keeping_later, (uint8_t)(kept >> 8));
}

VECTOR_INLINE char *squeeze(char *out, block a, uint64_t kept) {
    out = squeeze_16(out, _mm256_castsi256_si128(a.low), kept);
    out = squeeze_16(out, _mm256_extracti128_si256(a.low, 1), kept >> 16);
    out = squeeze_16(out, _mm256_castsi256_si128(a.high), kept >> 32);
    return squeeze_16(out, _mm256_extracti128_si256(a.high, 1), kept >> 48);
}

/* Unlike a shift, this is one instruction that leaves its operand. */
VECTOR_INLINE uint64_t rotated(uint64_t word, unsigned count) {
    return word >> count % 64 | word << (64 - count) % 64;
}

/* Widens eight bytes from `first` on. `out` and the result count only the backslashes so far. */
VECTOR_INLINE char *widen_8(char *out, __m128i a, uint64_t marked, unsigned first) {
    /* Their mask times 16: the offset of its shuffle, with as many bits. */
    uint64_t place = rotated(marked, first + 60) & 0xFF0;
    __m128i order = _mm_load_si128((const void *)((const char *)widening + place));
    _mm_storeu_si128((void *)(out + first), _mm_shuffle_epi8(a, order));
    return out + count_bits(place);
}

VECTOR_INLINE char *widen_32(char *out, __m256i a, uint64_t marked, unsigned first) {
    __m256i backslashes = _mm256_set1_epi8('\\');
    __m256i even = _mm256_unpacklo_epi64(a, backslashes);
    __m256i odd = _mm256_unpackhi_epi64(a, backslashes);
    out = widen_8(out, _mm256_castsi256_si128(even), marked, first);
    out = widen_8(out, _mm256_castsi256_si128(odd), marked, first + 8);
    out = widen_8(out, _mm256_extracti128_si256(even, 1), marked, first + 16);
    return widen_8(out, _mm256_extracti128_si256(odd, 1), marked, first + 24);
}

VECTOR_INLINE char *widen(char *out, block a, uint64_t marked) {
    return widen_32(widen_32(out, a.low, marked, 0), a.high, marked, 32) + sizeof a;
}

#include "kernel_byte_marks.h"

#include "kernel_blocks.h"

const plw_kernels plw_kernels_avx2 = {"avx2",   is_utf8,     copy,           skip,
                                      unescape, find_member, pass_container, escape};
#endif
