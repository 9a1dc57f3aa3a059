/* What one version lets a peer do, and the other does not: in order, capabilities and time. */
#include "diff/behaviour/conversation.h"
#include "diff/behaviour/offers.h"
#include "diff/behaviour/values.h"
#include "diff/logic/solver.h"
#include "diff/meaning/meaning.h"
#include "diff/rules/flow.h"
#include "diff/rules/protocol.h"

#include <math.h>

/* Searches for one change, which may concern many messages. */
#define MOST_TRIES 4

typedef struct suspicion {
    offence wanted;
    const entry *message;
} suspicion;

/* One change of protocol.json, with each way in which a peer may trip over it. */
typedef struct charge {
    const char *rule_id;
    const char *reason;
    const plw_value *place[ROLE_COUNT]; /* By side. */
    const char *value[ROLE_COUNT];      /* As JSON; NULL unless it is about a setting. */
    bool is_certain;                    /* Even without a conversation that shows it. */
    LIST(suspicion) ways;
} charge;

typedef struct inquiry {
    comparison *both;
    const meeting *pair;
    standing_list reached;
    LIST(charge *) charges;
    plw_map *by_key;
} inquiry;

static void suspect(inquiry *state, charge made, offence wanted, const entry *message) {
    const void *key[] = {made.rule_id, role_names[wanted.culprit],
                         made.place[other_role(wanted.culprit)],
                         wanted.kind == OUT_OF_TURN ? made.place[wanted.culprit] : NULL,
                         name_value(plw_str_from(made.reason))};
    charge *own = plw_map_get(state->by_key, PLW_KEY_OF(key));
    if (!own) {
        own = NEW(charge);
        *own = made;
        pool_map_put(state->by_key, PLW_KEY_OF(key), own);
        PUSH(state->charges, own);
    }
    const void *way[] = {own, message};
    if (pool_map_add(state->by_key, PLW_KEY_OF(way)))
        PUSH(own->ways, ((suspicion){wanted, message}));
}

static bool is_old(const inquiry *state, role side) {
    return side == state->pair->old;
}

static bool allows(const meeting *pair, role side, standing at, const step *taken) {
    return take_step(pair, side, &at.state[side], taken);
}

static bool is_sent_in(const meeting *pair, standing_list reached, const step *call) {
    for (size_t i = 0; i < reached.count; i++)
        if (allows(pair, ROLE_HOST, reached.items[i], call) &&
            allows(pair, ROLE_PLUGIN, reached.items[i], call))
            return true;
    return false;
}

static void examine_order(inquiry *state, const step *taken) {
    const meeting *pair = state->pair;
    role sender = taken->sender;
    role receiver = other_role(sender);
    for (size_t i = 0; i < state->reached.count; i++) {
        standing at = state->reached.items[i];
        if (!allows(pair, sender, at, taken) || allows(pair, receiver, at, taken))
            continue;
        charge made = {.rule_id = is_old(state, sender) ? "transition-removed" : "transition-added",
                       .reason = format(is_old(state, sender)
                                            ? "the %s may no longer send it in the state %s"
                                            : "the %s may now send it in the old state %s",
                                        role_names[sender], quoted(at.state[receiver]->name))};
        made.place[sender] = move_in(pair, sender, at.state[sender], sender, taken->name);
        made.place[receiver] = at.state[receiver];
        suspect(state, made,
                (offence){OUT_OF_TURN, sender, taken->name, .state = at.state[receiver]},
                taken->message[sender]);
    }
}

/* Whether it is proved that `need` is met whenever the call can be sent and `own`, if any, is met.
 */
static bool is_always_met(const inquiry *state, const step *call, const plw_value *need,
                          const plw_value *own) {
    const meeting *pair = state->pair;
    bool has_come = own != NULL;
    for (size_t i = 0; i < pair->steps.count; i++) {
        const step *each = &pair->steps.items[i];
        has_come &= !own || !provides(each, own) || provides(each, need);
        if (!provides(each, need))
            continue;
        const formula *without = f_and(formula_of(pair, each), f_not(granting(need)));
        if (own && provides(each, own))
            without = f_and(without, granting(own));
        if (!is_impossible(solve(without)))
            return false;
    }
    if (has_come)
        return true;
    standing_list before = reachable(pair, need);
    return before.count && !is_sent_in(pair, before, call);
}

/* Whether the sender's version keeps it from sending what is behind the receiver's `need` too soon.
 */
