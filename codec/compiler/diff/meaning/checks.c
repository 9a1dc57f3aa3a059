/* The formula of each keyword. Under `not`, in a condition and in counting matches, subschemas
 * keep their plain meaning, so that waiving a check never refuses more. */
#include "diff/meaning/meaning.h"

#include <string.h>

#define LONGEST_DOMAIN 253
/* Comparing every pair of branches is worth it up to here. */
#define MOST_BRANCHES_TOLD_APART 2000

typedef struct listing {
    view *seen;
    const plw_schema *schema;
    check_list checks;
} listing;

static void add_check(listing *out, check added) {
    for (size_t i = 0; out->seen && i < out->seen->waivers.count; i++) {
        waiver each = out->seen->waivers.items[i];
        if (!each.for_one_member && strcmp(each.keyword, added.keyword) == 0 &&
            plw_str_equal(each.name, added.name))
            return;
    }
    if (added.holds != f_true())
        PUSH(out->checks, added);
}

static void add(listing *out, const char *word, const formula *f) {
    add_check(out, (check){.keyword = word, .holds = f});
}

/* For a keyword that values of the other kinds pass. */
static void add_for(listing *out, plw_kind kind, const char *word, const formula *f) {
    add(out, word, f_implies(f_kind(kind), f));
}

const formula *type_formula(unsigned types) {
    const formula *whole = f_number(F_MULTIPLE, PLW_STR("1"));
    formula_list kinds = {0};
    for (plw_kind kind = 0; kind < KIND_COUNT; kind++) {
        unsigned own = types & types_of_kind(kind);
        if (own)
            PUSH(kinds, own == PLW_TYPE_INTEGER    ? whole
                        : own == PLW_TYPE_FRACTION ? f_unless(f_kind(kind), whole)
                                                   : f_kind(kind));
    }
    return types == PLW_TYPE_ANY ? f_true() : f_any(kinds);
}

static void add_values(listing *out) {
    const plw_schema *schema = out->schema;
    value_list allowed = {0};
    add(out, "type", type_formula(PLW_TYPE_ANY & ~schema->refused_types));
    if (schema->constant)
        add(out, "const", f_equals(schema->constant));
    for (size_t i = 0; schema->allowed && i < schema->allowed->count; i++)
        PUSH(allowed, &schema->allowed->items[i]);
    if (schema->allowed)
        add(out, "enum", f_among(allowed));
}

static void add_numbers(listing *out) {
    const plw_number_rule *rule = &out->schema->number;
    if (rule->minimum.size)
        add_for(out, PLW_NUMBER, "minimum", f_number(F_AT_LEAST, rule->minimum));
    if (rule->exclusive_minimum.size)
        add_for(out, PLW_NUMBER, "exclusiveMinimum", f_number(F_ABOVE, rule->exclusive_minimum));
    if (rule->maximum.size)
        add(out, "maximum", f_not(f_number(F_ABOVE, rule->maximum)));
    if (rule->exclusive_maximum.size)
        add(out, "exclusiveMaximum", f_not(f_number(F_AT_LEAST, rule->exclusive_maximum)));
    if (rule->multiple_of.size)
        add_for(out, PLW_NUMBER, "multipleOf", f_number(F_MULTIPLE, rule->multiple_of));
}

static void add_size(listing *out, plw_kind kind, plw_count_rule rule, const char *min,
                     const char *max) {
    if (rule.min)
        add_for(out, kind, min, f_size(kind, rule.min));
    if (rule.has_max && rule.max < UINT64_MAX)
        add(out, max, f_not(f_size(kind, rule.max + 1)));
}

static const formula *format_formula(const plw_format *known) {
    const formula *f = f_pattern(known->pattern);
    if (known->checks & PLW_FORMAT_DOMAIN)
        f = f_unless(f, f_size(PLW_STRING, LONGEST_DOMAIN + 1));
    return known->checks & ~PLW_FORMAT_DOMAIN ? f_and(f, f_format(known)) : f;
}

