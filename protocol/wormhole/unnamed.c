/* Polls without `consumer`. A connection belongs to one client, but a client may have several:
 * curl makes one for each poll, and Node's fetch takes turns on two. So a poll gets no message that
 * has left on a connection which may be the same client's. Two connections are taken for different
 * clients' if their polls have been open together, or if one is used after the other has closed. */
#include "wormhole/consumer.h"

#include "wormhole_v1.h"

/* For a client to close a connection that it made for one poll. It covers a busy machine, so it is
 * not scaled. */
#define CLOSING_MS 250

static bool is_unnamed(const wh_consumer *each, plw_str role) {
    return !each->id.size && plw_str_equal(each->role, role);
}

static bool are_peers(const wh_consumer *each, const wh_consumer *self) {
    return each != self && is_unnamed(each, self->role);
}

static uint64_t later(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

/* The latest, so that one whose client has gone expires. */
static wh_consumer *latest_idle(wh_consumer *first, plw_str role, bool is_connected) {
    wh_consumer *best = NULL;
    for (wh_consumer *each = first; each; each = each->next)
        if (is_unnamed(each, role) && plw_lp_is_idle(&each->mailbox) &&
            (each->mailbox.link != 0) == is_connected &&
            (!best || each->mailbox.timer.deadline > best->mailbox.timer.deadline))
            best = each;
    return best;
}

wh_consumer *plw_wh_find_unnamed(wh_consumer *first, plw_str role, plw_link link) {
    for (wh_consumer *each = first; each; each = each->next)
        if (each->mailbox.link == link && is_unnamed(each, role))
            return each;
    return latest_idle(first, role, false);
}

/* A new connection may be any idle client's. A new consumer starts as a copy of an idle one, which
 * stays as it is for a client that returns on that one's connection. */
static void take_new_connection(wh_consumer *first, wh_consumer *self) {
    uint64_t taken = 0;
    for (wh_consumer *each = first; each; each = each->next) {
        if (!is_unnamed(each, self->role))
            continue;
        self->inherited = later(self->inherited, each->inherited);
        if (plw_lp_is_idle(&each->mailbox))
            self->inherited = later(self->inherited, each->mailbox.delivered);
        taken |= each == self ? 0 : each->bit;
    }
    self->bit = ~taken & (taken + 1);
    self->apart = 0;
    for (wh_consumer *each = first; each; each = each->next)
        if (are_peers(each, self))
            each->apart &= ~self->bit;
    const wh_consumer *model = latest_idle(first, self->role, true);
    bool is_new = !self->mailbox.timer.holder;
    if (is_new && model)
        plw_lp_copy(&self->mailbox, &model->mailbox, self->inherited);
    plw_lp_skip(&self->mailbox, self->inherited);
}

/* Skips what the client may have had on another open connection. If it `may_wait`, it spares one
 * that may be about to close, and returns how long to wait for that. */
static plw_ms catch_up(wh_consumer *first, wh_consumer *self, bool may_wait) {
    plw_machine *core = self->mailbox.server->core;
    plw_ms ttl = plw_core_scaled(core, WORMHOLE_V1_CONSUMER_TTL_MS);
    /* The other consumer must still be there afterwards. */
    plw_ms patience = ttl / 2 < CLOSING_MS ? ttl / 2 : CLOSING_MS;
    plw_ms hold = 0;
    for (const wh_consumer *each = first; each; each = each->next) {
        const lp_mailbox *other = &each->mailbox;
        if (!are_peers(each, self) || !other->link || !plw_lp_is_idle(other) ||
            (self->apart & each->bit) || other->delivered <= self->mailbox.delivered)
            continue;
        plw_ms idle_for = ttl - (other->timer.deadline - core->now);
        if (may_wait && self->mailbox.count && !each->has_returned && idle_for < patience)
            hold = later(hold, patience - idle_for);
        else
            plw_lp_skip(&self->mailbox, other->delivered);
    }
    return hold;
}

void plw_wh_poll_unnamed(wh_consumer *first, wh_consumer *chosen, const plw_input *request) {
    chosen->has_returned = chosen->mailbox.link == request->link;
    if (!chosen->has_returned)
        take_new_connection(first, chosen);
    for (wh_consumer *each = first; each; each = each->next) {
        if (are_peers(each, chosen) && each->mailbox.polling) {
            each->apart |= chosen->bit;
            chosen->apart |= each->bit;
        }
    }
    plw_lp_poll(&chosen->mailbox, request, catch_up(first, chosen, true));
}

void plw_wh_end_hold(wh_consumer *first, wh_consumer *held) {
    catch_up(first, held, false);
}
