/* A host and its plugin joined in memory, for tests of the typed calls and events. */
#ifndef PLUGWIRE_PAIR_H
#define PLUGWIRE_PAIR_H

#include "script.h"

/* Begins a script with the host, and gives it the plugin as its partner. */
void pair_begin(plw_machine *host, plw_machine *plugin);
/* Opens a stream between them, which is the link `task` of the host's. */
void pair_attach(plw_link task);
/* Carries each one's outputs to the other, until neither has any. */
void pair_settle(void);
/* Lets time pass, and stops at every deadline on the way. */
void pair_pass(plw_ms duration);

/* Settles, and takes the role's events up to one of that kind. The test ends if there is none. */
#define AWAIT(role, handle, event, wanted)                                                         \
    do {                                                                                           \
        bool has_come = false;                                                                     \
        pair_settle();                                                                             \
        while (!has_come && role##_next_event(handle, &(event)))                                   \
            has_come = (event).kind == (wanted);                                                   \
        CU_ASSERT_FATAL(has_come);                                                                 \
    } while (0)

#define CHECK_DONE(call) CU_ASSERT_EQUAL_FATAL(call, PLW_OK)
/* Of a call that has written to `err`. */
#define CHECK_REFUSED(call, err, status, where)                                                    \
    do {                                                                                           \
        CU_ASSERT_EQUAL_FATAL(call, status);                                                       \
        CU_ASSERT_EQUAL((err).code, status);                                                       \
        CU_ASSERT_STRING_EQUAL((err).pointer, where);                                              \
    } while (0)

#endif
