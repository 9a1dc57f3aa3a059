/* Lets one library compete with each of the runtime's kernels. */
#include "contest.h"

#include "plugwire/internal/kernels.h"

EXPORT void use_kernels(bool portable) {
    plw_kernels_in_use = plw_kernels_available(!portable && plw_kernels_available(1));
}

const char *version(void) {
    return plw_kernels_in_use->name;
}
