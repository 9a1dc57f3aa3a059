/* A search by breadth. It follows the runner's monitor, so that `plugwire check` agrees. */
#include "diff/behaviour/conversation.h"

#include "diff/behaviour/values.h"
#include "diff/logic/solver.h"

#include <math.h>

#define MOST_MOMENTS 20000
#define MOST_OPEN 3
#define MOST_BEATS 1000
/* What `plugwire check` grants a timer, and a periodic one besides. */
#define SLACK_MS 500
#define DRIFT 1.1

/* A step with the values that it may have in this search. */
typedef struct option {
    const step *taken;
    const formula *value;
    plw_map *granted; /* The needs that it meets. */
    bool denies;      /* It fails the need that the offence is about. */
    bool is_provider;
    bool is_culpable; /* It has what is behind that need. */
    value_list
        needs[ROLE_COUNT]; /* By side: those of the message and of the members that it has. */
} option;

/* A state that a role may still believe in, since the message that left it may be on its way. */
typedef struct departure {
    const plw_value *state;
    size_t index;
    const struct departure *earlier;
} departure;

typedef struct belief {
    const plw_value *state;
    const departure *behind[ROLE_COUNT];
    size_t read[ROLE_COUNT]; /* How many messages the role is known to have read. */
} belief;

/* A conversation so far. */
typedef struct moment {
    const struct moment *before;
    const option *last;
    size_t count;
    size_t request; /* The index of what `last` answers. */
    double ms;
    belief of[ROLE_COUNT];
    const struct moment *open[MOST_OPEN]; /* Those that ended with a request that still waits. */
    size_t open_count;
} moment;

typedef struct search {
    const meeting *pair;
    offence wanted;
    role judge;
    LIST(const plw_value *) needs;
    LIST(const option *) options;
} search;

/* Choosing the options */

static bool is_periodic(const meeting *pair, const step *taken) {
    return isfinite(beat_timer(pair->side[ROLE_HOST], taken->message[ROLE_HOST]).ms) ||
           isfinite(beat_timer(pair->side[ROLE_PLUGIN], taken->message[ROLE_PLUGIN]).ms);
}

static bool is_provider(const search *run, const step *taken) {
    for (size_t i = 0; i < run->needs.count; i++)
        if (provides(taken, run->needs.items[i]))
            return true;
    return false;
}

static bool matters(const search *run, const step *taken) {
    for (role side = 0; side < ROLE_COUNT; side++)
        if (is_named(run->pair, side, taken->sender, taken->name) ||
            is_named(run->pair, side, taken->sender, taken->outcome))
            return true;
    return (taken->name.data && plw_str_equal(taken->name, run->wanted.name)) ||
           is_provider(run, taken) || is_periodic(run->pair, taken);
}

/* A member that has a need is left out where it can be. */
static void settle_needs(const meeting *pair, role side, option *added) {
    value_list needs = needs_of(added->taken->message[side]);
    for (size_t i = 0; i < needs.count; i++) {
        const formula *without = f_unless(added->value, using_need(needs.items[i]));
        if (solve(without).value)
            added->value = without;
        else if (is_held_to(pair, side, added->taken, needs.items[i]))
            PUSH(added->needs[side], needs.items[i]);
    }
}

static void add_option(search *run, const step *taken, bool is_culpable) {
    const plw_value *denied = run->wanted.need;
    option *added = NEW(option);
    *added = (option){taken, formula_of(run->pair, taken), pool_map(),
                      .is_provider = is_provider(run, taken), .is_culpable = is_culpable};
    if (is_culpable)
        added->value = f_and(added->value, using_need(denied));
    if (!solve(added->value).value)
        return;
    if (denied && provides(taken, denied)) {
        const formula *without = f_and(added->value, f_not(granting(denied)));
        added->denies = solve(without).value != NULL;
        added->value = added->denies ? without : added->value;
    }
    for (size_t i = 0; i < run->needs.count; i++) {
        const plw_value *need = run->needs.items[i];
        const formula *with = provides(taken, need) ? f_and(added->value, granting(need)) : NULL;
        if (with && solve(with).value) {
            added->value = with;
            pool_map_add(added->granted, need->text);
        }
    }
    for (role side = 0; side < ROLE_COUNT; side++)
        settle_needs(run->pair, side, added);
    PUSH(run->options, added);
}

static void add_options(search *run, const step *taken) {
    offence wanted = run->wanted;
    bool can_offend = wanted.need && taken->sender == wanted.culprit && taken->name.data &&
                      plw_str_equal(taken->name, wanted.name);
    if (!can_offend || member_behind(wanted.need).size)
        add_option(run, taken, false);
    if (can_offend)
        add_option(run, taken, true);
}

