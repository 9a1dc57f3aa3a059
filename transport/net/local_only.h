/* Any web page can reach a loopback port, directly or by rebinding its own name to it. Its
 * headers give it away. */
#ifndef PLUGWIRE_LOCAL_ONLY_H
#define PLUGWIRE_LOCAL_ONLY_H

#include "net/fields.h"

/* localhost, 127.x.x.x or [::1], with or without a port. */
bool plw_is_loopback_host(plw_str host);
/* Whether it names the port in the header `host`, as some libraries' Origin does. The host serves
 * no page, so none comes from there. */
bool plw_is_own_origin(plw_str origin, plw_str host);
/* `listed` is ended by NULL, and may be NULL. */
bool plw_is_listed_origin(plw_str origin, const char *const *listed);

#endif
