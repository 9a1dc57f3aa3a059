#include "keys.h"

plw_key plw_see_any_key(plw_reader *reader, const plw_plan *plan, plw_seen *seen, char *quote) {
    plw_str name;
    char *end = plw_pass_key(reader, quote, &name);
    if (!end)
        return (plw_key){0};
    uint64_t hash = plw_hash_of(name);
    const plw_entry *entry = plw_find_hashed(plan, name, hash);
    bool is_noted = entry ? plw_see_entry(reader, plan, plan->flags & PLW_PLAN_LISTS, seen,
                                          (size_t)(entry - plan->entries), name, hash, quote)
                          : plw_see_other(reader, seen, name, hash, quote);
    return (plw_key){is_noted ? end : NULL, entry};
}