/* A call and its answers, which follow it among the steps. */
typedef struct exchange {
    const step *steps;
    size_t count;
    bool is_chosen;
} exchange;

static bool choose(search *run, exchange *each) {
    if (each->is_chosen)
        return false;
    each->is_chosen = true;
    for (size_t i = 0; i < each->count; i++)
        for (role side = 0; side < ROLE_COUNT; side++) {
            value_list needs = needs_of(each->steps[i].message[side]);
            for (size_t k = 0; k < needs.count; k++)
                PUSH(run->needs, needs.items[k]);
        }
    return true;
}

/* The messages that no state names are all alike, so for each role a call with an answer and one
 * without stand for the rest. */
static void choose_options(search *run) {
    LIST(exchange) all = {0};
    exchange *usual[ROLE_COUNT][2] = {{NULL}};
    for (size_t i = 0; i < run->pair->steps.count; i++) {
        if (all.count == 0 || !run->pair->steps.items[i].outcome.data)
            PUSH(all, ((exchange){&run->pair->steps.items[i], 0, false}));
        all.items[all.count - 1].count++;
    }
    for (exchange *each = all.items; each < all.items + all.count; each++) {
        const step *call = each->steps;
        exchange **own = &usual[call->sender][each->count > 1];
        if (!matters(run, call) && call->message[other_role(call->sender)] &&
            (!*own || needs_of((*own)->steps->message[call->sender]).count))
            *own = each;
    }
    for (role sender = 0; sender < ROLE_COUNT; sender++)
        for (size_t i = 0; i < 2; i++)
            if (usual[sender][i])
                choose(run, usual[sender][i]);
    for (bool grows = true; grows;) {
        grows = false;
        for (exchange *each = all.items; each < all.items + all.count; each++)
            for (size_t i = 0; i < each->count && !each->is_chosen; i++)
                grows |= matters(run, &each->steps[i]) && choose(run, each);
    }
    for (const exchange *each = all.items; each < all.items + all.count; each++)
        for (size_t i = 0; each->is_chosen && i < each->count; i++)
            add_options(run, &each->steps[i]);
}

/* Taking a step */

static const option *latest_provider(const moment *now, const plw_value *need) {
    while (now->last && !provides(now->last->taken, need))
        now = now->before;
    return now->last;
}

static bool has_come(const moment *now, const plw_value *need) {
    const option *provider = need ? latest_provider(now, need) : NULL;
    return !need || (provider && plw_map_get(provider->granted, need->text));
}

static bool could_answer(const step *taken, const step *call) {
    for (role side = 0; side < ROLE_COUNT && taken->sender != call->sender; side++)
        if (call->message[side] && lists_answer(call->message[side], taken->message[side]))
            return true;
    return false;
}

/* Closes the request that the step answers. False if it would not be taken for what it is. */
static bool match_request(moment *next, const step *taken) {
    for (size_t i = 0; i < next->open_count; i++) {
        const step *call = next->open[i]->last->taken;
        bool is_meant = call->sender != taken->sender && taken->outcome.data &&
                        call->message[call->sender] == taken->request[call->sender];
        if (!is_meant && taken->name.data && could_answer(taken, call))
            return false;
        if (!is_meant)
            continue;
        next->request = next->open[i]->count - 1;
        for (next->open_count--; i < next->open_count; i++)
            next->open[i] = next->open[i + 1];
        return true;
    }
    return !taken->outcome.data;
}

static void leave(belief *own, role sender, const plw_value *state, size_t index) {
    if (state == own->state)
        return;
    departure *added = NEW(departure);
    *added = (departure){own->state, index, own->behind[other_role(sender)]};
    own->behind[other_role(sender)] = added;
    own->state = state;
}

/* False if that side does not allow it in its present state. */
static bool observe(const meeting *pair, role side, moment *next) {
    const step *taken = next->last->taken;
    belief *own = &next->of[side];
    role sender = taken->sender;
    const plw_value *state = own->state;
    if (taken->outcome.data && own->read[sender] <= next->request)
        own->read[sender] = next->request + 1;
    take_step(pair, side, &state, &(step){.sender = sender, .outcome = taken->outcome});
    leave(own, sender, state, next->count - 1);
    step without_outcome = *taken;
    without_outcome.outcome = (plw_str){0};
    if (!take_step(pair, side, &state, &without_outcome))
        return false;
    if (taken->message[side] && is_named(pair, side, sender, taken->name) &&
        move_in(pair, side, own->state, sender, taken->name))
        own->behind[sender] = NULL;
    leave(own, sender, state, next->count - 1);
    return true;
}

