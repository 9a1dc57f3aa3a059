/* What the forms share. All text from a schema is made printable here. */
#include "diff/report/report.h"
#include "support/text_file.h"

#include <string.h>

#define LONGEST_WITNESS 600
#define LONGEST_REASON 400
#define MOST_REPEATS_NAMED 12

tally tally_of(const comparison *first, size_t count) {
    tally counted = {0};
    for (const comparison *both = first; both < first + count; both++) {
        for (size_t i = 0; i < both->findings.count; i++) {
            const finding *found = &both->findings.items[i];
            bool breaks = found->rule->kind < KIND_UNDECIDED;
            counted.breaking += breaks;
            counted.undecided += found->rule->kind == KIND_UNDECIDED;
            counted.notes += found->rule->kind == KIND_NOTE;
            counted.accepted += found->excuse != NULL;
            counted.standing_breaks += stands(both, found) && breaks;
            counted.standing_doubts += stands(both, found) && !breaks;
        }
    }
    return counted;
}

const char *verdict_of(tally counted) {
    return counted.breaking ? "breaking" : counted.undecided ? "undecided" : "compatible";
}

shown_place show_place(location at) {
    position found = {0};
    file_status status = at.file->status;
    position_move(&found, at.file->text, at.offset);
    return (shown_place){status.revision ? status.path_in_revision : at.file->path, status.revision,
                         found.line, found.column};
}

shown_place main_place(const finding *found) {
    return show_place(found->new_place.file ? found->new_place : found->old_place);
}

const char *place_text(shown_place at) {
    return format("%s%s%s:%zu", at.revision ? at.revision : "", at.revision ? ":" : "",
                  printable(plw_str_from(at.path)), at.line);
}

static const char *with_article(const char *peer) {
    return format("%s %s", peer[0] == 'o' ? "an" : "a", peer);
}

const char *who_breaks(const finding *found) {
    if (!found->sender)
        return "any old peer that meets a new one";
    return format("%s that sends to %s", with_article(found->sender),
                  with_article(found->receiver));
}

static const char *last_step(plw_str pointer) {
    const char *text = printable(pointer);
    return pointer.size ? strrchr(text, '/') : text;
}

bool reads_alike(const finding *a, const finding *b) {
    return a->rule == b->rule && a->old_sends == b->old_sends &&
           strcmp(a->reason, b->reason) == 0 &&
           (is_same_fault(a, b) || strcmp(last_step(a->pointer), last_step(b->pointer)) == 0);
}

static void add_to_entries(entry_list *entries, size_t first, const finding *found,
                           likeness *alike) {
    for (size_t i = first; !found->old_value && i < entries->count; i++) {
        report_entry *same = &entries->items[i];
        if (!alike(same->found, found) || same->found->excuse != found->excuse ||
            same->found->orders != found->orders || same->found->safe_order != found->safe_order)
            continue;
        /* The nearest to the change has the plainest witness. */
        bool is_nearer = found->witness && strlen(found->witness) < strlen(same->found->witness);
        PUSH(same->repeats, is_nearer ? same->found : found);
        same->found = is_nearer ? found : same->found;
        return;
    }
    PUSH(*entries, ((report_entry){.found = found}));
}

entry_list entries_of(const comparison *both, likeness *alike) {
    entry_list entries = {0};
    for (finding_kind kind = KIND_SETUP; kind <= KIND_NOTE; kind++) {
        size_t first = entries.count;
        for (size_t i = 0; i < both->findings.count; i++) {
            const finding *found = &both->findings.items[i];
            if ((found->rule->kind < KIND_SETUP ? KIND_SETUP : found->rule->kind) == kind)
                add_to_entries(&entries, first, found, alike);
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

static const char *repeats_of(report_entry shown) {
    buffer names = {0};
    plw_map *named = pool_map();
    for (size_t i = 0; i < shown.repeats.count; i++) {
        const finding *each = shown.repeats.items[i];
        const char *name = plw_str_equal(each->subject, shown.found->subject)
                               ? printable(each->pointer)
                               : subject_of(&(finding){.subject = each->subject});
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
        {"was at", has_two_places ? place_text(show_place(found->old_place)) : NULL},
        {"also in", repeats_of(shown)},
        {"safe",
         found->safe_order ? format("with --upgrade %s", order_name(found->safe_order)) : NULL},
        {found->excuse ? "accepted" : "hint", found->excuse ? found->excuse : hint_of(found)}};
    buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (lines[i][1])
            buffer_puts(&text, format("%s%-9s %s\n", indent, lines[i][0], lines[i][1]));
    return buffer_text(&text);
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
                  !settings.forward    ? "backward"
                  : !settings.backward ? "forward"
                                       : "both directions",
                  both->compared);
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
    add_count(&counts, counted.accepted, "of them accepted", "of them accepted");
    add_count(&counts, counted.notes, "note", "notes");

    buffer_puts(&text, format("%s (%s)%s%s.", verdict_of(counted), terms_of(both),
                              counts.size ? ": " : "", buffer_text(&counts)));
    if (both->major_raised && counted.breaking + counted.undecided)
        buffer_puts(&text, " The major version went up, so this passes.");
    else if (both->safe_order)
        buffer_puts(&text,
                    format(" All of it is safe with --upgrade %s.", order_name(both->safe_order)));
    return buffer_text(&text);
}
