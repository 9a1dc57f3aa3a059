#include "diff/rules/flow.h"

#include "diff/behaviour/offers.h"
#include "diff/behaviour/values.h"
#include "diff/logic/budget.h"
#include "diff/meaning/blame.h"
#include "diff/meaning/losses.h"
#include "diff/meaning/readable.h"
#include "diff/meaning/strays.h"
#include "diff/meaning/twins.h"

/* Witnesses that one flow is searched for, of each kind. */
#define MOST_WITNESSES 200
/* After this many ways to one broken check, further ways to any are not looked for. */
#define WAYS_TO_A_CHECK 8

const source *sending_source(flow way) {
    return way.old_sends ? way.both->old : way.both->new;
}

const source *receiving_source(flow way) {
    return way.old_sends ? way.both->new : way.both->old;
}

bool sends_deprecated(flow way) {
    /* A reply comes just behind its message. */
    const entry *whole = way.sent->kind == ENTRY_REPLY ? way.sent - 1 : way.sent;
    return whole->deprecated || is_deprecated(whole->schema);
}

static unsigned order_of(role sender, bool old_sends) {
    return (sender == ROLE_HOST) == old_sends ? PLUGIN_FIRST : HOST_FIRST;
}

static void name_peers(finding *found, flow way) {
    const char *sender = "sender";
    const char *receiver = "receiver";
    const char *const *names =
        way.sent->is_exchanged ? (const char *const[]){"server", "client"} : role_names;
    unsigned orders = 0;
    for (role each = 0; each < ROLE_COUNT; each++) {
        unsigned order = way.roles & (1U << each) ? order_of(each, way.old_sends) : 0;
        if (order & way.both->settings.orders) {
            bool is_second = orders & way.both->settings.orders;
            sender = is_second ? "peer" : names[each];
            receiver = is_second ? "peer" : names[!each];
        }
        orders |= order;
    }
    /* A file's old version sends backward. A document's old client talks backward to a new server.
     */
    bool is_file = !sending_source(way)->is_protocol;
    found->orders = orders ? orders : !is_file ? ANY_ORDER : way.old_sends ? BACKWARD : FORWARD;
    found->old_sends = way.old_sends;
    found->sender = format("%s %s", way.old_sends ? "old" : "new", sender);
    found->receiver = format("%s %s", way.old_sends ? "new" : "old", receiver);
}

static void set_places(finding *found, location of_sender, location of_receiver) {
    found->old_place = found->old_sends ? of_sender : of_receiver;
    found->new_place = found->old_sends ? of_receiver : of_sender;
}

static location declaration_of(const source *input, const entry *named) {
    if (!named)
        return location_of(input,
                           input->is_protocol ? member(&input->main->root, "messages") : NULL);
    return named->declaration ? location_of(input, named->declaration)
                              : location_in(named->schema, NULL);
}

finding *add_flow_finding(flow way, const char *rule_id, const char *reason) {
    finding *found = add_finding(way.both, rule_id, way.sent->name, reason);
    name_peers(found, way);
    set_places(found, declaration_of(sending_source(way), way.sent),
               declaration_of(receiving_source(way), way.received));
    return found;
}

static void add_undecided(flow way, const char *question, const char *obstacle) {
    finding *found =
        add_flow_finding(way, "undecided", format("it is not known %s: %s", question, obstacle));
    if (way.received)
        set_places(found, location_in(way.sent->schema, NULL),
                   location_in(way.received->schema, NULL));
}

/* That the message has its own name for its tag, which its schema need not say. */
static const formula *tag_formula(flow way) {
    const source *input = sending_source(way);
    const formula *tagged = f_equals(name_value(way.sent->name));
    if (input->tag_types.count) {
        const formula *either = f_false();
        for (size_t i = 0; i < input->tag_types.count; i++) {
            const formula *type = f_equals(name_value(input->tag_types.items[i]));
            either = f_or(either, f_and(f_member(PLW_STR("type"), type),
                                        f_member(input->tag_path.items[i], tagged)));
        }
        return either;
    }
    return formula_at(input->protocol.tag.text, tagged);
}

