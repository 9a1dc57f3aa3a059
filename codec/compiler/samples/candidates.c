/* Varies one place of a simple valid value at a time. */
#include "samples/search.h"

#include <string.h>

/* Marks the place to vary in a text. JSON never holds this byte. */
#define HOLE "\x01"
/* Past this many bytes of candidates, or steps of the search, the places that are left get one
 * value each. */
#define MOST_BYTES ((size_t)32 << 20)
#define MOST_EFFORT 2000000
/* Those limits are for one type. Once all together have had so many, each gets only a share. */
#define FULL_SHARES 4
#define LATER_SHARE 1024
/* Once all types together have had so many bytes, a definition also leaves out what an earlier type
 * has varied. Definitions that all lead to each other would take quadratic room. */
#define BYTES_WITH_REPEATS ((size_t)8 << 20)
/* Places below this are varied level by level. Otherwise the first way into a web of definitions
 * would lead through all of them, and each sample would carry that whole way. */
#define DEPTH_FIRST 6

typedef struct place {
    const char *frame; /* The whole text, with a HOLE. */
    unsigned depth;
} place;

typedef struct task {
    schema_list schemas;
    place at;
} task;

typedef struct sampler {
    const plw_map *covered;
    plw_map *varied; /* By view. */
    plw_map *varied_by_any;
    bool spares_repeats;
    /* Members that spoil the object around them. A view is varied once, so they wait for another
     * branch to offer a better place. */
    LIST(task) postponed;
    sample_list found;
    size_t bytes;
    size_t effort; /* The search's, when this began. */
    size_t share;
    unsigned depth; /* Deeper places are postponed too. */
} sampler;

static const char *fill(const char *frame, const char *text) {
    const char *hole = strchr(frame, HOLE[0]);
    size_t before = (size_t)(hole - frame);
    size_t size = strlen(text);
    size_t after = strlen(hole + 1);
    char *whole = pool_alloc(before + size + after + 1);
    memcpy(whole, frame, before);
    memcpy(whole + before, text, size + 1);
    memcpy(whole + before + size, hole + 1, after + 1);
    return whole;
}

static void offer(sampler *state, place at, const char *text) {
    if (!text)
        return;
    PUSH(state->found, fill(at.frame, text));
    state->bytes += strlen(at.frame) + strlen(text);
}

static bool is_spent(const sampler *state) {
    return state->bytes > MOST_BYTES / state->share ||
           search_effort() - state->effort > MOST_EFFORT / state->share;
}

static place inside(place at, const char *container) {
    return (place){fill(at.frame, container), at.depth + 1};
}

static const plw_schema *wanting_type(unsigned types, uint64_t items) {
    return wanting((plw_schema){.refused_types = PLW_TYPE_ANY & ~types, .item_count.min = items});
}

static void vary(sampler *state, schema_list schemas, place at);

static void break_contains(sampler *state, view array, const plw_schema *part, place at) {
    const plw_schema *other = wanting_not(part->contains);
    plw_count_rule rule = part->contains_count;
    const uint64_t matches[] = {rule.min - 1, rule.has_max ? rule.max + 1 : UINT64_MAX};
    bool lossy;
    uint64_t fewest = view_rules(array, &lossy).item_count.min;
    for (size_t i = 0; i < COUNT_OF(matches); i++) {
        const char *text = matches[i] <= MAX_DEPTH && fewest <= MAX_DEPTH ? "[]" : NULL;
        for (size_t k = 0; text && (k < matches[i] || k < fewest); k++) {
            goal item = {.schemas = view_item_schemas(array, k)};
            sample_list values =
                several(goal_with(item, k < matches[i] ? part->contains : other).schemas, k + 1);
            text = values.count ? with_item(text, k, values.items[values.count - 1]) : NULL;
        }
        offer(state, at, text);
    }
}