static bool may_have_crossed(const search *run, const moment *now) {
    const belief *own = &now->of[run->judge];
    role sender = run->wanted.culprit;
    for (const departure *each = own->behind[sender]; each && each->index >= own->read[sender];
         each = each->earlier)
        if (move_in(run->pair, run->judge, each->state, sender, run->wanted.name))
            return true;
    return false;
}

typedef enum verdict {
    UNUSABLE,
    LAWFUL,
    OFFENDS
} verdict;

static verdict judge_step(const search *run, moment *next) {
    const step *taken = next->last->taken;
    bool is_allowed[ROLE_COUNT];
    bool is_met[ROLE_COUNT];
    for (role side = 0; side < ROLE_COUNT; side++) {
        is_allowed[side] = observe(run->pair, side, next);
        is_met[side] = true;
        for (size_t i = 0; i < next->last->needs[side].count; i++)
            is_met[side] &= has_come(next->before, next->last->needs[side].items[i]);
    }
    role receiver = other_role(taken->sender);
    if (!is_allowed[taken->sender] || !is_met[taken->sender])
        return UNUSABLE;
    if (taken->name.data && !taken->message[receiver] &&
        run->pair->side[receiver]->rejects_unknown_from[taken->sender])
        return UNUSABLE;
    if (is_allowed[receiver] && is_met[receiver])
        return LAWFUL;
    if (receiver != run->judge || !plw_str_equal(taken->name, run->wanted.name))
        return UNUSABLE;
    if (run->wanted.kind == OUT_OF_TURN && !is_allowed[receiver])
        return next->before->of[receiver].state == run->wanted.state && !may_have_crossed(run, next)
                   ? OFFENDS
                   : UNUSABLE;
    if (!next->last->is_culpable || !is_allowed[receiver] ||
        !is_held_to(run->pair, receiver, taken, run->wanted.need))
        return UNUSABLE;
    const option *provider = latest_provider(next->before, run->wanted.need);
    return !provider || provider->denies ? OFFENDS : UNUSABLE;
}

static bool stays_open(const step *taken) {
    const entry *own = taken->message[taken->sender];
    bool is_echo = own && own == taken->request[taken->sender];
    return own && !is_echo && (own->reply || own->answered_by.count);
}

static verdict advance(const search *run, const moment *now, const option *chosen, moment *next) {
    *next = *now;
    next->before = now;
    next->last = chosen;
    next->count++;
    if (!match_request(next, chosen->taken))
        return UNUSABLE;
    if (stays_open(chosen->taken)) {
        if (next->open_count == MOST_OPEN)
            return UNUSABLE;
        next->open[next->open_count++] = next;
    }
    return judge_step(run, next);
}

/* Waiting */

static bool is_due(const search *run, const step *call) {
    for (role side = 0; side < ROLE_COUNT; side++)
        if (call->message[side] && needs_answer(run->pair->side[side], call->message[side]))
            return true;
    return false;
}

static size_t count_due(const search *run, const moment *now) {
    size_t count = 0;
    for (size_t i = 0; i < now->open_count; i++)
        count += is_due(run, now->open[i]->last->taken);
    return count;
}

static bool may_send(const search *run, const moment *now, role side, role sender,
                     const entry *message) {
    return message && move_in(run->pair, side, now->of[side].state, sender, message->name) &&
           has_come(now, need_of(message));
}

static bool can_wait(const search *run, const moment *now) {
    offence wanted = run->wanted;
    if (wanted.kind == LATE_BEAT)
        return count_due(run, now) == 0 &&
               may_send(run, now, run->judge, wanted.culprit,
                        source_entry(run->pair->side[run->judge], wanted.name));
    const step *last = now->last ? now->last->taken : NULL;
    return wanted.kind == LATE_ANSWER && last && last->sender == run->judge && stays_open(last) &&
           plw_str_equal(last->name, wanted.name) && count_due(run, now) == 1;
}

/* A lawful step that changes no state. NULL if the option is none. */
static const moment *in_place(const search *run, const moment *now, const option *chosen,
                              double ms) {
    moment *next = NEW(moment);
    bool stays = advance(run, now, chosen, next) == LAWFUL &&
                 next->of[ROLE_HOST].state == now->of[ROLE_HOST].state &&
                 next->of[ROLE_PLUGIN].state == now->of[ROLE_PLUGIN].state;
    next->ms = ms;
    return stays ? next : NULL;
}

static const moment *with_beat(const search *run, const moment *now, const option *beat,
                               double ms) {
    now = in_place(run, now, beat, ms);
    if (!now || !is_due(run, beat->taken))
        return now;
    for (size_t i = 0; i < run->options.count; i++) {
        const moment *next = in_place(run, now, run->options.items[i], ms);
        if (next && next->last->taken->outcome.data && next->request == now->count - 1)
            return next;
    }
    return NULL;
}

