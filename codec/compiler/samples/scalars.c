#include "samples/search.h"

#include "pattern/pattern.h"

#include "plugwire/internal/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Longer strings would make vectors that nobody can read. */
#define LONGEST 10000

static void add_double(sample_list *out, double value) {
    char digits[PLW_NUMBER_BUFFER];
    if (isfinite(value)) {
        plw_str text = plw_number_from_double(digits, value);
        PUSH(*out, format("%.*s", SPAN(text)));
    }
}

static void add_around(sample_list *out, plw_str bound) {
    int64_t whole;
    uint64_t large;
    double real;
    if (bound.size == 0)
        return;
    if (plw_number_to_int(bound, &whole) && whole < INT64_MAX) {
        PUSH(*out, format("%" PRId64, whole));
        PUSH(*out, whole > INT64_MIN ? format("%" PRId64, whole - 1) : "-9223372036854775809");
        PUSH(*out, format("%" PRId64, whole + 1));
    } else if (plw_number_to_uint(bound, &large)) {
        PUSH(*out, format("%" PRIu64, large));
        PUSH(*out, format("%" PRIu64, large - 1));
        PUSH(*out, large < UINT64_MAX ? format("%" PRIu64, large + 1) : "18446744073709551616");
    } else if (plw_number_to_double(bound, &real)) {
        add_double(out, real);
        add_double(out, floor(real) < real ? floor(real) : real / 2);
        add_double(out, ceil(real) > real ? ceil(real) : real * 2);
    }
}

/* `step` times a whole number, exactly, as long as that has few enough digits. */
static void add_multiple(sample_list *out, plw_str step, double times) {
    const char *text = format("%.*s", SPAN(step));
    const char *end = text + strcspn(text, "eE");
    long exponent = *end ? strtol(end + 1, NULL, 10) : 0;
    double digits = 0;
    for (const char *at = text; at < end; at++) {
        if (*at == '.')
            exponent -= end - at - 1;
        else
            digits = digits * 10 + (*at - '0');
    }
    const char *product =
        fabs(digits * times) < 1e15 ? format("%.0fe%ld", digits * times + 0.0, exponent) : NULL;
    double value;
    if (product && plw_number_to_double(plw_str_from(product), &value))
        add_double(out, value);
}

static double number_or(plw_str number, double otherwise) {
    double value;
    return number.size && plw_number_to_double(number, &value) ? value : otherwise;
}

static void add_multiples(sample_list *out, const plw_number_rule *rule) {
    const plw_str bounds[] = {rule->minimum, rule->exclusive_minimum, rule->maximum,
                              rule->exclusive_maximum};
    double step = number_or(rule->multiple_of, 0);
    if (step == 0)
        return;
    add_multiple(out, rule->multiple_of, 3);
    add_double(out, step * 1.5);
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        if (!bounds[i].size)
            continue;
        double times = floor(number_or(bounds[i], 0) / step);
        for (int offset = -1; offset <= 2; offset++)
            add_multiple(out, rule->multiple_of, times + offset);
        add_double(out, (times + (i < 2 ? 1.5 : -0.5)) * step);
    }
}

static void add_numbers(sample_list *out, const plw_number_rule *rule) {
    plw_str lower = rule->minimum.size ? rule->minimum : rule->exclusive_minimum;
    plw_str upper = rule->maximum.size ? rule->maximum : rule->exclusive_maximum;
    double low;
    double high;
    PUSH(*out, "1");
    PUSH(*out, "0");
    add_around(out, rule->minimum);
    add_around(out, rule->exclusive_minimum);
    add_around(out, rule->maximum);
    add_around(out, rule->exclusive_maximum);
    add_multiples(out, rule);
    PUSH(*out, "1.5");
    PUSH(*out, WHOLE_AS_FRACTION);
    if (lower.size && upper.size && plw_number_to_double(lower, &low) &&
        plw_number_to_double(upper, &high))
        add_double(out, low / 2 + high / 2);
}

