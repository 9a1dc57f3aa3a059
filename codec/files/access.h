/* Who may use a file. */
#ifndef PLUGWIRE_ACCESS_H
#define PLUGWIRE_ACCESS_H

#include <stdbool.h>

/* Gives the open file `heir` the owner, mode, access list and attributes of `model`. Where the
 * system refuses an owner or a group, nobody gains by it. False with errno set. */
bool plw_access_copy(int model, int heir);

#endif
