#include "diff/rules/flow.h"
#include "diff/rules/protocol.h"

#include "plugwire/internal/number.h"

#include <string.h>

static plw_str take_part(plw_str *version) {
    const char *dot = memchr(version->data, '.', version->size);
    plw_str part = {version->data, dot ? (size_t)(dot - version->data) : version->size};
    *version = dot ? (plw_str){dot + 1, version->size - part.size - 1} : PLW_STR("0");
    return part;
}

int version_order(plw_str a, plw_str b, unsigned parts) {
    int order = 0;
    while (order == 0 && parts-- > 0)
        order = plw_number_compare(take_part(&a), take_part(&b));
    return order;
}

static bool is_addition(comparison *both, const entry *new) {
    const entry *old = counterpart(both->old, new);
    if (new->kind != ENTRY_MESSAGE &&new->kind != ENTRY_REPLY)
        return false;
    for (role sender = 0; old && sender < ROLE_COUNT; sender++)
        if (new->sent_by[sender] && !old->sent_by[sender])
            return true;
    return !old || sends_something_new((flow){.both = both, .sent = new, .received = old});
}

static void add_note(comparison *both, plw_str subject, const plw_value *place,
                     const char *reason) {
    add_finding(both, "version-not-raised", subject, reason)->new_place =
        location_of(both->new, place);
}

void check_version(comparison *both) {
    plw_str old = both->old->protocol.version.text;
    setting new = both->new->protocol.version;
    buffer added = {0};
    for (size_t i = 0; i < both->new->entries.count; i++) {
        const entry *each = &both->new->entries.items[i];
        if (each->since && !counterpart(both->old, each) &&
            version_order(plw_str_from(each->since), old, 2) <= 0)
            add_note(
                both, each->name, member(each->declaration, "since"),
                format("it is new, but its \"since\" lets it be sent to a peer of version %.*s",
                       SPAN(old)));
        if (version_order(new.text, old, 2) <= 0 && is_addition(both, each))
            buffer_join(&added, ", ", quoted(each->name));
    }
    if (version_order(new.text, old, 3) < 0)
        add_note(both, PLW_STR("version"), new.stated,
                 format("the version goes down from %.*s to %.*s", SPAN(old), SPAN(new.text)));
    else if (added.size)
        add_note(both, PLW_STR("version"), new.stated,
                 format("the minor version is the same, but there are additions in %s",
                        buffer_text(&added)));
}
