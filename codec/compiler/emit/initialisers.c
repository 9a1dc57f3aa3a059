/* Arrays and rules as C, for both plans and schemas. */
#include "emit/emit.h"

#include "plugwire/internal/number.h"

#include <inttypes.h>
#include <string.h>

const char *emit_strings(tables *state, const plw_str *strings, size_t count) {
    const char **items = NEW_ARRAY(const char *, count);
    for (size_t i = 0; i < count; i++)
        items[i] = c_str_init(strings[i]);
    return emit_array(state, "plw_str", items, count);
}

const char *kind_constant(plw_kind kind) {
    static const char *const names[] = {"PLW_NULL",   "PLW_BOOLEAN", "PLW_NUMBER",
                                        "PLW_STRING", "PLW_ARRAY",   "PLW_OBJECT"};
    return names[kind];
}

const char *count_rule(plw_count_rule rule) {
    return format("{%" PRIu64 "u, %s, %" PRIu64 "u}", rule.min, rule.has_max ? "true" : "false",
                  rule.max);
}

const char *number_rule(const plw_number_rule *rule) {
    const char *names[] = {"minimum", "exclusive_minimum", "maximum", "exclusive_maximum",
                           "multiple_of"};
    plw_str bounds[] = {rule->minimum, rule->exclusive_minimum, rule->maximum,
                        rule->exclusive_maximum, rule->multiple_of};
    buffer members = {0};
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (bounds[i].size)
            buffer_join(&members, ", ", format(".%s = %s", names[i], c_str_init(bounds[i])));
    return format("{%s}", buffer_text(&members));
}

static const char *c_double(double value) {
    char digits[PLW_NUMBER_BUFFER];
    plw_str spelt = plw_number_from_double(digits, value);
    const char *text = format("%.*s", SPAN(spelt));
    return strpbrk(text, ".e") ? text : format("%s.0", text);
}

const char *number_bounds(const plw_bounds *bounds) {
    return format("{%s, %" PRId64 ", %" PRId64 ", %s, %s}", number_rule(&bounds->rule),
                  bounds->least, bounds->most, c_double(bounds->above), c_double(bounds->below));
}

const char *emit_numbers(tables *state, const char *type, const void *numbers, size_t width,
                         size_t count) {
    const char **items = NEW_ARRAY(const char *, count);
    for (size_t i = 0; i < count; i++)
        items[i] = format("%" PRIu32, width == 1   ? ((const uint8_t *)numbers)[i]
                                      : width == 2 ? ((const uint16_t *)numbers)[i]
                                                   : ((const uint32_t *)numbers)[i]);
    return emit_array(state, type, items, count);
}

const char *emit_pattern(tables *state, const plw_pattern *pattern) {
    const char *name = pattern ? plw_map_get(state->emitted, PLW_KEY_OF(pattern)) : "NULL";
    if (name)
        return name;
    size_t ranges = pattern->range_count;
    size_t states = pattern->state_count;
    const char *starts = emit_numbers(state, "uint32_t", pattern->range_starts, 4, ranges);
    const char *classes = emit_numbers(state, "uint16_t", pattern->range_classes, 2, ranges);
    const char *next =
        emit_numbers(state, "uint16_t", pattern->next, 2, states * pattern->class_count);
    const char *accepting = emit_numbers(state, "uint8_t", pattern->accepting, 1, states);
    const char *ascii = emit_numbers(state, "uint16_t", pattern->ascii_classes, 2, PLW_ASCII_COUNT);
    const char *whole = format("{%s, %s, %zu, %zu, %s, %s, %zu, %s}", starts, classes, ranges,
                               pattern->class_count, next, accepting, states, ascii);
    name = emit_array(state, "plw_pattern", &whole, 1);
    pool_map_put(state->emitted, PLW_KEY_OF(pattern), name);
    return name;
}

static const char *emit_format(tables *state, const plw_format *known) {
    const char *name = known ? plw_map_get(state->emitted, PLW_KEY_OF(known)) : "NULL";
    if (name)
        return name;
    const char *whole =
        format("{\"%s\", %s, %u}", known->name, emit_pattern(state, known->pattern), known->checks);
    name = emit_array(state, "plw_format", &whole, 1);
    pool_map_put(state->emitted, PLW_KEY_OF(known), name);
    return name;
}

const char *string_rule(tables *state, const plw_string_rule *rule) {
    const char *pattern = emit_pattern(state, rule->pattern);
    return format("{%s, %s, %s}", count_rule(rule->length), pattern,
                  emit_format(state, rule->format));
}
