/* Lets one library compete with each of the runtime's kernels. */
#include "contest.h"

#include "plugwire/internal/kernels.h"

EXPORT int kernel_count(void) {
    size_t count = 0;
    while (plw_kernels_available(count))
        count++;
    return (int)count;
}

EXPORT void use_kernels(int index) {
    plw_kernels_in_use = plw_kernels_available((size_t)index);
}

const char *version(void) {
    return plw_kernels_in_use->name;
}
