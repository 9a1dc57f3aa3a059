#include "plugwire/internal/number.h"

#include "digits.h"
#include "double.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Exponents saturate here, far beyond anything that digits in memory could make up for. */
#define EXPONENT_LIMIT INT64_C(100000000000000000)

/* No double's rounding depends on more digits than this. */
#define DECIDING_DIGITS 780

/* The value 0.DIGITS times ten to the power `point`. Zero has no digits. */
typedef struct decimal {
    bool negative;
    const char *first; /* The significant digits, perhaps with a '.' among them. */
    const char *end;
    int64_t count;
    int64_t point;
} decimal;

static int64_t read_exponent(const char *at, const char *end) {
    bool negative = *at == '-';
    int64_t exponent = 0;
    for (at += *at == '-' || *at == '+'; at < end && exponent < EXPONENT_LIMIT; at++)
        exponent = exponent * 10 + (*at - '0');
    return negative ? -exponent : exponent;
}

static decimal split(plw_str number) {
    const char *end = number.data + number.size;
    decimal result = {.negative = number.data[0] == '-'};
    const char *at = number.data + result.negative;
    bool in_fraction = false;
    int64_t digits = 0;
    for (; at < end && *at != 'e' && *at != 'E'; at++) {
        if (*at == '.') {
            in_fraction = true;
            continue;
        }
        if (!result.first && *at != '0')
            result.first = at;
        if (!result.first) {
            result.point -= in_fraction;
            continue;
        }
        digits++;
        result.point += !in_fraction;
        if (*at != '0') {
            result.count = digits;
            result.end = at + 1;
        }
    }
    if (!result.first)
        result.point = 0;
    else if (at < end)
        result.point += read_exponent(at + 1, end);
    return result;
}

/* Takes the next digit; past the last one they are all '0'. */
static char take_digit(decimal *number) {
    if (number->first == number->end)
        return '0';
    number->first += *number->first == '.';
    return *number->first++;
}

static int sign(const decimal *number) {
    return number->count == 0 ? 0 : number->negative ? -1 : 1;
}

/* Of two such ones, the longer is the larger. */
static bool is_plain_natural(plw_str number) {
    for (size_t i = 0; i < number.size; i++)
        if (number.data[i] < '0' || number.data[i] > '9')
            return false;
    return number.data[0] != '0' || number.size == 1;
}

int plw_number_compare(plw_str a, plw_str b) {
    if (a.size != b.size && is_plain_natural(a) && is_plain_natural(b))
        return a.size < b.size ? -1 : 1;
    decimal x = split(a);
    decimal y = split(b);
    int direction = sign(&x);
    if (direction != sign(&y))
        return direction < sign(&y) ? -1 : 1;
    if (x.point != y.point)
        return x.point < y.point ? -direction : direction;
    while (x.first != x.end || y.first != y.end) {
        int difference = take_digit(&x) - take_digit(&y);
        if (difference)
            return difference < 0 ? -direction : direction;
    }
    return 0;
}

bool plw_number_is_integer(plw_str number) {
    size_t plain = 0;
    while (plain < number.size && number.data[plain] != '.' && number.data[plain] <= '9')
        plain++;
    if (plain == number.size)
        return true;
    decimal parts = split(number);
    return parts.count <= parts.point;
}

size_t plw_number_significant_digits(plw_str number) {
    return (size_t)split(number).count;
}

/* A natural number, lowest limb first. The top limb in use may exceed the base. */
enum {
    LIMB_DIGITS = 18
};
#define LIMB_BASE INT64_C(1000000000000000000)
typedef uint64_t limbs[PLW_DIVISOR_DIGITS / LIMB_DIGITS];

static void append_digit(limbs number, size_t top, char digit) {
    uint64_t carry = (uint64_t)(digit - '0');
    for (size_t i = 0; i < top; i++) {
        carry += number[i] * 10;
        number[i] = carry % LIMB_BASE;
        carry /= LIMB_BASE;
    }
    number[top] = number[top] * 10 + carry;
}

/* False, and no change, if the difference would be negative. */
static bool subtract(limbs number, const limbs amount, size_t top) {
    size_t deciding = top;
    while (deciding > 0 && number[deciding] == amount[deciding])
        deciding--;
    if (number[deciding] < amount[deciding])
        return false;
    for (size_t i = 0, borrow = 0; i <= top; i++) {
        uint64_t taken = amount[i] + borrow;
        borrow = number[i] < taken;
        number[i] += (borrow ? LIMB_BASE : 0) - taken;
    }
    return true;
}

bool plw_number_is_multiple(plw_str number, plw_str divisor) {
    decimal x = split(number);
    decimal y = split(divisor);
    int64_t zeros = (x.point - x.count) - (y.point - y.count);
    if (x.count == 0 || zeros < 0)
        return x.count == 0;
    /* Zeros only add factors 2 and 5, and the divisor has fewer than four of those a digit. */
    if (zeros > 4 * y.count)
        zeros = 4 * y.count;
    size_t top = (size_t)(y.count - 1) / LIMB_DIGITS;
    limbs modulus = {0};
    limbs rest = {0};
    for (int64_t i = 0; i < y.count; i++)
        append_digit(modulus, top, take_digit(&y));
    for (int64_t i = 0; i < x.count + zeros; i++) {
        append_digit(rest, top, take_digit(&x));
        while (subtract(rest, modulus, top))
            continue;
    }
    return memcmp(rest, (limbs){0}, sizeof rest) == 0;
}