/* A valid number that the C type cannot hold would fail a correct codec. */
static void add_fitting_numbers(sample_list *out, const plw_number_rule *rule, unsigned types) {
    sample_list all = {0};
    add_numbers(&all, rule);
    for (size_t i = 0; i < all.count; i++) {
        plw_str number = plw_str_from(all.items[i]);
        int64_t whole;
        uint64_t natural;
        bool fits = types & PLW_TYPE_FRACTION ? plw_number_survives_double(number)
                    : is_never_negative(rule) ? plw_number_to_uint(number, &natural)
                                              : plw_number_to_int(number, &whole);
        if (fits || plw_check_number(rule, number) ||
            (!(types & PLW_TYPE_FRACTION) && !plw_number_is_integer(number)))
            PUSH(*out, all.items[i]);
    }
}

static void add_of_length(sample_list *out, const plw_string_rule *rule, uint64_t length) {
    buffer text = {0};
    plw_str example;
    if (length > LONGEST)
        return;
    const plw_pattern *pattern = rule->pattern  ? rule->pattern
                                 : rule->format ? rule->format->pattern
                                                : NULL;
    if (pattern && pattern_example(pattern, true, (size_t)length, &example)) {
        PUSH(*out, quoted(example));
        return;
    }
    /* One character of two UTF-16 units catches those who count anything but code points. */
    for (uint64_t i = 0; i < length; i++)
        buffer_code_point(&text, i == 1 ? 0x1F50C : 'a');
    PUSH(*out, quoted(buffer_str(&text)));
}

static void add_strings(sample_list *out, const plw_string_rule *rule) {
    plw_str example;
    if (rule->format)
        PUSH(*out, quoted(plw_str_from(format_example(rule->format))));
    PUSH(*out, "\"text\"");
    if (rule->format)
        PUSH(*out, "\"\\\\ {\"");
    add_of_length(out, rule, rule->length.min);
    if (rule->length.min > 0)
        add_of_length(out, rule, rule->length.min - 1);
    if (rule->length.has_max && rule->length.max < LONGEST) {
        add_of_length(out, rule, rule->length.max);
        add_of_length(out, rule, rule->length.max + 1);
    }
    if (rule->pattern && rule->length.min <= LONGEST &&
        pattern_example(rule->pattern, false, (size_t)rule->length.min, &example))
        PUSH(*out, quoted(example));
    PUSH(*out, "\"\\\"\\\\\\n\\u00e9\\ud83d\\udd0c\xC3\xA9\"");
}

void add_scalar_candidates(sample_list *out, const plw_schema *schema) {
    unsigned types = PLW_TYPE_ANY & ~schema->refused_types;
    if (types & PLW_TYPE_STRING)
        add_strings(out, &schema->string);
    else
        PUSH(*out, "\"text\"");
    if (types & PLW_TYPE_NUMBER)
        add_fitting_numbers(out, &schema->number, types);
    else
        PUSH(*out, "1");
    PUSH(*out, "true");
    if (types & PLW_TYPE_BOOLEAN) {
        PUSH(*out, "false");
        PUSH(*out, "0");
    }
    PUSH(*out, "null");
}

void add_scalar_series(sample_list *out, const plw_schema *rules, size_t count) {
    const plw_number_rule *number = &rules->number;
    plw_str step = number->multiple_of.size ? number->multiple_of : PLW_STR("1");
    double low = number_or(number->minimum, number_or(number->exclusive_minimum, NAN));
    double high = number_or(number->maximum, number_or(number->exclusive_maximum, INFINITY));
    double direction = isnan(low) && high < (double)count ? -1 : 1;
    double first = floor((direction < 0 ? high : isnan(low) ? 0 : low) / number_or(step, 1));
    for (size_t i = 0; i <= count; i++) {
        if ((rules->refused_types & PLW_TYPE_NUMBER) != PLW_TYPE_NUMBER)
            add_multiple(out, step, first + direction * (double)i);
        if (!(rules->refused_types & PLW_TYPE_STRING)) {
            PUSH(*out, format("\"%0*zu\"", (int)(rules->string.length.min % LONGEST), i));
            add_of_length(out, &rules->string, rules->string.length.min + i);
        }
    }
}