/* An assumption under which nothing could be sent would prove anything, so it is not made. */
static const formula *assuming(const formula *known, const formula *assumed) {
    return is_impossible(solve(f_and(known, assumed))) ? known : f_and(known, assumed);
}

/* That the message has no member which a new sender in one of `roles` keeps from an old peer. */
static const formula *held_back_by(flow way, unsigned roles) {
    formula_list ways = {0};
    for (role each = 0; each < ROLE_COUNT && !way.old_sends; each++)
        if (roles & (1U << each))
            PUSH(ways, without_held_members(way.both->old, way.both->new, way.sent, each,
                                            way.both->settings.strict));
    return ways.count ? f_any(ways) : f_true();
}

/* What the sender's schema allows, and what of that the sender is taken to send. */
typedef struct output {
    const plw_schema *schema;
    const formula *allowed;
    const formula *sent;
    const stray_rule *strays;
    bool shuns_strays;
} output;

static output output_of(flow way) {
    const formula *allowed = meaning_of(way.sent->schema);
    if (way.sent->kind == ENTRY_MESSAGE)
        allowed = assuming(allowed, tag_formula(way));
    if (held_back_by(way, way.roles) != f_true())
        allowed = assuming(allowed, held_back_by(way, way.roles));
    output from = {way.sent->schema, allowed, allowed, NULL, false};
    if (way.both->settings.strict)
        return from;
    from.strays =
        sending_source(way)->is_protocol ? NULL : strays_of_files(receiving_source(way)->schemas);
    from.sent = assuming(allowed, f_not(stray_formula(from.strays, from.schema)));
    from.shuns_strays = from.sent != allowed;
    return from;
}

static const char too_many_patterns[] = "an object has too many patterns to follow its members";

/* The wider question is the simpler, and mostly its answer serves. */
static solution find_sent(output from, const formula *wanted) {
    solution found = solve(f_and(from.allowed, wanted));
    if (is_impossible(found))
        return found;
    wanted = f_and(from.sent, wanted);
    if (from.sent != from.allowed && !(found.value && holds(wanted, found.value)))
        found = solve(wanted);
    if (found.value && from.shuns_strays && has_stray(from.strays, from.schema, found.value))
        return (solution){.obstacle = too_many_patterns};
    if (found.value)
        found.value = made_readable(found.value, from.schema, wanted);
    return found;
}

static bool note_limit(void *user, const plw_violation *violation) {
    *(bool *)user |=
        violation->fault->code == PLW_ERR_LIMIT || violation->fault->code == PLW_ERR_MEMORY;
    return false;
}

/* The witness as text, if the validator says of that text what the solver did. Else NULL. */
static const char *confirmed(flow way, const plw_value *witness, bool is_accepted) {
    const char *text = compact(witness);
    plw_value value;
    bool gave_up = false;
    if (decode_json(&value, plw_str_from(text), pool_arena(), NULL) != PLW_OK ||
        !validate_value(way.sent->schema, &value, NULL, NULL))
        return NULL;
    if (way.received &&
        validate_value(way.received->schema, &value, note_limit, &gave_up) != is_accepted)
        return NULL;
    return gave_up ? NULL : text;
}

static const char unconfirmed[] = "the validator does not confirm the witness that was found";

