/* The checks that the validator, the reader and the writer share. */
#include "scan.h"

#include "plugwire/internal/number.h"
#include "plugwire/internal/text.h"

const plw_fault plw_fault_const = {PLW_ERR_VALUE, "const", "not the required value"};
const plw_fault plw_fault_enum = {PLW_ERR_VALUE, "enum", "not one of the allowed values"};
const plw_fault plw_fault_closed = {PLW_ERR_UNEXPECTED, "additionalProperties",
                                    "this member is not allowed"};

static size_t class_of(const plw_pattern *pattern, uint32_t character) {
    size_t low = 0;
    size_t high = pattern->class_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (pattern->class_starts[middle] <= character)
            low = middle;
        else
            high = middle;
    }
    return low;
}

bool plw_pattern_matches(const plw_pattern *pattern, plw_str text) {
    size_t state = PLW_PATTERN_START;
    for (size_t at = 0, size; at < text.size && state >= PLW_PATTERN_START; at += size) {
        uint32_t character;
        size = plw_utf8_decode(text.data + at, text.data + text.size, &character);
        PLW_TRY(size);
        state = pattern->next[state * pattern->class_count + class_of(pattern, character)];
    }
    return pattern->accepting[state];
}

const plw_fault *plw_check_number(const plw_number_rule *rule, plw_str number) {
    static const plw_fault faults[] = {
        {PLW_ERR_RANGE, "minimum", "below the minimum"},
        {PLW_ERR_RANGE, "exclusiveMinimum", "not above the exclusive minimum"},
        {PLW_ERR_RANGE, "maximum", "above the maximum"},
        {PLW_ERR_RANGE, "exclusiveMaximum", "not below the exclusive maximum"},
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
    if (!rule)
        return NULL;
    if (rule->length.min || rule->length.has_max) {
        const plw_fault *fault = check_count(&rule->length, plw_utf8_length(text), length);
        if (fault)
            return fault;
    }
    return rule->pattern && !plw_pattern_matches(rule->pattern, text) ? &mismatch : NULL;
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
