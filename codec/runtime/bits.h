/* Arithmetic on 64-bit words that ISO C has no operator for. */
#ifndef PLUGWIRE_RUNTIME_BITS_H
#define PLUGWIRE_RUNTIME_BITS_H

#include "plugwire/internal/layout.h"

#define PLW_EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Between a word in memory and one whose lowest byte comes first. Compilers fold the test. */
PLW_INLINE uint64_t plw_first_byte_lowest(uint64_t word) {
    static const uint16_t one = 1;
    uint64_t swapped = 0;
    if (*(const char *)&one)
        return word;
    for (int i = 0; i < 8; i++, word >>= 8)
        swapped = swapped << 8 | (word & 0xFF);
    return swapped;
}

PLW_INLINE uint64_t plw_load_word(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return plw_first_byte_lowest(word);
}

PLW_INLINE void plw_store_word(char *at, uint64_t word) {
    word = plw_first_byte_lowest(word);
    memcpy(at, &word, sizeof word);
}

/* For each of these, `word` is not 0. */
PLW_INLINE unsigned plw_leading_zeros(uint64_t word) {
#if defined(__GNUC__)
    return (unsigned)__builtin_clzll(word);
#else
    unsigned count = 0;
    for (unsigned step = 32; step > 0; step /= 2)
        count += (word << count) >> (64 - step) ? 0 : step;
    return count;
#endif
}

PLW_INLINE unsigned plw_trailing_zeros(uint64_t word) {
#if defined(__GNUC__)
    return (unsigned)__builtin_ctzll(word);
#else
    return 63 - plw_leading_zeros(word & (0 - word));
#endif
}

/* How many of the lowest bytes are 0. */
PLW_INLINE unsigned plw_zero_bytes(uint64_t word) {
#if defined(__GNUC__)
    return (unsigned)__builtin_ctzll(word) / 8;
#else
    uint64_t below = ((word - 1) & ~word) >> 7 & PLW_EACH_BYTE(1);
    return (unsigned)(below * PLW_EACH_BYTE(1) >> 56);
#endif
}

typedef struct plw_wide {
    uint64_t high;
    uint64_t low;
} plw_wide;

PLW_INLINE plw_wide plw_multiply(uint64_t a, uint64_t b) {
#if defined(__GNUC__) && defined(__SIZEOF_INT128__)
    __uint128_t product = (__uint128_t)a * b;
    return (plw_wide){(uint64_t)(product >> 64), (uint64_t)product};
#else
    uint64_t lowest = (a & UINT32_MAX) * (b & UINT32_MAX);
    uint64_t middle = (a >> 32) * (b & UINT32_MAX) + (lowest >> 32);
    uint64_t other = (a & UINT32_MAX) * (b >> 32) + (middle & UINT32_MAX);
    return (plw_wide){(a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32), a * b};
#endif
}

#endif