static const char *rule_for(blame cause) {
    static const char *const by_keywords[][2] = {
        {"member-required", "required dependentRequired"},
        {"type-refused", "type"},
        {"value-refused", "const enum"},
        {"variant-refused", "anyOf oneOf"},
        {"pattern-refused", "pattern format"},
        {"bound-refused", "minimum exclusiveMinimum maximum exclusiveMaximum multipleOf minLength "
                          "maxLength minItems maxItems minProperties maxProperties"}};
    plw_str word = plw_str_from(cause.keyword);
    if (cause.forbidden)
        return is_among(word, "prefixItems items unevaluatedItems") ? "item-refused"
                                                                    : "member-refused";
    for (size_t i = 0; i < COUNT_OF(by_keywords); i++)
        if (is_among(word, by_keywords[i][1]))
            return by_keywords[i][0];
    return "constraint-refused";
}

/* One place may hold several checks, and a schema that lacks the keyword stands for its members. */
static const char *detail_of(const finding *found, blame cause) {
    if (cause.is_of_a_tag)
        return cause.reason;
    if (cause.forbidden || cause.missing.data)
        return format("%s %s", cause.keyword, path_name(printable(cause.pointer)));
    if (found->old_sends || !cause.is_inside)
        return cause.keyword;
    return format("%s %zu", cause.keyword, found->old_place.offset);
}

/* In a document, a member may be marked as one that only the other side sends. */
static bool is_one_way(flow way, const plw_schema *object, plw_str name) {
    schema_list parts = conjuncts(&object, way.sent->is_exchanged);
    const char *mark = way.roles == 1U << ROLE_HOST ? "writeOnly" : "readOnly";
    for (size_t i = 0; i < parts.count; i++) {
        const plw_schema *own = property_schema(parts.items[i], name);
        if (own && annotation(own, mark) && annotation(own, mark)->boolean)
            return true;
    }
    return false;
}

static void add_refusal(flow way, blame cause, const char *witness, size_t first, view *receiver) {
    finding *found = add_flow_finding(way, rule_for(cause), cause.reason);
    size_t ways = 0;
    found->pointer = cause.pointer;
    found->witness = witness;
    set_places(found, location_in(cause.sender, cause.keyword),
               location_in(cause.receiver, cause.keyword));
    found->detail = detail_of(found, cause);
    /* Unless an exception may accept this break, the verdict is known, and the rest is a courtesy.
     */
    budget_ration(!way.both->settings.has_exceptions);
    for (const finding *earlier = way.both->findings.items + first; earlier <= found; earlier++)
        ways += is_same_fault(earlier, found);
    receiver->family->shares_views |= ways >= WAYS_TO_A_CHECK;
}

/* Each of these two returns why it could not finish, or NULL. */
static const char *find_refusals(flow way, output from) {
    const formula *refused = f_not(meaning_of(way.received->schema));
    const formula *not_yet_known = refused;
    view *receiver = view_new(way.received->schema);
    size_t first = way.both->findings.count;
    for (size_t round = 0; round < MOST_WITNESSES; round++) {
        solution found = find_sent(from, not_yet_known);
        if (found.value && !holds(refused, found.value))
            found = find_sent(from, f_and(not_yet_known, refused));
        if (!found.value)
            return found.obstacle;
        const char *witness = confirmed(way, found.value, false);
        if (!witness)
            return unconfirmed;
        blame cause = blame_and_waive(receiver, way.sent->schema, found.value);
        if (!cause.keyword)
            receiver->family->shares_views |= round > MOST_WITNESSES / 4;
        else if (!cause.missing.data || !is_one_way(way, cause.receiver, cause.missing))
            add_refusal(way, cause, witness, first, receiver);
        not_yet_known = f_not(meaning_in(receiver, receiver->schema));
    }
    return format("the search stops after %d witnesses", MOST_WITNESSES);
}

