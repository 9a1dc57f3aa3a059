/* RFC 4648 base64, with padding. Results live in the arena. */
#ifndef PLUGWIRE_BASE64_H
#define PLUGWIRE_BASE64_H

#include "plugwire/arena.h"

plw_status plw_base64_encode(plw_str *out, plw_str bytes, plw_arena *arena);
/* PLW_ERR_VALUE for text that is not base64. */
plw_status plw_base64_decode(plw_str *out, plw_str text, plw_arena *arena);

/* Applies one of the above to `count` strings. */
plw_status plw_base64_each(plw_status (*convert)(plw_str *, plw_str, plw_arena *),
                           const plw_str **out, const plw_str *in, size_t count, plw_arena *arena);

#endif
