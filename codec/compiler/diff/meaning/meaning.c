#include "diff/meaning/meaning.h"

#include "diff/meaning/twins.h"

#include <string.h>

/* Schemas inside one another that are worked out at once. Deeper ones wait until they matter. */
#define EAGER_DEPTH 100

static unsigned depth;

static const formula *work_out(void *context) {
    view *seen = context;
    check_list checks = checks_of(seen->family ? seen : NULL, seen->schema);
    formula_list parts = {NEW_ARRAY(const formula *, checks.count), checks.count};
    for (size_t i = 0; i < checks.count; i++)
        parts.items[i] = checks.items[i].holds;
    return f_or(f_all(parts), f_any(seen->exemptions));
}

static const formula *meaning_of_view(view *seen) {
    size_t revision = seen->family ? seen->family->revision : 0;
    if (seen->meaning && seen->revision == revision)
        return seen->meaning;
    seen->revision = revision;
    seen->meaning = f_later(work_out, seen);
    if (depth < EAGER_DEPTH) {
        depth++;
        seen->meaning = expansion_of(seen->meaning);
        depth--;
    }
    return seen->meaning;
}

const formula *meaning_of(const plw_schema *schema) {
    static plw_map *plain_views;
    pool_cache(&plain_views);
    schema = first_twin(schema);
    view *plain = plw_map_get(plain_views, PLW_KEY_OF(schema));
    if (!plain) {
        plain = NEW(view);
        plain->schema = schema;
        pool_map_put(plain_views, PLW_KEY_OF(schema), plain);
    }
    return meaning_of_view(plain);
}

const formula *meaning_in(view *seen, const plw_schema *schema) {
    return seen ? meaning_of_view(seen) : meaning_of(schema);
}

const formula *submeaning(view *parent, const plw_schema *subschema) {
    return subschema ? meaning_in(view_below(parent, subschema), subschema) : f_true();
}

static view *add_view(view_family *family, view *parent, const plw_schema *schema) {
    view *added = NEW(view);
    *added = (view){.schema = schema, .family = family, .parent = parent};
    if (!plw_map_get(family->first_views, PLW_KEY_OF(schema)))
        pool_map_put(family->first_views, PLW_KEY_OF(schema), added);
    return added;
}

view *view_new(const plw_schema *root) {
    view_family *family = NEW(view_family);
    family->first_views = pool_map();
    return add_view(family, NULL, root);
}

view *view_below(view *parent, const plw_schema *subschema) {
    if (!parent)
        return NULL;
    for (size_t i = 0; i < parent->children.count; i++)
        if (parent->children.items[i]->schema == subschema)
            return parent->children.items[i];
    for (view *ancestor = parent; ancestor; ancestor = ancestor->parent)
        if (ancestor->schema == subschema)
            return ancestor;
    view_family *family = parent->family;
    return family->shares_views ? plw_map_get(family->first_views, PLW_KEY_OF(subschema)) : NULL;
}

view *view_add_below(view *parent, const plw_schema *subschema) {
    view *below = view_below(parent, subschema);
    if (!below) {
        below = add_view(parent->family, parent, subschema);
        PUSH(parent->children, below);
    }
    return below;
}

const formula *waived_names(const view *seen, const char *word) {
    value_list names = {0};
    for (size_t i = 0; seen && i < seen->waivers.count; i++) {
        waiver each = seen->waivers.items[i];
        if (each.for_one_member && strcmp(each.keyword, word) == 0)
            PUSH(names, name_value(each.name));
    }
    return f_among(names);
}
