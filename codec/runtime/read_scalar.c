#include "double.h"
#include "tokens.h"

#include "plugwire/internal/generated.h"
#include "plugwire/internal/number.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Any number of so many digits fits an int64_t. */
#define SAFE_DIGITS 18

bool plw_read_bool(plw_reader *reader, bool *out) {
    plw_scan_space(reader);
    char *end = plw_pass_bool(reader->at, out);
    if (!end)
        return plw_read_refuse(reader, PLW_ERR_TYPE, "expected true or false");
    reader->at = end;
    return true;
}

/* Whether so many digits before a number's point are well-formed, and at most `most`. */
PLW_INLINE bool is_whole_part(const char *first, const char *end, size_t most) {
    size_t count = (size_t)(end - first);
    return count - 1 < most && (*first != '0' || count == 1);
}

PLW_INLINE bool ends_integer(char next) {
    return next != '.' && (next | 0x20) != 'e';
}

/* Takes the commonest kind: a natural number of up to 15 digits that is surely in bounds. */
PLW_INLINE char *take_small_integer(char *first, uint64_t *out, const plw_bounds *bounds) {
    uint64_t value;
    char *end = first + plw_leading_digits(first, &value);
    if (end - first == 8)
        end += plw_append_digits(end, &value);
    if (PLW_RARELY(!is_whole_part(first, end, 15) || !ends_integer(*end) ||
                   !plw_is_within(bounds, (int64_t)value)))
        return NULL;
    *out = value;
    return end;
}

/* The same for a longer one without a point or an exponent. */
PLW_INLINE bool take_plain_integer(plw_reader *reader, bool negative, int64_t *out,
                                   const plw_bounds *bounds) {
    uint64_t size = 0;
    char *first = reader->at + negative;
    char *end = plw_take_digits(first, &size);
    PLW_TRY(is_whole_part(first, end, SAFE_DIGITS) && ends_integer(*end));
    *out = negative ? -(int64_t)size : (int64_t)size;
    PLW_TRY(plw_is_within(bounds, *out));
    reader->at = end;
    return true;
}

/* The same for a number of up to 19 digits, zeros before them aside. */
static bool take_plain_double(plw_reader *reader, double *out, const plw_bounds *bounds) {
    bool negative = plw_scan_space(reader) == '-';
    char *first = reader->at + negative;
    plw_digits number = {0};
    char *at = plw_take_digits(first, &number.value);
    PLW_TRY(is_whole_part(first, at, SAFE_DIGITS));
    if (*at == '.') {
        char *fraction = at + 1;
        at = plw_take_digits(fraction, &number.value);
        PLW_TRY(at > fraction && at - first < 40);
        number.power = (int)(fraction - at);
        while (first < at && (*first == '0' || *first == '.'))
            first++;
        PLW_TRY(at - first - (first < fraction) <= SAFE_DIGITS + 1);
    }
    if ((*at | 0x20) == 'e') {
        uint64_t exponent = 0;
        char *digits = at + 1 + (at[1] == '-' || at[1] == '+');
        at = plw_take_digits(digits, &exponent);
        PLW_TRY(at > digits && at - digits <= 4);
        number.power += digits[-1] == '-' ? -(int)exponent : (int)exponent;
    }
    double size = 0;
    PLW_TRY(number.value == 0 || plw_double_from_digits(number, &size));
    *out = negative ? -size : size;
    PLW_TRY(!bounds || (*out > bounds->above && *out < bounds->below));
    reader->at = at;
    return true;
}

static const plw_number_rule *rule_of(const plw_bounds *bounds) {
    return bounds ? &bounds->rule : NULL;
}

static bool read_number(plw_reader *reader, plw_str *number, bool integer,
                        const plw_number_rule *rule) {
    const char *expected = integer ? "expected an integer" : "expected a number";
    *number = (plw_str){0};
    if (plw_read_peek(reader) != PLW_NUMBER)
        return plw_read_refuse(reader, PLW_ERR_TYPE, expected);
    PLW_TRY(plw_scan_number(reader, number));
    if (integer && !plw_number_is_integer(*number))
        return plw_read_fail(reader, number->data, PLW_ERR_TYPE, expected);
    return plw_read_check(reader, number->data, plw_check_number(rule, *number));
}

