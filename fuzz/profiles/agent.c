#include "machines/owner.h"

#include "plugwire/agent.h"

#include <string.h>

extern const plw_fuzz_codec plw_fuzz_codec_of_agent_v1;

static plw_machine *create_host(const plw_config *config, plw_str options) {
    (void)options;
    return plw_agent_host_new(config);
}

static plw_machine *create_plugin(const plw_config *config, plw_str options) {
    plw_agent_adapter_options settings = {
        .wrapper = mentions(options, "relative") ? "attach" : "/bin/attach",
        .credentials = mentions(options, "guarded") ? "user:password" : NULL};
    return plw_agent_adapter_new(config, &settings);
}

static void add(owner *self, step given) {
    plw_agent_type type = {given.rest, &PLW_STR("adapter"), 1,
                           given.which ? given.rest : PLW_STR("")};
    owner_settle(self, plw_agent_host_add_type(plw_agent_host_of(self->machine), &type, self->now,
                                               NULL, NULL));
}

TYPED_STEP(submit, agent_v1_host_message,
           plw_agent_host_submit_request(plw_agent_host_of(self->machine), NULL, &given, 0,
                                         self->now, NULL, NULL))

static void attach(owner *self, step given) {
    owner_attach(self, owner_task(self, "start_adapter", given.which));
}

static void fail(owner *self, step given) {
    uint64_t task = owner_task(self, "start_adapter", given.which);
    if (task)
        owner_settle(self, plw_agent_host_report_failure(plw_agent_host_of(self->machine), task,
                                                         given.text, self->now));
}

static void spawned(owner *self, step given) {
    unsigned port = (unsigned)take_number(&given.rest, UINT16_MAX);
    owner_settle(self,
                 plw_agent_adapter_report_spawned(plw_agent_adapter_of(self->machine),
                                                  owner_task(self, "start_server", given.which),
                                                  port ? port : 1, self->now));
}

static void ended(owner *self, step given) {
    owner_settle(self, plw_agent_adapter_report_ended(plw_agent_adapter_of(self->machine),
                                                      owner_task(self, "start_server", given.which),
                                                      given.text, self->now));
}

static void written(owner *self, step given) {
    owner_settle(self,
                 plw_agent_adapter_report_written(plw_agent_adapter_of(self->machine),
                                                  owner_task(self, "write_config", given.which),
                                                  given.rest.size ? given.text : NULL, self->now));
}

static const verb host_verbs[] = {
    {"add", add}, {"submit", submit}, {"attach", attach}, {"fail", fail}, {NULL, NULL}};
static const verb plugin_verbs[] = {
    {"spawned", spawned}, {"ended", ended}, {"written", written}, {NULL, NULL}};

static const plw_fuzz_phrase host_phrases[] = {
    {"submit ", "host-message"},
    {"attach", NULL},
    {"fail no such file", NULL},
    {"frame ", "plugin-message"},
    {"frame1 ", "plugin-message"},
    {"bytes noise\\r\\n", NULL},
    {"act {\"id\":1,\"action\":\"open_workspace\",\"workspace\":\"/w\"}", NULL},
    {"act {\"id\":2,\"action\":\"restart_workspace\",\"workspace\":\"/w\"}", NULL},
    {"act {\"id\":3,\"action\":\"close_workspace\",\"workspace\":\"/w\"}", NULL},
    {NULL, NULL}};

#define CALL(method)                                                                               \
    {                                                                                              \
        "frame {\"jsonrpc\":\"2.0\",\"id\":9,\"method\":\"" method                                 \
        "\",\"params\":{\"workspace\":\"/w\",\"port\":4096}}",                                     \
            NULL                                                                                   \
    }

static const plw_fuzz_phrase plugin_phrases[] = {
    {"frame ", "host-message"},
    CALL("startServer"),
    CALL("restartServer"),
    CALL("stopServer"),
    CALL("connect"),
    CALL("disconnect"),
    CALL("getSession"),
    {"frame {\"jsonrpc\":\"2.0\",\"method\":\"$/cancelRequest\",\"params\":{\"id\":9}}", NULL},
    {"spawned 4096", NULL},
    {"ended has exited", NULL},
    {"written", NULL},
    {"response 200 {}", NULL},
    {"response 200 []", NULL},
    {"response 200 {\"version\":\"1.19.5\"}", NULL},
    {"response 200 {\"version\":\"2.2.5\"}", NULL},
    {"response 500", NULL},
    {"event {}", NULL},
    {NULL, NULL}};

const profile fuzzed_profile = {
    &plw_fuzz_codec_of_agent_v1,
    {create_host, check_stdio_output, host_verbs, host_phrases, false, NULL},
    {create_plugin, check_stdio_output, plugin_verbs, plugin_phrases, true, NULL}};
