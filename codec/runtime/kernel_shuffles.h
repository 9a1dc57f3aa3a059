/* Byte shuffles that close or open gaps in eight bytes, one for each mask of those bytes. Each is
 * put together from the shuffles for the two halves of its mask. */
#ifndef PLUGWIRE_RUNTIME_KERNEL_SHUFFLES_H
#define PLUGWIRE_RUNTIME_KERNEL_SHUFFLES_H

#include "bits.h"

/* The places of the set bits, the first in the lowest byte. */
#define KEEP_0 UINT64_C(0x00)
#define KEEP_1 UINT64_C(0x00)
#define KEEP_2 UINT64_C(0x01)
#define KEEP_3 UINT64_C(0x0100)
#define KEEP_4 UINT64_C(0x02)
#define KEEP_5 UINT64_C(0x0200)
#define KEEP_6 UINT64_C(0x0201)
#define KEEP_7 UINT64_C(0x020100)
#define KEEP_8 UINT64_C(0x03)
#define KEEP_9 UINT64_C(0x0300)
#define KEEP_10 UINT64_C(0x0301)
#define KEEP_11 UINT64_C(0x030100)
#define KEEP_12 UINT64_C(0x0302)
#define KEEP_13 UINT64_C(0x030200)
#define KEEP_14 UINT64_C(0x030201)
#define KEEP_15 UINT64_C(0x03020100)

/* All four places, with an 8 before those of the set bits. */
#define WIDEN_0 UINT64_C(0x03020100)
#define WIDEN_1 UINT64_C(0x0302010008)
#define WIDEN_2 UINT64_C(0x0302010800)
#define WIDEN_3 UINT64_C(0x030201080008)
#define WIDEN_4 UINT64_C(0x0302080100)
#define WIDEN_5 UINT64_C(0x030208010008)
#define WIDEN_6 UINT64_C(0x030208010800)
#define WIDEN_7 UINT64_C(0x03020801080008)
#define WIDEN_8 UINT64_C(0x0308020100)
#define WIDEN_9 UINT64_C(0x030802010008)
#define WIDEN_10 UINT64_C(0x030802010800)
#define WIDEN_11 UINT64_C(0x03080201080008)
#define WIDEN_12 UINT64_C(0x030802080100)
#define WIDEN_13 UINT64_C(0x03080208010008)
#define WIDEN_14 UINT64_C(0x03080208010800)
#define WIDEN_15 UINT64_C(0x0308020801080008)

#define BITS_IN(half) (((half)&1) + ((half) >> 1 & 1) + ((half) >> 2 & 1) + ((half) >> 3))
#define KEEP(low, high) (KEEP_##low | (KEEP_##high + PLW_EACH_BYTE(4)) << 8 * BITS_IN(low))
#define WIDEN(low, high)                                                                           \
    {                                                                                              \
        WIDEN_##low | (WIDEN_##high + PLW_EACH_BYTE(4)) << 32 << 8 * BITS_IN(low),                 \
            (WIDEN_##high + PLW_EACH_BYTE(4)) >> (32 - 8 * BITS_IN(low))                           \
    }

#define ROW(f, high)                                                                               \
    f(0, high), f(1, high), f(2, high), f(3, high), f(4, high), f(5, high), f(6, high),            \
        f(7, high), f(8, high), f(9, high), f(10, high), f(11, high), f(12, high), f(13, high),    \
        f(14, high), f(15, high)
#define EACH_MASK(f)                                                                               \
    ROW(f, 0), ROW(f, 1), ROW(f, 2), ROW(f, 3), ROW(f, 4), ROW(f, 5), ROW(f, 6), ROW(f, 7),        \
        ROW(f, 8), ROW(f, 9), ROW(f, 10), ROW(f, 11), ROW(f, 12), ROW(f, 13), ROW(f, 14),          \
        ROW(f, 15)

/* Moves the marked bytes to the front. One more lets 16 bytes be loaded at each. */
static const uint64_t keeping[256 + 1] = {EACH_MASK(KEEP)};

/* Of eight bytes and eight fillers behind them, puts a filler before each marked byte. */
static _Alignas(16) const uint64_t widening[256][2] = {EACH_MASK(WIDEN)};

#endif