PLW_NOINLINE static bool read_any_int(plw_reader *reader, int64_t *out,
                                      const plw_number_rule *rule) {
    plw_str number;
    PLW_TRY(read_number(reader, &number, true, rule));
    return plw_number_to_int(number, out) ||
           plw_read_fail(reader, number.data, PLW_ERR_LIMIT, "the integer does not fit int64_t");
}

PLW_NOINLINE static char *take_longer_int(plw_reader *reader, char *at, int64_t *out,
                                          const plw_bounds *bounds) {
    reader->at = at;
    bool is_taken = take_plain_integer(reader, *at == '-', out, bounds) ||
                    read_any_int(reader, out, rule_of(bounds));
    return is_taken ? reader->at : NULL;
}

char *plw_take_int(plw_reader *reader, char *at, int64_t *out, const plw_bounds *bounds) {
    char *end = take_small_integer(at, (uint64_t *)out, bounds);
    return end ? end : take_longer_int(reader, at, out, bounds);
}

PLW_NOINLINE static bool read_any_uint(plw_reader *reader, uint64_t *out,
                                       const plw_number_rule *rule) {
    plw_str number;
    PLW_TRY(read_number(reader, &number, true, rule));
    return plw_number_to_uint(number, out) ||
           plw_read_fail(reader, number.data, PLW_ERR_LIMIT, "the integer does not fit uint64_t");
}

PLW_NOINLINE static char *take_longer_uint(plw_reader *reader, char *at, uint64_t *out,
                                           const plw_bounds *bounds) {
    reader->at = at;
    bool is_taken = take_plain_integer(reader, false, (int64_t *)out, bounds) ||
                    read_any_uint(reader, out, rule_of(bounds));
    return is_taken ? reader->at : NULL;
}

char *plw_take_uint(plw_reader *reader, char *at, uint64_t *out, const plw_bounds *bounds) {
    char *end = take_small_integer(at, out, bounds);
    return end ? end : take_longer_uint(reader, at, out, bounds);
}

/* Rounding keeps order and keeps short numbers, so most rules cannot be broken by it. */
static bool rounding_could_break(const plw_number_rule *rule, plw_str number, double nearest) {
    if (!rule)
        return false;
    if (fpclassify(nearest) == FP_SUBNORMAL)
        return true;
    return number.size > DBL_DIG &&
           (rule->exclusive_minimum.size || rule->exclusive_maximum.size ||
            rule->multiple_of.size || rule->minimum.size > DBL_DIG || rule->maximum.size > DBL_DIG);
}

/* Takes a neighbour if the nearest double breaks the rule, so that a struct can be trusted. */
static bool keep_rule(const plw_number_rule *rule, double *value) {
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    const uint64_t nearby[] = {bits, bits - 1, bits + 1};
    for (size_t i = 0; i < sizeof nearby / sizeof *nearby; i++) {
        char buffer[PLW_NUMBER_BUFFER];
        memcpy(value, &nearby[i], sizeof *value);
        if (isfinite(*value) && !plw_check_number(rule, plw_number_from_double(buffer, *value)))
            return true;
    }
    return false;
}

bool plw_read_double(plw_reader *reader, double *out, const plw_bounds *bounds) {
    const plw_number_rule *rule = rule_of(bounds);
    plw_str number;
    if (take_plain_double(reader, out, bounds))
        return true;
    PLW_TRY(read_number(reader, &number, false, rule));
    return (plw_number_to_double(number, out) &&
            (!rounding_could_break(rule, number, *out) || keep_rule(rule, out))) ||
           plw_read_fail(reader, number.data, PLW_ERR_LIMIT, "the number does not fit a double");
}

bool plw_read_check_string(plw_reader *reader, const plw_str *text, const plw_string_rule *rule) {
    return plw_read_check(reader, text->data - 1, plw_check_string(rule, *text));
}

char *plw_read_malformed_string(plw_reader *reader, char *at, plw_str *out,
                                const plw_string_rule *rule) {
    bool escaped;
    reader->at = at;
    plw_scan_carefully(reader);
    if (!plw_scan_string(reader, out, &escaped))
        return NULL;
    *out = plw_unescape(at + 1, *out);
    return plw_read_check_string(reader, out, rule) ? reader->at : NULL;
}
