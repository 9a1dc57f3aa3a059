/* What the targets of both majors share. */
#ifndef PLUGWIRE_FUZZ_CODEHYDRA_H
#define PLUGWIRE_FUZZ_CODEHYDRA_H

#include "machines/owner.h"
#include "plugwire/codehydra.h"

#define POLLING "/socket.io/?EIO=4&transport=polling"
#define SOCKET "/socket.io/?EIO=4&transport=websocket"
#define FIRST_SESSION "&sid=11111111111111111111"

#define HOST plw_codehydra_host_of(self->machine)
#define PLUGIN plw_codehydra_plugin_of(self->machine)

/* finishCALL ATTACHMENT RESULT, where a dash stands for no attachment. */
static void finish(owner *self, step given) {
    plw_str bytes = plw_take_until(&given.rest, ' ');
    plw_codehydra_attachments attachments = {&bytes, !plw_str_equal(bytes, PLW_STR("-"))};
    codehydra_v1_result result;
    if (codehydra_v1_result_decode(&result, given.rest, &self->scratch, NULL) == PLW_OK)
        owner_settle(self, plw_codehydra_plugin_submit_result(PLUGIN, given.which, &result,
                                                              &attachments, self->now, NULL));
}

static const plw_codehydra_delivery here = {.workspace = PLW_STR_INIT("/w")};

#endif
