/* From a place to those inside it. Which schemas apply to a member depends on which branches its
 * object takes, so a step is a distinction of cases. */
#include "diff/logic/language.h"
#include "diff/meaning/places.h"
#include "diff/meaning/twins.h"
#include "pattern/pattern.h"

/* With more conditions than this, the cases within a case wait until the solver gets there. */
#define FEW_CONDITIONS 2
#define MAX_REGIONS 64

/* A schema for the inner place. */
typedef struct part {
    side whose;
    const plw_schema *schema;
    const formula *when;
} part;

typedef LIST(part) part_list;

typedef struct walk {
    const place *outer;
    step_kind step;
    /* For a step to unnamed members: which of them, and a name that is as good as any. */
    const formula *names;
    plw_str example;
    stepping how;
    const plw_pattern *matched; /* In place of the example: the one pattern that is known. */
} walk;

typedef struct cases {
    const walk *way;
    side_schemas certain;
    part_list open;
} cases;

/* A schema that applies only to the values that satisfy it, as that of `contains` does. */
static const plw_schema *where_it_fits(const plw_schema *schema) {
    static plw_map *known;
    pool_cache(&known);
    node *wrapper = plw_map_get(known, PLW_KEY_OF(schema));
    if (!wrapper) {
        wrapper = NEW(node);
        *wrapper = *node_of(schema);
        wrapper->schema = (plw_schema){.condition = schema, .then = schema};
        wrapper->types = PLW_TYPE_ANY;
        pool_map_put(known, PLW_KEY_OF(schema), wrapper);
    }
    return &wrapper->schema;
}

/* An `unevaluated` keyword counts for what no schema below it could take. */
static bool may_be_evaluated(const plw_schema *schema, const walk *way) {
    application_list below = applications_of(NULL, schema);
    for (size_t i = 0; i < below.count; i++) {
        const plw_schema *own = below.items[i].schema;
        if (way->step.container == PLW_ARRAY ? item_schema(own, way->step.index) != NULL
                                             : way->step.name && property_schema(own, way->example))
            return true;
    }
    return false;
}

/* Stands for the names that match no pattern. */
static const plw_pattern of_no_schema;

static bool declares_members(const plw_schema *schema) {
    schema_list parts = conjuncts(&schema, 1);
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i]->property_count || parts.items[i]->required_count)
            return true;
    return false;
}

/* For names that match one pattern, and any of the others. */
static void add_matched_schemas(schema_list *out, const plw_schema *object, side whose,
                                const walk *way) {
    const plw_pattern_property *all = object->pattern_properties;
    const plw_schema *own = NULL;
    for (size_t i = 0; i < object->pattern_property_count; i++)
        own = all[i].pattern == way->matched ? all[i].schema : own;
    if (own)
        PUSH(*out, own);
    else if (object->additional &&
             (whose == SENDER || !object->pattern_property_count || way->matched == &of_no_schema))
        PUSH(*out, object->additional);
    for (size_t i = 0; way->how.pools_patterns && i < object->pattern_property_count; i++)
        if (all[i].schema != own && (!own || declares_members(own)))
            PUSH(*out, where_it_fits(all[i].schema));
}

static schema_list schemas_inside(const plw_schema *schema, side whose, const walk *way) {
    schema_list found = {0};
    bool is_array = way->step.container == PLW_ARRAY;
    const plw_schema *rest = is_array ? schema->unevaluated_items : schema->unevaluated_properties;
    if (is_array && item_schema(schema, way->step.index))
        PUSH(found, item_schema(schema, way->step.index));
    if (is_array && schema->contains)
        PUSH(found, where_it_fits(schema->contains));
    if (way->matched) {
        add_matched_schemas(&found, schema, whose, way);
    } else if (!is_array) {
        plw_schema unnamed = *schema;
        unnamed.property_count = 0;
        add_member_schemas(&found, way->step.name ? schema : &unnamed, way->example);
    }
    if (rest && !may_be_evaluated(schema, way))
        PUSH(found, where_it_fits(rest));
    return found;
}

static bool is_always_sent(const place *at, plw_str name) {
    for (size_t i = 0; i < at->applying[SENDER].count; i++)
        if (at->applying[SENDER].items[i].when == f_true() &&
            is_required(at->applying[SENDER].items[i].schema, name))
            return true;
    return false;
}

/* An `if` seldom requires its tag itself. Saying so here shows which conditions exclude others. */
static const formula *condition_at(const walk *way, const formula *when) {
    when = for_kind(when, way->step.container);
    formula_list parts = conjuncts_of(when);
    for (size_t i = 0; i < parts.count; i++)
        if (confinement(parts.items[i]) && is_always_sent(way->outer, parts.items[i]->name->text))
            when = f_and(when, f_has(parts.items[i]->name->text));
    return when;
}

