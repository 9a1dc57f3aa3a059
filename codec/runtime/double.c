/* Converts between decimals and doubles in 128-bit arithmetic. That is off by a few of its last
 * bits, so it gives up where those could matter, and number.c then asks the C library. */
#include "double.h"

#define FRACTION_BITS 52
#define HIDDEN_BIT (UINT64_C(1) << FRACTION_BITS)
#define EXPONENT_BIAS 1023
#define TOP_BIT (UINT64_C(1) << 63)
#define DOUBT 32

#define STRIDE 27
#define LOWEST_POWER (-13 * STRIDE)
#define HIGHEST_POWER (13 * STRIDE - 1)

/* The first 128 bits of 5^LOWEST_POWER, and of each STRIDE-th power from there. */
static const plw_wide strides[] = {
    {0x8049A4AC0C5811AEu, 0x205B896D777D6278u}, {0xCF42894A5DCE35EAu, 0x52064CAC828675B9u},
    {0xA76C582338ED2621u, 0xAF2AF2B80AF6F24Eu}, {0x873E4F75E2224E68u, 0x5A7744A6E804A291u},
    {0xDA7F5BF590966848u, 0xAF39A475506A899Eu}, {0xB080392CC4349DECu, 0xBD8D794D96AACFB3u},
    {0x8E938662882AF53Eu, 0x547EB47B7282EE9Cu}, {0xE65829B3046B0AFAu, 0x0CB4A5A3112A5112u},
    {0xBA121A4650E4DDEBu, 0x92F34D62616CE413u}, {0x964E858C91BA2655u, 0x3A6A07F8D510F86Fu},
    {0xF2D56790AB41C2A2u, 0xFAE27299423FB9C3u}, {0xC428D05AA4751E4Cu, 0xAA97E14C3C26B886u},
    {0x9E74D1B791E07E48u, 0x775EA264CF55347Du}, {0x8000000000000000u, 0x0000000000000000u},
    {0xCECB8F27F4200F3Au, 0x0000000000000000u}, {0xA70C3C40A64E6C51u, 0x999090B65F67D924u},
    {0x86F0AC99B4E8DAFDu, 0x69A028BB3DED71A3u}, {0xDA01EE641A708DE9u, 0xE80E6F4820CC9495u},
    {0xB01AE745B101E9E4u, 0x5EC05DCFF72E7F8Fu}, {0x8E41ADE9FBEBC27Du, 0x14588F13BE847307u},
    {0xE5D3EF282A242E81u, 0x8F1668C8A86DA5FAu}, {0xB9A74A0637CE2EE1u, 0x6D953E2BD7173692u},
    {0x95F83D0A1FB69CD9u, 0x4ABDAF101564F98Eu}, {0xF24A01A73CF2DCCFu, 0xBC633B39673C8CECu},
    {0xC3B8358109E84F07u, 0x0A862F80EC4700C8u}, {0x9E19DB92B4E31BA9u, 0x6C07A2C26A8346D1u},
};

static const uint64_t powers_of_five[STRIDE] = {1,
                                                5,
                                                25,
                                                125,
                                                625,
                                                3125,
                                                15625,
                                                78125,
                                                390625,
                                                1953125,
                                                9765625,
                                                48828125,
                                                244140625,
                                                1220703125,
                                                6103515625,
                                                30517578125,
                                                152587890625,
                                                762939453125,
                                                3814697265625,
                                                19073486328125,
                                                95367431640625,
                                                476837158203125,
                                                2384185791015625,
                                                11920928955078125,
                                                59604644775390625,
                                                298023223876953125,
                                                1490116119384765625};

/* Rounds down, for a `value` that is not below -2^29. */
static int shift_down(int value, int bits) {
    return ((value + (1 << 29)) >> bits) - (1 << (29 - bits));
}

/* The first 128 of the product's 192 bits. */
PLW_INLINE plw_wide times(plw_wide wide, uint64_t factor) {
    plw_wide product = plw_multiply(wide.high, factor);
    uint64_t carried = plw_multiply(wide.low, factor).high;
    product.low += carried;
    product.high += product.low < carried;
    return product;
}

/* Of a product of two numbers whose top bits were set. */
PLW_INLINE plw_wide with_top_bit(plw_wide wide) {
    unsigned shift = !(wide.high & TOP_BIT);
    return (plw_wide){wide.high << shift | (wide.low >> 63 & shift), wide.low << shift};
}

