#include "model/view.h"

#include "plugwire/internal/number.h"

static bool is_open(choice_list decided, const plw_choice *choice) {
    for (size_t i = 0; i < decided.count; i++)
        if (decided.items[i] == choice)
            return false;
    return choice->count > 0;
}

choice_list view_open_choices(view subject) {
    choice_list open = {0};
    for (size_t i = 0; i < subject.parts.count; i++) {
        if (is_open(subject.decided, &subject.parts.items[i]->one_of))
            PUSH(open, &subject.parts.items[i]->one_of);
        if (is_open(subject.decided, &subject.parts.items[i]->any_of))
            PUSH(open, &subject.parts.items[i]->any_of);
    }
    return open;
}

static bool is_base(const plw_schema *schema) {
    return schema->ref && !asserts_nothing(dereference(schema), 0);
}

/* Such a schema stays a part, or two that join the same bases would be one type with one name. */
static bool joins_bases(const plw_schema *schema) {
    size_t bases = schema->ref != NULL;
    for (size_t i = 0; i < schema->all_of_count; i++)
        bases += is_base(schema->all_of[i]);
    return bases > 1;
}

static bool matters(const plw_schema *part, const view *whole) {
    return part->constant || part->allowed || part->negated || part->condition ||
           (constrained_types(part) & whole->types) || is_open(whole->decided, &part->any_of) ||
           is_open(whole->decided, &part->one_of) || joins_bases(part);
}

/* The only one of several branches that has values of `types`, or NULL. */
static const plw_schema *last_branch_left(const plw_choice *choice, unsigned types) {
    const plw_schema *left = NULL;
    for (size_t i = 0; i < choice->count; i++) {
        if (!(possible_types(choice->branches[i]) & types))
            continue;
        if (left)
            return NULL;
        left = choice->branches[i];
    }
    return choice->count > 1 ? left : NULL;
}

/* Forgets the choices that no part leads to: one of them may be met again, and is then open. */
static choice_list still_decided(view subject) {
    schema_list all =
        conjuncts(subject.parts.items, subject.decided.count ? subject.parts.count : 0);
    choice_list kept = {0};
    for (size_t i = 0; i < all.count; i++) {
        const plw_choice *both[] = {&all.items[i]->any_of, &all.items[i]->one_of};
        for (size_t k = 0; k < COUNT_OF(both); k++)
            if (both[k]->count && !is_open(subject.decided, both[k]))
                PUSH(kept, both[k]);
    }
    return kept;
}

static view flatten(schema_list schemas, unsigned types, choice_list decided) {
    schema_list all = conjuncts(schemas.items, schemas.count);
    view result = {.types = types, .decided = decided};
    const plw_schema *typed = NULL;
    for (size_t i = 0; i < schemas.count; i++)
        result.types &= possible_types(schemas.items[i]);
    for (size_t i = 0; i < all.count; i++) {
        if (matters(all.items[i], &result))
            PUSH(result.parts, all.items[i]);
        else if (all.items[i]->refused_types)
            typed = all.items[i];
    }
    if (result.parts.count == 0 && result.types != PLW_TYPE_ANY && all.count)
        PUSH(result.parts, typed ? typed : dereference(all.items[all.count - 1]));

    choice_list open = view_open_choices(result);
    for (size_t i = 0; i < open.count; i++) {
        const plw_schema *branch = last_branch_left(open.items[i], result.types);
        if (branch)
            return view_narrowed(view_deciding(result, open.items[i]), result.types, branch);
    }
    result.decided = still_decided(result);
    return result;
}

view view_of(schema_list schemas) {
    return flatten(schemas, PLW_TYPE_ANY, (choice_list){0});
}

view view_narrowed(view whole, unsigned types, const plw_schema *more) {
    schema_list schemas = {0};
    for (size_t i = 0; i < whole.parts.count; i++)
        PUSH(schemas, whole.parts.items[i]);
    if (more)
        PUSH(schemas, more);
    return flatten(schemas, whole.types & types, whole.decided);
}

view view_deciding(view whole, const plw_choice *choice) {
    choice_list decided = {0};
    for (size_t i = 0; i < whole.decided.count; i++)
        PUSH(decided, whole.decided.items[i]);
    PUSH(decided, choice);
    whole.decided = decided;
    return whole;
}