/* How often the option has to be sent at present, so that only the offence is left. */
static double interval_of(const search *run, const moment *now, const step *taken) {
    double ms = INFINITY;
    bool is_late = run->wanted.kind == LATE_BEAT && taken->sender == run->wanted.culprit &&
                   taken->name.data && plw_str_equal(taken->name, run->wanted.name);
    for (role side = 0; side < ROLE_COUNT && !is_late && !taken->outcome.data; side++)
        if (may_send(run, now, side, taken->sender, taken->message[side]))
            ms = fmin(ms, beat_timer(run->pair->side[side], taken->message[side]).ms);
    return ms;
}

static const moment *with_other_beats(const search *run, const moment *now, double end_ms) {
    const moment *start = now;
    double *sent = NEW_ARRAY(double, run->options.count);
    for (size_t beats = 0; now && beats < MOST_BEATS; beats++) {
        size_t first = run->options.count;
        double soonest = end_ms;
        for (size_t i = 0; i < run->options.count; i++) {
            double due = sent[i] + interval_of(run, start, run->options.items[i]->taken);
            first = due < soonest ? i : first;
            soonest = fmin(due, soonest);
        }
        if (first == run->options.count)
            return now;
        sent[first] = soonest;
        now = with_beat(run, now, run->options.items[first], soonest);
    }
    return NULL;
}

/* Searching */

static conversation up_to(const moment *last, double end_ms) {
    conversation found = {{NEW_ARRAY(utterance, last->count), last->count}, end_ms};
    for (const moment *each = last; each->last; each = each->before)
        found.said.items[each->count - 1] =
            (utterance){each->last->taken, each->last->value, each->request, each->ms};
    return found;
}

static uint64_t bit_of(size_t index) {
    return (uint64_t)1 << index % 64;
}

/* Moments that look alike here may still differ, which can only cost a conversation. */
static bool is_new(const search *run, plw_map *seen, const moment *now) {
    uint64_t key[3 * ROLE_COUNT + MOST_OPEN + 1] = {0};
    uint64_t *part = key;
    for (role side = 0; side < ROLE_COUNT; side++)
        *part++ = (uint64_t)(now->of[side].state - run->pair->states[side]->items);
    const belief *own = &now->of[run->judge];
    for (role sender = 0; sender < ROLE_COUNT; sender++, part++)
        for (const departure *each = own->behind[sender]; each && each->index >= own->read[sender];
             each = each->earlier)
            *part |= bit_of((size_t)(each->state - run->pair->states[run->judge]->items));
    for (const moment *each = now; each->last; each = each->before)
        if (each->last->is_provider)
            *part |= bit_of((size_t)(each->last->taken - run->pair->steps.items));
    for (size_t i = 0; i < now->open_count; i++) {
        const departure *latest = own->behind[run->wanted.culprit];
        bool settles = latest && latest->index < now->open[i]->count;
        *++part = 2 * (uint64_t)(now->open[i]->last->taken - run->pair->steps.items + 1) + settles;
    }
    return pool_map_add(seen, PLW_KEY_OF(key));
}

conversation find_conversation(const meeting *pair, offence wanted) {
    search run = {.pair = pair, .wanted = wanted, .judge = other_role(wanted.culprit)};
    const entry *message = source_entry(pair->side[run.judge], wanted.name);
    if (wanted.kind == LATE_BEAT && need_of(message))
        PUSH(run.needs, need_of(message));
    choose_options(&run);

    double end_ms = wanted.allowed_ms * (wanted.kind == LATE_BEAT ? DRIFT : 1) + SLACK_MS + 0.5;
    LIST(const moment *) waiting = {0};
    plw_map *seen = pool_map();
    moment *next = NEW(moment);
    for (role side = 0; side < ROLE_COUNT; side++)
        next->of[side].state = pair->states[side]->items;
    PUSH(waiting, next);
    next = NEW(moment);
    for (size_t i = 0; i < waiting.count && waiting.count < MOST_MOMENTS; i++) {
        const moment *now = waiting.items[i];
        /* A conversation in which nothing is said gets no verdict. */
        if (now->count && can_wait(&run, now)) {
            now = with_other_beats(&run, now, end_ms);
            return now ? up_to(now, end_ms) : (conversation){0};
        }
        for (size_t k = 0; k < run.options.count; k++) {
            verdict outcome = advance(&run, now, run.options.items[k], next);
            if (outcome == OFFENDS)
                return up_to(next, 0);
            if (outcome == LAWFUL && is_new(&run, seen, next)) {
                PUSH(waiting, next);
                next = NEW(moment);
            }
        }
    }
    return (conversation){0};
}
