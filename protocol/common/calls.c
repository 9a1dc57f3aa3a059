#include "common/calls.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

static void time_out(void *owner) {
    plw_call *call = owner;
    call->calls->on_timeout(call);
}

plw_call *plw_call_begin(plw_calls *calls, plw_str caller, plw_ms timeout) {
    if (calls->by_number.count >= calls->core->config.max_calls)
        return NULL;
    plw_call *call = malloc(sizeof *call + caller.size);
    if (!call)
        return NULL;
    *call = (plw_call){.calls = calls,
                       .number = calls->next_number,
                       .timer = {.fire = time_out, .owner = call},
                       .caller = {memcpy(call + 1, caller.data, caller.size), caller.size}};
    if (!plw_map_put(&calls->by_number, PLW_KEY_OF(call->number), call)) {
        free(call);
        return NULL;
    }
    calls->next_number++;
    DL_APPEND(calls->oldest, call);
    if (timeout != PLW_NEVER)
        plw_core_after(calls->core, &call->timer, timeout);
    return call;
}

plw_call *plw_call_begin_tagged(plw_calls *calls, uint64_t tag, plw_ms timeout) {
    plw_call *call = plw_call_begin(calls, PLW_STR(""), timeout);
    if (call)
        call->tag = tag;
    return call;
}

plw_call *plw_call_find(const plw_calls *calls, uint64_t number) {
    return plw_map_get(&calls->by_number, PLW_KEY_OF(number));
}

uint64_t plw_call_end(plw_call *call) {
    plw_calls *calls = call->calls;
    uint64_t tag = call->tag;
    plw_timer_cancel(&calls->core->timers, &call->timer);
    plw_map_remove(&calls->by_number, PLW_KEY_OF(call->number));
    DL_DELETE(calls->oldest, call);
    free(call);
    return tag;
}

void plw_calls_clear(plw_calls *calls) {
    for (plw_call *call = calls->oldest, *next; call; call = next) {
        next = call->next;
        plw_call_end(call);
    }
    plw_map_free(&calls->by_number);
}
