/* A message that is added, removed, turned round or changed, and its answers. */
#include "diff/behaviour/offers.h"
#include "diff/rules/flow.h"
#include "diff/rules/protocol.h"

static unsigned roles_of(const entry *message) {
    return message ? (unsigned)message->sent_by[ROLE_HOST] << ROLE_HOST |
                         (unsigned)message->sent_by[ROLE_PLUGIN] << ROLE_PLUGIN
                   : 0;
}

static unsigned other_roles(unsigned roles) {
    return roles == BOTH_ROLES ? roles : BOTH_ROLES & ~roles;
}

/* Whether the new sender learns its peer's version before it sends the message. The handshake
 * itself cannot wait for that. */
static bool waits_for_version(flow way) {
    setting handshake = sending_source(way)->protocol.handshake_message;
    return !way.old_sends && way.sent->since && handshake.stated &&
           !plw_str_equal(handshake.text, way.sent->name);
}

static bool is_rejected(flow way) {
    const bool *rejects = receiving_source(way)->rejects_unknown_from;
    return !needs_no_declaration(receiving_source(way), way.sent->name) &&
           (way.roles & ((unsigned)rejects[ROLE_HOST] << ROLE_HOST | (unsigned)rejects[ROLE_PLUGIN]
                                                                         << ROLE_PLUGIN));
}

/* The receiver has nothing of that name. */
static void judge_unknown(flow way) {
    const char *noun = way.sent->kind == ENTRY_REPLY ? "reply" : "message";
    plw_str old_version = way.both->old->protocol.version.text;
    bool waits = waits_for_version(way);
    if (waits && version_order(plw_str_from(way.sent->since), old_version, 3) > 0)
        return;
    const char *too_early =
        waits ? format("; its \"since\" lets it go to version %.*s", SPAN(old_version)) : "";
    if (is_rejected(way))
        add_with_any_witness(
            way, "message-unknown",
            format("the %s is unknown, and unknown ones are rejected%s", noun, too_early));
    else if (way.old_sends && !sends_deprecated(way))
        add_with_any_witness(way, "message-removed",
                             format("the %s is no longer declared, so it is ignored", noun));
    else if (way.old_sends)
        add_flow_finding(way, "deprecated-removed", format("the deprecated %s is removed", noun));
    else if (way.sent->reply || way.sent->answered_by.count)
        add_flow_finding(way, "answer-uncertain",
                         "the message is new, so an old receiver does not answer it");
}

/* Being listed in "answered_by", or for `loosely`, existing at all. */
static size_t count_shared_answers(flow way, bool loosely) {
    size_t shared = 0;
    for (size_t i = 0; i < way.sent->answered_by.count; i++) {
        const entry *own = counterpart(receiving_source(way), way.sent->answered_by.items[i]);
        bool is_listed = loosely && own;
        for (size_t k = 0; k < way.received->answered_by.count; k++)
            is_listed |= way.received->answered_by.items[k] == own;
        shared += is_listed;
    }
    return shared;
}

static bool is_socketio(const source *input) {
    return is_word(input->protocol.binding.text, "socketio");
}

static void judge_answers(flow way) {
    const entry *asks = way.sent;
    const entry *answers = way.received;
    flow back = {way.both, answers->reply, asks->reply, !way.old_sends, other_roles(way.roles)};
    /* An old version that lists no answers may only have left them unsaid. */
    bool unsaid = !way.old_sends && !answers->reply && answers->answered_by.count == 0;
    size_t shared = count_shared_answers(way, unsaid);
    /* An ack needs the id of an event that asks for one, so a new ack never reaches old senders. */
    bool is_unasked_ack = way.old_sends && is_socketio(sending_source(way));
    if (back.sent && back.received)
        judge_flow(back);
    else if (back.sent && !is_unasked_ack)
        judge_unknown(back);

    if (!asks->reply && asks->answered_by.count == 0)
        return;
    if (shared == 0 && !(asks->reply && answers->reply))
        add_with_any_witness(way, "answer-missing",
                             "the message is accepted, but gets no answer that its sender expects");
    else if (shared < answers->answered_by.count)
        add_flow_finding(way, "answer-uncertain",
                         "the receiver may give an answer that the sender does not expect");
}

static void judge_direction(flow way) {
    if (!way.sent)
        return;
    unsigned shared = roles_of(way.sent) & roles_of(way.received);
    flow turned = {way.both, way.sent, NULL, way.old_sends, roles_of(way.sent) & ~shared};
    for (role each = 0; each < ROLE_COUNT && !way.old_sends; each++)
        if (waits_for_capability(way.both->old, way.both->new, way.sent, each))
            turned.roles &= ~(1U << each);
    if (turned.roles && !way.received)
        judge_unknown(turned);
    else if (turned.roles)
        add_with_any_witness(
            turned, "message-turned",
            format("the receiver knows it only as a message from the %s",
                   role_names[way.received->sent_by[ROLE_HOST] ? ROLE_HOST : ROLE_PLUGIN]));
    if (way.received && shared) {
        way.roles = shared;
        judge_flow(way);
        judge_answers(way);
    }
}

void compare_message(comparison *both, const entry *old, const entry *new) {
    if (old && new && old->reply &&new->reply && is_socketio(both->old) && is_socketio(both->new))
        compare_arity(both, old, new);
    judge_direction((flow){both, old, new, true, 0});
    judge_direction((flow){both, new, old, false, 0});
}
