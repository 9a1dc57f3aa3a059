#include "machines/owner.h"

#include "plugwire/codehydra.h"

extern const plw_fuzz_codec plw_fuzz_codec_of_codehydra_v1;

#define POLLING "/socket.io/?EIO=4&transport=polling"
#define SOCKET "/socket.io/?EIO=4&transport=websocket"
#define FIRST_SESSION "&sid=11111111111111111111"

static plw_machine *create_host(const plw_config *config, plw_str options) {
    return plw_codehydra_host_new(config,
                                  mentions(options, "windows") ? PLW_PATH_WINDOWS : PLW_PATH_POSIX);
}

static plw_machine *create_plugin(const plw_config *config, plw_str options) {
    (void)options;
    return plw_codehydra_plugin_new(config, 4000, PLW_STR("/w"));
}

/* finishCALL ATTACHMENT RESULT, where the attachment is base64 or a dash. */
static void finish(owner *self, step given) {
    plw_str attachment = plw_fuzz_take(&given.rest, ' ');
    codehydra_v1_result result;
    if (codehydra_v1_result_decode(&result, given.rest, &self->scratch, NULL) == PLW_OK)
        owner_settle(
            self, plw_codehydra_plugin_finish(self->machine, given.which, &result, &attachment,
                                              !plw_str_equal(attachment, PLW_STR("-")), self->now));
}

static const plw_fuzz_phrase host_phrases[] = {
    {"upgrade " SOCKET, NULL},
    {"upgrade " SOCKET FIRST_SESSION, NULL},
    {"request GET " POLLING, NULL},
    {"again GET " POLLING FIRST_SESSION, NULL},
    {"again POST " POLLING FIRST_SESSION " 430", "command.reply"},
    {"text 40", "auth"},
    {"text 40{\"workspacePath\":\"/w\"}", NULL},
    {"text 430", "command.reply"},
    {"text1 431", "command.reply"},
    {"text 461-0", "command.reply"},
    {"text 42", "command"},
    {"text 41", NULL},
    {"text 3", NULL},
    {"binary abc", NULL},
    {"act {\"id\":1,\"action\":\"send_command\",\"workspace\":\"/w\",\"command\":\"c\"}", NULL},
    {NULL, NULL}};

static const plw_fuzz_phrase plugin_phrases[] = {
    {"open", NULL},
    {"text 0{\"sid\":\"s\",\"upgrades\":[],\"pingInterval\":25000,\"pingTimeout\":20000}", NULL},
    {"text 40{\"sid\":\"t\"}", NULL},
    {"text 42", "command"},
    {"text 427", "command"},
    {"text 451-8", "command"},
    {"text 2", NULL},
    {"binary abc", NULL},
    {"finish - {\"success\":true,\"data\":1}", NULL},
    {"finish1 YQ== {\"success\":false,\"error\":\"no\"}", NULL},
    {NULL, NULL}};

static const verb plugin_verbs[] = {{"finish", finish}, {NULL, NULL}};

const profile fuzzed_profile = {
    &plw_fuzz_codec_of_codehydra_v1,
    {create_host, check_socketio_output, NULL, host_phrases, false},
    {create_plugin, check_socketio_output, plugin_verbs, plugin_phrases, false}};
