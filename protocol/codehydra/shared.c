#include "codehydra/shared.h"

#include "codehydra_driver.h"

codehydra_v1_result plw_codehydra_failure(plw_str error) {
    return (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_FAILURE, .as.failure.error = error};
}

void plw_codehydra_report_presence(plw_machine *core, bool connected, plw_str workspace) {
    codehydra_driver_presence presence = {
        .event = connected ? CODEHYDRA_DRIVER_PRESENCE_EVENT_CONNECTED
                           : CODEHYDRA_DRIVER_PRESENCE_EVENT_DISCONNECTED,
        .workspace = workspace};
    plw_str line;
    if (codehydra_driver_presence_encode(&line, &presence, &core->scratch, NULL) == PLW_OK)
        plw_core_event(core, PLW_EVENT_REPORT, line);
    else
        core->exhausted = true;
}
