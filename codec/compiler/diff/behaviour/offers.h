/* What a new peer does not send to an old one, because that does not offer to take it. */
#ifndef PLUGWIREC_DIFF_OFFERS_H
#define PLUGWIREC_DIFF_OFFERS_H

#include "diff/logic/formula.h"
#include "load/source.h"

/* Whether the message, which is of `new`, needs a capability that no receiver of `old` offers. */
bool waits_for_capability(const source *old, const source *new, const entry *message, role sender);
/* Whether it does, or is new and waits for a version above the old. */
bool is_held_back(const source *old, const source *new, const entry *message, role sender);
/* That the message has none of the members which wait for such a capability. With `is_strict`, an
 * old peer may offer whatever its schemas allow. */
const formula *without_held_members(const source *old, const source *new, const entry *message,
                                    role sender, bool is_strict);

#endif
