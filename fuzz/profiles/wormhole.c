#include "machines/owner.h"

#include "plugwire/wormhole.h"

extern const plw_fuzz_codec plw_fuzz_codec_of_wormhole_v1;
extern const plw_fuzz_codec plw_fuzz_codec_of_longpoll_v1;

#define PATH "/project/messages/p"

static plw_machine *create_host(const plw_config *config, plw_str options) {
    (void)options;
    return plw_wormhole_host_new(config);
}

static plw_machine *create_plugin(const plw_config *config, plw_str options) {
    return plw_wormhole_plugin_new(config, 4000, options.size ? options : PLW_STR("p"),
                                   PLW_STR("editor"));
}

/* A host routes messages that it does not know, so all that it promises is their outline. */
static void check_output(owner *self, const plw_output *output) {
    const plw_fuzz_codec *codec = &plw_fuzz_codec_of_wormhole_v1;
    const plw_schema *outline = plw_fuzz_type_named(codec, PLW_STR("notification"))->schema;
    plw_value batch;
    if (output->kind != PLW_OUTPUT_RESPOND || !output->data.size)
        return;
    require_valid(self, &plw_fuzz_codec_of_longpoll_v1, output->code == 200 ? "batch" : "refusal",
                  output->data);
    if (output->code != 200 || plw_value_decode(&batch, output->data, &self->scratch, NULL))
        return;
    PLW_REQUIRE(output->data.size <= plw_machine_config(self->machine)->max_message,
                "a batch is within the size limit", output->data);
    for (size_t i = 0; i < batch.count; i++)
        PLW_REQUIRE(plw_validate(outline, &batch.items[i], NULL, NULL),
                    "a batch holds only notifications", output->data);
}

static void finish(owner *self, step given) {
    owner_settle(self, plw_wormhole_plugin_end_intent(plw_wormhole_plugin_of(self->machine),
                                                      owner_task(self, "", given.which), self->now,
                                                      NULL));
}

TYPED_STEP(submit, wormhole_v1_host_message,
           plw_wormhole_host_submit_intent(plw_wormhole_host_of(self->machine), PLW_STR("p"),
                                           PLW_STR("*"), &given, self->now, NULL, NULL))

static const verb host_verbs[] = {{"submit", submit}, {NULL, NULL}};
static const verb plugin_verbs[] = {{"finish", finish}, {NULL, NULL}};

static const plw_fuzz_phrase host_phrases[] = {
    {"submit ", "host-message"},
    {"request GET " PATH, NULL},
    {"again GET " PATH, NULL},
    {"again1 GET " PATH "?role=editor&consumer=c&wait=1", NULL},
    {"request POST " PATH " ", "publish"},
    {"again POST " PATH " {\"target\":\"*\",\"message\":{\"jsonrpc\":\"2.0\",\"method\":\"m\"}}",
     NULL},
    {"prefer respond-async, wait=\"3\";a", NULL},
    {"stall", NULL},
    {"sent", NULL},
    {NULL, NULL}};

static const plw_fuzz_phrase plugin_phrases[] = {
    {"response 200 []", NULL},
    {"response 200 [{\"jsonrpc\":\"2.0\",\"method\":\"editor/close\"}]", NULL},
    {"response 503", NULL},
    {"finish", NULL},
    {NULL, NULL}};

const profile fuzzed_profile = {
    &plw_fuzz_codec_of_wormhole_v1,
    {create_host, check_output, host_verbs, host_phrases, false, NULL},
    {create_plugin, check_output, plugin_verbs, plugin_phrases, false, NULL}};
