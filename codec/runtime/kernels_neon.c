/* The operations of kernel_blocks.h for 64-bit Arm. */
#include "kernel_parts.h"

#if defined(PLW_HAS_NEON)
#include "kernel_shuffles.h"

#include <arm_neon.h>

#define VECTOR
#define VECTOR_INLINE PLW_INLINE

typedef struct block {
    uint8x16_t a, b, c, d;
} block;

#define BYTEWISE(name, operation)                                                                  \
    VECTOR_INLINE block name(block x, block y) {                                                   \
        return (block){operation(x.a, y.a), operation(x.b, y.b), operation(x.c, y.c),              \
                       operation(x.d, y.d)};                                                       \
    }
BYTEWISE(either, vorrq_u8)
BYTEWISE(both, vandq_u8)
BYTEWISE(differ, veorq_u8)
BYTEWISE(average, vrhaddq_u8)
BYTEWISE(minus, vqsubq_u8)
BYTEWISE(equal, vceqq_u8)
BYTEWISE(least, vminq_u8)
BYTEWISE(less, vcltq_u8)
BYTEWISE(but_not, vbicq_u8)
BYTEWISE(shuffle, vqtbl1q_u8)

#define SHIFT_RIGHT(x, count)                                                                      \
    ((block){vshrq_n_u8((x).a, count), vshrq_n_u8((x).b, count), vshrq_n_u8((x).c, count),         \
             vshrq_n_u8((x).d, count)})
#define PRECEDING(before, x, count)                                                                \
    ((block){vextq_u8((before).d, (x).a, 16 - (count)), vextq_u8((x).a, (x).b, 16 - (count)),      \
             vextq_u8((x).b, (x).c, 16 - (count)), vextq_u8((x).c, (x).d, 16 - (count))})

VECTOR_INLINE block four_times(uint8x16_t part) {
    return (block){part, part, part, part};
}

VECTOR_INLINE block splat(char byte) {
    return four_times(vdupq_n_u8((uint8_t)byte));
}

VECTOR_INLINE block load(const char *at) {
    const uint8_t *bytes = (const uint8_t *)at;
    return (block){vld1q_u8(bytes), vld1q_u8(bytes + 16), vld1q_u8(bytes + 32),
                   vld1q_u8(bytes + 48)};
}

VECTOR_INLINE void store(char *at, block x) {
    uint8_t *bytes = (uint8_t *)at;
    vst1q_u8(bytes, x.a);
    vst1q_u8(bytes + 16, x.b);
    vst1q_u8(bytes + 32, x.c);
    vst1q_u8(bytes + 48, x.d);
}

VECTOR_INLINE block load_short(const char *at, size_t size) {
    char padded[sizeof(block)] = {0};
    memcpy(padded, at, size);
    return load(padded);
}

VECTOR_INLINE block is_control(block x) {
    return less(x, splat(' '));
}

VECTOR_INLINE uint8x16_t signed_greater_16(uint8x16_t x, uint8x16_t y) {
    return vcgtq_s8(vreinterpretq_s8_u8(x), vreinterpretq_s8_u8(y));
}
BYTEWISE(signed_greater, signed_greater_16)

VECTOR_INLINE block is_unusual(block x) {
    block quote_or_backslash = either(equal(x, splat('"')), equal(x, splat('\\')));
    return either(quote_or_backslash, signed_greater(splat(' '), x));
}

VECTOR_INLINE block look_up(const unsigned char table[16], block x) {
    return shuffle(four_times(vld1q_u8(table)), x);
}

VECTOR_INLINE block look_up_ascii(const unsigned char table[16], block x) {
    return look_up(table, both(x, splat(0x0F)));
}

VECTOR_INLINE block choose(block where, block x, block y) {
    return (block){vbslq_u8(where.a, x.a, y.a), vbslq_u8(where.b, x.b, y.b),
                   vbslq_u8(where.c, x.c, y.c), vbslq_u8(where.d, x.d, y.d)};
}

VECTOR_INLINE uint64_t bits(block where) {
    uint8x16_t own_bits = vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
    block x = both(where, four_times(own_bits));
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(x.a, x.b), vpaddq_u8(x.c, x.d));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

VECTOR_INLINE uint8_t highest(block x) {
    return vmaxvq_u8(vmaxq_u8(vmaxq_u8(x.a, x.b), vmaxq_u8(x.c, x.d)));
}

VECTOR_INLINE bool is_ascii(block x) {
    return highest(x) < 0x80;
}

VECTOR_INLINE bool is_zero(block x) {
    return highest(x) == 0;
}

VECTOR_INLINE size_t count_bits(uint64_t mask) {
    return (size_t)__builtin_popcountll(mask);
}

/* Counting bits takes a vector register, so the mask's eight bytes are counted at once. */
VECTOR_INLINE uint64_t count_in_each_byte(uint64_t mask) {
    return vget_lane_u64(vreinterpret_u64_u8(vcnt_u8(vcreate_u8(mask))), 0);
}

VECTOR_INLINE char *squeeze_8(char *out, uint8x8_t part, uint8_t kept, uint8_t count) {
    vst1_u8((uint8_t *)out, vtbl1_u8(part, vld1_u8((const uint8_t *)&keeping[kept])));
    return out + count;
}

VECTOR_INLINE char *squeeze_16(char *out, uint8x16_t part, uint64_t kept, uint64_t counts) {
    out = squeeze_8(out, vget_low_u8(part), (uint8_t)kept, (uint8_t)counts);
    return squeeze_8(out, vget_high_u8(part), (uint8_t)(kept >> 8), (uint8_t)(counts >> 8));
}

VECTOR_INLINE char *squeeze(char *out, block x, uint64_t kept) {
    uint64_t counts = count_in_each_byte(kept);
    out = squeeze_16(out, x.a, kept, counts);
    out = squeeze_16(out, x.b, kept >> 16, counts >> 16);
    out = squeeze_16(out, x.c, kept >> 32, counts >> 32);
    return squeeze_16(out, x.d, kept >> 48, counts >> 48);
}

VECTOR_INLINE char *widen_8(char *out, uint8x8_t part, uint8_t marked, uint8_t count) {
    uint8x16_t with_backslashes = vcombine_u8(part, vdup_n_u8('\\'));
    vst1q_u8((uint8_t *)out,
             vqtbl1q_u8(with_backslashes, vld1q_u8((const uint8_t *)widening[marked])));
    return out + 8 + count;
}

VECTOR_INLINE char *widen_16(char *out, uint8x16_t part, uint64_t marked, uint64_t counts) {
    out = widen_8(out, vget_low_u8(part), (uint8_t)marked, (uint8_t)counts);
    return widen_8(out, vget_high_u8(part), (uint8_t)(marked >> 8), (uint8_t)(counts >> 8));
}

VECTOR_INLINE char *widen(char *out, block x, uint64_t marked) {
    uint64_t counts = count_in_each_byte(marked);
    out = widen_16(out, x.a, marked, counts);
    out = widen_16(out, x.b, marked >> 16, counts >> 16);
    out = widen_16(out, x.c, marked >> 32, counts >> 32);
    return widen_16(out, x.d, marked >> 48, counts >> 48);
}

#include "kernel_byte_marks.h"

#include "kernel_blocks.h"

const plw_kernels plw_kernels_neon = {"neon",   is_utf8,     copy,           skip,
                                      unescape, find_member, pass_container, escape};
#endif
