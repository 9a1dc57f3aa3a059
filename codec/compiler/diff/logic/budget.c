#include "diff/logic/budget.h"

#include "support/text.h"

/* Each level takes C stack. */
#define MAX_DEPTH 1500

/* What a search allocates is kept, so a run with many hard questions must slow its spending. */
#define FULL_BUDGETS 5
#define LATER_SHARE 50

static uint64_t allowance = DEFAULT_BUDGET;
static uint64_t spent;
static uint64_t limit;
static uint64_t ration_end; /* 0 for none. */
static unsigned depth;
static const char *used_up;

void budget_set(uint64_t steps) {
    allowance = steps;
    spent = ration_end = 0;
    used_up = NULL;
}

void budget_renew(void) {
    bool lean = spent / FULL_BUDGETS > allowance;
    limit = spent + (lean ? allowance / LATER_SHARE : allowance);
    if (ration_end && ration_end < limit)
        limit = ration_end;
    if (!used_up)
        used_up = format("the budget of %llu steps is used up", (unsigned long long)allowance);
}

void budget_spend(uint64_t steps) {
    spent += steps;
}

void budget_ration(bool is_rationed) {
    if (!is_rationed || !ration_end)
        ration_end = is_rationed ? spent + allowance / 2 + 1 : 0;
}

const char *budget_obstacle(void) {
    return spent > limit ? used_up : depth > MAX_DEPTH ? "the search goes too deep" : NULL;
}

void budget_descend(void) {
    depth++;
}

void budget_ascend(void) {
    depth--;
}
