/* Makes values from a schema's tables. It aims at validity, and leaves the verdict to the judge. */
#include "plugwire/internal/fuzzing.h"
#include "plugwire/internal/number.h"
#include "plugwire/internal/text.h"

#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PICK(draft, items, count) ((items)[plw_fuzz_below(draft, count)])
/* From here on containers get only what they need, and from twice this not even that. */
#define SPARSE_DEPTH 5
#define LONGEST_STRING 300
#define MOST_MEMBERS 64

static void gather(plw_fuzz_draft *draft, plw_fuzz_view *view, const plw_schema *schema,
                   const plw_value *value);

static void gather_branch(plw_fuzz_draft *draft, plw_fuzz_view *view, const plw_choice *choice,
                          const plw_value *value) {
    if (!choice->count)
        return;
    size_t index = plw_fuzz_below(draft, choice->count);
    for (size_t tried = 0; value && tried < choice->count; tried++) {
        if (plw_validate(choice->branches[index], value, NULL, NULL))
            break;
        index = (index + 1) % choice->count;
    }
    gather(draft, view, choice->branches[index], value);
}

static void gather(plw_fuzz_draft *draft, plw_fuzz_view *view, const plw_schema *schema,
                   const plw_value *value) {
    if (!schema || view->count == COUNT_OF(view->parts))
        return;
    view->parts[view->count++] = schema;
    gather(draft, view, schema->ref, value);
    for (size_t i = 0; i < schema->all_of_count; i++)
        gather(draft, view, schema->all_of[i], value);
    gather_branch(draft, view, &schema->any_of, value);
    gather_branch(draft, view, &schema->one_of, value);
    if (plw_fuzz_below(draft, 2)) {
        gather(draft, view, schema->condition, value);
        gather(draft, view, schema->then, value);
    } else {
        gather(draft, view, schema->otherwise, value);
    }
    if (schema->dependency_count)
        gather(draft, view, PICK(draft, schema->dependencies, schema->dependency_count).schema,
               value);
    if (schema->negated && plw_fuzz_below(draft, 4) == 0)
        gather(draft, view, schema->negated, value);
}

plw_fuzz_view plw_fuzz_view_of(plw_fuzz_draft *draft, const plw_schema *schema,
                               const plw_value *value) {
    plw_fuzz_view view = {0};
    gather(draft, &view, schema, value);
    return view;
}

const plw_schema *plw_fuzz_member_schema(plw_fuzz_draft *draft, const plw_fuzz_view *view,
                                         plw_str name) {
    const plw_schema *chosen = NULL;
    const plw_schema *other = NULL;
    size_t seen = 0;
    for (size_t i = 0; i < view->count; i++) {
        const plw_schema *part = view->parts[i];
        for (size_t k = 0; k < part->property_count; k++)
            if (plw_str_equal(part->properties[k].name, name) && !plw_fuzz_below(draft, ++seen))
                chosen = part->properties[k].schema;
        for (size_t k = 0; k < part->pattern_property_count; k++)
            if (plw_pattern_matches(part->pattern_properties[k].pattern, name))
                other = part->pattern_properties[k].schema;
        if (!other)
            other = part->additional ? part->additional : part->unevaluated_properties;
    }
    return chosen ? chosen : other;
}

const plw_schema *plw_fuzz_item_schema(const plw_fuzz_view *view, size_t index) {
    for (size_t i = 0; i < view->count; i++) {
        const plw_schema *part = view->parts[i];
        if (index < part->prefix_count)
            return part->prefix[index];
        if (part->contains && (index % 2 == 0 || !part->items))
            return part->contains;
        if (part->items || part->unevaluated_items)
            return part->items ? part->items : part->unevaluated_items;
    }
    return NULL;
}

plw_str plw_fuzz_member_name(plw_fuzz_draft *draft, const plw_fuzz_view *view) {
    plw_str name = plw_fuzz_word(draft);
    bool is_declared = plw_fuzz_below(draft, 8) > 0;
    for (size_t i = 0, seen = 0; is_declared && i < view->count; i++) {
        const plw_schema *part = view->parts[i];
        seen += part->property_count;
        if (part->property_count && plw_fuzz_below(draft, seen) < part->property_count)
            name = PICK(draft, part->properties, part->property_count).name;
    }
    return name;
}