plw_str view_key(view subject) {
    choice_list open = view_open_choices(subject);
    buffer key = {0};
    buffer_add(&key, PLW_KEY_OF(subject.types));
    buffer_add(&key, PLW_KEY_OF(subject.parts.count));
    for (size_t i = 0; i < subject.parts.count; i++)
        buffer_add(&key, PLW_KEY_OF(subject.parts.items[i]));
    for (size_t i = 0; i < open.count; i++)
        buffer_add(&key, PLW_KEY_OF(open.items[i]));
    return buffer_str(&key);
}

unsigned as_read(unsigned types) {
    return types & PLW_TYPE_NUMBER ? types | PLW_TYPE_NUMBER : types;
}

bool is_one_type(unsigned types) {
    return as_read(types) == PLW_TYPE_NUMBER || (types & (types - 1)) == 0;
}

/* Strings are looked up; the rare other tags have many spellings, and are compared in pairs. */
static bool tags_differ(const plw_choice *choice) {
    LIST(const plw_value *) others = {0};
    plw_map *strings = pool_map();
    for (size_t i = 0; i < choice->count; i++) {
        const plw_value *tags = &choice->tag_values[i];
        if (!(possible_types(choice->branches[i]) & PLW_TYPE_OBJECT))
            continue;
        if (tags->count == 0)
            return false;
        for (const plw_value *tag = tags->items; tag < tags->items + tags->count; tag++) {
            if (tag->kind == PLW_STRING && !pool_map_add(strings, tag->text))
                return false;
            for (size_t k = 0; tag->kind != PLW_STRING && k < others.count; k++)
                if (plw_value_equal(tag, others.items[k]))
                    return false;
            if (tag->kind != PLW_STRING)
                PUSH(others, tag);
        }
    }
    return true;
}

bool view_is_tagged(view subject, const plw_choice *choice) {
    return subject.types == PLW_TYPE_OBJECT && choice->tag_values &&
           (choice->tag_required || view_requires(subject, choice->tag)) && tags_differ(choice);
}

bool view_is_exclusive(view subject, const plw_choice *choice) {
    for (size_t i = 0; i < subject.parts.count; i++)
        if (choice == &subject.parts.items[i]->one_of)
            return true;
    return false;
}

bool view_has_logic(view subject) {
    for (size_t i = 0; i < subject.parts.count; i++) {
        const plw_schema *part = subject.parts.items[i];
        if (part->constant || part->allowed || part->negated || part->condition)
            return true;
    }
    return view_open_choices(subject).count > 0;
}

bool view_takes(view subject, const plw_value *value) {
    for (size_t i = 0; i < subject.parts.count; i++)
        if (!validate_value(subject.parts.items[i], value, NULL, NULL))
            return false;
    return plw_type_of(value) & subject.types;
}

static void tighten_counts(plw_count_rule *rule, plw_count_rule more) {
    if (more.min > rule->min)
        rule->min = more.min;
    if (more.has_max && (!rule->has_max || more.max < rule->max))
        *rule = (plw_count_rule){rule->min, true, more.max};
}

static void tighten_bound(plw_str *bound, plw_str more, int direction) {
    if (more.size && (!bound->size || plw_number_compare(more, *bound) == direction))
        *bound = more;
}

static bool tighten_number(plw_number_rule *rule, const plw_number_rule *more) {
    tighten_bound(&rule->minimum, more->minimum, 1);
    tighten_bound(&rule->exclusive_minimum, more->exclusive_minimum, 1);
    tighten_bound(&rule->maximum, more->maximum, -1);
    tighten_bound(&rule->exclusive_maximum, more->exclusive_maximum, -1);
    if (!rule->multiple_of.size)
        rule->multiple_of = more->multiple_of;
    return !more->multiple_of.size || plw_number_is_multiple(rule->multiple_of, more->multiple_of);
}

static bool tighten_string(plw_string_rule *rule, const plw_string_rule *more) {
    tighten_counts(&rule->length, more->length);
    rule->pattern = rule->pattern ? rule->pattern : more->pattern;
    rule->format = rule->format ? rule->format : more->format;
    return (!more->pattern || more->pattern == rule->pattern) &&
           (!more->format || more->format == rule->format);
}

