/* Finds a short conversation that one side allows and the other does not. */
#ifndef PLUGWIREC_DIFF_CONVERSATION_H
#define PLUGWIREC_DIFF_CONVERSATION_H

#include "diff/behaviour/meeting.h"
#include "diff/logic/formula.h"

/* What `culprit` does that its own version allows. */
typedef struct offence {
    enum {
        OUT_OF_TURN, /* It sends the message when the other side is in `state`. */
        UNOFFERED, /* It sends it with what is behind the other side's `need`, which is not met. */
        LATE_ANSWER, /* It leaves that request of the other side waiting. */
        LATE_BEAT    /* It does not send it for too long. */
    } kind;
    role culprit;
    plw_str name;
    const plw_value *state;
    double allowed_ms; /* For the last two: what the other side allows. */
    const plw_value *need;
} offence;

typedef struct utterance {
    const step *taken;
    const formula *value;
    size_t request; /* Of an answer: the index of what it answers. */
    double ms;
} utterance;

typedef struct conversation {
    LIST(utterance) said;
    double end_ms; /* When the silence after it ends, or 0. */
} conversation;

/* Nothing is said in it if none was found. */
conversation find_conversation(const meeting *pair, offence wanted);

/* As `plugwire record` would have written it. NULL if its values cannot be found. */
const char *transcript_of(const meeting *pair, conversation found);
/* In one line, without the values. */
const char *outline_of(conversation found);

#endif