/* Branches that overlap often repeat a member, and each repetition would double the cases. */
static void add_part(part_list *parts, part added) {
    for (size_t i = 0; i < parts->count; i++) {
        part *same = &parts->items[i];
        if (same->whose == added.whose && first_twin(same->schema) == first_twin(added.schema) &&
            !tags_differ(same->when, added.when)) {
            same->when = f_or(same->when, added.when);
            return;
        }
    }
    PUSH(*parts, added);
}

static part_list parts_of(const walk *way) {
    part_list parts = {0};
    for (side whose = 0; whose < SIDE_COUNT; whose++) {
        application_list applying = way->outer->applying[whose];
        for (size_t i = 0; i < applying.count; i++) {
            schema_list inside = schemas_inside(applying.items[i].schema, whose, way);
            for (size_t k = 0; k < inside.count; k++)
                if (possible_types(inside.items[k]) & (PLW_TYPE_OBJECT | PLW_TYPE_ARRAY))
                    add_part(&parts, (part){whose, inside.items[k],
                                            condition_at(way, applying.items[i].when)});
        }
    }
    return parts;
}

static const formula *step_formula(const walk *way, side_schemas schemas) {
    step_kind step = way->step;
    if (schemas.of[SENDER].count == 0)
        return f_false();
    const formula *inner = way->how.inside(way->how.user, step, place_of(schemas));
    if (step.container == PLW_OBJECT)
        return step.name ? f_member(step.name->text, inner) : f_members(way->names, inner);
    return step.index < way->outer->prefix_count ? f_item(step.index, inner)
                                                 : f_items(step.index, inner, 1);
}

/* The cases that are left when `condition` is the first of the open ones to hold, at `index`. */
static cases *cases_given(const cases *all, size_t index, const formula *condition) {
    cases *left = NEW(cases);
    left->way = all->way;
    for (side whose = 0; whose < SIDE_COUNT; whose++)
        for (size_t i = 0; i < all->certain.of[whose].count; i++)
            PUSH(left->certain.of[whose], all->certain.of[whose].items[i]);
    for (size_t i = index; i < all->open.count; i++) {
        part each = all->open.items[i];
        if (each.when == condition)
            PUSH(left->certain.of[each.whose], each.schema);
        else if (each.when != f_not(condition) && !tags_differ(condition, each.when))
            PUSH(left->open, each);
    }
    return left;
}

static const formula *first_to_hold(const formula *condition, formula_list earlier) {
    formula_list rivals = {0};
    for (size_t i = 0; i < earlier.count; i++) {
        if (earlier.items[i] == condition)
            return f_false();
        if (!tags_differ(condition, earlier.items[i]))
            PUSH(rivals, earlier.items[i]);
    }
    return f_unless(condition, f_any(rivals));
}

static const formula *distinguish(void *context) {
    const cases *all = context;
    formula_list found = {0};
    formula_list earlier = {0};
    for (size_t i = 0; i < all->open.count; i++) {
        const formula *condition = all->open.items[i].when;
        const formula *is_first = first_to_hold(condition, earlier);
        if (is_first == f_false())
            continue;
        cases *left = cases_given(all, i, condition);
        PUSH(found, f_and(is_first, left->open.count > FEW_CONDITIONS ? f_later(distinguish, left)
                                                                      : distinguish(left)));
        PUSH(earlier, condition);
    }
    PUSH(found, f_unless(step_formula(all->way, all->certain), f_any(earlier)));
    return f_any(found);
}

static const formula *pair_step(const walk *way, const part *sender, const part *receiver) {
    side_schemas pair = {0};
    PUSH(pair.of[SENDER], sender->schema);
    if (receiver)
        PUSH(pair.of[RECEIVER], receiver->schema);
    return step_formula(way, pair);
}

static const formula *in_pairs(const walk *way, part_list parts) {
    formula_list found = {0};
    for (size_t i = 0; i < parts.count && parts.items[i].whose == SENDER; i++) {
        const part *own = &parts.items[i];
        formula_list with_each = {0};
        PUSH(with_each, f_and(own->when, pair_step(way, own, NULL)));
        for (const part *other = own; other < parts.items + parts.count; other++)
            if (other->whose == RECEIVER && !tags_differ(own->when, other->when))
                PUSH(with_each, f_implies(other->when, pair_step(way, own, other)));
        PUSH(found, f_all(with_each));
    }
    return f_any(found);
}

