/* The work that one question may take. It is counted in steps, not in time, so that a verdict is
 * the same on every machine. */
#ifndef PLUGWIREC_DIFF_BUDGET_H
#define PLUGWIREC_DIFF_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

#define DEFAULT_BUDGET 10000000

/* Begins a run. */
void budget_set(uint64_t steps);
/* Begins a question. */
void budget_renew(void);
void budget_spend(uint64_t steps);
/* Has all questions share half a budget, from the first such call until one with false. */
void budget_ration(bool is_rationed);

/* Why the search must stop, or NULL if it may go on. */
const char *budget_obstacle(void);

/* These bracket each level of a recursion, whose depth is limited too. */
void budget_descend(void);
void budget_ascend(void);

#endif
