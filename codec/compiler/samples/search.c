/* Tries the branches of each choice in turn. A conditional is looked at only once a candidate has
 * broken it, because schemas have dozens side by side and most do not apply. */
#include "samples/search.h"

#include "pattern/pattern.h"

#include <string.h>

#define ATTEMPTS 400
#define ALTERNATIVES 4

typedef struct memory {
    const char *text;
    bool known;
    bool searching;
    size_t variety; /* How many alternatives were looked for. */
    sample_list alternatives;
} memory;

/* Nodes never change, so what is found for them holds for the whole run. */
static struct {
    plw_map *found; /* By schemas. */
    unsigned depth;
    size_t effort;
    size_t cuts; /* Searches that were given up because of those around them. */
    LIST(memory *) doubtful;
} state;

static bool satisfies(const plw_schema *schema, const plw_value *value) {
    state.effort += 1 + value->count / 8;
    return validate_value(schema, value, NULL, NULL);
}

bool meets(goal wanted, const char *text) {
    plw_arena scratch;
    plw_value value;
    plw_arena_init(&scratch);
    scratch.max_size = LONGEST_TEXT;
    bool valid = text && decode_json(&value, plw_str_from(text), &scratch, NULL) == PLW_OK;
    for (size_t i = 0; valid && i < wanted.schemas.count; i++)
        valid = satisfies(wanted.schemas.items[i], &value);
    plw_arena_free(&scratch);
    return valid;
}

size_t search_effort(void) {
    return state.effort;
}

typedef struct search {
    size_t wanted;
    sample_list found;
    goal last; /* Of the last text that was found. */
    size_t attempts;
} search;

static bool is_over(const search *run) {
    return run->found.count >= run->wanted || run->attempts > ATTEMPTS;
}

static void consider(search *run, goal wanted, const char *text) {
    if (run->found.count >= run->wanted || !meets(wanted, text))
        return;
    for (size_t i = 0; i < run->found.count; i++) {
        bool is_plain_string = text[0] == '"' && !strchr(text, '\\');
        if (is_plain_string ? strcmp(text, run->found.items[i]) == 0
                            : plw_value_equal(parsed(text), parsed(run->found.items[i])))
            return;
    }
    PUSH(run->found, text);
    run->last = wanted;
}

static void consider_all(search *run, goal wanted, sample_list texts) {
    for (size_t i = 0; i < texts.count; i++)
        consider(run, wanted, texts.items[i]);
}

static void consider_listed(search *run, goal wanted, const plw_value *list) {
    for (size_t i = 0; list && list->kind == PLW_ARRAY && i < list->count && !is_over(run); i++)
        consider(run, wanted, compact(&list->items[i]));
}

/* The view's rules, with all its patterns in one, and room for what it must contain. */
static plw_schema rules_of(view subject) {
    bool lossy;
    plw_schema rules = view_rules(subject, &lossy);
    for (size_t i = 0; lossy && rules.string.pattern && i < subject.parts.count; i++) {
        const plw_pattern *own = subject.parts.items[i]->string.pattern;
        const plw_pattern *both = own ? pattern_both(rules.string.pattern, own) : NULL;
        rules.string.pattern = both ? both : rules.string.pattern;
    }
    uint64_t contained = 0;
    for (size_t i = 0; i < subject.parts.count; i++)
        contained += subject.parts.items[i]->contains_count.min;
    if (rules.item_count.has_max && contained > rules.item_count.max)
        contained = rules.item_count.max;
    if (contained > rules.item_count.min)
        rules.item_count.min = contained;
    return rules;
}

static void explore(search *run, goal wanted);

static bool is_wanted(goal wanted, const plw_schema *schema) {
    for (size_t i = 0; i < wanted.schemas.count; i++)
        if (wanted.schemas.items[i] == schema)
            return true;
    return false;
}

static void add_if_broken(goal *fuller, const plw_schema *schema, const plw_value *value) {
    if (schema && !satisfies(schema, value) && !is_wanted(*fuller, schema))
        PUSH(fuller->schemas, schema);
}

/* Adds the branch that applies, if that is broken. Then it returns the schema that would turn the
 * condition round, unless the goal has settled that. */
