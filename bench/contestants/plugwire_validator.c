/* The validator of `plugwirec validate`, without the reading of files. */
#include "contest.h"

#include "plan/planner.h"

static const source *input;
static const plw_plan **plans;

/* False after a message. The schema before it is forgotten. */
EXPORT bool open_schema(const char *path) {
    static const load_options options = {.is_quiet = true};
    pool_release();
    if (!(input = source_load(path, &options)))
        return false;
    planner *making = planner_new(input);
    plans = NEW_ARRAY(const plw_plan *, input->entries.count);
    for (size_t i = 0; i < input->entries.count; i++)
        plans[i] = plan_of_schema(making, input->entries.items[i].schema);
    planner_complete(making);
    return true;
}

size_t parse_all(const line *lines, size_t count, show_text *show) {
    plw_arena arena;
    size_t valid = 0;
    (void)show;
    plw_arena_init(&arena);
    for (size_t i = 0; i < count; i++) {
        plw_str json = {lines[i].json.data, lines[i].json.size};
        plw_arena_reset(&arena);
        valid += plw_plan_validate(plans[lines[i].type], json, &arena) == PLW_OK;
    }
    plw_arena_free(&arena);
    return valid;
}