static bool is_kept(const inquiry *state, const step *call, const plw_value *need) {
    role sender = call->sender;
    flow way = {state->both, call->message[sender], call->message[other_role(sender)],
                is_old(state, sender), 1U << sender};
    value_list own = needs_of(way.sent);
    for (size_t i = 0; i < own.count; i++)
        if (is_held_to(state->pair, sender, call, own.items[i]) &&
            (plw_value_equal(own.items[i], need) ||
             is_always_met(state, call, need, own.items[i])) &&
            never_sends(way, f_unless(using_need(need), using_need(own.items[i]))))
            return true;
    return (member_behind(need).size && never_sends(way, using_need(need))) ||
           is_always_met(state, call, need, NULL);
}

static void examine_need(inquiry *state, const step *call, const plw_value *need) {
    role sender = call->sender;
    role receiver = other_role(sender);
    plw_str pointer = member_behind(need);
    const plw_value *own =
        pointer.size
            ? plw_value_member(member(call->message[sender]->declaration, "needs"), pointer)
            : need_of(call->message[sender]);
    if (!is_held_to(state->pair, receiver, call, need) || is_kept(state, call, need))
        return;
    charge made = {.rule_id = is_old(state, sender) ? "capability-needed" : "capability-dropped",
                   .reason = format("%s %s %s",
                                    pointer.size ? format("its member %s", quoted(pointer)) : "it",
                                    is_old(state, sender) ? "now needs" : "no longer needs",
                                    quoted(need->text))};
    made.place[sender] = own ? own : call->message[sender]->declaration;
    made.place[receiver] = need;
    made.value[sender] = own ? compact(own) : "null";
    made.value[receiver] = compact(need);
    suspect(state, made, (offence){UNOFFERED, sender, call->name, .need = need},
            call->message[sender]);
}

static const char *time_text(timer time) {
    return isfinite(time.ms) ? format("%.15g ms", time.ms) : "unlimited";
}

static void examine_timers(inquiry *state, offence wanted, const entry *message,
                           const timer times[ROLE_COUNT]) {
    role judge = other_role(wanted.culprit);
    role old = state->pair->old;
    if (times[wanted.culprit].ms <= times[judge].ms)
        return;
    charge made = {.rule_id = wanted.culprit == old ? "timer-shortened" : "timer-lengthened",
                   .reason =
                       format("the time %s was %s, and is now %s",
                              wanted.kind == LATE_ANSWER ? "for an answer" : "between heartbeats",
                              time_text(times[old]), time_text(times[other_role(old)])),
                   .is_certain = true};
    for (role side = 0; side < ROLE_COUNT; side++) {
        made.place[side] = times[side].stated;
        made.value[side] = isfinite(times[side].ms) ? format("%.15g", times[side].ms) : "null";
    }
    wanted.allowed_ms = times[judge].ms;
    suspect(state, made, wanted, message);
}

static void examine_answer_time(inquiry *state, const step *call) {
    timer times[ROLE_COUNT];
    for (role side = 0; side < ROLE_COUNT; side++) {
        if (!needs_answer(state->pair->side[side], call->message[side]))
            return;
        times[side] = answer_timer(state->pair->side[side], call->message[side]);
    }
    examine_timers(state, (offence){LATE_ANSWER, other_role(call->sender), .name = call->name},
                   call->message[call->sender], times);
}

/* `expected` is the other side's message, which the sender's version need not have. */
static void examine_beat(inquiry *state, role sender, const entry *expected) {
    const meeting *pair = state->pair;
    role judge = other_role(sender);
    const entry *own = counterpart(pair->side[sender], expected);
    timer times[ROLE_COUNT];
    bool is_expected = false;
    times[judge] = beat_timer(pair->side[judge], expected);
    times[sender] = beat_timer(pair->side[sender], own && own->sent_by[sender] ? own : NULL);
    for (size_t i = 0; isfinite(times[judge].ms) && i < state->reached.count; i++)
        is_expected |= move_in(pair, judge, state->reached.items[i].state[judge], sender,
                               expected->name) != NULL;
    /* A new peer knows what an old one has not offered, and what its version lacks. */
    for (role each = 0; each < ROLE_COUNT && is_expected && is_old(state, sender); each++)
        is_expected = !is_held_back(pair->side[sender], pair->side[judge], expected, each);
    if (is_expected)
        examine_timers(state, (offence){LATE_BEAT, sender, .name = expected->name}, expected,
                       times);
}

