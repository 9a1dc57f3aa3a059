/* The parts of an HTTP request's target, as they were sent. */
#ifndef PLUGWIRE_TARGET_H
#define PLUGWIRE_TARGET_H

#include "plugwire/arena.h"

plw_str plw_target_path(plw_str target);
/* The first value of the query parameter `name`; its `data` is NULL if there is none. */
plw_str plw_target_parameter(plw_str target, const char *name);

/* Undoes percent-encoding; a stray % stays. In a query, + also stands for a space. What these two
 * give lives in `arena`, and its `data` is NULL if that is exhausted. */
plw_str plw_percent_decode(plw_str text, bool in_query, plw_arena *arena);
/* Encodes all but ASCII letters and digits, "-._~", and the characters of `kept`. */
plw_str plw_percent_encode(plw_str text, const char *kept, plw_arena *arena);

#endif
