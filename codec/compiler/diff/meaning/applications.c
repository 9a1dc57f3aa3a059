/* Which schemas apply to one value, and when. */
#include "diff/meaning/meaning.h"

typedef struct gathering {
    view *seen;
    application_list found;
    plw_map positions; /* From a schema to its index in `found`. */
} gathering;

static void add_application(gathering *out, const application *added, const formula *when) {
    plw_str key = PLW_KEY_OF(added->schema);
    size_t *index = plw_map_get(&out->positions, key);
    if (index) {
        out->found.items[*index].when = f_or(out->found.items[*index].when, when);
        return;
    }
    index = NEW(size_t);
    *index = out->found.count;
    map_put(&out->positions, key, index);
    PUSH(out->found, ((application){added->schema, when}));
}

static void gather(gathering *out, const plw_schema *subschema, const formula *when) {
    if (!subschema)
        return;
    application_list below = applications_of(view_below(out->seen, subschema), subschema);
    for (size_t i = 0; i < below.count; i++)
        add_application(out, &below.items[i], f_and(when, below.items[i].when));
}

static void gather_branches(gathering *out, const plw_choice *choice) {
    for (size_t i = 0; i < choice->count; i++)
        gather(out, choice->branches[i], submeaning(out->seen, choice->branches[i]));
}

static application_list find_applications(view *seen, const plw_schema *schema) {
    gathering out = {.seen = seen};
    PUSH(out.found, ((application){schema, f_true()}));
    gather(&out, schema->ref, f_true());
    for (size_t i = 0; i < schema->all_of_count; i++)
        gather(&out, schema->all_of[i], f_true());
    gather_branches(&out, &schema->any_of);
    gather_branches(&out, &schema->one_of);
    if (schema->condition) {
        gather(&out, schema->condition, meaning_of(schema->condition));
        gather(&out, schema->then, meaning_of(schema->condition));
        gather(&out, schema->otherwise, f_not(meaning_of(schema->condition)));
    }
    for (size_t i = 0; i < schema->dependency_count; i++)
        gather(&out, schema->dependencies[i].schema, f_has(schema->dependencies[i].name));
    plw_map_free(&out.positions);
    return out.found;
}

application_list applications_of(view *seen, const plw_schema *schema) {
    static plw_map *known;
    pool_cache(&known);
    uintptr_t key[] = {(uintptr_t)schema, (uintptr_t)seen, seen ? seen->family->revision : 0};
    application_list *found = plw_map_get(known, PLW_KEY_OF(key));
    if (!found) {
        found = NEW(application_list);
        *found = find_applications(seen, schema);
        pool_map_put(known, PLW_KEY_OF(key), found);
    }
    return *found;
}
