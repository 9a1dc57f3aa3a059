#include "machines/owner.h"

#include "plugwire/hivesync.h"

extern const plw_fuzz_codec plw_fuzz_codec_of_hivesync_v1;

static plw_machine *create_host(const plw_config *config, plw_str options) {
    (void)options;
    return plw_hivesync_host_new(config, "1.2.3");
}

static plw_machine *create_plugin(const plw_config *config, plw_str options) {
    return plw_hivesync_plugin_new(config, 4000,
                                   mentions(options, "http")     ? PLW_HIVESYNC_HTTP
                                   : mentions(options, "socket") ? PLW_HIVESYNC_WEBSOCKET
                                                                 : PLW_HIVESYNC_EITHER);
}

/* finish COUNT MESSAGE */
static void finish(owner *self, step given) {
    hivesync_v1_host_message replies[9];
    size_t count = (size_t)take_number(&given.rest, 9);
    for (size_t i = 0; i < count; i++)
        if (hivesync_v1_host_message_decode(&replies[i], given.rest, &self->scratch, NULL) !=
            PLW_OK)
            count = 0;
    plw_hivesync_host_set_preview_time(plw_hivesync_host_of(self->machine), count);
    owner_settle(self, plw_hivesync_host_submit_replies(plw_hivesync_host_of(self->machine),
                                                        owner_task(self, "", given.which), replies,
                                                        count, self->now, NULL));
}

static void crash(owner *self, step given) {
    (void)given;
    owner_settle(self,
                 plw_hivesync_host_submit_crash(plw_hivesync_host_of(self->machine), self->now));
}

TYPED_STEP(suggest, hivesync_v1_ai_suggestion_ready,
           plw_hivesync_host_submit_suggestion(plw_hivesync_host_of(self->machine), &given.payload,
                                               self->now, NULL))
TYPED_STEP(submit, hivesync_v1_plugin_message,
           plw_hivesync_plugin_submit_request(plw_hivesync_plugin_of(self->machine), &given,
                                              self->now, NULL, NULL))

static const verb plugin_verbs[] = {{"submit", submit}, {NULL, NULL}};
static const verb host_verbs[] = {
    {"submit", suggest}, {"finish", finish}, {"crash", crash}, {NULL, NULL}};

static const plw_fuzz_phrase host_phrases[] = {
    {"submit ", "ai_suggestion_ready"},
    {"upgrade /bridge", NULL},
    {"text ", "plugin-message"},
    {"text1 ", "plugin-message"},
    {"request POST /bridge ", "plugin-message"},
    {"again POST /bridge?client=a ", "plugin-message"},
    {"request GET /bridge?client=a&wait=2.5", NULL},
    {"again GET /bridge", NULL},
    {"finish 1 ", "host-message"},
    {"finish1 5 ", "host-message"},
    {"stall", NULL},
    {"sent", NULL},
    {"act {\"id\":1,\"action\":\"push_suggestion\",\"job_id\":\"j\",\"project_id\":\"p\"}", NULL},
    {NULL, NULL}};

static const plw_fuzz_phrase plugin_phrases[] = {
    {"submit ", "plugin-message"},
    {"open", NULL},
    {"close 404", NULL},
    {"text ", "host-message"},
    {"response 200 ", "host-message"},
    {"response1 200 ", "host-message"},
    {"response 400 ", "error"},
    {"response 204", NULL},
    {"response1 204", NULL},
    {"act {\"id\":1,\"action\":\"reconnect\"}", NULL},
    {"act {\"id\":2,\"action\":\"request_preview\",\"payload\":{\"project_id\":\"p\"}}", NULL},
    {NULL, NULL}};

const profile fuzzed_profile = {
    &plw_fuzz_codec_of_hivesync_v1,
    {create_host, check_json_output, host_verbs, host_phrases, false, NULL},
    {create_plugin, check_json_output, plugin_verbs, plugin_phrases, false, NULL}};
