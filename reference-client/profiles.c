#include "client.h"

extern const plugin_profile codehydra_plugin;
extern const plugin_profile hivesync_plugin;

const plw_profile *const plugin_profiles[] = {
    &codehydra_plugin.base,
    &hivesync_plugin.base,
    NULL,
};
