/* Static data, in which what is spelt alike stands once. Real schemas repeat themselves much. */
#include "emit/emit.h"

#include <string.h>

/* A table that lies deeper is declared, and defined later, which spares the C stack. */
#define MOST_NESTED 200

typedef struct table_name {
    const char *address;
    bool is_declared;
    shared_table table;
} table_name;

tables tables_for(code *out) {
    return (tables){.out = out, .emitted = pool_map(), .by_text = pool_map()};
}

void designate(text_list *members, const char *name, const char *value) {
    if (strcmp(value, "NULL") != 0)
        PUSH(*members, format(".%s = %s", name, value));
}

void designate_table(tables *state, text_list *members, const char *name, const char *type,
                     text_list rows) {
    if (rows.count)
        designate(members, name,
                  format("%s, %zu", emit_array(state, type, rows.items, rows.count), rows.count));
}

const char *braced(text_list members) {
    buffer text = {0};
    for (size_t i = 0; i < members.count; i++)
        buffer_join(&text, ", ", members.items[i]);
    return format("{%s}", buffer_text(&text));
}

static plw_str spelling_of(const char *type, const char *const *items, size_t count) {
    buffer text = {0};
    buffer_puts(&text, type);
    for (size_t i = 0; i < count; i++)
        buffer_join(&text, "\n", items[i]);
    return buffer_str(&text);
}

static void define(tables *state, const char *declaration, const char *const *items, size_t count,
                   const char *owner) {
    const char **spelt = owner ? NEW_ARRAY(const char *, count) : NULL;
    for (size_t i = 0; spelt && i < count; i++) {
        buffer text = {0};
        const char *rest = items[i];
        for (const char *mark; (mark = strstr(rest, OWNER)); rest = mark + strlen(OWNER)) {
            buffer_add(&text, (plw_str){rest, (size_t)(mark - rest)});
            buffer_puts(&text, owner);
        }
        buffer_puts(&text, rest);
        spelt[i] = buffer_text(&text);
    }
    PUT(state->out, "static const $declaration$ = {\n", "declaration", declaration);
    code_list(state->out, spelt ? spelt : items, count);
    PUT(state->out, "};\n");
}

const char *emit_owned_array(tables *state, const char *type, const char *const *items,
                             size_t count, const char *owner) {
    if (count == 0)
        return "NULL";
    plw_str spelling = spelling_of(format("%s[]", type), items, count);
    const char *name = plw_map_get(state->by_text, spelling);
    if (!name) {
        name = format("plw_own_%zu", ++state->count);
        map_put(state->by_text, spelling, name);
        define(state, format("%s %s[]", type, name), items, count, owner);
    }
    return name;
}

const char *emit_array(tables *state, const char *type, const char *const *items, size_t count) {
    return emit_owned_array(state, type, items, count, NULL);
}

static void declare(tables *state, table_name *known) {
    known->address = format("&plw_own_%zu", ++state->count);
    known->is_declared = true;
    PUT(state->out, "static const $type$ $name$;\n", "type", known->table.type, "name",
        known->address + 1);
}

static void complete(tables *state, table_name *known) {
    shared_table table = known->table;
    state->nesting++;
    text_list members = table.describe(state, table.subject);
    state->nesting--;
    plw_str spelling = spelling_of(table.type, members.items, members.count);
    if (!known->is_declared && (known->address = plw_map_get(state->by_text, spelling)))
        return;
    if (!known->is_declared)
        known->address = format("&plw_own_%zu", ++state->count);
    map_put(state->by_text, spelling, known->address);
    define(state, format("%s %s", table.type, known->address + 1), members.items, members.count,
           table.owner);
}

const char *emit_shared(tables *state, shared_table table) {
    table_name *known = plw_map_get(state->emitted, PLW_KEY_OF(table.subject));
    if (known) {
        if (!known->address)
            declare(state, known);
        return known->address;
    }
    known = NEW(table_name);
    known->table = table;
    pool_map_put(state->emitted, PLW_KEY_OF(table.subject), known);
    if (state->nesting == MOST_NESTED) {
        declare(state, known);
        PUSH(state->postponed, known);
        return known->address;
    }
    complete(state, known);
    while (state->nesting == 0 && state->postponed.count)
        complete(state, state->postponed.items[--state->postponed.count]);
    return known->address;
}