/* Most often inside the rule, and else just beyond it. */
static size_t invent_count(plw_fuzz_draft *draft, plw_count_rule rule, size_t spread, size_t most) {
    uint64_t count = rule.min + plw_fuzz_below(draft, spread);
    if (rule.has_max && (count > rule.max || (rule.max < most && plw_fuzz_below(draft, 4) == 0)))
        count = rule.max;
    if (plw_fuzz_below(draft, 16) == 0)
        count = count == rule.min && count > 0 ? count - 1 : count + 1;
    return (size_t)(count < most ? count : most);
}

static void invent_number(plw_fuzz_draft *draft, const plw_fuzz_view *view, bool is_integer) {
    static const char *const integers[] = {"-1",
                                           "-0",
                                           "1.0",
                                           "1e2",
                                           "255",
                                           "65536",
                                           "2147483648",
                                           "4294967296",
                                           "9007199254740993",
                                           "9223372036854775807",
                                           "-9223372036854775809",
                                           "18446744073709551616",
                                           "1E+400"};
    static const char *const fractions[] = {"0.5",    "-0.1",   "0.07",   "0.30000000000000004",
                                            "1.5e-7", "5e-324", "1e-400", "0.99999999999999999999"};
    char digits[PLW_NUMBER_BUFFER];
    int64_t whole;
    plw_str text = plw_number_from_uint(digits, plw_fuzz_below(draft, 6));
    if (plw_fuzz_below(draft, 4) == 0)
        text = plw_str_from(is_integer ? PICK(draft, integers, COUNT_OF(integers))
                                       : PICK(draft, fractions, COUNT_OF(fractions)));
    for (size_t i = 0; i < view->count; i++) {
        const plw_number_rule *rule = &view->parts[i]->number;
        plw_str bounds[] = {rule->minimum, rule->maximum, rule->exclusive_minimum,
                            rule->exclusive_maximum, rule->multiple_of};
        plw_str bound = PICK(draft, bounds, COUNT_OF(bounds));
        if (bound.size && plw_number_to_int(bound, &whole) && whole > INT64_MIN &&
            whole < INT64_MAX)
            text = plw_number_from_int(digits, whole - 1 + (int64_t)plw_fuzz_below(draft, 3));
        else if (bound.size)
            text = bound;
    }
    plw_fuzz_put(draft, text);
}

/* A character that keeps a match possible, and printable ASCII if one soon turns up. */
static bool invent_character(plw_fuzz_draft *draft, const plw_pattern *pattern, size_t state,
                             uint32_t *out) {
    size_t first = plw_fuzz_below(draft, pattern->range_count);
    for (size_t i = 0; i < 4 + pattern->range_count; i++) {
        *out = i < 4 ? (uint32_t)(' ' + plw_fuzz_below(draft, 95))
                     : pattern->range_starts[(first + i) % pattern->range_count];
        if ((*out < 0xD800 || *out > 0xDFFF) &&
            plw_pattern_step(pattern, state, *out) != PLW_PATTERN_DEAD)
            return true;
    }
    return false;
}

static void invent_string(plw_fuzz_draft *draft, const plw_fuzz_view *view) {
    const plw_pattern *pattern = NULL;
    plw_count_rule length = {0};
    for (size_t i = 0; i < view->count; i++) {
        const plw_string_rule *rule = &view->parts[i]->string;
        pattern = rule->format ? rule->format->pattern : rule->pattern ? rule->pattern : pattern;
        length = rule->length.min || rule->length.has_max ? rule->length : length;
    }
    for (int tried = 0; tried < 4 && length.min <= 1 && !length.has_max; tried++) {
        plw_str word = plw_fuzz_word(draft);
        if (!pattern || (plw_utf8_valid(word) && plw_pattern_matches(pattern, word))) {
            plw_fuzz_put_string(draft, word);
            return;
        }
    }
    char text[4 * LONGEST_STRING];
    size_t size = 0;
    size_t wanted = invent_count(draft, length, 4, LONGEST_STRING);
    size_t state = PLW_PATTERN_START;
    for (size_t count = 0; count < LONGEST_STRING; count++) {
        uint32_t character = plw_fuzz_below(draft, 8) ? 'a' : 0x1F50C;
        if ((count >= wanted && (!pattern || pattern->accepting[state])) ||
            (pattern && !invent_character(draft, pattern, state, &character)))
            break;
        state = pattern ? plw_pattern_step(pattern, state, character) : state;
        size += plw_utf8_encode(text + size, character);
    }
    plw_fuzz_put_string(draft, (plw_str){text, size});
}

