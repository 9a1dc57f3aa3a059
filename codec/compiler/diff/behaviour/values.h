/* The JSON values that a step can have, so that both sides take it for that step. */
#ifndef PLUGWIREC_DIFF_BEHAVIOUR_VALUES_H
#define PLUGWIREC_DIFF_BEHAVIOUR_VALUES_H

#include "diff/behaviour/meeting.h"
#include "diff/logic/formula.h"

/* That a value has `pointer`, and `inner` holds there. */
const formula *formula_at(plw_str pointer, const formula *inner);
/* That the value which `need` asks about is there, and is neither null nor false. */
const formula *granting(const plw_value *need);
/* That a message has what is behind `need`, whatever its value. */
const formula *using_need(const plw_value *need);
/* It leaves ids and numbers open. */
const formula *formula_of(const meeting *pair, const step *taken);
/* NULL where it is undeclared, and for the envelope's own form of a failure. */
const plw_schema *schema_of_step(const meeting *pair, role side, const step *taken);

#endif
