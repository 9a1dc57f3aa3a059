/* The solver's witnesses are as small as can be, and so full of empty strings. */
#ifndef PLUGWIREC_DIFF_READABLE_H
#define PLUGWIREC_DIFF_READABLE_H

#include "diff/logic/formula.h"

/* The witness with its members in the sender's order. Where `kept` still holds then, an empty
 * string gives way to one of the sender's `examples` or a text of its `format`, which convinces a
 * validator that asserts formats too. */
const plw_value *made_readable(const plw_value *witness, const plw_schema *sender,
                               const formula *kept);

#endif
