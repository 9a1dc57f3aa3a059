/* The operations of kernel_blocks.h for x86-64 with AVX-512 and its VBMI2. */
#include "kernel_parts.h"

#if defined(PLW_HAS_AVX512)
#include <immintrin.h>

#define VECTOR __attribute__((target("avx512bw,avx512vbmi2,bmi,bmi2,popcnt")))
#define VECTOR_INLINE VECTOR PLW_INLINE

typedef __m512i block;
typedef uint64_t marks;

#define BYTEWISE(result, name, operation)                                                          \
    VECTOR_INLINE result name(block a, block b) {                                                  \
        return operation(a, b);                                                                    \
    }
BYTEWISE(block, either, _mm512_or_si512)
BYTEWISE(block, both, _mm512_and_si512)
BYTEWISE(block, differ, _mm512_xor_si512)
BYTEWISE(block, average, _mm512_avg_epu8)
BYTEWISE(block, minus, _mm512_subs_epu8)
BYTEWISE(block, least, _mm512_min_epu8)
BYTEWISE(marks, equal, _mm512_cmpeq_epi8_mask)
BYTEWISE(marks, signed_greater, _mm512_cmpgt_epi8_mask)

#define SHIFT_RIGHT(a, count) _mm512_srli_epi16(a, count)
#define PRECEDING(before, a, count)                                                                \
    _mm512_alignr_epi8(a, _mm512_alignr_epi64(a, before, 6), 16 - (count))

VECTOR_INLINE block splat(char byte) {
    return _mm512_set1_epi8(byte);
}

VECTOR_INLINE block load(const char *at) {
    return _mm512_loadu_si512(at);
}

VECTOR_INLINE void store(char *at, block a) {
    _mm512_storeu_si512(at, a);
}

/* A masked load touches no other bytes. Without the hint it is slow on an uncached text. */
VECTOR_INLINE block load_short(const char *at, size_t size) {
    __builtin_prefetch(at);
    return _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)size), at);
}

VECTOR_INLINE block look_up(const unsigned char table[16], block a) {
    return _mm512_shuffle_epi8(_mm512_broadcast_i32x4(_mm_loadu_si128((const void *)table)), a);
}

/* A shuffle gives 0 for an index with the high bit. */
VECTOR_INLINE block look_up_ascii(const unsigned char table[16], block a) {
    return look_up(table, a);
}

VECTOR_INLINE marks is_control(block a) {
    return _mm512_cmplt_epu8_mask(a, splat(' '));
}

VECTOR_INLINE marks is_unusual(block a) {
    static const unsigned char by_low_half[16] = {['"' & 15] = '"', ['\\' & 15] = '\\'};
    return equal(look_up(by_low_half, a), a) | signed_greater(splat(' '), a);
}

VECTOR_INLINE marks in_either(marks a, marks b) {
    return a | b;
}

VECTOR_INLINE marks but_not(marks a, marks b) {
    return a & ~b;
}

VECTOR_INLINE bool is_none(marks a) {
    return !a;
}

VECTOR_INLINE block only(marks where, block a) {
    return _mm512_maskz_mov_epi8(where, a);
}

VECTOR_INLINE block choose(marks where, block a, block b) {
    return _mm512_mask_blend_epi8(where, b, a);
}

VECTOR_INLINE uint64_t bits(marks a) {
    return a;
}

VECTOR_INLINE bool is_ascii(block a) {
    return !_mm512_movepi8_mask(a);
}

VECTOR_INLINE bool is_zero(block a) {
    return !_mm512_test_epi8_mask(a, a);
}

VECTOR_INLINE size_t count_bits(uint64_t mask) {
    return (size_t)__builtin_popcountll(mask);
}

/* In two steps, since the instruction that does both is very slow on some processors. */
VECTOR_INLINE char *squeeze(char *out, block a, uint64_t kept) {
    size_t count = count_bits(kept);
    _mm512_mask_storeu_epi8(out, _bzhi_u64(UINT64_MAX, (unsigned)count),
                            _mm512_maskz_compress_epi8(kept, a));
    return out + count;
}

/* `spread` has a backslash before each of 32 bytes. */
VECTOR_INLINE char *widen_32(char *out, block spread, uint32_t marked) {
    const uint64_t even = PLW_EACH_BYTE(0x55);
    uint64_t kept = _pdep_u64(marked, even) | ~even;
    store(out, _mm512_maskz_compress_epi8(kept, spread));
    return out + count_bits(kept);
}

VECTOR_INLINE block with_backslashes(__m256i half) {
    return either(_mm512_slli_epi16(_mm512_cvtepu8_epi16(half), 8), _mm512_set1_epi16('\\'));
}

VECTOR_INLINE char *widen(char *out, block a, uint64_t marked) {
    out = widen_32(out, with_backslashes(_mm512_castsi512_si256(a)), (uint32_t)marked);
    return widen_32(out, with_backslashes(_mm512_extracti64x4_epi64(a, 1)),
                    (uint32_t)(marked >> 32));
}

#include "kernel_blocks.h"

const plw_kernels plw_kernels_avx512 = {"avx512", is_utf8,     copy,           skip,
                                        unescape, find_member, pass_container, escape};
#endif
