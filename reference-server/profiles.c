#include "server.h"

#include "plugwire/codehydra.h"

static plw_machine *create_codehydra(const plw_config *config, const host_settings *settings) {
    return plw_codehydra_host_new(config, settings->path_style);
}

const host_profile host_profiles[] = {
    {"codehydra@1", CODEHYDRA_V1_PORT_ENV, create_codehydra},
    {0},
};
