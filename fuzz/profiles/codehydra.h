/* What the targets of both majors share. */
#ifndef PLUGWIRE_FUZZ_CODEHYDRA_H
#define PLUGWIRE_FUZZ_CODEHYDRA_H

#include "machines/owner.h"
#include "plugwire/codehydra.h"

#define POLLING "/socket.io/?EIO=4&transport=polling"
#define SOCKET "/socket.io/?EIO=4&transport=websocket"
#define FIRST_SESSION "&sid=11111111111111111111"

/* finishCALL ATTACHMENT RESULT, where the attachment is base64 or a dash. */
static void finish(owner *self, step given) {
    plw_str attachment = plw_fuzz_take(&given.rest, ' ');
    codehydra_v1_result result;
    if (codehydra_v1_result_decode(&result, given.rest, &self->scratch, NULL) == PLW_OK)
        owner_settle(
            self, plw_codehydra_plugin_finish(self->machine, given.which, &result, &attachment,
                                              !plw_str_equal(attachment, PLW_STR("-")), self->now));
}

static const verb plugin_verbs[] = {{"finish", finish}, {NULL, NULL}};

#endif