/* Where to vary item `index` of `base`: behind all others if `contains` may need the one there. */
static size_t free_index(view array, plw_count_rule rule, const char *base, size_t index) {
    size_t count = parsed(base)->count;
    bool may_append = index == view_prefix_count(array) && (!rule.has_max || count < rule.max);
    for (size_t i = 0; may_append && i < array.parts.count; i++)
        if (array.parts.items[i]->contains && !array.parts.items[i]->unique_items)
            return count;
    return index;
}

static void vary_array(sampler *state, goal wanted, view array, plw_count_rule rule, place at) {
    if (rule.min > 0)
        offer(state, at, build_array(array, rule.min - 1));
    const char *longest = rule.has_max ? build_array(array, rule.max) : NULL;
    const char *too_long = longest ? build_array(array, rule.max + 1) : NULL;
    offer(state, at, longest);
    offer(state, at, too_long);
    const char *base = build_array(array, rule.min);
    for (size_t i = 0; i <= view_prefix_count(array) && i < MOST_ELEMENTS; i++) {
        goal longer = goal_with(wanted, wanting_type(PLW_TYPE_ARRAY, i + 1));
        const char *text = reach(&longer);
        base = text ? text : base;
        if (base && i <= parsed(base)->count)
            vary(state, view_item_schemas(text ? goal_view(longer) : array, i),
                 inside(at, with_item(base, free_index(array, rule, base, i), HOLE)));
    }
    for (size_t i = 0; i < array.parts.count; i++) {
        const plw_schema *part = array.parts.items[i];
        const plw_value *items = base ? parsed(base) : NULL;
        if (part->unique_items && items && items->count)
            offer(state, at,
                  with_item(base, items->count > 1 ? items->count - 1 : 1, compact(items->items)));
        if (part->contains)
            break_contains(state, array, part, at);
    }
}

static void omit_each(sampler *state, const char *text, const plw_value *except, place at) {
    const plw_value *object = parsed(text);
    for (size_t i = 0; i < object->count && !is_spent(state); i++)
        if (!plw_value_member(except, object->items[i].name))
            offer(state, at, with_member(text, object->items[i].name, NULL));
}

/* A member may bring others along, and then the object around it is searched for anew. */
static void vary_member(sampler *state, goal wanted, view object, const char *base, plw_str name,
                        place at) {
    schema_list schemas = view_member_schemas(object, name);
    const char *value = view_requires(object, name) ? NULL : simplest(schemas);
    if (value && !is_spent(state) && !meets(wanted, with_member(base, name, value))) {
        goal fuller = goal_with(wanted, wanting_member(name));
        const char *text = reach(&fuller);
        if (!text) {
            PUSH(state->postponed, ((task){schemas, inside(at, with_member(base, name, HOLE))}));
            return;
        }
        omit_each(state, text, parsed(base), at);
        schemas = view_member_schemas(goal_view(fuller), name);
        base = text;
    }
    vary(state, schemas, inside(at, with_member(base, name, HOLE)));
}

static void break_names(sampler *state, view object, const plw_schema *rule, const char *base,
                        place at) {
    goal bad = goal_with(
        (goal){0},
        wanting((plw_schema){.refused_types = PLW_TYPE_ANY & ~PLW_TYPE_STRING, .negated = rule}));
    bool lossy;
    plw_schema rules = view_rules(view_of((schema_list){&rule, 1}), &lossy);
    sample_list names = several(bad.schemas, 1);
    add_scalar_candidates(&names, &rules);
    for (size_t i = 0; i < names.count; i++) {
        const plw_value *name = parsed(names.items[i]);
        const char *value = simplest(view_member_schemas(object, name->text));
        if (name->kind == PLW_STRING && value)
            offer(state, at, with_member(base, name->text, value));
    }
}

