/* Members that the sender declares and the receiver does not. */
#ifndef PLUGWIREC_DIFF_LOSSES_H
#define PLUGWIREC_DIFF_LOSSES_H

#include "diff/logic/formula.h"

typedef struct loss_search loss_search;

typedef struct loss {
    plw_str pointer; /* Of the member. */
    plw_str name;
    bool is_elsewhere;             /* The receiver declares it, in a branch that does not apply. */
    const plw_schema *declared_in; /* Of its object. */
    const plw_schema *missing_in;  /* The receiver's that is nearest to it. */
} loss;

typedef LIST(loss) loss_list;

/* It holds for all values with a loss and for some others, and is much easier to refute. */
const formula *rough_loss_formula(const plw_schema *sender, const plw_schema *receiver);

loss_search *loss_search_new(const plw_schema *sender, const plw_schema *receiver);
/* That a value which is valid for both has such a member, other than those that were taken. */
const formula *loss_formula(loss_search *search);
/* Adds the value's losses to *out, and leaves them out of later formulas. False if it has none. */
bool take_losses(loss_search *search, const plw_value *value, loss_list *out);

#endif
