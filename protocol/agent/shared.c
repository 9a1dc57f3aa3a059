#include "agent/shared.h"

#include <stdlib.h>
#include <string.h>

void plw_agent_release(plw_str *kept) {
    free((void *)kept->data);
    *kept = (plw_str){0};
}

bool plw_agent_keep(plw_machine *core, plw_str *kept, plw_str text) {
    char *copy = text.data ? plw_core_check(core, calloc(1, text.size + 1)) : NULL;
    if (copy)
        memcpy(copy, text.data, text.size);
    plw_agent_release(kept);
    if (copy)
        *kept = (plw_str){copy, text.size};
    return copy || !text.data;
}
