#include "server.h"

extern const host_profile codehydra_host;

const plw_profile *const host_profiles[] = {
    &codehydra_host.base,
    NULL,
};
