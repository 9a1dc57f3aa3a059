/* What the forms say of a source, or of the run, as a whole. */
#include "diff/report/report.h"
#include "diff/rules/exceptions.h"
#include "diff/rules/protocol.h"
#include "model/names.h"

#include <stdlib.h>
#include <string.h>

#define MOST_WITHOUT_OVERVIEW 10
#define LONGEST_OVERVIEW 20

tally tally_of(const comparison *first, size_t count) {
    tally counted = {0};
    plw_map *met = pool_map();
    for (const comparison *both = first; both < first + count; both++) {
        for (size_t i = 0; i < both->findings.count; i++) {
            const finding *found = both->findings.items[i].leader;
            if (!pool_map_add(met, PLW_KEY_OF(found)))
                continue;
            bool breaks = found->rule->kind < KIND_UNDECIDED;
            counted.breaking += breaks;
            counted.undecided += found->rule->kind == KIND_UNDECIDED;
            counted.notes += found->rule->kind == KIND_NOTE;
            counted.accepted += found->excuse != NULL;
            counted.standing_breaks += stands(found) && breaks;
            counted.standing_doubts += stands(found) && !breaks;
        }
    }
    return counted;
}

const char *verdict_of(tally counted) {
    return counted.breaking ? "breaking" : counted.undecided ? "undecided" : "compatible";
}

static void add_count(buffer *out, size_t count, const char *one, const char *several) {
    if (count)
        buffer_join(out, ", ", format("%zu %s", count, count == 1 ? one : several));
}

static const char *terms_of(const comparison *both) {
    gate_settings settings = both->settings;
    if (!both->new)
        return "deleted";
    if (both->new->is_protocol)
        return format("%.*s to %.*s, upgrade %s", SPAN(both->old->protocol.version.text),
                      SPAN(both->new->protocol.version.text), order_name(settings.orders));
    return format("%s, %zu compared",
                  settings.orders == ANY_ORDER ? "both directions"
                                               : direction_name(settings.orders),
                  both->compared);
}

name_list uncompared_of(const comparison *both) {
    name_list names = {0};
    plw_map *named = pool_map();
    if (both->old && both->new && both->new->is_protocol && !compares_behaviour(both))
        PUSH(names, PLW_STR("behaviour"));
    for (size_t i = 0; both->old && both->new &&i < both->new->unread.count; i++) {
        const unread_part *part = &both->new->unread.items[i];
        plw_str name = part->value->name;
        /* It stands in the open in Markdown, so it must be a plain word. */
        if (part->is_payload || !is_identifier(name))
            name = part->is_payload ? PLW_STR("payloads that are not JSON Schema")
                                    : PLW_STR("other members");
        if (pool_map_add(named, name))
            PUSH(names, name);
    }
    return names;
}

const char *summary_of(const comparison *both) {
    tally counted = tally_of(both, 1);
    buffer counts = {0};
    buffer text = {0};
    if (both->unchanged)
        return format("%zu %s unchanged.", both->unchanged,
                      both->unchanged == 1 ? "schema is" : "schemas are");
    if (!both->old)
        return "new, so there is nothing to compare it with.";
    add_count(&counts, counted.breaking, "break", "breaks");
    add_count(&counts, counted.undecided, "undecided", "undecided");
    add_count(&counts, counted.accepted, "accepted", "accepted");
    add_count(&counts, counted.notes, "note", "notes");

    buffer_puts(&text, format("%s (%s)%s%s.", verdict_of(counted), terms_of(both),
                              counts.size ? ": " : "", buffer_text(&counts)));
    name_list skipped = uncompared_of(both);
    for (size_t i = 0; i < skipped.count; i++)
        buffer_puts(&text, format("%s %s%s", i ? "" : " Not compared:", skipped.items[i].data,
                                  i + 1 < skipped.count ? "," : "."));
    if (skipped.count && both->new->is_protocol)
        buffer_puts(&text, " Format 1 of " MANIFEST " cannot state it.");
    if (both->major_raised && counted.breaking + counted.undecided)
        buffer_puts(&text, " The major version went up, so this passes.");
    return buffer_text(&text);
}

typedef struct row {
    const char *name;
    size_t count;
} row;

typedef struct table {
    LIST(row *) rows;
    plw_map *by_name;
} table;

static void count_in(table *counts, const char *name) {
    row *own = plw_map_get(counts->by_name, plw_str_from(name));
    if (!own) {
        own = NEW(row);
        own->name = name;
        map_put(counts->by_name, plw_str_from(name), own);
        PUSH(counts->rows, own);
    }
    own->count++;
}

static int by_count(const void *left, const void *right) {
    const row *a = *(const row *const *)left;
    const row *b = *(const row *const *)right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : strcmp(a->name, b->name);
}

static void add_table(buffer *out, const char *title, table counts) {
    qsort(counts.rows.items, counts.rows.count, sizeof *counts.rows.items, by_count);
    buffer_puts(out, title);
    for (size_t i = 0; i < counts.rows.count && i < LONGEST_OVERVIEW; i++)
        buffer_puts(out,
                    format("%7zu  %s\n", counts.rows.items[i]->count, counts.rows.items[i]->name));
    if (counts.rows.count > LONGEST_OVERVIEW)
        buffer_puts(out, format("         and %zu more\n", counts.rows.count - LONGEST_OVERVIEW));
}

const char *overview_of(comparison_list all) {
    table rules = {.by_name = pool_map()};
    table files = {.by_name = pool_map()};
    size_t total = 0;
    buffer text = {0};
    for (const comparison *both = all.items; both < all.items + all.count; both++) {
        for (size_t i = 0; i < both->findings.count; i++) {
            const finding *found = &both->findings.items[i];
            const document *file =
                found->new_place.file ? found->new_place.file : found->old_place.file;
            if (found->leader != found)
                continue;
            count_in(&rules, format("%s (%s)", found->rule->id, label_of(found)));
            count_in(&files, printable(plw_str_from(document_label(file))));
            total++;
        }
    }
    if (total <= MOST_WITHOUT_OVERVIEW)
        return NULL;
    add_table(&text, format("%zu findings, by rule:\n", total), rules);
    add_table(&text, "By file:\n", files);
    return buffer_text(&text);
}

const char *advice_of(comparison_list all) {
    unsigned direction = ANY_ORDER;
    unsigned order = ANY_ORDER;
    buffer text = {0};
    for (const comparison *both = all.items; both < all.items + all.count; both++) {
        tally counted = tally_of(both, 1);
        if (counted.standing_breaks + counted.standing_doubts)
            *(both->old->is_protocol ? &order : &direction) &= both->safe_order;
    }
    if (direction != ANY_ORDER)
        buffer_join(&text, "\n",
                    format("Nothing breaks with --direction %s. To make that the default, put "
                           "{\"direction\": \"%s\"} into " USUAL_EXCEPTIONS ".",
                           direction_name(direction), direction_name(direction)));
    if (order != ANY_ORDER)
        buffer_join(&text, "\n",
                    format("Nothing breaks with --upgrade %s. To make that the default, put "
                           "\"upgrade\": \"%s\" into " MANIFEST ".",
                           order_name(order), order_name(order)));
    return text.size && direction && order ? buffer_text(&text) : NULL;
}
