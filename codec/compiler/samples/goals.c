/* What a sample is to satisfy: the user's schemas, and small ones that are made up. */
#include "samples/search.h"

goal goal_with(goal base, const plw_schema *more) {
    goal wider = {.decided = base.decided};
    for (size_t i = 0; i < base.schemas.count; i++)
        PUSH(wider.schemas, base.schemas.items[i]);
    if (more)
        PUSH(wider.schemas, more);
    return wider;
}

goal goal_choosing(goal base, const plw_choice *choice, const plw_schema *branch) {
    base.decided = view_deciding((view){.decided = base.decided}, choice).decided;
    return goal_with(base, branch);
}

view goal_view(goal wanted) {
    return view_narrowed((view){wanted.schemas, PLW_TYPE_ANY, wanted.decided}, PLW_TYPE_ANY, NULL);
}

const plw_schema *wanting(plw_schema rules) {
    static const plw_value unwritten = {.kind = PLW_OBJECT};
    node *made = NEW(node);
    *made =
        (node){.schema = rules, .value = &unwritten, .types = PLW_TYPE_ANY & ~rules.refused_types};
    return &made->schema;
}

const plw_schema *wanting_member(plw_str name) {
    plw_str *names = NEW(plw_str);
    *names = name;
    return wanting((plw_schema){
        .refused_types = PLW_TYPE_ANY & ~PLW_TYPE_OBJECT, .required = names, .required_count = 1});
}

const plw_schema *wanting_not(const plw_schema *schema) {
    static plw_map *negations;
    pool_cache(&negations);
    if (!plw_map_get(negations, PLW_KEY_OF(schema)))
        pool_map_put(negations, PLW_KEY_OF(schema), wanting((plw_schema){.negated = schema}));
    return plw_map_get(negations, PLW_KEY_OF(schema));
}
