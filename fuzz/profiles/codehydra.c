#include "profiles/codehydra.h"

extern const plw_fuzz_codec plw_fuzz_codec_of_codehydra_v1;

static plw_machine *create_host(const plw_config *config, plw_str options) {
    return plw_codehydra_host_new(config,
                                  mentions(options, "windows") ? PLW_PATH_WINDOWS : PLW_PATH_POSIX);
}

static plw_machine *create_plugin(const plw_config *config, plw_str options) {
    (void)options;
    return plw_codehydra_plugin_new(config, 4000, PLW_STR("/w"));
}

TYPED_STEP(submit, codehydra_v1_command,
           plw_codehydra_host_submit_command(HOST, &here, &given.request, self->now, NULL, NULL))

static const verb host_verbs[] = {{"submit", submit}, {NULL, NULL}};
static const verb plugin_verbs[] = {{"finish", finish}, {NULL, NULL}};

static const plw_fuzz_phrase host_phrases[] = {
    {"submit ", "command"},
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

const profile fuzzed_profile = {
    &plw_fuzz_codec_of_codehydra_v1,
    {create_host, check_socketio_output, host_verbs, host_phrases, false, NULL},
    {create_plugin, check_socketio_output, plugin_verbs, plugin_phrases, false, NULL}};