static const formula *walk_formula(walk given) {
    walk *way = NEW(walk);
    *way = given;
    cases all = {.way = way, .open = parts_of(way)};
    if (way->how.in_pairs)
        return in_pairs(way, all.open);
    return f_and(f_kind(way->step.container), distinguish(cases_given(&all, 0, f_true())));
}

const formula *some_step(const place *outer, step_kind step, stepping how) {
    return walk_formula(
        (walk){outer, step, NULL, step.name ? step.name->text : PLW_STR(""), how, NULL});
}

/* Names that match the same patterns. */
typedef struct region {
    const plw_pattern *texts;
    const formula *names;
    plw_str example;
} region;

typedef LIST(region) region_list;

/* The result is empty if there are too many, or an automaton is too large. */
static region_list divided(region_list regions, const plw_pattern *pattern) {
    region_list finer = {0};
    for (size_t i = 0; i < 2 * regions.count; i++) {
        bool matching = i % 2;
        region half = regions.items[i / 2];
        half.texts = language_narrowed(half.texts, pattern, matching);
        half.names = f_and(half.names, matching ? f_pattern(pattern) : f_not(f_pattern(pattern)));
        if (!half.texts || finer.count == MAX_REGIONS)
            return (region_list){0};
        if (pattern_example(half.texts, true, 0, &half.example))
            PUSH(finer, half);
    }
    return finer;
}

typedef LIST(const plw_pattern *) pattern_list;

static pattern_list patterns_at(const place *outer) {
    pattern_list patterns = {0};
    plw_map used = {0};
    for (side whose = 0; whose < SIDE_COUNT; whose++) {
        for (size_t i = 0; i < outer->applying[whose].count; i++) {
            const plw_schema *schema = outer->applying[whose].items[i].schema;
            for (size_t k = 0; k < schema->pattern_property_count; k++)
                if (pool_map_add(&used, PLW_KEY_OF(schema->pattern_properties[k].pattern)))
                    PUSH(patterns, schema->pattern_properties[k].pattern);
        }
    }
    plw_map_free(&used);
    return patterns;
}

static const formula *some_member_step(const place *outer, stepping how) {
    const formula *unnamed = f_not(f_among(outer->names));
    pattern_list patterns = patterns_at(outer);
    step_kind step = {.container = PLW_OBJECT};
    region_list regions = {0};
    formula_list found = {0};
    PUSH(regions, ((region){language_of_all_texts(), unnamed, PLW_STR("")}));
    for (size_t i = 0; i < patterns.count; i++)
        regions = divided(regions, patterns.items[i]);
    for (size_t i = 0; i < regions.count; i++)
        PUSH(found, walk_formula((walk){outer, step, regions.items[i].names,
                                        regions.items[i].example, how, NULL}));
    if (regions.count)
        return f_any(found);

    const formula *unmatched = unnamed;
    for (size_t i = 0; i < patterns.count; i++) {
        const formula *names = f_and(unnamed, f_pattern(patterns.items[i]));
        PUSH(found, walk_formula((walk){outer, step, names, PLW_STR(""), how, patterns.items[i]}));
        unmatched = f_unless(unmatched, f_pattern(patterns.items[i]));
    }
    how.pools_patterns = false;
    PUSH(found, walk_formula((walk){outer, step, unmatched, PLW_STR(""), how, &of_no_schema}));
    return f_any(found);
}

const formula *some_unnamed_step(const place *outer, stepping how) {
    formula_list found = {0};
    PUSH(found, some_member_step(outer, how));
    for (size_t i = 0; i <= outer->prefix_count; i++)
        PUSH(found, some_step(outer, (step_kind){PLW_ARRAY, NULL, i}, how));
    return f_any(found);
}

step_kind step_to(const place *outer, const plw_value *container, size_t index) {
    plw_str name = container->items[index].name;
    if (container->kind == PLW_OBJECT)
        return (step_kind){PLW_OBJECT, declaration_at(outer, name) ? name_value(name) : NULL, 0};
    return (step_kind){PLW_ARRAY, NULL, index < outer->prefix_count ? index : outer->prefix_count};
}

const place *place_inside(const place *outer, const plw_value *container, size_t index) {
    walk way = {outer, step_to(outer, container, index), .example = container->items[index].name};
    part_list parts = parts_of(&way);
    side_schemas schemas = {0};
    for (size_t i = 0; i < parts.count; i++)
        if (holds(parts.items[i].when, container))
            PUSH(schemas.of[parts.items[i].whose], parts.items[i].schema);
    return place_of(schemas);
}
