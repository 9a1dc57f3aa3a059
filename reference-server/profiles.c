#include "server.h"

extern const host_profile agent_host;
extern const host_profile codehydra_host;
extern const host_profile codehydra_v2_host;
extern const host_profile hivesync_host;
extern const host_profile roo_host;
extern const host_profile wormhole_host;

const plw_profile *const host_profiles[] = {
    &agent_host.base,
    &codehydra_host.base,
    &codehydra_v2_host.base,
    &hivesync_host.base,
    &roo_host.base,
    &wormhole_host.base,
    NULL,
};
