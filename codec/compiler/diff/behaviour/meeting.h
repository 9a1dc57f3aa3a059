/* A host of one version that talks with a plugin of the other. Each judges the conversation by its
 * own protocol.json, as spec/messages.md says. Arrays over the roles hold each side's view. */
#ifndef PLUGWIREC_DIFF_MEETING_H
#define PLUGWIREC_DIFF_MEETING_H

#include "diff/logic/formula.h"
#include "load/source.h"

/* Something that a role can send. */
typedef struct step {
    role sender;
    const entry *message[ROLE_COUNT]; /* NULL for an untagged answer, and where it is undeclared. */
    const entry *request[ROLE_COUNT]; /* What it answers, or NULL. */
    bool fails;
    plw_str name;    /* Of the message. Its data is NULL for an untagged answer. */
    plw_str outcome; /* Of an answer: `NAME.reply` or `NAME.error`. */
} step;

typedef struct meeting {
    const source *side[ROLE_COUNT];
    role old; /* The side that has the old version. */
    const plw_value *states[ROLE_COUNT];
    plw_map *named[ROLE_COUNT][ROLE_COUNT]; /* By side and sender: what some state names. */
    LIST(step) steps;
} meeting;

const meeting *meeting_of(const source *old, const source *new, role old_side);
bool is_named(const meeting *pair, role side, role sender, plw_str name);
/* The member of the state that lets `sender` send it, or NULL. */
const plw_value *move_in(const meeting *pair, role side, const plw_value *state, role sender,
                         plw_str name);
/* Moves *state on. False if the step is not allowed there, which an answer always is. */
bool take_step(const meeting *pair, role side, const plw_value **state, const step *taken);

/* The places in the `needs` of a message, which may be NULL. */
value_list needs_of(const entry *message);
/* The pointer of the member that has this need. It is empty if the whole message has. */
plw_str member_behind(const plw_value *need);
/* That of the whole message, or NULL. */
const plw_value *need_of(const entry *message);
/* Whether that side holds the step to this need of its message. An answer is always allowed, but
 * its members are not. */
bool is_held_to(const meeting *pair, role side, const step *taken, const plw_value *need);
/* Whether the step has the value that `need` asks about. */
bool provides(const step *taken, const plw_value *need);
bool lists_answer(const entry *request, const entry *answer);
bool needs_answer(const source *input, const entry *request);
bool is_listed_failure(const source *input, plw_str name);

/* A timer of protocol.json. */
typedef struct timer {
    double ms;               /* INFINITY for no limit. */
    const plw_value *stated; /* The number, wherever it stands; NULL if it is a default. */
} timer;

timer answer_timer(const source *input, const entry *request);
/* `message` may be NULL. */
timer beat_timer(const source *input, const entry *message);

/* The states of both sides at one moment. */
typedef struct standing {
    const plw_value *state[ROLE_COUNT];
} standing;

typedef LIST(standing) standing_list;

/* At least all that a conversation can reach which both sides allow, and in which nothing provides
 * `lacking`, if that is given. It is empty if there are too many. */
standing_list reachable(const meeting *pair, const plw_value *lacking);

#endif
