/* Partition refinement: schemas start in one class if their own keywords are equal, and are parted
 * until those of a class also have subschemas of the same classes. A keyword that is added to the
 * validator must be compared here, and get its meaning in checks.c. */
#include "diff/meaning/twins.h"

/* Past this many signatures no schema gets a twin, and the solver has all the work. */
#define MAX_SIGNATURES 20000000

typedef struct candidate {
    const plw_schema *schema;
    LIST(const struct candidate *) subschemas;
    const struct candidate *leader; /* The first of its class. */
    const struct candidate **signature;
} candidate;

typedef LIST(candidate *) candidate_list;

static plw_map *candidates;

static void add_number(buffer *key, uint64_t number) {
    buffer_add(key, PLW_KEY_OF(number));
}

static void add_text(buffer *key, plw_str text) {
    add_number(key, text.size);
    buffer_add(key, text);
}

static void add_names(buffer *key, const plw_str *names, size_t count) {
    add_number(key, count);
    for (size_t i = 0; i < count; i++)
        add_text(key, names[i]);
}

static void write_own_keywords(buffer *key, const plw_schema *s) {
    const plw_count_rule counts[] = {s->string.length, s->item_count, s->contains_count,
                                     s->member_count};
    const plw_str texts[] = {s->number.minimum,
                             s->number.exclusive_minimum,
                             s->number.maximum,
                             s->number.exclusive_maximum,
                             s->number.multiple_of,
                             plw_str_from(s->constant ? compact(s->constant) : ""),
                             plw_str_from(s->allowed ? compact(s->allowed) : "")};
    const uint64_t numbers[] = {s->refused_types,    (uintptr_t)s->string.pattern,
                                s->unique_items,     (uintptr_t)s->string.format,
                                s->prefix_count,     s->contains_evaluates,
                                s->property_count,   s->pattern_property_count,
                                s->dependency_count, s->all_of_count,
                                s->any_of.count,     s->one_of.count};
    const plw_schema *singles[] = {s->items,      s->contains,       s->unevaluated_items,
                                   s->additional, s->property_names, s->unevaluated_properties,
                                   s->ref,        s->negated,        s->condition,
                                   s->then,       s->otherwise};
    buffer_add(key, PLW_KEY_OF(numbers));
    add_names(key, texts, COUNT_OF(texts));
    add_names(key, s->required, s->required_count);
    /* `true` and `{}` take the same values, but only the latter invites undeclared members. */
    for (size_t i = 0; i < COUNT_OF(singles); i++)
        add_number(key, singles[i] ? node_of(singles[i])->value->kind : PLW_NULL);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        const uint64_t rule[] = {counts[i].min, counts[i].has_max, counts[i].max};
        buffer_add(key, PLW_KEY_OF(rule));
    }
    for (size_t i = 0; i < s->property_count; i++) {
        add_text(key, s->properties[i].name);
        add_number(key, is_deprecated(s->properties[i].schema));
    }
    for (size_t i = 0; i < s->pattern_property_count; i++)
        add_number(key, (uintptr_t)s->pattern_properties[i].pattern);
    for (size_t i = 0; i < s->dependency_count; i++) {
        add_text(key, s->dependencies[i].name);
        add_names(key, s->dependencies[i].required, s->dependencies[i].required_count);
        add_number(key, s->dependencies[i].schema != NULL);
    }
}

static void enrol(candidate_list *all, plw_map *by_keywords, const graph *schemas) {
    buffer key = {0};
    for (size_t i = 0; i < schemas->nodes.count; i++) {
        const plw_schema *schema = &schemas->nodes.items[i]->schema;
        if (schema->ref && asserts_nothing(schema, EXCEPT_REF))
            continue;
        candidate *added = NEW(candidate);
        key.size = 0;
        write_own_keywords(&key, schema);
        if (!plw_map_get(by_keywords, buffer_str(&key)))
            pool_map_put(by_keywords, buffer_str(&key), added);
        *added =
            (candidate){.schema = schema, .leader = plw_map_get(by_keywords, buffer_str(&key))};
        pool_map_put(candidates, PLW_KEY_OF(schema), added);
        PUSH(*all, added);
    }
}

static candidate *candidate_of(const plw_schema *schema) {
    schema = dereference(schema);
    return candidates ? plw_map_get(candidates, PLW_KEY_OF(schema)) : NULL;
}

static void link_subschemas(candidate *own) {
    const schema_list lists[] = {applied_in_place(own->schema), applied_inside(own->schema)};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t k = 0; k < lists[i].count; k++)
            PUSH(own->subschemas, candidate_of(lists[i].items[k]));
    own->signature = NEW_ARRAY(const candidate *, own->subschemas.count + 1);
}

/* Returns the number of classes. */
static size_t refine(candidate_list all) {
    plw_map leaders = {0};
    for (size_t i = 0; i < all.count; i++) {
        candidate *own = all.items[i];
        own->signature[0] = own->leader;
        for (size_t k = 0; k < own->subschemas.count; k++)
            own->signature[k + 1] = own->subschemas.items[k]->leader;
    }
    for (size_t i = 0; i < all.count; i++) {
        candidate *own = all.items[i];
        plw_str key = {(const char *)own->signature,
                       (own->subschemas.count + 1) * sizeof *own->signature};
        const candidate *leader = plw_map_get(&leaders, key);
        own->leader = leader ? leader : own;
        if (!leader)
            map_put(&leaders, key, own);
    }
    size_t classes = leaders.count;
    plw_map_free(&leaders);
    return classes;
}

void find_twins(const graph *a, const graph *b) {
    candidate_list all = {0};
    plw_map *by_keywords = pool_map();
    pool_cache(&candidates);
    enrol(&all, by_keywords, a);
    enrol(&all, by_keywords, b);
    for (size_t i = 0; i < all.count; i++)
        link_subschemas(all.items[i]);
    size_t classes = by_keywords->count;
    for (size_t signatures = 0; signatures < MAX_SIGNATURES; signatures += all.count) {
        size_t before = classes;
        classes = refine(all);
        if (classes == before)
            return;
    }
    for (size_t i = 0; i < all.count; i++)
        all.items[i]->leader = all.items[i];
}

const plw_schema *first_twin(const plw_schema *schema) {
    const candidate *own = candidate_of(schema);
    return own ? own->leader->schema : schema;
}
