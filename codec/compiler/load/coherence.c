/* The faults of a protocol.json that its schema cannot find. */
#include "load/envelope.h"
#include "load/manifest.h"

#include "nearest.h"

#include <string.h>

static const plw_value *part_of(const source *input, const char *name) {
    return member(input->protocol.members, name);
}

static void report_missing(const source *input, size_t offset, const char *noun, plw_str name,
                           const plw_value *known) {
    plw_nearest search = {.typed = name};
    for (size_t i = 0; i < known->count; i++)
        plw_nearest_offer(&search, known->items[i].name);
    error_at(input->main, offset, "there is no %s %s%s", noun, quoted(name), search.hint);
}

/* ROLE_COUNT stands for either sender. */
static void check_message(const source *input, size_t offset, plw_str name, role sender) {
    const plw_value *declared = declared_message(input, name);
    const plw_value *cancel = member(part_of(input, "cancel"), "message");
    if (!declared && !(cancel && plw_str_equal(cancel->text, name)))
        report_missing(input, offset, "message", name, part_of(input, "messages"));
    else if (declared && sender != ROLE_COUNT && !is_from(declared, sender))
        error_at(input->main, offset, "%s is not from the %s", quoted(name), role_names[sender]);
}

static void check_message_or_answer(const source *input, size_t offset, plw_str name, role sender) {
    plw_str request = request_of_outcome(name);
    if (declared_message(input, name) || !request.data) {
        check_message(input, offset, name, sender);
        return;
    }
    const plw_value *declared = declared_message(input, request);
    if (declared && !member(declared, "reply") && !member(declared, "result") &&
        !member(declared, "answered_by"))
        error_at(input->main, offset, "%s is declared without an answer", quoted(request));
    check_message(input, offset, request, sender == ROLE_COUNT ? sender : other_role(sender));
}

static void check_names(const source *input, const plw_value *list, role sender) {
    for (size_t i = 0; list && i < list->count; i++)
        if (list->items[i].kind == PLW_STRING)
            check_message(input, list->items[i].offset, list->items[i].text, sender);
}

/* One place, or an object of them. */
static void check_places(const source *input, const plw_value *place) {
    plw_str pointer;
    if (place && place->kind == PLW_STRING)
        check_message_or_answer(input, place->offset, split_place(place->text, &pointer),
                                ROLE_COUNT);
    for (size_t i = 0; place && i < place->count; i++)
        check_places(input, &place->items[i]);
}

static void check_moves(const source *input, const plw_value *moves, role sender) {
    const plw_value *states = part_of(input, "states");
    for (size_t i = 0; moves && i < moves->count; i++) {
        const plw_value *move = &moves->items[i];
        if (!is_word(move->name, "*"))
            check_message_or_answer(input, move->offset, move->name, sender);
        if (!plw_value_member(states, move->text))
            report_missing(input, move->offset, "state", move->text, states);
    }
}

static void check_timer(const source *input, const plw_value *time) {
    if (!time || time->kind != PLW_STRING)
        return;
    const plw_value *constant = plw_value_member(input->protocol.constants, time->text);
    if (!constant || constant->kind != PLW_NUMBER)
        error_at(input->main, time->offset, "there is no constant %s that is a number",
                 quoted(time->text));
}

static bool is_nested(setting place) {
    return place.stated && memchr(place.text.data + 1, '/', place.text.size - 1);
}

static void check_part(const source *input, const plw_value *message, const char *whole,
                       const char *name) {
    const protocol *own = &input->protocol;
    const plw_value *part = member(message, name);
    if (part && member(message, whole))
        error_at(input->main, part->offset, "give \"%s\" or \"%s\", not both", whole, name);
    else if (part && (is_nested(own->tag) || is_nested(own->id) || is_nested(own->answer_id)))
        error_at(input->main, part->offset, "\"%s\" needs a name and an id at the top of a message",
                 name);
}

static void check_answers(const source *input, const plw_value *message) {
    const plw_value *answers = member(message, "answered_by");
    plw_str sender = member(message, "from")->text;
    check_names(input, answers, ROLE_COUNT);
    for (size_t i = 0; answers && i < answers->count && !is_word(sender, "both"); i++) {
        const plw_value *name = &answers->items[i];
        const plw_value *answer = declared_message(input, name->text);
        if (answer && plw_str_equal(member(answer, "from")->text, sender))
            error_at(input->main, name->offset,
                     "an answer travels the other way, but %s is from the %s too",
                     quoted(name->text), sender.data);
    }
}

static void check_declaration(const source *input, const plw_value *message) {
    check_answers(input, message);
    check_places(input, member(message, "takes"));
    check_places(input, member(message, "needs"));
    check_timer(input, member(message, "answer_within_ms"));
    check_timer(input, member(message, "every_ms"));
    check_part(input, message, "schema", "payload");
    check_part(input, message, "reply", "result");
}

void check_coherence(const source *input) {
    const protocol *own = &input->protocol;
    const plw_value *greeting = own->handshake_message.stated;
    const plw_value *states = part_of(input, "states");
    const plw_value *messages = part_of(input, "messages");
    if (greeting)
        check_message(input, greeting->offset, greeting->text, ROLE_COUNT);
    check_names(input, part_of(input, "failures"), ROLE_COUNT);
    for (role sender = 0; sender < ROLE_COUNT; sender++) {
        check_names(input, member(part_of(input, "probe"), role_names[sender]), sender);
        for (size_t i = 0; states && i < states->count; i++)
            check_moves(input, member(&states->items[i], role_names[sender]), sender);
    }
    for (size_t i = 0; i < messages->count; i++)
        check_declaration(input, &messages->items[i]);
    check_timer(input, part_of(input, "answer_within_ms"));
    for (size_t i = 0; i < own->bindings.count; i++) {
        setting binding = own->bindings.items[i];
        if (!is_among(own->envelope.text, carried_envelopes(binding.text)))
            error_at(input->main, (binding.stated ? binding.stated : own->envelope.stated)->offset,
                     "%.*s cannot carry the envelope %.*s", SPAN(binding.text),
                     SPAN(own->envelope.text));
    }
}
