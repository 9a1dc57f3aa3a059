/* Changes one item or member of a container's text. */
#include "samples/search.h"

#include <string.h>

const plw_value *parsed(const char *text) {
    plw_value *value = NEW(plw_value);
    if (decode_json(value, plw_str_from(text), pool_arena(), NULL) != PLW_OK)
        out_of_memory();
    return value;
}

/* Replaces the child that has `name`, or else `index`, by `written`. Texts here have no white
 * space, so a child ends one byte before the next. */
static const char *spliced(const char *text, const plw_str *name, size_t index,
                           const char *written) {
    plw_arena scratch;
    plw_value whole;
    plw_arena_init(&scratch);
    scratch.max_size = pool_arena()->max_size;
    if (decode_json(&whole, plw_str_from(text), &scratch, NULL) != PLW_OK)
        out_of_memory();
    const plw_value *old = name                  ? plw_value_member(&whole, *name)
                           : index < whole.count ? &whole.items[index]
                                                 : NULL;
    const plw_value *next = old && old + 1 < whole.items + whole.count ? old + 1 : NULL;
    size_t last = strlen(text) - 1;
    size_t before = !old ? last : name ? old->name_offset : old->offset;
    size_t after = !next ? last : name ? next->name_offset : next->offset;
    plw_arena_free(&scratch);
    before -= text[before - 1] == ',';
    return format("%.*s%s%s%s%s", (int)before, text, before > 1 && written ? "," : "",
                  written ? written : "", after < last && (before > 1 || written) ? "," : "",
                  text + after);
}

const char *with_member(const char *text, plw_str name, const char *child) {
    return spliced(text, &name, 0, child ? format("%s:%s", quoted(name), child) : NULL);
}

const char *with_item(const char *text, size_t index, const char *child) {
    return spliced(text, NULL, index, child);
}