static const plw_schema *mend_conditional(goal *fuller, const plw_schema *part,
                                          const plw_value *value) {
    const plw_schema *ways[] = {wanting_not(part->condition), part->condition};
    bool is_settled = is_wanted(*fuller, ways[0]) || is_wanted(*fuller, ways[1]);
    bool holds = is_settled ? is_wanted(*fuller, ways[1]) : satisfies(part->condition, value);
    size_t before = fuller->schemas.count;
    add_if_broken(fuller, holds ? part->then : part->otherwise, value);
    return fuller->schemas.count > before && !is_settled ? ways[!holds] : NULL;
}

/* Makes the conditionals and dependencies that `value` breaks a part of the goal; failing that,
 * it turns the first of those conditions round. False if it breaks none. */
static bool mend(search *run, goal wanted, view subject, const plw_value *value) {
    goal fuller = goal_with(wanted, NULL);
    const plw_schema *other_way = NULL;
    for (size_t i = 0; i < subject.parts.count; i++) {
        const plw_schema *part = subject.parts.items[i];
        const plw_schema *own = part->condition ? mend_conditional(&fuller, part, value) : NULL;
        other_way = other_way ? other_way : own;
        for (size_t k = 0; k < part->dependency_count; k++)
            if (plw_value_member(value, part->dependencies[k].name))
                add_if_broken(&fuller, part->dependencies[k].schema, value);
    }
    if (fuller.schemas.count == wanted.schemas.count)
        return false;
    explore(run, fuller);
    if (other_way)
        explore(run, goal_with(wanted, other_way));
    return true;
}

static name_list names_in(const plw_schema *schema) {
    return schema ? view_member_names(view_of((schema_list){&schema, 1})) : (name_list){0};
}

/* An `if` about a member also holds when that is absent, so without it all of them may apply. */
static void supply_discriminator(search *run, goal wanted, view object, const char *base) {
    for (size_t i = 0; i < object.parts.count; i++) {
        name_list names = names_in(object.parts.items[i]->condition);
        if (names.count == 0)
            continue;
        if (!plw_value_member(parsed(base), names.items[0]))
            explore(run, goal_with(wanted, wanting_member(names.items[0])));
        return;
    }
}

/* Changes one member at a time: to slip past `not` or another branch of a oneOf, or for variety. */
static void tweak_object(search *run, goal wanted, view object, const char *base) {
    name_list names = view_member_names(object);
    for (size_t i = 0; i <= object.parts.count; i++) {
        name_list more = i < object.parts.count ? names_in(object.parts.items[i]->negated)
                                                : other_names(object, 1);
        for (size_t k = 0; k < more.count; k++)
            PUSH(names, more.items[k]);
    }
    for (size_t i = 0; i < names.count && !is_over(run); i++, run->attempts++) {
        sample_list values =
            several(view_member_schemas(object, names.items[i]), run->wanted + ALTERNATIVES);
        for (size_t k = 0; k < values.count; k++)
            consider(run, wanted, with_member(base, names.items[i], values.items[k]));
    }
}

/* Open objects match each other's branches of a oneOf, until a member has the wrong type for one.
 */
static void spoil_rivals(search *run, goal wanted, const plw_choice *choice, const char *base) {
    static const char *const misfits[] = {"null", "1", "\"a\""};
    const plw_value *plain = parsed(base);
    for (size_t i = 0; i < choice->count && !is_over(run); i++) {
        const plw_schema *rival = choice->branches[i];
        if (is_wanted(wanted, rival) || !satisfies(rival, plain))
            continue;
        name_list names = names_in(rival);
        for (size_t k = 0; k < names.count && !is_over(run); k++, run->attempts++)
            for (size_t m = 0; m < COUNT_OF(misfits); m++)
                consider(run, wanted, with_member(base, names.items[k], misfits[m]));
    }
}

static void tweak_array(search *run, goal wanted, view array, uint64_t count) {
    for (size_t index = 0; index <= count && index < ALTERNATIVES && !is_over(run); index++) {
        const char *base = build_array(array, index < count ? count : count + 1);
        sample_list values =
            base ? several(view_item_schemas(array, index), run->wanted + ALTERNATIVES)
                 : (sample_list){0};
        for (size_t k = 0; k < values.count; k++)
            consider(run, wanted, with_item(base, index, values.items[k]));
        run->attempts++;
    }
}

