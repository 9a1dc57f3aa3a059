#include "load/manifest.h"

#include "load/explain.h"

#include <string.h>

#define LATEST_FORMAT 2

/* The bytes of the files in schemas/, which the build embeds. */
static const unsigned char first_schema[] = {
#include "protocol_1_schema.inc"
};
static const unsigned char latest_schema[] = {
#include "protocol_schema.inc"
};

typedef struct checker {
    const document *file;
    unsigned format;
    plw_map *surplus;
} checker;

static bool is_of_latest_format(plw_str name) {
    const char *schema = format("%.*s", (int)sizeof latest_schema, (const char *)latest_schema);
    const char *first = format("%.*s", (int)sizeof first_schema, (const char *)first_schema);
    const char *declared = format("%s: {", quoted(name));
    return strstr(schema, declared) && !strstr(first, declared);
}

static bool report_violation(void *user, const plw_violation *violation) {
    const checker *state = user;
    const plw_value *value = violation->place->value;
    if (strcmp(violation->fault->keyword, "additionalProperties") != 0) {
        error_at(state->file, violation->offset, "%s", violation_reason(violation));
        return true;
    }
    bool is_later = state->format == 1 && is_of_latest_format(value->name);
    warning_at(state->file, violation->offset, "%s means nothing here%s", quoted(value->name),
               is_later ? " in format 1; see `plugwire upgrade`" : "");
    pool_map_add(state->surplus, PLW_KEY_OF(value));
    return true;
}

static plw_value without_surplus(const checker *state, const plw_value *value) {
    plw_value kept = *value;
    plw_value *items = NEW_ARRAY(plw_value, value->count);
    kept.items = items;
    kept.count = 0;
    for (size_t i = 0; i < value->count; i++) {
        const plw_value *item = &value->items[i];
        if (!plw_map_get(state->surplus, PLW_KEY_OF(item)))
            items[kept.count++] = without_surplus(state, item);
    }
    return kept;
}

/* 0 for one that is not known. */
static unsigned format_of(const plw_value *stated) {
    for (unsigned number = 1; stated && number <= LATEST_FORMAT; number++) {
        plw_value known = {.kind = PLW_NUMBER, .text = plw_str_from(format("%u", number))};
        if (plw_value_equal(stated, &known))
            return number;
    }
    return stated ? 0 : 1;
}

const plw_value *checked_manifest(const document *file, unsigned *format_number) {
    const plw_value *stated = member(&file->root, "format");
    checker state = {file, format_of(stated), pool_map()};
    if (!state.format) {
        error_at(file, stated->offset, "it has format %s, and this version reads 1 and %d",
                 compact(stated), LATEST_FORMAT);
        return NULL;
    }
    plw_str text = state.format == 1 ? (plw_str){(const char *)first_schema, sizeof first_schema}
                                     : (plw_str){(const char *)latest_schema, sizeof latest_schema};
    const node *root = graph_built_in(PLW_STR("urn:plugwire:protocol"), text);
    validate_value(&root->schema, &file->root, report_violation, &state);
    if (file->library->errors)
        return NULL;
    plw_value *members = NEW(plw_value);
    *members = without_surplus(&state, &file->root);
    *format_number = state.format;
    return members;
}
