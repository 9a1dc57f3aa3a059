#include "profiles/codehydra.h"

extern const plw_fuzz_codec plw_fuzz_codec_of_codehydra_v2;

static plw_machine *create_host(const plw_config *config, plw_str options) {
    (void)options;
    return plw_codehydra_v2_host_new(config, PLW_PATH_POSIX);
}

static plw_machine *create_plugin(const plw_config *config, plw_str options) {
    (void)options;
    return plw_codehydra_v2_plugin_new(config, 4000, PLW_STR("/w"));
}

TYPED_STEP(request, codehydra_v2_host_message,
           plw_codehydra_v2_host_submit_request(HOST, &here, &given, self->now, NULL, NULL))
TYPED_STEP(configure, codehydra_v2_config,
           plw_codehydra_v2_host_submit_config(HOST, here.workspace, &given.request, self->now,
                                               NULL))
TYPED_STEP(result, codehydra_v1_command_reply,
           plw_codehydra_v2_host_submit_result(HOST, &here, line.which, &given.result, self->now,
                                               NULL))
TYPED_STEP(call, codehydra_v2_plugin_message,
           plw_codehydra_v2_plugin_submit_call(PLUGIN, &given, self->now, NULL, NULL))

static const verb host_verbs[] = {
    {"submit", request}, {"configure", configure}, {"result", result}, {NULL, NULL}};
static const verb plugin_verbs[] = {{"finish", finish}, {"submit", call}, {NULL, NULL}};

static const plw_fuzz_phrase host_phrases[] = {{"submit ", "host-message"},
                                               {"configure ", "config"},
                                               {"result ", "command.reply"},
                                               {"upgrade " SOCKET, NULL},
                                               {"text 40{\"workspacePath\":\"/w\"}", NULL},
                                               {"text 42", "plugin-message"},
                                               {"text 425", "plugin-message"},
                                               {"text 426", "api:workspace:setMetadata"},
                                               {"text 430", "plugin-message"},
                                               {"text 451-7", "api:workspace:executeCommand"},
                                               {"text 41", NULL},
                                               {"binary abc", NULL},
                                               {NULL, NULL}};

static const plw_fuzz_phrase plugin_phrases[] = {
    {"submit ", "plugin-message"},
    {"open", NULL},
    {"text 0{\"sid\":\"s\",\"upgrades\":[],\"pingInterval\":25000,\"pingTimeout\":20000}", NULL},
    {"text 40{\"sid\":\"t\"}", NULL},
    {"text 42", "config"},
    {"text 42", "host-message"},
    {"text 427", "host-message"},
    {"text 430", "host-message"},
    {"act {\"id\":1,\"action\":\"answer_prompt\",\"prompt\":0}", NULL},
    {"finish - {\"success\":true,\"data\":1}", NULL},
    {NULL, NULL}};

const profile fuzzed_profile = {
    &plw_fuzz_codec_of_codehydra_v2,
    {create_host, check_socketio_output, host_verbs, host_phrases, false, NULL},
    {create_plugin, check_socketio_output, plugin_verbs, plugin_phrases, false, NULL}};
