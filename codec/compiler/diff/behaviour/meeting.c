#include "diff/behaviour/meeting.h"

#include "diff/behaviour/offers.h"

#include "plugwire/internal/number.h"

#include <math.h>

#define USUAL_ANSWER_MS 10000
#define MOST_STEPS_TRIED 2000000

static const plw_value *states_of(const source *input) {
    static const plw_value any = {.name = {"*", 1}, .kind = PLW_STRING, .text = {"open", 4}};
    static const plw_value roles[] = {
        {.name = {"host", 4}, .kind = PLW_OBJECT, .items = &any, .count = 1},
        {.name = {"plugin", 6}, .kind = PLW_OBJECT, .items = &any, .count = 1}};
    static const plw_value open = {
        .name = {"open", 4}, .kind = PLW_OBJECT, .items = roles, .count = ROLE_COUNT};
    static const plw_value unstated = {.kind = PLW_OBJECT, .items = &open, .count = 1};
    const plw_value *stated = member(input->protocol.members, "states");
    return stated ? stated : &unstated;
}

static plw_map *names_in(const plw_value *states, role sender) {
    plw_map *names = pool_map();
    for (size_t i = 0; i < states->count; i++) {
        const plw_value *moves = member(&states->items[i], role_names[sender]);
        for (size_t k = 0; moves && k < moves->count; k++)
            pool_map_add(names, moves->items[k].name);
    }
    return names;
}

bool is_listed_failure(const source *input, plw_str name) {
    const plw_value *failures = member(input->protocol.members, "failures");
    for (size_t i = 0; failures && i < failures->count; i++)
        if (failures->items[i].kind == PLW_STRING && plw_str_equal(failures->items[i].text, name))
            return true;
    return false;
}

bool needs_answer(const source *input, const entry *request) {
    for (size_t i = 0; i < request->answered_by.count; i++)
        if (!is_listed_failure(input, request->answered_by.items[i]->name))
            return true;
    return request->reply != NULL;
}

bool lists_answer(const entry *request, const entry *answer) {
    for (size_t i = 0; i < request->answered_by.count; i++)
        if (request->answered_by.items[i] == answer)
            return true;
    return false;
}

/* False if it is not sent to this peer, or is at fault whenever it is sent. */
static bool make_call(const meeting *pair, role sender, const entry *own, bool is_answer,
                      step *call) {
    role receiver = other_role(sender);
    const source *peer = pair->side[receiver];
    const entry *theirs = declared_message(peer, own->name) ? source_entry(peer, own->name) : NULL;
    const plw_value *cancel =
        member(member(pair->side[sender]->protocol.members, "cancel"), "message");
    *call = (step){.sender = sender, .name = own->name};
    call->message[sender] = own;
    call->message[receiver] = theirs;
    if (own->kind != ENTRY_MESSAGE || !own->sent_by[sender] ||
        (theirs && !theirs->sent_by[sender]) || (cancel && plw_str_equal(cancel->text, own->name)))
        return false;
    bool is_always_allowed = is_answer && !is_named(pair, sender, sender, own->name);
    return sender == pair->old || is_always_allowed ||
           !is_held_back(peer, pair->side[sender], own, sender);
}

static void add_answer(meeting *pair, const step *call, step answer) {
    for (role side = 0; side < ROLE_COUNT; side++)
        answer.request[side] = call->message[side];
    answer.outcome =
        plw_str_from(format("%.*s.%s", SPAN(call->name), answer.fails ? "error" : "reply"));
    PUSH(pair->steps, answer);
}

static void add_answers(meeting *pair, const step *call) {
    role sender = other_role(call->sender);
    const entry *request = call->message[sender];
    const entry *asked = call->message[call->sender];
    for (int fails = 0; request && asked && fails <= 1; fails++) {
        if (request->reply && asked->reply)
            add_answer(pair, call, (step){.sender = sender, .fails = fails});
        for (size_t i = 0; i < request->answered_by.count; i++) {
            step answer;
            if (!make_call(pair, sender, request->answered_by.items[i], true, &answer) ||
                !lists_answer(asked, answer.message[call->sender]))
                continue;
            answer.fails = fails;
            if (fails || !is_listed_failure(pair->side[sender], answer.name))
                add_answer(pair, call, answer);
        }
    }
}

const meeting *meeting_of(const source *old, const source *new, role old_side) {
    meeting *pair = NEW(meeting);
    pair->old = old_side;
    pair->side[old_side] = old;
    pair->side[other_role(old_side)] = new;
    for (role side = 0; side < ROLE_COUNT; side++) {
        pair->states[side] = states_of(pair->side[side]);
        for (role sender = 0; sender < ROLE_COUNT; sender++)
            pair->named[side][sender] = names_in(pair->states[side], sender);
    }
    for (role side = 0; side < ROLE_COUNT; side++) {
        const source *own = pair->side[side];
        for (size_t i = 0; i < own->entries.count; i++) {
            step call;
            if (!make_call(pair, side, &own->entries.items[i], false, &call))
                continue;
            PUSH(pair->steps, call);
            add_answers(pair, &call);
        }
    }
    return pair;
}

