/* Puts arrays and objects together from the simplest values of their parts. */
#include "samples/search.h"

#include "pattern/pattern.h"

#include <string.h>

static void add_member(buffer *members, plw_str name, const char *value) {
    buffer_join(members, ",", quoted(name));
    buffer_char(members, ':');
    buffer_puts(members, value);
}

static const char *unused_value(schema_list schemas, plw_map *used, size_t count) {
    sample_list values = several(schemas, count);
    for (size_t i = 0; i < values.count; i++)
        if (pool_map_add(used, plw_str_from(values.items[i])))
            return values.items[i];
    return NULL;
}

/* The items that `contains` asks for take the first places that can have them. */
static const char *next_item(view array, size_t index, uint64_t *matched, plw_map *used,
                             size_t count) {
    schema_list plain = view_item_schemas(array, index);
    for (size_t i = 0; i < array.parts.count && plain.count == 0; i++)
        if (array.parts.items[i]->unevaluated_items && !array.parts.items[i]->contains)
            PUSH(plain, array.parts.items[i]->unevaluated_items);
    for (size_t i = 0; i < array.parts.count; i++) {
        const plw_schema *part = array.parts.items[i];
        if (matched[i] >= part->contains_count.min)
            continue;
        schema_list both = goal_with((goal){.schemas = plain}, part->contains).schemas;
        const char *text = used ? unused_value(both, used, count) : simplest(both);
        matched[i] += text != NULL;
        if (text)
            return text;
    }
    return used ? unused_value(plain, used, count) : simplest(plain);
}

const char *build_array(view array, uint64_t count) {
    uint64_t *matched = NEW_ARRAY(uint64_t, array.parts.count);
    plw_map *used = NULL;
    buffer items = {0};
    for (size_t i = 0; i < array.parts.count; i++)
        if (array.parts.items[i]->unique_items && !used)
            used = pool_map();
    if (count > MOST_ELEMENTS)
        return NULL;
    sample_list chosen = {0};
    for (size_t i = 0, size = 0; i < count; i++) {
        const char *item = next_item(array, i, matched, used, (size_t)count);
        if (!item || size > LONGEST_TEXT)
            return NULL;
        size += strlen(item) + 1;
        PUSH(chosen, item);
    }
    for (size_t i = 0; i < count; i++)
        buffer_join(&items, ",", chosen.items[i]);
    return format("[%s]", buffer_text(&items));
}

/* Its data is NULL if there is none. */
static plw_str matching_name(const plw_pattern *pattern, size_t min_length) {
    static plw_map *known;
    uintptr_t key[] = {(uintptr_t)pattern, min_length};
    pool_cache(&known);
    plw_str *name = plw_map_get(known, PLW_KEY_OF(key));
    if (!name) {
        pool_map_put(known, PLW_KEY_OF(key), name = NEW(plw_str));
        pattern_example(pattern, true, min_length, name);
    }
    return *name;
}

name_list other_names(view object, size_t count) {
    static const plw_value unwritten = {.kind = PLW_OBJECT};
    static const node strings = {.schema.refused_types = PLW_TYPE_ANY & ~PLW_TYPE_STRING,
                                 .value = &unwritten,
                                 .types = PLW_TYPE_STRING};
    name_list declared = view_member_names(object);
    plw_map *taken = pool_map();
    name_list names = {0};
    schema_list rules = {0};
    for (size_t i = 0; i < declared.count; i++)
        pool_map_add(taken, declared.items[i]);
    for (size_t i = 0; i < object.parts.count; i++) {
        const plw_schema *part = object.parts.items[i];
        size_t patterns = part->pattern_property_count;
        if (part->property_names)
            PUSH(rules, part->property_names);
        for (size_t k = 0; k < patterns * count && names.count < count; k++) {
            plw_str name =
                matching_name(part->pattern_properties[k % patterns].pattern, k / patterns + 1);
            if (name.data && pool_map_add(taken, name))
                PUSH(names, name);
        }
    }
    if (rules.count) {
        PUSH(rules, &strings.schema);
        sample_list texts = several(rules, count + declared.count);
        for (size_t i = 0; i < texts.count && names.count < count; i++)
            if (pool_map_add(taken, parsed(texts.items[i])->text))
                PUSH(names, parsed(texts.items[i])->text);
    }
    for (size_t serial = 0; names.count < count; serial++) {
        plw_str name = plw_str_from(serial ? format("unknown%zu", serial) : "unknown");
        if (pool_map_add(taken, name))
            PUSH(names, name);
    }
    return names;
}

static void choose(view object, plw_map *chosen, name_list *order, plw_str name) {
    if (!pool_map_add(chosen, name))
        return;
    PUSH(*order, name);
    for (size_t i = 0; i < object.parts.count; i++) {
        const plw_schema *part = object.parts.items[i];
        for (const plw_dependency *needs = part->dependencies;
             needs < part->dependencies + part->dependency_count; needs++)
            for (size_t k = 0; plw_str_equal(needs->name, name) && k < needs->required_count; k++)
                choose(object, chosen, order, needs->required[k]);
    }
}

static const char *member_value(view object, plw_str name) {
    schema_list schemas = view_member_schemas(object, name);
    for (size_t i = 0; i < object.parts.count && schemas.count == 0; i++)
        if (object.parts.items[i]->unevaluated_properties)
            PUSH(schemas, object.parts.items[i]->unevaluated_properties);
    return simplest(schemas);
}

const char *build_object(view object, uint64_t count) {
    name_list declared = view_member_names(object);
    plw_map *chosen = pool_map();
    name_list order = {0};
    buffer members = {0};
    if (count > MOST_ELEMENTS)
        return NULL;
    for (size_t i = 0; i < declared.count; i++)
        if (view_requires(object, declared.items[i]))
            choose(object, chosen, &order, declared.items[i]);
    for (size_t i = 0; i < declared.count && order.count < count; i++)
        if (member_value(object, declared.items[i]))
            choose(object, chosen, &order, declared.items[i]);
    name_list others =
        order.count < count ? other_names(object, (size_t)count - order.count) : (name_list){0};
    for (size_t i = 0; i < others.count; i++)
        choose(object, chosen, &order, others.items[i]);

    /* The declared ones in their own order, and then the others. */
    for (size_t i = 0; i < declared.count + order.count; i++) {
        plw_str name = i < declared.count ? declared.items[i] : order.items[i - declared.count];
        if (!plw_map_get(chosen, name))
            continue;
        plw_map_remove(chosen, name);
        const char *value = member_value(object, name);
        if (!value || members.size > LONGEST_TEXT)
            return NULL;
        add_member(&members, name, value);
    }
    return format("{%s}", buffer_text(&members));
}
