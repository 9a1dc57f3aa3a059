/* Words the error of a value that a plan has refused. That takes a tree and the plan's schema. */
#include "decoding.h"

#include "plugwire/internal/memory.h"

/* Bytes. Each step towards the fault in nested alternatives may validate the text once more. */
#define MOST_READ_AGAIN ((size_t)4 << 20)

/* A tree of one value. Nothing else is allocated while it lives, so its memory is given back. */
typedef struct inspection {
    plw_reader *reader;
    plw_raw text;
    plw_arena before;
    plw_value tree;
    plw_violation first;
    const plw_value *culprit; /* The value of that violation. */
} inspection;

static bool inspect(inspection *look, plw_reader *reader) {
    plw_error err;
    look->reader = reader;
    PLW_TRY(plw_read_raw(reader, &look->text));
    look->before = *reader->arena;
    return plw_value_decode(&look->tree, look->text, reader->arena, &err) == PLW_OK ||
           plw_read_fail(reader, look->text.data, err.code, err.reason);
}

static bool keep_first(void *user, const plw_violation *violation) {
    ((inspection *)user)->first = *violation;
    ((inspection *)user)->culprit = violation->place->value;
    return false;
}

static bool satisfies(inspection *look, const plw_schema *schema) {
    return plw_validate_in(look->reader->arena, schema, &look->tree, keep_first, look);
}

/* Names the fault in the closest alternative. Without the memory for that, it names the union. */
static void look_closer(inspection *look) {
    static const plw_fault other_type = {PLW_ERR_VALUE, "type", "no alternative takes this type"};
    plw_arena *arena = look->reader->arena;
    for (size_t read = 0; look->first.unmatched && read < MOST_READ_AGAIN;
         read += look->text.size) {
        inspection closer = *look;
        const plw_schema *branch = plw_closest_branch(arena, look->first.unmatched, look->culprit);
        if (!branch)
            look->first.fault = &other_type;
        if (!branch || plw_validate_in(arena, branch, look->culprit, keep_first, &closer) ||
            closer.first.fault->code >= PLW_ERR_LIMIT)
            return;
        *look = closer;
    }
}

static bool blame(inspection *look) {
    /* Callers branch on the code, so it stays that of the union. */
    plw_status code = look->first.fault->code;
    look_closer(look);
    return plw_read_fail(look->reader, look->text.data + look->first.offset, code,
                         look->first.fault->reason);
}

static size_t declared_members(const plw_plan *declared, const plw_value *value) {
    size_t count = 0;
    for (size_t i = 0; value->kind == PLW_OBJECT && i < value->count; i++)
        count += plw_find_entry(declared, value->items[i].name) != NULL;
    return count;
}

/* The branches' own schemas lack what they share, so one of them may match. */
static const plw_entry *best_branch(inspection *look, const plw_plan *plan) {
    const plw_choice *choice = &plan->rules->branches->any_of;
    const plw_entry *best = NULL;
    size_t most = 0;
    for (size_t i = 0; i < choice->count; i++) {
        size_t declared = declared_members(plan->rules->declared[i], &look->tree);
        if (best && declared <= most)
            continue;
        if (satisfies(look, choice->branches[i])) {
            best = &plan->entries[i];
            most = declared;
        } else if (look->first.fault->code >= PLW_ERR_LIMIT) {
            return NULL;
        }
    }
    return best;
}

bool plw_check_or_explain(plw_reader *reader, const plw_plan *plan, char *at,
                          const plw_entry **branch) {
    const plw_schema *guard = plan->rules->guard;
    inspection look;
    if (plw_check_again(reader, plan, at) && reader->code == PLW_OK)
        return true;
    PLW_TRY(reader->code != PLW_ERR_MEMORY);
    reader->code = PLW_OK;
    reader->at = at;
    PLW_TRY(inspect(&look, reader));
    *branch = guard ? NULL : best_branch(&look, plan);
    /* Only its limit can make a plan refuse what the schema takes. */
    if (!*branch && satisfies(&look, guard ? guard : plan->rules->branches))
        plw_read_check(reader, at, &plw_fault_too_nested);
    else if (!*branch)
        blame(&look);
    plw_arena_rewind(reader->arena, &look.before);
    return false;
}
