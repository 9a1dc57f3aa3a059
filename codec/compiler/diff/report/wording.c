/* What the forms share. All text from a schema is made printable here. */
#include "diff/report/report.h"
#include "support/text_file.h"

#include <string.h>

#define LONGEST_WITNESS 600
#define LONGEST_REASON 400
#define MOST_REPEATS_NAMED 12

shown_place show_place(location at) {
    /* Findings mostly ascend, so each file is read about once. */
    static plw_map *latest;
    pool_cache(&latest);
    if (!plw_map_get(latest, PLW_KEY_OF(at.file)))
        pool_map_put(latest, PLW_KEY_OF(at.file), NEW(plw_position));
    plw_position *found = plw_map_get(latest, PLW_KEY_OF(at.file));
    file_status status = at.file->status;
    plw_position_move(found, at.file->text, at.offset);
    return (shown_place){status.revision ? status.path_in_revision : at.file->path, status.revision,
                         found->line, found->column};
}

shown_place main_place(const finding *found) {
    return show_place(found->new_place.file ? found->new_place : found->old_place);
}

const char *place_text(shown_place at) {
    return format("%s%s%s:%zu", at.revision ? at.revision : "", at.revision ? ":" : "",
                  printable(plw_str_from(at.path)), at.line);
}

/* "old host" becomes "an old host", or "an old host (client)" if the protocol calls it that. */
static const char *spelt_out(const finding *found, const char *peer) {
    const source *input = found->owner->new ? found->owner->new : found->owner->old;
    const char *side = strchr(peer, ' ') + 1;
    const plw_value *roles =
        input->protocol.format > 1 ? member(input->protocol.members, "roles") : NULL;
    const plw_value *own = member(roles, side);
    return format("%s %s%s", peer[0] == 'o' ? "an" : "a", peer,
                  own && !is_word(own->text, side) ? format(" (%s)", printable(own->text)) : "");
}

const char *who_breaks(const finding *found) {
    if (!found->sender && found->orders != ANY_ORDER && found->owner->old->is_protocol)
        return format("%s that meets %s",
                      spelt_out(found, found->orders == HOST_FIRST ? "old plugin" : "old host"),
                      spelt_out(found, found->orders == HOST_FIRST ? "new host" : "new plugin"));
    if (!found->sender)
        return "any old peer that meets a new one";
    return format("%s that sends to %s", spelt_out(found, found->sender),
                  spelt_out(found, found->receiver));
}

static const char *last_step(plw_str pointer) {
    const char *text = printable(pointer);
    return pointer.size ? strrchr(text, '/') : text;
}

/* The same change may be made in several places. */
static plw_str likeness_of(const finding *found) {
    if (!found->detail)
        return plw_str_from(format("%p", (const void *)found));
    return plw_str_from(format("%s %d %u %u %p %s\n%s", found->rule->id, found->old_sends,
                               found->orders, found->safe_order, (const void *)found->excuse,
                               last_step(found->pointer), found->reason));
}

entry_list entries_of(const comparison *both, bool joins_alike) {
    entry_list entries = {0};
    plw_map *indices = pool_map();
    for (finding_kind kind = KIND_SETUP; kind <= KIND_NOTE; kind++) {
        for (size_t i = 0; i < both->findings.count; i++) {
            const finding *found = &both->findings.items[i];
            if (found->leader != found ||
                (found->rule->kind < KIND_SETUP ? KIND_SETUP : found->rule->kind) != kind)
                continue;
            size_t *index = joins_alike ? plw_map_get(indices, likeness_of(found)) : NULL;
            if (index) {
                /* NOLINTNEXTLINE(*NullDereference): an index is stored with its entry. */
                PUSH(entries.items[*index].repeats, found);
                continue;
            }
            index = NEW(size_t);
            *index = entries.count;
            map_put(indices, likeness_of(found), index);
            PUSH(entries, ((report_entry){.found = found}));
        }
    }
    return entries;
}

const char *label_of(const finding *found) {
    return found->excuse                        ? "accepted"
           : found->rule->kind < KIND_UNDECIDED ? "breaking"
                                                : kind_names[found->rule->kind];
}

const char *subject_of(const finding *found) {
    const char *subject = is_word(found->subject, "#") ? "the root" : printable(found->subject);
    return found->pointer.size ? format("%s, at %s", subject, printable(found->pointer)) : subject;
}

static const char *shortened(const char *text, size_t longest) {
    size_t size = strlen(text);
    if (size <= longest)
        return printable((plw_str){text, size});
    while ((text[longest] & 0xC0) == 0x80)
        longest--;
    return format("%s... (%zu bytes; --format json has them all)",
                  printable((plw_str){text, longest}), size);
}

/* Another finding, by what sets it apart from the one that is shown. */
static const char *name_beside(const finding *shown, const finding *other) {
    if (other->owner != shown->owner)
        return printable(plw_str_from(other->owner->label));
    return plw_str_equal(other->subject, shown->subject) && other->pointer.size
               ? printable(other->pointer)
               : subject_of(&(finding){.subject = other->subject});
}

static const char *names_of(const finding *shown, const finding *const *others, size_t count) {
    buffer names = {0};
    plw_map *named = pool_map();
    for (size_t i = 0; i < count; i++) {
        const char *name = name_beside(shown, others[i]);
        if (!others[i]->witness && others[i]->leader != shown)
            name = place_text(main_place(others[i]));
        if (pool_map_add(named, plw_str_from(name)) && named->count <= MOST_REPEATS_NAMED)
            buffer_join(&names, ", ", name);
    }
    if (named->count > MOST_REPEATS_NAMED)
        buffer_puts(&names, format(" and %zu more", named->count - MOST_REPEATS_NAMED));
    return names.size ? buffer_text(&names) : NULL;
}

const char *details_of(report_entry shown, const char *indent) {
    const finding *found = shown.found;
    finding_kind kind = found->rule->kind;
    bool has_two_places = found->new_place.file && found->old_place.file && kind != KIND_NOTE;
    const char *const lines[][2] = {
        {kind_names[kind], shortened(found->reason, LONGEST_REASON)},
        {kind < KIND_UNDECIDED ? "breaks" : "concerns",
         kind < KIND_UNDECIDED || found->sender ? who_breaks(found) : NULL},
        {"witness", found->witness ? shortened(found->witness, LONGEST_WITNESS) : NULL},
        {"witness", found->outline ? shortened(found->outline, LONGEST_WITNESS) : NULL},
        {"was at", has_two_places ? place_text(show_place(found->old_place)) : NULL},
        {"reaches",
         names_of(found, (const finding *const *)found->ways.items + 1, found->ways.count - 1)},
        {"also in", names_of(found, shown.repeats.items, shown.repeats.count)},
        {"safe",
         found->safe_order ? format("with --upgrade %s", order_name(found->safe_order)) : NULL},
        {found->excuse ? "accepted" : "hint", found->excuse ? found->excuse : hint_of(found)}};
    buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (lines[i][1])
            buffer_puts(&text, format("%s%-9s %s\n", indent, lines[i][0], lines[i][1]));
    return buffer_text(&text);
}
