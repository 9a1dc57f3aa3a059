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
uint64_t budget_spent(void);
/* The same obstacle as below, if a whole budget has gone since so much was spent. */
const char *budget_obstacle_since(uint64_t earlier);

/* Why the search must stop, or NULL if it may go on. */
const char *budget_obstacle(void);

/* These bracket each level of a recursion, whose depth is limited too. */
void budget_descend(void);
void budget_ascend(void);

#endif