static void examine(inquiry *state) {
    const meeting *pair = state->pair;
    for (size_t i = 0; i < pair->steps.count; i++) {
        const step *taken = &pair->steps.items[i];
        if (!taken->message[other_role(taken->sender)])
            continue;
        examine_order(state, taken);
        if (!is_sent_in(pair, state->reached, taken))
            continue;
        value_list needs = needs_of(taken->message[other_role(taken->sender)]);
        for (size_t k = 0; k < needs.count; k++)
            examine_need(state, taken, needs.items[k]);
        if (!taken->outcome.data)
            examine_answer_time(state, taken);
    }
    for (role sender = 0; sender < ROLE_COUNT; sender++) {
        const source *judge = pair->side[other_role(sender)];
        for (size_t i = 0; i < judge->entries.count; i++)
            if (judge->entries.items[i].kind == ENTRY_MESSAGE &&
                judge->entries.items[i].sent_by[sender])
                examine_beat(state, sender, &judge->entries.items[i]);
    }
}

/* The finding that already tells why the new side may begin as it does, or NULL. */
static finding *dropped_handshake(const inquiry *state, offence wanted) {
    role old = state->pair->old;
    if (wanted.kind != OUT_OF_TURN || wanted.culprit == old ||
        wanted.state != state->pair->states[old]->items)
        return NULL;
    unsigned order = old == ROLE_HOST ? PLUGIN_FIRST : HOST_FIRST;
    for (size_t i = 0; i < state->both->findings.count; i++) {
        finding *found = &state->both->findings.items[i];
        if (found->rule == rule_named(PLW_STR("handshake-dropped")) && (found->orders & order))
            return found;
    }
    return NULL;
}

static finding *add_way(inquiry *state, const charge *made, suspicion way, bool is_shown) {
    role old = state->pair->old;
    role new = other_role(old);
    role culprit = way.wanted.culprit;
    flow at_fault = {state->both, way.message, NULL, culprit == old, 1U << culprit};
    finding *found =
        is_shown || made->is_certain
            ? add_flow_finding(at_fault, made->rule_id, made->reason)
            : add_flow_finding(
                  at_fault, "undecided",
                  format("%s, but no conversation was found that shows it", made->reason));
    found->old_place = location_of(state->both->old, made->place[old]);
    found->new_place = location_of(state->both->new, made->place[new]);
    if (way.wanted.need && member_behind(way.wanted.need).size)
        found->pointer = member_behind(way.wanted.need);
    found->old_value = made->value[old];
    found->new_value = made->value[new];
    found->detail = format("%s %zu", made->reason, found->old_place.offset);
    return found;
}

static void report(inquiry *state, const charge *made) {
    conversation shown = {0};
    const char *transcript = NULL;
    size_t first = 0;
    for (size_t i = 0; !transcript && i < made->ways.count && i < MOST_TRIES; i++) {
        shown = find_conversation(state->pair, made->ways.items[i].wanted);
        transcript = shown.said.count ? transcript_of(state->pair, shown) : NULL;
        first = transcript ? i : 0;
    }
    finding *leader = dropped_handshake(state, made->ways.items[first].wanted);
    bool is_told = leader != NULL;
    if (!is_told)
        leader = add_way(state, made, made->ways.items[first], transcript);
    if (transcript && !leader->transcript) {
        leader->transcript = transcript;
        leader->outline = outline_of(shown);
    }
    for (size_t i = 0; !is_told && i < made->ways.count; i++)
        if (i != first)
            add_way(state, made, made->ways.items[i], transcript);
}

bool compares_behaviour(const comparison *both) {
    return both->old->protocol.format > 1 && both->new->protocol.format > 1;
}

static bool can_talk(const source *old, const source *new) {
    for (size_t i = 0; i < old->protocol.bindings.count; i++)
        if (has_binding(new, old->protocol.bindings.items[i].text))
            return plw_str_equal(old->protocol.envelope.text, new->protocol.envelope.text);
    return false;
}

void compare_behaviour(comparison *both) {
    if (!compares_behaviour(both) || !can_talk(both->old, both->new))
        return;
    for (role old = 0; old < ROLE_COUNT; old++) {
        inquiry state = {both, meeting_of(both->old, both->new, old), .by_key = pool_map()};
        state.reached = reachable(state.pair, NULL);
        if (state.reached.count == 0) {
            add_finding(both, "undecided", PLW_STR("states"), "there are too many to compare them")
                ->new_place = location_of(both->new, member(both->new->protocol.members, "states"));
            return;
        }
        examine(&state);
        for (size_t i = 0; i < state.charges.count; i++)
            report(&state, state.charges.items[i]);
    }
}
