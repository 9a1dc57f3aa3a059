#include "samples/samples.h"

#include "pattern/pattern.h"

#include "plugwire/internal/number.h"

#include <inttypes.h>
#include <math.h>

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
    double real;
    if (bound.size == 0)
        return;
    if (plw_number_to_int(bound, &whole)) {
        PUSH(*out, format("%" PRId64, whole));
        if (whole > INT64_MIN)
            PUSH(*out, format("%" PRId64, whole - 1));
        if (whole < INT64_MAX)
            PUSH(*out, format("%" PRId64, whole + 1));
    } else if (!plw_number_is_integer(bound) && plw_number_to_double(bound, &real)) {
        add_double(out, real);
        add_double(out, floor(real));
        add_double(out, ceil(real));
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
    PUSH(*out, "1.5");
    PUSH(*out, "1.0e0");
    if (lower.size && upper.size && plw_number_to_double(lower, &low) &&
        plw_number_to_double(upper, &high))
        add_double(out, low / 2 + high / 2);
}

static void add_of_length(sample_list *out, const plw_string_rule *rule, uint64_t length) {
    buffer text = {0};
    plw_str example;
    if (length > LONGEST)
        return;
    if (rule->pattern && pattern_example(rule->pattern, true, (size_t)length, &example)) {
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
    PUSH(*out, "\"text\"");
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
        add_numbers(out, &schema->number);
    else
        PUSH(*out, "1");
    PUSH(*out, "true");
    if (types & PLW_TYPE_BOOLEAN)
        PUSH(*out, "false");
    PUSH(*out, "null");
}
