/* Finds a value for which a formula holds, or proves that there is none. */
#ifndef PLUGWIREC_DIFF_SOLVER_H
#define PLUGWIREC_DIFF_SOLVER_H

#include "diff/logic/formula.h"

/* With neither field set, it is proved that there is no value. */
typedef struct solution {
    const plw_value *value;
    const char *obstacle; /* Why it stays unknown. */
} solution;

static inline bool is_impossible(solution found) {
    return !found.value && !found.obstacle;
}

/* One question, with a budget of its own. */
solution solve(const formula *f);

#endif
