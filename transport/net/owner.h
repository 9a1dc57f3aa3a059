/* Asks the kernel which user holds the other end of a loopback connection. Unlike a token, that
 * changes nothing on the wire. It needs Linux's sock_diag(7). */
#ifndef PLUGWIRE_OWNER_H
#define PLUGWIRE_OWNER_H

#include <stdbool.h>
#include <sys/types.h>

/* A descriptor to ask on, or a negative libuv error. */
int plw_owners_open(void);

/* Each returns 0 or a libuv error. UV_ENOENT means that the other end has been closed. */
int plw_owner_of_client(int owners, int accepted, uid_t *user);
int plw_owner_of_server(int owners, int connected, uid_t *user);
/* Whether the kernel answers at all, tried on a socket of ours that listens. */
int plw_owners_try(int owners, int listening);

#endif
