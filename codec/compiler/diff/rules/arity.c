/* Socket.IO hands a handler the ack callback after the event's arguments. With another number of
 * them, the handler takes an argument for the callback, whatever the schemas accept. */
#include "diff/logic/solver.h"
#include "diff/meaning/meaning.h"
#include "diff/meaning/twins.h"
#include "diff/rules/protocol.h"

/* Larger numbers of arguments are not told apart. */
#define MANY 32

typedef struct arity {
    uint64_t counts; /* A bit for each possible number of arguments. */
    const char *obstacle;
} arity;

static arity arity_of(const plw_schema *event) {
    arity found = {0};
    for (unsigned count = 0; count <= MANY; count++) {
        const formula *more = count < MANY ? f_size(PLW_ARRAY, count + 2) : f_false();
        solution sized =
            solve(f_and(meaning_of(event), f_unless(f_size(PLW_ARRAY, count + 1), more)));
        found.counts |= (uint64_t)(sized.value != NULL) << count;
        found.obstacle = sized.obstacle ? sized.obstacle : found.obstacle;
    }
    return found;
}

static const char *in_words(uint64_t counts) {
    buffer words = {0};
    for (unsigned count = 0; count <= MANY; count++) {
        bool and_all_above = counts >> count == (UINT64_C(2) << (MANY - count)) - 1;
        if (counts >> count & 1)
            buffer_join(&words, " or ", format("%u%s", count, and_all_above ? " or more" : ""));
        if (and_all_above)
            break;
    }
    return words.size ? buffer_text(&words) : "none";
}

/* A number if there is but one, else the words. */
static const char *as_json(uint64_t counts) {
    bool is_single = counts && !(counts & (counts - 1)) && !(counts >> MANY);
    return is_single ? in_words(counts) : quoted(plw_str_from(in_words(counts)));
}

void compare_arity(comparison *both, const entry *old, const entry *new) {
    if (first_twin(old->schema) == first_twin(new->schema))
        return;
    arity before = arity_of(old->schema);
    arity after = arity_of(new->schema);
    const char *obstacle = before.obstacle ? before.obstacle : after.obstacle;
    if (!obstacle && before.counts == after.counts)
        return;
    finding *found =
        obstacle
            ? add_finding(both, "undecided", new->name,
                          format("it is not known how many arguments it has: %s", obstacle))
            : add_finding(both, "arity-changed", new->name,
                          format("the number of arguments before the ack was %s, and is now %s",
                                 in_words(before.counts), in_words(after.counts)));
    found->old_value = obstacle ? NULL : as_json(before.counts);
    found->new_value = obstacle ? NULL : as_json(after.counts);
    found->old_place = location_in(dereference(old->schema), "prefixItems");
    found->new_place = location_in(dereference(new->schema), "prefixItems");
}