static void vary_object(sampler *state, goal wanted, view object, plw_count_rule rule, place at) {
    goal plain = goal_with(wanted, wanting_type(PLW_TYPE_OBJECT, 0));
    const char *base = reach(&plain);
    name_list names = view_member_names(object);
    size_t patterns = 0;
    if (!base)
        return;
    offer(state, at, base);
    offer(state, at, build_object(object, names.count));
    omit_each(state, base, NULL, at);
    if (rule.has_max && rule.max < MOST_ELEMENTS)
        offer(state, at, build_object(object, rule.max + 1));
    for (size_t i = 0; i < object.parts.count; i++) {
        const plw_schema *part = object.parts.items[i];
        patterns += part->pattern_property_count;
        for (size_t k = 0; k < part->dependency_count; k++)
            PUSH(names, part->dependencies[k].name);
        if (part->property_names)
            break_names(state, object, part->property_names, base, at);
    }
    name_list others = other_names(object, patterns ? patterns : 1);
    for (size_t i = 0; i < others.count; i++)
        PUSH(names, others.items[i]);
    if (patterns)
        PUSH(names, PLW_STR("unknown"));
    for (size_t i = 0; i < names.count; i++)
        vary_member(state, plain, object, base, names.items[i], at);
}

static void offer_listed(sampler *state, place at, const plw_value *list) {
    for (size_t i = 0; list && list->kind == PLW_ARRAY && i < list->count; i++)
        offer(state, at, compact(&list->items[i]));
}

static void vary_settled(sampler *state, goal wanted, place at) {
    offer(state, at, reach(&wanted));
    view subject = goal_view(wanted);
    bool lossy;
    plw_schema rules = view_rules(subject, &lossy);
    sample_list scalars = {0};
    for (size_t i = 0; i < subject.parts.count; i++) {
        const plw_schema *part = subject.parts.items[i];
        offer_listed(state, at, member(node_of(part)->value, "examples"));
        offer_listed(state, at, part->allowed);
    }
    add_scalar_candidates(&scalars, &rules);
    for (size_t i = 0; i < scalars.count; i++)
        offer(state, at, scalars.items[i]);
    offer(state, at, "{}");
    offer(state, at, "[]");
    if (subject.types & PLW_TYPE_ARRAY)
        vary_array(state, wanted, subject, rules.item_count, at);
    if (subject.types & PLW_TYPE_OBJECT)
        vary_object(state, wanted, subject, rules.member_count, at);
}

/* The view without its `not` and its `oneOf`, so that a value can be made to break just those. */
static goal loosened(view subject) {
    goal plain = {0};
    for (size_t i = 0; i < subject.parts.count; i++) {
        plw_schema own = *subject.parts.items[i];
        own.refused_types = PLW_TYPE_ANY & ~subject.types;
        own.ref = own.negated = NULL;
        own.all_of_count = own.one_of.count = 0;
        PUSH(plain.schemas, wanting(own));
    }
    return plain;
}

static void offer_reaching(sampler *state, goal wanted, place at) {
    offer(state, at, reach(&wanted));
}

static void vary_goal(sampler *state, goal wanted, schema_list fresh, place at);

static void vary_adding(sampler *state, goal wanted, const plw_schema *more, place at) {
    goal wider = goal_with(wanted, more);
    size_t known = conjuncts(wanted.schemas.items, wanted.schemas.count).count;
    schema_list all = conjuncts(wider.schemas.items, wider.schemas.count);
    vary_goal(state, wider, (schema_list){all.items + known, all.count - known}, at);
}

static void vary_choice(sampler *state, goal wanted, const plw_choice *choice, bool exclusive,
                        place at) {
    for (size_t i = 0; i < choice->count; i++)
        vary_adding(state, goal_choosing(wanted, choice, NULL), choice->branches[i], at);
    for (size_t i = 1; exclusive && !choice->tag_required && i < choice->count; i++) {
        goal both = goal_with(loosened(goal_view(wanted)), choice->branches[i - 1]);
        offer_reaching(state, goal_with(both, choice->branches[i]), at);
    }
}

