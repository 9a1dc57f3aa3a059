/* Values that the validator looks at: raw ones, guarded ones, and unions without a tag. */
#include "scan.h"

#include "plugwire/internal/memory.h"

const char plw_reason_not_from_host[] = "the host does not send this message";
const char plw_reason_not_from_plugin[] = "the plugin does not send this message";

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
    PLW_TRY(plw_scan_value(reader, &look->text));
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

static void finish(const inspection *look) {
    plw_arena_rewind(look->reader->arena, &look->before);
}

bool plw_read_raw(plw_reader *reader, plw_raw *out, const plw_schema *schema) {
    inspection look;
    if (!schema || reader->guards > 0)
        return plw_scan_value(reader, out);
    PLW_TRY(inspect(&look, reader));
    *out = look.text;
    bool valid = satisfies(&look, schema) || blame(&look);
    finish(&look);
    return valid;
}

bool plw_read_guard(plw_reader *reader, const plw_schema *schema) {
    char *start = reader->at;
    plw_raw text;
    PLW_TRY(reader->guards > 0 || plw_read_raw(reader, &text, schema));
    reader->at = start;
    reader->guards++;
    return true;
}

bool plw_read_guard_end(plw_reader *reader) {
    reader->guards--;
    return true;
}

static bool declares(const plw_schema *schema, plw_str name) {
    for (size_t i = 0; i < schema->property_count; i++)
        if (plw_same_name(schema->properties[i].name, name))
            return true;
    for (size_t i = 0; i < schema->all_of_count; i++)
        if (declares(schema->all_of[i], name))
            return true;
    for (size_t i = 0; i < schema->any_of.count; i++)
        if (declares(schema->any_of.branches[i], name))
            return true;
    for (size_t i = 0; i < schema->one_of.count; i++)
        if (declares(schema->one_of.branches[i], name))
            return true;
    return schema->ref && declares(schema->ref, name);
}

static size_t declared_members(const plw_schema *schema, const plw_value *value) {
    size_t count = 0;
    for (size_t i = 0; value->kind == PLW_OBJECT && i < value->count; i++)
        count += declares(schema, value->items[i].name);
    return count;
}

/* -1 if none matches, or if the validator gave up. */
static int best_branch(inspection *look, const plw_choice *choice) {
    int best = -1;
    size_t most = 0;
    for (size_t i = 0; i < choice->count; i++) {
        size_t declared = declared_members(choice->branches[i], &look->tree);
        if (best >= 0 && declared <= most)
            continue;
        if (satisfies(look, choice->branches[i])) {
            best = (int)i;
            most = declared;
        } else if (look->first.fault->code >= PLW_ERR_LIMIT) {
            blame(look);
            return -1;
        }
    }
    return best;
}

int plw_read_branch(plw_reader *reader, const plw_schema *branches) {
    char *start = reader->at;
    inspection look;
    if (!inspect(&look, reader))
        return -1;
    int best = best_branch(&look, &branches->any_of);
    if (best < 0 && reader->code == PLW_OK && !satisfies(&look, branches))
        blame(&look);
    finish(&look);
    reader->at = start;
    return best;
}
