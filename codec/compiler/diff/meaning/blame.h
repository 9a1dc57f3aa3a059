/* Which of a receiver's checks refuses a witness. */
#ifndef PLUGWIREC_DIFF_BLAME_H
#define PLUGWIREC_DIFF_BLAME_H

#include "diff/meaning/meaning.h"

typedef struct blame {
    const char *keyword; /* NULL if the check was blamed before, on a shorter way. */
    bool forbidden;      /* The member or item itself is not allowed. */
    plw_str pointer;     /* For a missing member, the one that it would have. */
    const char *reason;
    plw_str missing; /* The name of a required member. */
    bool is_of_a_tag;
    bool is_inside;             /* `sender` may be only the nearest schema around the value. */
    const plw_schema *receiver; /* The one that has the keyword. */
    const plw_schema *sender;   /* The one that allows what is refused. */
} blame;

/* The view's meaning must be false for `witness`. The check is waived in it from now on. */
blame blame_and_waive(view *receiver, const plw_schema *sender, const plw_value *witness);

#endif
