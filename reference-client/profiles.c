#include "client.h"

#include "plugwire/codehydra.h"

static plw_status finish_codehydra(plw_machine *machine, uint64_t call, const outcome *ended,
                                   plw_ms now) {
    codehydra_v1_result result = {
        .kind = CODEHYDRA_V1_RESULT_SUCCESS,
        .as.success = {.has_data = ended->value.size > 0, .data = ended->value}};
    if (ended->error.data)
        result = (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_FAILURE,
                                       .as.failure.error = ended->error};
    return plw_codehydra_plugin_finish(machine, call, &result, ended->attachments,
                                       ended->attachment_count, now);
}

const plugin_profile plugin_profiles[] = {
    {"codehydra@1", CODEHYDRA_V1_PORT_ENV, plw_codehydra_plugin_new, finish_codehydra},
    {0},
};
