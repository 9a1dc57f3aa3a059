/* Gives a conversation its values, ids and numbers. */
#include "diff/behaviour/conversation.h"

#include "diff/behaviour/values.h"
#include "diff/logic/solver.h"
#include "diff/meaning/readable.h"

#define TRANSCRIPT_FORMAT 1

typedef struct writing {
    const meeting *pair;
    const source *input;
    const plw_value **ids; /* By utterance; NULL where it has none. */
    const formula *fresh;  /* An id that is not yet used. */
    size_t counts[ROLE_COUNT];
} writing;

static const plw_value *number_value(size_t number) {
    plw_value *value = NEW(plw_value);
    *value = (plw_value){.kind = PLW_NUMBER, .text = plw_str_from(format("%zu", number))};
    return value;
}

static const plw_value *value_at(const plw_value *value, plw_str pointer) {
    while (value && pointer.size)
        value = child(value, take_pointer_step(&pointer));
    return value;
}

/* What may be said of its id, the best first. */
static formula_list ways_to_number(writing *out, const utterance *said, size_t index) {
    const step *taken = said->taken;
    const protocol *own = &out->input->protocol;
    const entry *message = taken->message[taken->sender];
    formula_list ways = {0};
    if (has_envelope(out->input, "socketio")) {
        PUSH(ways, f_true());
        return ways;
    }
    const plw_value *asked = taken->outcome.data ? out->ids[said->request] : NULL;
    if (has_envelope(out->input, "dap")) {
        const plw_value *number = number_value(++out->counts[taken->sender]);
        const formula *counted = f_member(PLW_STR("seq"), f_equals(number));
        PUSH(ways, message || !asked
                       ? counted
                       : f_and(counted, f_member(PLW_STR("request_seq"), f_equals(asked))));
        return ways;
    }
    plw_str place = taken->outcome.data ? own->answer_id.text : own->id.text;
    const formula *absent = f_not(formula_at(place, f_true()));
    bool is_call = message && message->reply;
    if (asked)
        PUSH(ways, formula_at(place, f_equals(asked)));
    if (message && !is_call && (!message->answered_by.count || has_envelope(out->input, "jsonrpc")))
        PUSH(ways, absent);
    if (asked || !message)
        return ways;
    const plw_value *number = number_value(index + 1);
    PUSH(ways, formula_at(place, f_equals(number)));
    PUSH(ways, formula_at(place, f_equals(name_value(number->text))));
    PUSH(ways, formula_at(place, out->fresh));
    if (!is_call)
        PUSH(ways, absent);
    return ways;
}

static const plw_value *value_of(writing *out, const utterance *said, size_t index) {
    formula_list ways = ways_to_number(out, said, index);
    for (size_t i = 0; i < ways.count; i++) {
        const formula *wanted = f_and(said->value, ways.items[i]);
        const plw_value *value = solve(wanted).value;
        const plw_schema *own = schema_of_step(out->pair, said->taken->sender, said->taken);
        if (!value)
            continue;
        value = own ? made_readable(value, own, wanted) : value;
        for (role side = 0; side < ROLE_COUNT; side++) {
            const plw_schema *schema = schema_of_step(out->pair, side, said->taken);
            if (schema && !validate_value(schema, value, NULL, NULL))
                return NULL;
        }
        return value;
    }
    return NULL;
}

/* Socket.IO has the kind of a message, and its id, in front of the JSON. */
static const char *packet_head(const utterance *said, size_t index) {
    const entry *message = said->taken->message[said->taken->sender];
    return !message         ? format("43%zu", said->request)
           : message->reply ? format("42%zu", index)
                            : "42";
}

static plw_str shared_binding(const meeting *pair) {
    const protocol *old = &pair->side[pair->old]->protocol;
    size_t i = 0;
    while (i + 1 < old->bindings.count &&
           !has_binding(pair->side[other_role(pair->old)], old->bindings.items[i].text))
        i++;
    return old->bindings.items[i].text;
}

const char *transcript_of(const meeting *pair, conversation found) {
    writing out = {.pair = pair,
                   .input = pair->side[pair->old],
                   .ids = NEW_ARRAY(const plw_value *, found.said.count),
                   .fresh = f_not(f_kind(PLW_NULL))};
    bool has_packets = has_envelope(out.input, "socketio");
    buffer text = {0};
    buffer_puts(&text, format("{\"format\":%d,\"protocol\":%s,\"binding\":%s}\n", TRANSCRIPT_FORMAT,
                              quoted(out.input->protocol.name.text), quoted(shared_binding(pair))));
    for (size_t i = 0; i < found.said.count; i++) {
        const utterance *said = &found.said.items[i];
        const plw_value *value = value_of(&out, said, i);
        if (!value)
            return NULL;
        out.ids[i] = has_packets ? NULL : value_at(value, out.input->protocol.id.text);
        if (out.ids[i])
            out.fresh = f_unless(out.fresh, f_equals(out.ids[i]));
        const char *body = format("%s%s", has_packets ? packet_head(said, i) : "", compact(value));
        buffer_puts(&text,
                    format("{\"ms\":%.15g,\"kind\":\"message\",\"connection\":1,"
                           "\"from\":\"%s\",\"text\":%s}\n",
                           said->ms, role_names[said->taken->sender], quoted(plw_str_from(body))));
    }
    buffer_puts(&text, format("{\"ms\":%.15g,\"kind\":\"end\"}\n", found.end_ms));
    return buffer_text(&text);
}

const char *outline_of(conversation found) {
    buffer text = {0};
    size_t i = 0;
    for (; i < found.said.count && found.said.items[i].ms == 0; i++) {
        const step *taken = found.said.items[i].taken;
        buffer_join(&text, "; ",
                    format("%s: %s", role_names[taken->sender],
                           printable(taken->name.data ? taken->name : taken->outcome)));
    }
    if (found.end_ms > 0)
        buffer_puts(&text, format("; then %s for %.0f ms",
                                  i < found.said.count ? "only other heartbeats" : "nothing",
                                  found.end_ms));
    return buffer_text(&text);
}
