/* The parts of an HTTP request's target, as they were sent. */
#ifndef PLUGWIRE_TARGET_H
#define PLUGWIRE_TARGET_H

#include "plugwire/base.h"

plw_str plw_target_path(plw_str target);
/* The first value of the query parameter `name`; its `data` is NULL if there is none. */
plw_str plw_target_parameter(plw_str target, const char *name);

/* Takes the text before the first `separator`, and that separator, off *text. */
plw_str plw_take_until(plw_str *text, char separator);

#endif