static const char *find_losses(flow way, output from) {
    const formula *accepted = meaning_of(way.received->schema);
    const formula *suspect = rough_loss_formula(way.sent->schema, way.received->schema);
    if (is_impossible(find_sent(from, f_and(accepted, suspect))))
        return NULL;
    loss_search *search = loss_search_new(way.sent->schema, way.received->schema);
    for (size_t round = 0; round < MOST_WITNESSES; round++) {
        loss_list losses = {0};
        solution found = find_sent(from, f_and(accepted, loss_formula(search)));
        if (!found.value)
            return found.obstacle;
        const char *witness = confirmed(way, found.value, true);
        if (!witness)
            return unconfirmed;
        if (!take_losses(search, found.value, &losses))
            return too_many_patterns;
        for (size_t i = 0; i < losses.count; i++) {
            loss each = losses.items[i];
            const plw_schema *own = property_schema(each.declared_in, each.name);
            if (is_one_way(way, each.declared_in, each.name))
                continue;
            finding *lost = add_flow_finding(
                way, "member-removed",
                format("the member %s is accepted, but %s", quoted(each.name),
                       each.is_elsewhere ? "only by alternatives that do not declare it"
                                         : "no longer declared"));
            lost->pointer = each.pointer;
            lost->witness = witness;
            lost->detail = printable(each.name);
            set_places(lost, location_in(own ? own : each.declared_in, NULL),
                       location_in(each.missing_in, "properties"));
        }
    }
    return format("the search stops after %d witnesses", MOST_WITNESSES);
}

static bool is_unchanged(flow way) {
    return first_twin(way.sent->schema) == first_twin(way.received->schema);
}

static void judge_change(flow way) {
    output from = output_of(way);
    size_t before = way.both->findings.count;
    const char *obstacle = find_refusals(way, from);
    if (obstacle)
        add_undecided(way,
                      way.both->findings.count > before ? "whether more is refused"
                                                        : "whether anything is refused",
                      obstacle);
    /* An exception may say that old senders do send a member that is now required. Without such a
     * stray, no message would be accepted, and so none could show a loss. */
    for (size_t i = before; way.both->settings.has_exceptions && i < way.both->findings.count; i++)
        if (way.both->findings.items[i].rule == rule_named(PLW_STR("member-required")))
            from = (output){from.schema, from.allowed, from.allowed, NULL, false};
    if (!way.old_sends || way.both->settings.strict || sends_deprecated(way))
        return;
    /* Even a free-form object loses nothing by a member that only the receiver knows. */
    const stray_rule *by_receiver = strays_of_files(receiving_source(way)->schemas);
    if (from.shuns_strays && !from.strays)
        from.sent = assuming(from.sent, f_not(stray_formula(by_receiver, from.schema)));
    obstacle = find_losses(way, from);
    if (obstacle)
        add_undecided(way, "whether a member is lost", obstacle);
}

void judge_flow(flow way) {
    if (way.roles == BOTH_ROLES &&
        held_back_by(way, 1U << ROLE_HOST) != held_back_by(way, 1U << ROLE_PLUGIN)) {
        judge_flow((flow){way.both, way.sent, way.received, way.old_sends, 1U << ROLE_HOST});
        way.roles = 1U << ROLE_PLUGIN;
    }
    if (!is_unchanged(way))
        judge_change(way);
    budget_ration(false);
}

bool never_sends(flow way, const formula *wanted) {
    return wanted == f_false() || is_impossible(find_sent(output_of(way), wanted));
}

bool sends_something_new(flow way) {
    if (is_unchanged(way))
        return false;
    const formula *undeclared =
        loss_formula(loss_search_new(way.sent->schema, way.received->schema));
    return find_sent(output_of(way), f_implies(meaning_of(way.received->schema), undeclared)).value;
}

void add_with_any_witness(flow way, const char *rule_id, const char *reason) {
    solution found =
        find_sent(output_of(way), way.received ? meaning_of(way.received->schema) : f_true());
    const char *witness = found.value ? confirmed(way, found.value, true) : NULL;
    if (witness)
        add_flow_finding(way, rule_id, reason)->witness = witness;
    else if (!is_impossible(found))
        add_undecided(way, format("whether it can be sent, though %s", reason),
                      found.value ? unconfirmed : found.obstacle);
}
