#include "diff/meaning/places.h"

#include <stdlib.h>

static declaration *declaration_for(place *at, plw_str name) {
    declaration *found = plw_map_get(at->declarations, name);
    if (!found) {
        found = NEW(declaration);
        *found = (declaration){{f_false(), f_false()}, {f_false(), f_false()}, f_false()};
        pool_map_put(at->declarations, name, found);
        PUSH(at->names, name_value(name));
    }
    return found;
}

static void note_name(place *at, side whose, plw_str name, const formula *when, bool declares) {
    declaration *own = declaration_for(at, name);
    own->mentioned[whose] = f_or(own->mentioned[whose], when);
    if (declares)
        own->declared[whose] = f_or(own->declared[whose], when);
}

static void note_names(place *at, side whose, application own, bool declares) {
    const plw_schema *schema = own.schema;
    for (size_t i = 0; i < schema->property_count; i++) {
        declaration *known = declaration_for(at, schema->properties[i].name);
        note_name(at, whose, schema->properties[i].name, own.when, declares);
        if (whose == SENDER && declares && is_deprecated(schema->properties[i].schema))
            known->deprecated = f_or(known->deprecated, own.when);
    }
    for (size_t i = 0; i < schema->required_count; i++)
        note_name(at, whose, schema->required[i], own.when, declares);
    for (size_t i = 0; i < schema->dependency_count; i++) {
        note_name(at, whose, schema->dependencies[i].name, own.when, false);
        for (size_t k = 0; k < schema->dependencies[i].required_count; k++)
            note_name(at, whose, schema->dependencies[i].required[k], own.when, false);
    }
}

/* These are tried on the value though it need not satisfy them. */
static void note_tested_names(place *at, side whose, application own) {
    const plw_schema *tested[] = {own.schema->negated, own.schema->condition};
    for (size_t i = 0; i < COUNT_OF(tested); i++) {
        application_list inner =
            tested[i] ? applications_of(NULL, tested[i]) : (application_list){0};
        for (size_t k = 0; k < inner.count; k++) {
            application mentioning = {inner.items[k].schema, own.when};
            note_names(at, whose, mentioning, false);
            if (i == 0 || mentioning.schema->negated)
                note_tested_names(at, whose, mentioning);
        }
    }
}

static void survey(place *at, side whose) {
    for (size_t i = 0; i < at->schemas.of[whose].count; i++) {
        application_list own = applications_of(NULL, at->schemas.of[whose].items[i]);
        for (size_t k = 0; k < own.count; k++) {
            PUSH(at->applying[whose], own.items[k]);
            note_names(at, whose, own.items[k], true);
            note_tested_names(at, whose, own.items[k]);
            if (own.items[k].schema->prefix_count > at->prefix_count)
                at->prefix_count = own.items[k].schema->prefix_count;
        }
    }
}

static int by_index(const void *left, const void *right) {
    size_t a = node_of(*(const plw_schema *const *)left)->index;
    size_t b = node_of(*(const plw_schema *const *)right)->index;
    return (a > b) - (a < b);
}

static schema_list in_order(schema_list given) {
    schema_list sorted = {NEW_ARRAY(const plw_schema *, given.count), 0};
    for (size_t i = 0; i < given.count; i++)
        sorted.items[i] = dereference(given.items[i]);
    if (given.count)
        qsort(sorted.items, given.count, sizeof *sorted.items, by_index);
    for (size_t i = 0; i < given.count; i++)
        if (i == 0 || sorted.items[i] != sorted.items[sorted.count - 1])
            sorted.items[sorted.count++] = sorted.items[i];
    return sorted;
}

const place *place_of(side_schemas schemas) {
    static plw_map *known;
    buffer key = {0};
    pool_cache(&known);
    for (side whose = 0; whose < SIDE_COUNT; whose++) {
        schema_list own = schemas.of[whose] = in_order(schemas.of[whose]);
        buffer_add(&key, PLW_KEY_OF(own.count));
        buffer_add(&key, KEY_OF_LIST(own));
    }
    place *found = plw_map_get(known, buffer_str(&key));
    if (!found) {
        found = NEW(place);
        *found = (place){.schemas = schemas, .declarations = pool_map()};
        survey(found, SENDER);
        survey(found, RECEIVER);
        pool_map_put(known, buffer_str(&key), found);
    }
    return found;
}

const place *place_at_root(const plw_schema *sender, const plw_schema *receiver) {
    return place_of((side_schemas){{{&sender, 1}, {&receiver, receiver != NULL}}});
}

const declaration *declaration_at(const place *at, plw_str name) {
    return plw_map_get(at->declarations, name);
}

const formula *when_listed(const place *at, side whose) {
    formula_list conditions = {0};
    for (size_t i = 0; i < at->applying[whose].count; i++)
        if (at->applying[whose].items[i].schema->constant ||
            at->applying[whose].items[i].schema->allowed)
            PUSH(conditions, at->applying[whose].items[i].when);
    return f_any(conditions);
}

plw_str pointer_inside(plw_str outer, const plw_value *container, size_t index) {
    buffer pointer = {0};
    buffer_add(&pointer, outer);
    buffer_pointer_step(&pointer, step_name(container, index));
    return buffer_str(&pointer);
}

schema_list senders_inside(const place *outer, const plw_value *container, size_t index) {
    schema_list inside = {0};
    for (size_t i = 0; i < outer->applying[SENDER].count; i++) {
        application own = outer->applying[SENDER].items[i];
        if (!holds(own.when, container))
            continue;
        if (container->kind == PLW_OBJECT)
            add_member_schemas(&inside, own.schema, container->items[index].name);
        else if (item_schema(own.schema, index))
            PUSH(inside, item_schema(own.schema, index));
    }
    return inside;
}