static void try_candidates(search *run, goal wanted, view subject) {
    plw_schema rules = rules_of(subject);
    sample_list scalars = {0};
    for (size_t i = 0; i < subject.parts.count; i++)
        if (subject.parts.items[i]->constant || subject.parts.items[i]->allowed)
            consider_listed(run, wanted, listed_values(subject.parts.items[i]));
    if (!is_over(run) && (subject.types & ~(PLW_TYPE_ARRAY | PLW_TYPE_OBJECT)))
        add_scalar_candidates(&scalars, &rules);
    consider_all(run, wanted, scalars);
    if (is_over(run))
        return;
    const char *object =
        subject.types & PLW_TYPE_OBJECT ? build_object(subject, rules.member_count.min) : NULL;
    const char *array =
        subject.types & PLW_TYPE_ARRAY ? build_array(subject, rules.item_count.min) : NULL;
    const char *scalar = !scalars.count                    ? NULL
                         : subject.types & PLW_TYPE_STRING ? scalars.items[0]
                                                           : "1";
    consider(run, wanted, object);
    consider(run, wanted, array);
    if (object && !is_over(run))
        supply_discriminator(run, wanted, subject, object);
    const char *likeliest = object ? object : array ? array : scalar;
    if (is_over(run) || (likeliest && mend(run, wanted, subject, parsed(likeliest))))
        return;
    scalars = (sample_list){0};
    add_scalar_series(&scalars, &rules, run->wanted + ALTERNATIVES * 4);
    consider_all(run, wanted, scalars);
    if (object && !is_over(run))
        tweak_object(run, wanted, subject, object);
    for (size_t i = 0; object && run->found.count == 0 && i < wanted.decided.count; i++)
        spoil_rivals(run, wanted, wanted.decided.items[i], object);
    if (subject.types & PLW_TYPE_ARRAY)
        tweak_array(run, wanted, subject, rules.item_count.min);
}

static void explore(search *run, goal wanted) {
    if (is_over(run))
        return;
    view subject = goal_view(wanted);
    choice_list open = view_open_choices(subject);
    state.effort += 1 + subject.parts.count;
    if (subject.types == 0)
        return;
    run->attempts++;
    for (size_t i = 0; open.count && i < open.items[0]->count && !is_over(run); i++)
        explore(run, goal_choosing(wanted, open.items[0], open.items[0]->branches[i]));
    if (open.count)
        return;
    schema_list all = conjuncts(wanted.schemas.items, wanted.schemas.count);
    for (size_t i = all.count; i > 0; i--)
        consider_listed(run, wanted, member(node_of(all.items[i - 1])->value, "examples"));
    if (!is_over(run))
        try_candidates(run, wanted, subject);
}

const char *reach(goal *wanted) {
    search run = {.wanted = 1};
    explore(&run, *wanted);
    if (run.found.count)
        *wanted = run.last;
    return run.found.count ? run.found.items[0] : NULL;
}

static memory *memory_of(schema_list schemas) {
    if (!state.found) {
        state.found = pool_map();
        pool_own(&state, sizeof state);
    }
    memory *own = plw_map_get(state.found, KEY_OF_LIST(schemas));
    if (!own) {
        own = NEW(memory);
        pool_map_put(state.found, KEY_OF_LIST(schemas), own);
    }
    return own;
}

static sample_list search_inside(memory *own, schema_list schemas, size_t count) {
    search run = {.wanted = count};
    if (own->searching || state.depth == MAX_DEPTH) {
        state.cuts++;
        return run.found;
    }
    size_t cuts = state.cuts;
    own->searching = true;
    state.depth++;
    explore(&run, (goal){.schemas = schemas});
    state.depth--;
    if (!own->known && (run.found.count || cuts == state.cuts)) {
        own->text = run.found.count ? run.found.items[0] : NULL;
        own->known = true;
    }
    /* A shortfall may be due to the searches around this one, so it holds only so long. */
    own->searching = run.found.count < count && cuts != state.cuts;
    if (own->searching)
        PUSH(state.doubtful, own);
    while (state.depth == 0 && state.doubtful.count)
        state.doubtful.items[--state.doubtful.count]->searching = false;
    return run.found;
}

const char *simplest(schema_list schemas) {
    if (schemas.count == 0)
        return "1";
    memory *own = memory_of(schemas);
    if (!own->known)
        search_inside(own, schemas, 1);
    return own->text;
}

sample_list several(schema_list schemas, size_t count) {
    sample_list found = {0};
    if (!simplest(schemas))
        return found;
    memory *own = memory_of(schemas);
    if (own->variety < count) {
        own->variety = count;
        own->alternatives = search_inside(own, schemas, count);
    }
    for (size_t i = 0; i < own->alternatives.count && i < count; i++)
        PUSH(found, own->alternatives.items[i]);
    if (found.count == 0)
        PUSH(found, simplest(schemas));
    return found;
}
