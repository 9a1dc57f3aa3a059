/* One thing that one version sends to the other. */
#ifndef PLUGWIREC_DIFF_FLOW_H
#define PLUGWIREC_DIFF_FLOW_H

#include "diff/logic/solver.h"
#include "diff/rules/findings.h"

#define BOTH_ROLES ((1U << ROLE_COUNT) - 1)

typedef struct flow {
    comparison *both;
    const entry *sent;
    const entry *received; /* NULL if the receiver has nothing of that name. */
    bool old_sends;
    unsigned roles; /* A bit for each role that sends it; 0 where no role is known. */
} flow;

const source *sending_source(flow way);
const source *receiving_source(flow way);
/* Whether what is sent is deprecated as a whole, or is the reply to a message that is. */
bool sends_deprecated(flow way);

/* Adds the findings of the kinds `refused` and `lost`, and `undecided` unless it is proved that
 * there are no more. */
void judge_flow(flow way);
/* Whether it is proved that the sender sends nothing of which `wanted` holds. */
bool never_sends(flow way, const formula *wanted);
/* Whether the sender can send something that the receiver refuses, or does not declare. */
bool sends_something_new(flow way);

/* Adds a finding about the flow as a whole, whose witness is anything that the sender may send
 * and that the receiver, if it has a schema, accepts. There is none if nothing can be sent. */
void add_with_any_witness(flow way, const char *rule_id, const char *reason);
/* Adds a finding that knows its peers, and stands at the flow's declarations. */
finding *add_flow_finding(flow way, const char *rule_id, const char *reason);

#endif
