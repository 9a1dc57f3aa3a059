/* Makes allocations fail. The linker's --wrap sends those of our own code here; a library's own are
 * left alone. */
#ifndef PLUGWIRE_SCARCITY_H
#define PLUGWIRE_SCARCITY_H

#include <stdbool.h>
#include <stddef.h>

/* The allocation numbered `first`, counted from 1 and from now, fails; with `for_good` all later
 * ones do too. 0 lets all succeed. */
void scarcity_begin(size_t first, bool for_good);
/* Counts one allocation, and says whether it fails. */
bool scarcity_strikes(void);
size_t scarcity_count(void);

#endif