static bool magnitude(decimal number, uint64_t *out) {
    if (number.count > number.point)
        return false;
    *out = 0;
    for (int64_t i = 0; i < number.point; i++) {
        unsigned digit = (unsigned)(take_digit(&number) - '0');
        if (*out > (UINT64_MAX - digit) / 10)
            return false;
        *out = *out * 10 + digit;
    }
    return true;
}

bool plw_number_to_uint(plw_str number, uint64_t *out) {
    decimal parts = split(number);
    return sign(&parts) >= 0 && magnitude(parts, out);
}

bool plw_number_to_int(plw_str number, int64_t *out) {
    decimal parts = split(number);
    bool negative = sign(&parts) < 0;
    uint64_t size;
    if (!magnitude(parts, &size) || size > (uint64_t)INT64_MAX + negative)
        return false;
    *out = negative ? -(int64_t)(size - 1) - 1 : (int64_t)size;
    return true;
}

static bool convert_quickly(decimal parts, double *out) {
    PLW_TRY(parts.count <= 19 && parts.point > -1000 && parts.point < 1000);
    plw_digits number = {0, (int)(parts.point - parts.count)};
    for (int64_t i = 0; i < parts.count; i++)
        number.value = number.value * 10 + (uint64_t)(take_digit(&parts) - '0');
    PLW_TRY(plw_double_from_digits(number, out));
    *out = parts.negative ? -*out : *out;
    return true;
}

bool plw_number_to_double(plw_str number, double *out) {
    decimal parts = split(number);
    if (parts.count == 0) {
        *out = parts.negative ? -0.0 : 0.0;
        return true;
    }
    if (convert_quickly(parts, out))
        return true;
    /* Spelt without a decimal point, so that strtod's locale has nothing to decide. */
    char text[DECIDING_DIGITS + PLW_NUMBER_BUFFER];
    int size = 0;
    while (size < parts.count && size < DECIDING_DIGITS)
        text[size++] = take_digit(&parts);
    if (size < parts.count)
        text[size++] = '1';
    snprintf(text + size, sizeof text - (size_t)size, "e%lld", (long long)(parts.point - size));
    double value = strtod(text, NULL);
    *out = parts.negative ? -value : value;
    return isfinite(value) && value != 0;
}

plw_str plw_number_from_uint(char buffer[PLW_NUMBER_BUFFER], uint64_t value) {
    return (plw_str){buffer, (size_t)(plw_put_digits(buffer, value) - buffer)};
}

plw_str plw_number_from_int(char buffer[PLW_NUMBER_BUFFER], int64_t value) {
    buffer[0] = '-';
    char *end =
        plw_put_digits(buffer + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
    return (plw_str){buffer, (size_t)(end - buffer)};
}

/* Plain notation from 1e-6 up to 1e21 and an exponent outside, as JavaScript has it. */
static plw_str lay_out(char *buffer, bool negative, plw_digits number) {
    /* Zeros on both sides, and moves of a fixed size, spare the branches on each length. */
    enum {
        MOVE = 24
    };
    char zeros_and_digits[3 * MOVE];
    char text[3 * MOVE] = "-";
    char *digits = (char *)memset(zeros_and_digits, '0', sizeof zeros_and_digits) + MOVE;
    int count = (int)(plw_put_digits(digits, number.value) - digits);
    int point = count + number.power;
    memset(digits + count, '0', 8);
    while (count > 1 && digits[count - 1] == '0')
        count--;

    bool plain = point > -6 && point <= 21;
    int before = plain ? point : 1;
    int shown = before > 0 ? before : 1;
    char *at = (char *)memcpy(text + negative, digits + before - shown, MOVE) + shown;
    *at = '.';
    memcpy(at + 1, digits + before, MOVE);
    at += count > before ? 1 + count - before : 0;
    if (!plain) {
        *at++ = 'e';
        at += plw_number_from_int(at, point - 1).size;
    }
    return (plw_str){memcpy(buffer, text, PLW_NUMBER_BUFFER), (size_t)(at - text)};
}

static plw_str with_precision(char *buffer, double value, int precision) {
    char printed[64];
    snprintf(printed, sizeof printed, "%.*e", precision - 1, value);
    const char *exponent = strrchr(printed, 'e');
    plw_digits number = {0, (int)strtol(exponent + 1, NULL, 10) - (precision - 1)};
    for (const char *at = printed; at < exponent; at++)
        if (*at >= '0' && *at <= '9')
            number.value = number.value * 10 + (uint64_t)(*at - '0');
    return lay_out(buffer, signbit(value), number);
}

plw_str plw_number_from_double(char buffer[PLW_NUMBER_BUFFER], double value) {
    plw_digits number = {0};
    if (value == 0 || plw_double_to_digits(value, &number))
        return lay_out(buffer, signbit(value), number);
    /* The tiniest doubles have fewer than 15 digits that mean anything. */
    int fewest = fpclassify(value) == FP_SUBNORMAL ? 1 : 15;
    for (int precision = fewest; precision < 17; precision++) {
        plw_str text = with_precision(buffer, value, precision);
        double read_back;
        if (plw_number_to_double(text, &read_back) && read_back == value)
            return text;
    }
    return with_precision(buffer, value, 17);
}

bool plw_number_survives_double(plw_str number) {
    char buffer[PLW_NUMBER_BUFFER];
    double value;
    return plw_number_to_double(number, &value) &&
           plw_number_compare(plw_number_from_double(buffer, value), number) == 0;
}