static void invent_array(plw_fuzz_draft *draft, const plw_fuzz_view *view, unsigned depth) {
    plw_count_rule rule = {0};
    for (size_t i = 0; i < view->count; i++)
        if (view->parts[i]->item_count.min || view->parts[i]->item_count.has_max)
            rule = view->parts[i]->item_count;
    size_t count = invent_count(draft, rule, depth < SPARSE_DEPTH ? 4 : 1, depth < 2 ? 40 : 8);
    plw_fuzz_put(draft, PLW_STR("["));
    for (size_t i = 0; i < count; i++) {
        plw_fuzz_put_comma(draft);
        plw_fuzz_invent(draft, plw_fuzz_item_schema(view, i), depth + 1);
    }
    plw_fuzz_put(draft, PLW_STR("]"));
}

static size_t add_name(plw_str *names, size_t count, plw_str name) {
    for (size_t i = 0; i < count; i++)
        if (plw_str_equal(names[i], name))
            return count;
    if (count < MOST_MEMBERS)
        names[count++] = name;
    return count;
}

static void invent_object(plw_fuzz_draft *draft, const plw_fuzz_view *view, unsigned depth) {
    plw_str names[MOST_MEMBERS];
    size_t count = 0;
    for (size_t i = 0; i < view->count; i++)
        for (size_t k = 0; k < view->parts[i]->required_count; k++)
            count = add_name(names, count, view->parts[i]->required[k]);
    for (size_t more = plw_fuzz_below(draft, depth < SPARSE_DEPTH ? 4 : 1); more > 0; more--)
        count = add_name(names, count, plw_fuzz_member_name(draft, view));
    plw_fuzz_put(draft, PLW_STR("{"));
    for (size_t i = 0; i < count; i++) {
        plw_fuzz_put_name(draft, names[i]);
        plw_fuzz_invent(draft, plw_fuzz_member_schema(draft, view, names[i]), depth + 1);
    }
    plw_fuzz_put(draft, PLW_STR("}"));
}

static unsigned invent_type(plw_fuzz_draft *draft, const plw_fuzz_view *view) {
    unsigned types = PLW_TYPE_ANY;
    unsigned described = 0;
    for (size_t i = 0; i < view->count; i++) {
        const plw_schema *part = view->parts[i];
        types &= ~part->refused_types;
        described |= part->property_count || part->required_count ? PLW_TYPE_OBJECT : 0;
        described |= part->prefix_count || part->items ? PLW_TYPE_ARRAY : 0;
    }
    if ((types & described) && plw_fuzz_below(draft, 8))
        types &= described;
    for (;;) {
        unsigned type = 1u << plw_fuzz_below(draft, 7);
        if (!types || (types & type))
            return type;
    }
}

void plw_fuzz_invent(plw_fuzz_draft *draft, const plw_schema *schema, unsigned depth) {
    if (draft->is_full)
        return;
    plw_fuzz_view view = plw_fuzz_view_of(draft, schema, NULL);
    for (size_t i = view.count; i-- > 0;) {
        const plw_value *listed = view.parts[i]->allowed;
        const plw_value *value = view.parts[i]->constant;
        if (!value && listed && listed->count)
            value = &PICK(draft, listed->items, listed->count);
        if (value) {
            plw_fuzz_put_value(draft, value);
            return;
        }
    }
    unsigned type = depth > 2 * SPARSE_DEPTH ? PLW_TYPE_NULL : invent_type(draft, &view);
    if (type == PLW_TYPE_NULL)
        plw_fuzz_put(draft, PLW_STR("null"));
    else if (type == PLW_TYPE_BOOLEAN)
        plw_fuzz_put(draft, plw_fuzz_below(draft, 2) ? PLW_STR("true") : PLW_STR("false"));
    else if (type & PLW_TYPE_NUMBER)
        invent_number(draft, &view, type == PLW_TYPE_INTEGER);
    else if (type == PLW_TYPE_STRING)
        invent_string(draft, &view);
    else if (type == PLW_TYPE_ARRAY)
        invent_array(draft, &view, depth + !schema);
    else
        invent_object(draft, &view, depth + !schema);
}
