/* What a new peer does not send to an old one, because that does not offer to take it. */
#ifndef PLUGWIREC_DIFF_OFFERS_H
#define PLUGWIREC_DIFF_OFFERS_H

#include "load/source.h"

/* Whether the message, which is of `new`, needs a capability that no receiver of `old` offers. */
bool waits_for_capability(const source *old, const source *new, const entry *message, role sender);
/* Whether it does, or is new and waits for a version above the old. */
bool is_held_back(const source *old, const source *new, const entry *message, role sender);

#endif
