/* A sender is taken to send only the members that it declares. Any other is a stray. */
#ifndef PLUGWIREC_DIFF_STRAYS_H
#define PLUGWIREC_DIFF_STRAYS_H

#include "diff/logic/formula.h"

/* That a value which is valid under `sender` has a stray member, at any depth. */
const formula *stray_formula(const plw_schema *sender);

#endif
