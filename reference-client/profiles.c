#include "client.h"

extern const plugin_profile agent_plugin;
extern const plugin_profile codehydra_plugin;
extern const plugin_profile codehydra_v2_plugin;
extern const plugin_profile hivesync_plugin;
extern const plugin_profile roo_plugin;
extern const plugin_profile wormhole_plugin;

const plw_profile *const plugin_profiles[] = {
    &agent_plugin.base,
    &codehydra_plugin.base,
    &codehydra_v2_plugin.base,
    &hivesync_plugin.base,
    &roo_plugin.base,
    &wormhole_plugin.base,
    NULL,
};
