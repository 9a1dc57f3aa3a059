#include "client.h"

extern const plugin_profile codehydra_plugin;

const plw_profile *const plugin_profiles[] = {
    &codehydra_plugin.base,
    NULL,
};
