/* One look at the first two bytes that arrive on a socket which someone else is to read. */
#ifndef PLUGWIRE_GLANCE_H
#define PLUGWIRE_GLANCE_H

#include "net/loop.h"

typedef struct plw_glance plw_glance;

/* `on_start` gets fewer bytes if they came one by one or the socket has ended, and must cancel the
 * glance. NULL if memory or descriptors are short. */
plw_glance *plw_glance_begin(plw_loop *loop, int socket,
                             void (*on_start)(void *user, plw_str start), void *user);
/* Sets *glance to NULL, and does nothing if it is. */
void plw_glance_cancel(plw_glance **glance);

#endif
