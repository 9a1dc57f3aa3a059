/* Linked into a second copy of the server, whose allocation number STARVE_AT then fails; with
 * STARVE_FOR_GOOD all later ones do too. At its exit it logs how many there were. */
#include "scarcity.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void begin(void) {
    const char *first = getenv("STARVE_AT");
    scarcity_begin(first ? strtoul(first, NULL, 10) : 0, getenv("STARVE_FOR_GOOD"));
}

__attribute__((destructor)) static void end(void) {
    fprintf(stderr, "allocations: %zu\n", scarcity_count());
}