/* Takes each way of each fork among the `fresh` schemas. The other forks are left to the search,
 * so that their numbers add up and do not multiply. */
static void vary_goal(sampler *state, goal wanted, schema_list fresh, place at) {
    bool forked = false;
    if (is_spent(state) || goal_view(wanted).types == 0)
        return;
    for (size_t i = 0; i < fresh.count; i++) {
        const plw_schema *part = fresh.items[i];
        forked |= part->any_of.count || part->one_of.count;
        vary_choice(state, wanted, &part->one_of, true, at);
        vary_choice(state, wanted, &part->any_of, false, at);
        if (part->then)
            vary_adding(state, goal_with(wanted, part->condition), part->then, at);
        if (part->otherwise)
            vary_adding(state, goal_with(wanted, wanting_not(part->condition)), part->otherwise,
                        at);
        for (size_t k = 0; k < part->dependency_count; k++)
            if (part->dependencies[k].schema)
                vary_adding(state, goal_with(wanted, wanting_member(part->dependencies[k].name)),
                            part->dependencies[k].schema, at);
        if (part->negated)
            offer_reaching(state, goal_with(loosened(goal_view(wanted)), part->negated), at);
    }
    if (!forked)
        vary_settled(state, wanted, at);
}

static void vary(sampler *state, schema_list schemas, place at) {
    view subject = view_of(schemas);
    if (subject.parts.count == 0) {
        offer(state, at, "{\"any\":[1.5,\"text\",null]}");
        offer(state, at, schemas.count ? "null" : NULL);
        return;
    }
    if (at.depth > state->depth) {
        PUSH(state->postponed, ((task){schemas, at}));
        return;
    }
    /* Where no value is valid, any shows that. */
    offer(state, at, simplest(schemas) ? simplest(schemas) : "null");
    plw_str key = view_key(subject);
    bool is_covered = at.depth > 0 && state->covered &&
                      (plw_map_get(state->covered, key) ||
                       (state->spares_repeats && plw_map_get(state->varied_by_any, key)));
    if (at.depth >= MAX_DEPTH || is_covered || !pool_map_add(state->varied, key))
        return;
    vary_goal(state, (goal){.schemas = schemas}, conjuncts(schemas.items, schemas.count), at);
    if (!is_spent(state))
        pool_map_add(state->varied_by_any, key);
}

sample_list sample_candidates(const plw_schema *schema, const plw_map *covered, bool *cut_short) {
    static size_t bytes_so_far;
    static plw_map *varied_by_any;
    pool_own(&bytes_so_far, sizeof bytes_so_far);
    pool_cache(&varied_by_any);
    sampler state = {.covered = covered,
                     .varied = pool_map(),
                     .varied_by_any = varied_by_any,
                     .spares_repeats = bytes_so_far > BYTES_WITH_REPEATS,
                     .effort = search_effort()};
    bool is_lean =
        bytes_so_far / FULL_SHARES > MOST_BYTES || state.effort / FULL_SHARES > MOST_EFFORT;
    state.share = is_lean ? LATER_SHARE : 1;
    state.depth = DEPTH_FIRST;
    vary(&state, (schema_list){&schema, 1}, (place){HOLE, 0});
    for (size_t i = 0; i < state.postponed.count; i++) {
        task next = state.postponed.items[i];
        state.depth = next.at.depth > DEPTH_FIRST ? next.at.depth : DEPTH_FIRST;
        vary(&state, next.schemas, next.at);
    }
    *cut_short = is_spent(&state);
    bytes_so_far += state.bytes;
    return state.found;
}

plw_map *views_of_entries(const source *input) {
    plw_map *keys = pool_map();
    for (size_t i = 0; i < input->entries.count; i++)
        pool_map_add(keys, view_key(view_of((schema_list){&input->entries.items[i].schema, 1})));
    return keys;
}