static void add_strings(listing *out) {
    const plw_string_rule *rule = &out->schema->string;
    add_size(out, PLW_STRING, rule->length, "minLength", "maxLength");
    if (rule->pattern)
        add_for(out, PLW_STRING, "pattern", f_pattern(rule->pattern));
    if (rule->format)
        add_for(out, PLW_STRING, "format", format_formula(rule->format));
}

static void add_item_check(listing *out, const plw_schema *subschema, size_t first, size_t last) {
    const formula *refused = f_not(submeaning(out->seen, subschema));
    add_check(out,
              (check){first == last ? "prefixItems" : "items", plw_str_from(format("%zu", first)),
                      f_not(first == last ? f_item(first, refused) : f_items(first, refused, 1)),
                      .subschema = subschema, .target = TO_ITEMS, .first = first, .last = last});
}

static void add_unevaluated(listing *out, plw_kind kind, const char *word,
                            const plw_schema *subschema) {
    if (subschema)
        add_check(out, (check){word, .holds = unevaluated_formula(out->seen, out->schema, kind),
                               .subschema = subschema, .target = TO_UNEVALUATED});
}

static void add_arrays(listing *out) {
    const plw_schema *schema = out->schema;
    plw_count_rule matches = schema->contains_count;
    add_size(out, PLW_ARRAY, schema->item_count, "minItems", "maxItems");
    for (size_t i = 0; i < schema->prefix_count; i++)
        add_item_check(out, schema->prefix[i], i, i);
    if (schema->items)
        add_item_check(out, schema->items, schema->prefix_count, SIZE_MAX);
    if (schema->unique_items)
        add(out, "uniqueItems", f_not(f_repeats()));
    if (!schema->contains)
        return;
    const formula *match = meaning_of(schema->contains);
    add_for(out, PLW_ARRAY, matches.min == 1 ? "contains" : "minContains",
            f_items(0, match, matches.min));
    if (matches.has_max && matches.max < UINT64_MAX)
        add(out, "maxContains", f_not(f_items(0, match, matches.max + 1)));
}

static void add_member_check(listing *out, const char *word, plw_str label, const formula *names,
                             const plw_schema *subschema) {
    names = f_unless(names, waived_names(out->seen, word));
    add_check(out,
              (check){word, label, f_not(f_members(names, f_not(submeaning(out->seen, subschema)))),
                      .subschema = subschema, .target = TO_MEMBERS, .names = names});
}

static void add_members(listing *out) {
    const plw_schema *schema = out->schema;
    value_list named = {0};
    formula_list covered = {0};
    for (size_t i = 0; i < schema->property_count; i++) {
        plw_property own = schema->properties[i];
        PUSH(named, name_value(own.name));
        add_check(out, (check){"properties", own.name,
                               f_not(f_member(own.name, f_not(submeaning(out->seen, own.schema)))),
                               .subschema = own.schema, .target = TO_MEMBERS,
                               .names = f_equals(name_value(own.name))});
    }
    for (size_t i = 0; i < schema->pattern_property_count; i++) {
        plw_pattern_property own = schema->pattern_properties[i];
        PUSH(covered, f_pattern(own.pattern));
        add_member_check(out, "patternProperties", plw_str_from(format("%zu", i)), covered.items[i],
                         own.schema);
    }
    if (schema->additional)
        add_member_check(out, "additionalProperties", PLW_STR(""),
                         f_not(f_or(f_among(named), f_any(covered))), schema->additional);
}

static void add_dependency(listing *out, const plw_dependency *dependency) {
    const formula *present = f_has(dependency->name);
    for (size_t i = 0; i < dependency->required_count; i++)
        add_check(out, (check){"dependentRequired", dependency->required[i],
                               .holds = f_implies(present, f_has(dependency->required[i]))});
    add_check(out, (check){"dependentSchemas", dependency->name,
                           f_implies(present, submeaning(out->seen, dependency->schema)),
                           .subschema = dependency->schema});
}

