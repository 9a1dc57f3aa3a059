/* A member's key under a plan: its name is passed, looked up and noted as seen. */
#ifndef PLUGWIRE_RUNTIME_KEYS_H
#define PLUGWIRE_RUNTIME_KEYS_H

#include "names.h"
#include "tokens.h"

typedef struct plw_key {
    char *end;              /* Behind the colon; NULL after an error. */
    const plw_entry *entry; /* NULL if the member is undeclared. */
} plw_key;

/* `lists` is the plan's PLW_PLAN_LISTS, as a constant. */
PLW_INLINE bool plw_see_entry(plw_reader *reader, const plw_plan *plan, bool lists, plw_seen *seen,
                              size_t index, plw_str name, uint64_t hash, char *quote) {
    seen->required += plan->entries[index].flags & PLW_ENTRY_REQUIRED;
    if (lists)
        return plw_see_other(reader, seen, name, hash, quote);
    if (PLW_RARELY(seen->entries[index])) {
        plw_read_fail(reader, quote, PLW_ERR_SYNTAX, plw_reason_repeated);
        return false;
    }
    return seen->entries[index] = true;
}

plw_key plw_see_any_key(plw_reader *reader, const plw_plan *plan, plw_seen *seen, char *quote);

/* The same inline, for a short name without an escape that is in its first slot or in none. Any
 * other starts again in that function, so that this one keeps nothing across a call. */
PLW_INLINE plw_key plw_see_key(plw_reader *reader, const plw_plan *plan, bool lists, plw_seen *seen,
                               char *quote) {
    char *stop = plw_skip_mapped(reader, quote + 1);
    plw_str name = {quote + 1, (size_t)(stop - quote - 1)};
    if (PLW_RARELY(*quote != '"' || memcmp(stop, "\":", 2) != 0 || name.size > PLW_SHORT_NAME))
        return plw_see_any_key(reader, plan, seen, quote);
    plw_name_words words = plw_words_of(name.data, name.size);
    uint64_t hash = plw_hash_of_words(words);
    size_t slot = plw_first_slot(plan, hash);
    if (plw_has_sign(slot, hash)) {
        size_t index = slot >> PLW_SLOT_INDEX_SHIFT;
        const plw_entry *entry = &plan->entries[index];
        if (PLW_RARELY(!plw_has_short_name(entry, name.size, words)))
            return plw_see_any_key(reader, plan, seen, quote);
        bool is_new = plw_see_entry(reader, plan, lists, seen, index, name, hash, quote);
        return (plw_key){is_new ? stop + 2 : NULL, entry};
    }
    if (PLW_RARELY(slot & PLW_SLOT_CROWDED))
        return plw_see_any_key(reader, plan, seen, quote);
    return (plw_key){plw_see_other(reader, seen, name, hash, quote) ? stop + 2 : NULL, NULL};
}

#endif