plw_schema view_rules(view subject, bool *lossy) {
    plw_schema rules = {.refused_types = PLW_TYPE_ANY & ~subject.types};
    *lossy = false;
    for (size_t i = 0; i < subject.parts.count; i++) {
        const plw_schema *part = subject.parts.items[i];
        *lossy |=
            (subject.types & PLW_TYPE_NUMBER) && !tighten_number(&rules.number, &part->number);
        *lossy |=
            (subject.types & PLW_TYPE_STRING) && !tighten_string(&rules.string, &part->string);
        tighten_counts(&rules.item_count, part->item_count);
        tighten_counts(&rules.member_count, part->member_count);
    }
    return rules;
}

name_list view_member_names(view object) {
    name_list names = {0};
    plw_map *seen = pool_map();
    for (size_t i = 0; i < object.parts.count; i++)
        for (size_t k = 0; k < object.parts.items[i]->property_count; k++)
            if (pool_map_add(seen, object.parts.items[i]->properties[k].name))
                PUSH(names, object.parts.items[i]->properties[k].name);
    for (size_t i = 0; i < object.parts.count; i++)
        for (size_t k = 0; k < object.parts.items[i]->required_count; k++)
            if (pool_map_add(seen, object.parts.items[i]->required[k]))
                PUSH(names, object.parts.items[i]->required[k]);
    return names;
}

bool view_requires(view object, plw_str name) {
    for (size_t i = 0; i < object.parts.count; i++)
        if (is_required(object.parts.items[i], name))
            return true;
    return false;
}

schema_list view_member_schemas(view object, plw_str name) {
    schema_list schemas = {0};
    for (size_t i = 0; i < object.parts.count; i++)
        add_member_schemas(&schemas, object.parts.items[i], name);
    return schemas;
}

member_list view_members(view object) {
    name_list names = view_member_names(object);
    member_list members = {NEW_ARRAY(view_member, names.count), names.count};
    plw_map by_name = {0};
    for (size_t i = 0; i < names.count; i++) {
        members.items[i].name = names.items[i];
        map_put(&by_name, names.items[i], &members.items[i]);
    }
    size_t *declarers = NEW_ARRAY(size_t, names.count);
    for (size_t i = 0; i < object.parts.count; i++) {
        plw_schema undeclared = *object.parts.items[i];
        for (size_t k = 0; k < undeclared.required_count; k++)
            ((view_member *)plw_map_get(&by_name, undeclared.required[k]))->required = true;
        for (size_t k = 0; k < undeclared.property_count; k++) {
            view_member *own = plw_map_get(&by_name, undeclared.properties[k].name);
            PUSH(own->schemas, undeclared.properties[k].schema);
            declarers[own - members.items] = i + 1;
        }
        undeclared.property_count = 0;
        const plw_schema *additional = undeclared.additional;
        for (size_t k = 0; (additional || undeclared.pattern_property_count) && k < names.count;
             k++) {
            undeclared.additional = declarers[k] == i + 1 ? NULL : additional;
            add_member_schemas(&members.items[k].schemas, &undeclared, names.items[k]);
        }
    }
    plw_map_free(&by_name);
    return members;
}

schema_list view_plain_additional(view object) {
    schema_list schemas = {0};
    for (size_t i = 0; i < object.parts.count; i++)
        if (object.parts.items[i]->additional && !object.parts.items[i]->pattern_property_count)
            PUSH(schemas, object.parts.items[i]->additional);
    return schemas;
}

size_t view_prefix_count(view array) {
    size_t count = 0;
    for (size_t i = 0; i < array.parts.count; i++)
        if (array.parts.items[i]->prefix_count > count)
            count = array.parts.items[i]->prefix_count;
    return count;
}

schema_list view_item_schemas(view array, size_t index) {
    schema_list schemas = {0};
    for (size_t i = 0; i < array.parts.count; i++)
        if (item_schema(array.parts.items[i], index))
            PUSH(schemas, item_schema(array.parts.items[i], index));
    return schemas;
}

bool is_never_negative(const plw_number_rule *rule) {
    return (rule->minimum.size && plw_number_compare(rule->minimum, PLW_STR("0")) >= 0) ||
           (rule->exclusive_minimum.size &&
            plw_number_compare(rule->exclusive_minimum, PLW_STR("0")) >= 0);
}
