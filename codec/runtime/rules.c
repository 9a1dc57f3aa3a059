/* The checks that the validator, the reader and the writer share. */
#include "scan.h"

#include "plugwire/internal/number.h"
#include "plugwire/internal/text.h"

const plw_fault plw_fault_const = {PLW_ERR_VALUE, "const", "not the required value"};
const plw_fault plw_fault_enum = {PLW_ERR_VALUE, "enum", "not one of the allowed values"};
const plw_fault plw_fault_closed = {PLW_ERR_UNEXPECTED, "additionalProperties",
                                    "this member is not allowed"};

const plw_fault *plw_check_number(const plw_number_rule *rule, plw_str number) {
    static const plw_fault faults[] = {
        {PLW_ERR_RANGE, "minimum", "below the minimum"},
        {PLW_ERR_RANGE, "exclusiveMinimum", "not above the exclusive minimum"},
        {PLW_ERR_RANGE, "maximum", "above the maximum"},
        {PLW_ERR_RANGE, "exclusiveMaximum", "not below the exclusive maximum"},
        {PLW_ERR_VALUE, "multipleOf", "not a multiple of the step"},
    };
    if (!rule)
        return NULL;
    if (rule->minimum.size && plw_number_compare(number, rule->minimum) < 0)
        return &faults[0];
    if (rule->exclusive_minimum.size && plw_number_compare(number, rule->exclusive_minimum) <= 0)
        return &faults[1];
    if (rule->maximum.size && plw_number_compare(number, rule->maximum) > 0)
        return &faults[2];
    if (rule->exclusive_maximum.size && plw_number_compare(number, rule->exclusive_maximum) >= 0)
        return &faults[3];
    if (rule->multiple_of.size && !plw_number_is_multiple(number, rule->multiple_of))
        return &faults[4];
    return NULL;
}

static const plw_fault *check_count(const plw_count_rule *rule, size_t count,
                                    const plw_fault too_few_or_many[2]) {
    if (rule && count < rule->min)
        return &too_few_or_many[0];
    return rule && rule->has_max && count > rule->max ? &too_few_or_many[1] : NULL;
}

const plw_fault *plw_check_string(const plw_string_rule *rule, plw_str text) {
    static const plw_fault length[] = {
        {PLW_ERR_RANGE, "minLength", "shorter than the minimum length"},
        {PLW_ERR_RANGE, "maxLength", "longer than the maximum length"},
    };
    static const plw_fault mismatch = {PLW_ERR_VALUE, "pattern", "does not match the pattern"};
    static const plw_fault malformed = {PLW_ERR_VALUE, "format", "does not have the format"};
    if (plw_size_settles(rule, text.size))
        return NULL;
    if (rule->length.min || rule->length.has_max) {
        const plw_fault *fault = check_count(&rule->length, plw_utf8_length(text), length);
        if (fault)
            return fault;
    }
    if (rule->pattern && !plw_pattern_matches(rule->pattern, text))
        return &mismatch;
    return rule->format && !plw_format_matches(rule->format, text) ? &malformed : NULL;
}

const plw_fault *plw_check_items(const plw_count_rule *rule, size_t count) {
    static const plw_fault faults[] = {
        {PLW_ERR_RANGE, "minItems", "fewer items than the minimum"},
        {PLW_ERR_RANGE, "maxItems", "more items than the maximum"},
    };
    return check_count(rule, count, faults);
}

const plw_fault *plw_check_members(const plw_count_rule *rule, size_t count) {
    static const plw_fault faults[] = {
        {PLW_ERR_RANGE, "minProperties", "fewer members than the minimum"},
        {PLW_ERR_RANGE, "maxProperties", "more members than the maximum"},
    };
    return check_count(rule, count, faults);
}