static void add_objects(listing *out) {
    const plw_schema *schema = out->schema;
    add_members(out);
    for (size_t i = 0; i < schema->required_count; i++)
        add_check(out, (check){"required", schema->required[i],
                               .holds = f_implies(f_kind(PLW_OBJECT), f_has(schema->required[i]))});
    add_size(out, PLW_OBJECT, schema->member_count, "minProperties", "maxProperties");
    for (size_t i = 0; i < schema->dependency_count; i++)
        add_dependency(out, &schema->dependencies[i]);
    if (schema->property_names)
        add(out, "propertyNames",
            f_not(f_members(f_not(meaning_of(schema->property_names)), f_true())));
}

static formula_list branch_meanings(view *seen, const plw_choice *choice) {
    formula_list meanings = {NEW_ARRAY(const formula *, choice->count), choice->count};
    for (size_t i = 0; i < choice->count; i++)
        meanings.items[i] = submeaning(seen, choice->branches[i]);
    return meanings;
}

/* By halves, which keeps the formula far smaller than one with every pair. */
static const formula *at_least_two(formula_list branches) {
    if (branches.count < 2)
        return f_false();
    formula_list left = {branches.items, branches.count / 2};
    formula_list right = {branches.items + left.count, branches.count - left.count};
    return f_or(f_or(at_least_two(left), at_least_two(right)), f_and(f_any(left), f_any(right)));
}

/* The usual way to give each value of an enum a description. */
static bool lists_distinct_strings(const plw_choice *choice) {
    plw_map *seen = pool_map();
    for (size_t i = 0; i < choice->count; i++) {
        const plw_value *own = dereference(choice->branches[i])->constant;
        if (!own || own->kind != PLW_STRING || !pool_map_add(seen, own->text))
            return false;
    }
    return true;
}

static const formula *overlap(const plw_choice *choice) {
    formula_list branches = branch_meanings(NULL, choice);
    formula_list on_objects = {0};
    bool tagged = branches.count <= MOST_BRANCHES_TOLD_APART;
    for (size_t i = 0; tagged && i < branches.count; i++) {
        const formula *own = for_kind(branches.items[i], PLW_OBJECT);
        for (size_t k = 0; tagged && own != f_false() && k < on_objects.count; k++)
            tagged = tags_differ(own, on_objects.items[k]);
        if (own != f_false())
            PUSH(on_objects, own);
    }
    return f_unless(at_least_two(branches), tagged ? f_kind(PLW_OBJECT) : f_false());
}

static void add_choice(listing *out, const char *word, const plw_choice *choice) {
    if (choice->count)
        add_check(out, (check){word, .holds = f_any(branch_meanings(out->seen, choice)),
                               .choice = choice});
}

static void add_subschema(listing *out, const char *word, const formula *when,
                          const plw_schema *subschema) {
    if (subschema)
        add_check(out, (check){word, .holds = f_implies(when, submeaning(out->seen, subschema)),
                               .subschema = subschema});
}

static void add_in_place(listing *out) {
    const plw_schema *schema = out->schema;
    add_subschema(out, "$ref", f_true(), schema->ref);
    for (size_t i = 0; i < schema->all_of_count; i++)
        add_subschema(out, "allOf", f_true(), schema->all_of[i]);
    add_choice(out, "anyOf", &schema->any_of);
    add_choice(out, "oneOf", &schema->one_of);
    if (schema->one_of.count && !lists_distinct_strings(&schema->one_of))
        add_check(out,
                  (check){"oneOf", PLW_STR("overlap"), .holds = f_not(overlap(&schema->one_of))});
    if (schema->negated)
        add(out, "not", f_not(meaning_of(schema->negated)));
    if (schema->condition) {
        add_subschema(out, "then", meaning_of(schema->condition), schema->then);
        add_subschema(out, "else", f_not(meaning_of(schema->condition)), schema->otherwise);
    }
}

check_list checks_of(view *seen, const plw_schema *schema) {
    listing out = {seen, schema, {0}};
    add_values(&out);
    add_numbers(&out);
    add_strings(&out);
    add_arrays(&out);
    add_objects(&out);
    add_in_place(&out);
    add_unevaluated(&out, PLW_ARRAY, "unevaluatedItems", schema->unevaluated_items);
    add_unevaluated(&out, PLW_OBJECT, "unevaluatedProperties", schema->unevaluated_properties);
    return out.checks;
}
