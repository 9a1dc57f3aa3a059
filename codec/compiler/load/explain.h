/* Violations in words, with the details that the runtime's static reasons cannot hold. */
#ifndef PLUGWIREC_EXPLAIN_H
#define PLUGWIREC_EXPLAIN_H

#include "load/graph.h"

/* The violated schema must be a node's. The keyword is as that schema's draft spells it. */
const char *violation_keyword(const plw_violation *violation);
const char *violation_reason(const plw_violation *violation);
plw_str violation_pointer(const plw_violation *violation);

/* A violation, put into words. */
typedef struct complaint {
    size_t offset;
    plw_str pointer;
    const char *keyword;
    const char *reason;
} complaint;

typedef LIST(complaint) complaint_list;

/* Adds it. Where no alternative matches, it adds what is wrong in the closest one instead. */
void add_complaints(complaint_list *out, const plw_violation *violation);

#endif
