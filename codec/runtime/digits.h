/* Natural numbers from and to text, eight digits at a time. */
#ifndef PLUGWIRE_RUNTIME_DIGITS_H
#define PLUGWIRE_RUNTIME_DIGITS_H

#include "bits.h"

#define PLW_EIGHT_DIGITS UINT64_C(100000000)

/* Marks the first byte that is above 9. Later marks mean nothing. */
PLW_INLINE uint64_t plw_other_than_digits(uint64_t word) {
    return (word | (word + PLW_EACH_BYTE(0x80 - 10))) & PLW_EACH_BYTE(0x80);
}

/* How many of the eight bytes at `at` are leading digits, and their value. */
PLW_INLINE unsigned plw_leading_digits(const char *at, uint64_t *value) {
    uint64_t word = plw_load_word(at) ^ PLW_EACH_BYTE('0');
    uint64_t others = plw_other_than_digits(word);
    unsigned count = others ? plw_zero_bytes(others) : 8;
    word = word << (32 - 4 * count) << (32 - 4 * count);
    /* Neighbours are joined: digits to pairs, pairs to fours, fours to the whole. */
    word = (word * (1 + (10 << 8)) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * (1 + (100 << 16)) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    *value = word * (1 + (UINT64_C(10000) << 32)) >> 32;
    return count;
}

/* Appends those to *value, which may wrap. */
PLW_INLINE unsigned plw_append_digits(const char *at, uint64_t *value) {
    static const uint32_t powers[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    uint64_t more;
    unsigned count = plw_leading_digits(at, &more);
    *value = *value * powers[count] + more;
    return count;
}

/* Appends all digits at `at`, in padded text. Returns their end. */
PLW_INLINE char *plw_take_digits(char *at, uint64_t *value) {
    for (;; at += 8) {
        unsigned count = plw_append_digits(at, value);
        if (count < 8)
            return at + count;
    }
}

/* A byte from 0 to 9 for each of the eight digits, the first in the lowest. */
PLW_INLINE uint64_t plw_spread_digits(uint64_t value) {
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007F0000007F);
    uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000F000F000F000F);
    return tens | (pairs - 10 * tens) << 8;
}

PLW_INLINE char *plw_put_eight_digits(char *out, uint64_t value) {
    plw_store_word(out, plw_spread_digits(value) + PLW_EACH_BYTE('0'));
    return out + 8;
}

PLW_INLINE char *plw_put_first_digits(char *out, uint64_t value) {
    uint64_t digits = plw_spread_digits(value);
    unsigned zeros = plw_zero_bytes(digits | UINT64_C(1) << 56);
    plw_store_word(out, (digits + PLW_EACH_BYTE('0')) >> 8 * zeros);
    return out + 8 - zeros;
}

/* Returns the end of the digits. It stores at least eight bytes. */
PLW_INLINE char *plw_put_digits(char *out, uint64_t value) {
    uint64_t upper = value / PLW_EIGHT_DIGITS;
    if (upper == 0)
        return plw_put_first_digits(out, value);
    if (upper < PLW_EIGHT_DIGITS)
        out = plw_put_first_digits(out, upper);
    else
        out = plw_put_eight_digits(plw_put_first_digits(out, upper / PLW_EIGHT_DIGITS),
                                   upper % PLW_EIGHT_DIGITS);
    return plw_put_eight_digits(out, value % PLW_EIGHT_DIGITS);
}

#endif