/* The first 128 bits of 10^power. Its top bit is worth 2^*exponent. */
PLW_INLINE plw_wide power_of_ten(int power, int *exponent) {
    unsigned index = (unsigned)(power - LOWEST_POWER);
    uint64_t rest = powers_of_five[index % STRIDE];
    *exponent = shift_down(power * 217706, 16); /* Times log2(10). */
    return with_top_bit(times(strides[index / STRIDE], rest << plw_leading_zeros(rest)));
}

bool plw_double_from_digits(plw_digits number, double *out) {
    PLW_TRY(number.value && number.power >= LOWEST_POWER && number.power <= HIGHEST_POWER);
    int exponent;
    unsigned zeros = plw_leading_zeros(number.value);
    plw_wide product = times(power_of_ten(number.power, &exponent), number.value << zeros);
    exponent += 63 - (int)zeros + (int)(product.high >> 63) + EXPONENT_BIAS;
    product = with_top_bit(product);

    const unsigned dropped = 63 - FRACTION_BITS;
    const uint64_t half = UINT64_C(1) << (dropped - 1);
    uint64_t rest = product.high & (2 * half - 1);
    PLW_TRY(!(rest == half && product.low <= DOUBT) &&
            !(rest == half - 1 && ~product.low <= DOUBT));
    PLW_TRY(exponent > 0 && exponent < 2 * EXPONENT_BIAS);
    /* The hidden bit, and a carry out of the fraction, both add to the exponent. */
    uint64_t bits =
        ((uint64_t)(exponent - 1) << FRACTION_BITS) + (product.high >> dropped) + (rest >= half);
    memcpy(out, &bits, sizeof *out);
    return true;
}

/* A double times 10^power, with 17 digits before the point. Fractions are in units of 2^-56. */
typedef struct scaled {
    uint64_t whole;
    uint64_t fraction;
    uint64_t reach; /* Half the way to the next double. */
} scaled;

#define UNIT_BITS 56

static scaled scale(uint64_t significand, int exponent, int power) {
    int own;
    plw_wide ten = power_of_ten(power, &own);
    plw_wide product = times(ten, significand << (63 - FRACTION_BITS));
    int shift = 62 - exponent - own;
    uint64_t fraction = product.high << (64 - shift) | product.low >> shift;
    return (scaled){product.high >> shift, fraction >> (64 - UNIT_BITS), ten.high >> (shift - 2)};
}

static bool are_close(uint64_t a, uint64_t b) {
    return a - b + DOUBT <= 2 * DOUBT;
}

enum {
    TOO_FAR,
    READS_BACK,
    DOUBTFUL
};

/* Rounds to a multiple of `step`. Below a power of two, doubles lie twice as close. */
PLW_INLINE int round_to(scaled exact, uint64_t step, bool is_power_of_two, uint64_t *rounded) {
    uint64_t span = step << UNIT_BITS;
    uint64_t past = exact.whole % step << UNIT_BITS | exact.fraction;
    bool up = past > span / 2;
    uint64_t distance = up ? span - past : past;
    uint64_t reach = exact.reach >> (is_power_of_two && !up);
    *rounded = exact.whole / step + up;
    if (are_close(distance, reach))
        return DOUBTFUL;
    return distance > reach ? TOO_FAR : are_close(past, span / 2) ? DOUBTFUL : READS_BACK;
}

bool plw_double_to_digits(double value, plw_digits *out) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int exponent = (int)((bits & ~TOP_BIT) >> FRACTION_BITS) - EXPONENT_BIAS;
    uint64_t significand = (bits & (HIDDEN_BIT - 1)) | HIDDEN_BIT;
    PLW_TRY(exponent > -EXPONENT_BIAS);

    int power = 16 - shift_down(exponent * 78913, 18); /* Times log10(2). */
    scaled exact = scale(significand, exponent, power);
    if (exact.whole >= UINT64_C(100000000000000000))
        exact = scale(significand, exponent, --power);

    int outcome = round_to(exact, 100, significand == HIDDEN_BIT, &out->value);
    out->power = 2 - power;
    if (outcome == TOO_FAR) {
        outcome = round_to(exact, 10, significand == HIDDEN_BIT, &out->value);
        out->power--;
    }
    if (outcome == TOO_FAR) {
        outcome = round_to(exact, 1, significand == HIDDEN_BIT, &out->value);
        out->power--;
    }
    return outcome == READS_BACK;
}