bool is_named(const meeting *pair, role side, role sender, plw_str name) {
    return name.data && plw_map_get(pair->named[side][sender], name);
}

const plw_value *move_in(const meeting *pair, role side, const plw_value *state, role sender,
                         plw_str name) {
    return plw_value_member(member(state, role_names[sender]),
                            is_named(pair, side, sender, name) ? name : PLW_STR("*"));
}

static bool follow(const meeting *pair, role side, const plw_value **state, role sender,
                   plw_str name) {
    const plw_value *move = move_in(pair, side, *state, sender, name);
    if (move)
        *state = plw_value_member(pair->states[side], move->text);
    return move != NULL;
}

/* Whether the step's message counts as a move, which an answer does only if a state names it. */
static bool is_a_move(const meeting *pair, role side, const step *taken) {
    return taken->message[side] &&
           (!taken->request[side] || is_named(pair, side, taken->sender, taken->name));
}

bool take_step(const meeting *pair, role side, const plw_value **state, const step *taken) {
    if (is_named(pair, side, taken->sender, taken->outcome))
        follow(pair, side, state, taken->sender, taken->outcome);
    return !is_a_move(pair, side, taken) || follow(pair, side, state, taken->sender, taken->name) ||
           taken->request[side];
}

value_list needs_of(const entry *message) {
    const plw_value *stated =
        message && message->kind == ENTRY_MESSAGE ? member(message->declaration, "needs") : NULL;
    value_list needs = {0};
    if (stated && stated->kind == PLW_STRING)
        PUSH(needs, stated);
    for (size_t i = 0; stated && i < stated->count; i++)
        PUSH(needs, &stated->items[i]);
    return needs;
}

plw_str member_behind(const plw_value *need) {
    return is_word(need->name, "needs") ? PLW_STR("") : need->name;
}

const plw_value *need_of(const entry *message) {
    const plw_value *stated = message ? member(message->declaration, "needs") : NULL;
    return stated && stated->kind == PLW_OBJECT ? member(stated, "") : stated;
}

bool is_held_to(const meeting *pair, role side, const step *taken, const plw_value *need) {
    return member_behind(need).size || is_a_move(pair, side, taken);
}

bool provides(const step *taken, const plw_value *need) {
    plw_str pointer;
    plw_str name = split_place(need->text, &pointer);
    return (taken->name.data && plw_str_equal(taken->name, name)) ||
           (taken->outcome.data && plw_str_equal(taken->outcome, name));
}

static timer timer_of(const source *input, const plw_value *time, double otherwise) {
    timer found = {time ? INFINITY : otherwise, time};
    if (time && time->kind == PLW_STRING)
        found.stated = plw_value_member(input->protocol.constants, time->text);
    if (time && time->kind != PLW_NULL && !plw_number_to_double(found.stated->text, &found.ms))
        found.ms = INFINITY;
    return found;
}

timer answer_timer(const source *input, const entry *request) {
    const plw_value *own = member(request->declaration, "answer_within_ms");
    return timer_of(input, own ? own : member(input->protocol.members, "answer_within_ms"),
                    USUAL_ANSWER_MS);
}

timer beat_timer(const source *input, const entry *message) {
    return timer_of(input, message ? member(message->declaration, "every_ms") : NULL, INFINITY);
}

standing_list reachable(const meeting *pair, const plw_value *lacking) {
    standing first = {{pair->states[ROLE_HOST]->items, pair->states[ROLE_PLUGIN]->items}};
    standing_list found = {0};
    plw_map *seen = pool_map();
    PUSH(found, first);
    pool_map_add(seen, PLW_KEY_OF(first));
    for (size_t i = 0; i < found.count; i++) {
        if (i * pair->steps.count > MOST_STEPS_TRIED)
            return (standing_list){0};
        for (size_t k = 0; k < pair->steps.count; k++) {
            const step *taken = &pair->steps.items[k];
            standing next = found.items[i];
            if (!(lacking && provides(taken, lacking)) &&
                take_step(pair, ROLE_HOST, &next.state[ROLE_HOST], taken) &&
                take_step(pair, ROLE_PLUGIN, &next.state[ROLE_PLUGIN], taken) &&
                pool_map_add(seen, PLW_KEY_OF(next)))
                PUSH(found, next);
        }
    }
    return found;
}
