#include "stdio/driver.h"

#include "stdio_driver.h"

void plw_rpc_tell_outcome(plw_telling *out, const plw_rpc_outcome *outcome) {
    static const stdio_driver_call_outcome_failure_kind kinds[] = {
        [PLW_RPC_ERROR] = STDIO_DRIVER_CALL_OUTCOME_FAILURE_KIND_ERROR,
        [PLW_RPC_TIMEOUT] = STDIO_DRIVER_CALL_OUTCOME_FAILURE_KIND_TIMEOUT,
        [PLW_RPC_GONE] = STDIO_DRIVER_CALL_OUTCOME_FAILURE_KIND_GONE,
        [PLW_RPC_INVALID] = STDIO_DRIVER_CALL_OUTCOME_FAILURE_KIND_INVALID,
        [PLW_RPC_MISMATCH] = STDIO_DRIVER_CALL_OUTCOME_FAILURE_KIND_MISMATCH};
    if (outcome->ending == PLW_RPC_UNSENT) {
        out->lines[out->count++] =
            (plw_line){PLW_EVENT_ANSWER, outcome->request, outcome->message, true};
        return;
    }
    PLW_TELL(out, PLW_EVENT_ANSWER, outcome->request, stdio_driver_call_outcome,
             .has_result = outcome->ending == PLW_RPC_RESULT, .result = outcome->result,
             .has_failure = outcome->ending != PLW_RPC_RESULT,
             .failure = {.kind = kinds[outcome->ending],
                         .message = outcome->message,
                         .has_code = outcome->ending == PLW_RPC_ERROR,
                         .code = outcome->code,
                         .has_data = outcome->data.size > 0,
                         .data = outcome->data});
}
