#include "scan.h"

#include "plugwire/internal/number.h"

#include <float.h>
#include <math.h>
#include <string.h>

bool plw_read_bool(plw_reader *reader, bool *out) {
    plw_raw word;
    if (plw_read_peek(reader) != PLW_BOOLEAN)
        return plw_read_refuse(reader, PLW_ERR_TYPE, "expected true or false");
    *out = *reader->at == 't';
    return plw_scan_value(reader, &word);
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

bool plw_read_int(plw_reader *reader, int64_t *out, const plw_number_rule *rule) {
    plw_str number;
    PLW_TRY(read_number(reader, &number, true, rule));
    return plw_number_to_int(number, out) ||
           plw_read_fail(reader, number.data, PLW_ERR_LIMIT, "the integer does not fit int64_t");
}

bool plw_read_uint(plw_reader *reader, uint64_t *out, const plw_number_rule *rule) {
    plw_str number;
    PLW_TRY(read_number(reader, &number, true, rule));
    return plw_number_to_uint(number, out) ||
           plw_read_fail(reader, number.data, PLW_ERR_LIMIT, "the integer does not fit uint64_t");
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

bool plw_read_double(plw_reader *reader, double *out, const plw_number_rule *rule) {
    plw_str number;
    PLW_TRY(read_number(reader, &number, false, rule));
    return (plw_number_to_double(number, out) &&
            (!rounding_could_break(rule, number, *out) || keep_rule(rule, out))) ||
           plw_read_fail(reader, number.data, PLW_ERR_LIMIT, "the number does not fit a double");
}

bool plw_read_string(plw_reader *reader, plw_str *out, const plw_string_rule *rule) {
    bool escaped;
    if (plw_scan_space(reader) != '"')
        return plw_read_refuse(reader, PLW_ERR_TYPE, "expected a string");
    char *quote = reader->at;
    PLW_TRY(plw_scan_string(reader, out, &escaped));
    if (escaped)
        *out = plw_unescape(quote + 1, *out);
    else
        quote[out->size + 1] = '\0';
    return plw_read_check(reader, quote, plw_check_string(rule, *out));
}

bool plw_read_enum(plw_reader *reader, int *out, const plw_str *values, size_t count) {
    plw_str text = {0};
    plw_scan_space(reader);
    const char *at = reader->at;
    PLW_TRY(plw_read_string(reader, &text, NULL));
    for (size_t i = 0; i < count; i++) {
        if (plw_str_equal(values[i], text)) {
            *out = (int)i;
            return true;
        }
    }
    return plw_read_check(reader, at, &plw_fault_enum);
}
