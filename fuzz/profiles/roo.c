#include "machines/owner.h"

#include "plugwire/roo.h"

extern const plw_fuzz_codec plw_fuzz_codec_of_roo_v1;

#define HOST plw_roo_host_of(self->machine)
#define PLUGIN plw_roo_plugin_of(self->machine)
#define START "\"task\":\"start\""

static plw_machine *create_host(const plw_config *config, plw_str options) {
    (void)options;
    return plw_roo_host_new(config, &(plw_roo_host_options){"/w", "linux", 1 << 30, 1000, 0});
}

static plw_machine *create_plugin(const plw_config *config, plw_str options) {
    static const plw_raw manifest = PLW_STR_INIT(
        "{\"name\":\"x\",\"version\":\"1.0.0\",\"publisher\":\"p\",\"command\":[\"x\"],"
        "\"engines\":{\"rooCode\":\"*\"},"
        "\"contributes\":{\"errorDetectors\":[{\"id\":\"json-syntax\"},{\"id\":\"other\"}]}}");
    return mentions(options, "typed")
               ? plw_roo_plugin_machine(plw_roo_plugin_create(config, manifest, NULL))
               : plw_roo_plugin_new(config);
}

/* install MANIFEST, which is empty for a bare program. With a digit it gets no permissions. */
static void install(owner *self, step given) {
    plw_error err;
    plw_roo_extension added = {given.rest, "/extensions/a", given.which ? 0 : ~0u, true};
    PLW_REQUIRE(plw_roo_host_add_extension(HOST, &added, &err) != PLW_ERR_MEMORY,
                "no manifest exhausts the host", given.rest);
}

static void start(owner *self, step given) {
    (void)given;
    owner_settle(self, plw_roo_host_start_up(HOST, self->now));
}

static void enable(owner *self, step given) {
    owner_settle(self,
                 plw_roo_host_set_enabled(HOST, plw_roo_host_extension_name(HOST, given.which),
                                          !mentions(given.rest, "no"), self->now, NULL));
}

TYPED_STEP(configure, roo_driver_settings, plw_roo_host_set_settings(HOST, &given, self->now, NULL))
TYPED_STEP(analyze, roo_v1_analysis_target,
           plw_roo_host_submit_analysis(HOST, &given, self->now, NULL, NULL))

static void attach(owner *self, step given) {
    owner_attach(self, owner_task(self, START, given.which));
}

static void fail(owner *self, step given) {
    owner_settle(self, plw_roo_host_report_failure(HOST, owner_task(self, START, given.which),
                                                   given.text, self->now));
}

/* used BYTES MILLISECONDS PROCESSES */
static void used(owner *self, step given) {
    plw_roo_usage usage;
    usage.memory = take_number(&given.rest, UINT32_MAX);
    usage.cpu = take_number(&given.rest, UINT32_MAX);
    usage.processes = (size_t)take_number(&given.rest, UINT16_MAX);
    owner_settle(self, plw_roo_host_report_usage(HOST, owner_task(self, START, given.which), usage,
                                                 self->now));
}

static void printed(owner *self, step given) {
    owner_settle(self, plw_roo_host_report_line(HOST, owner_task(self, START, given.which),
                                                given.rest, self->now));
}

/* secret EXTENSION VALUE, where the value `error` stands for a failure. */
static void secret(owner *self, step given) {
    plw_str extension = plw_take_until(&given.rest, ' ');
    bool has_failed = mentions(given.rest, "error");
    owner_settle(self, plw_roo_host_submit_secret(
                           HOST, extension, owner_task(self, "\"task\":\"secret\"", given.which),
                           has_failed ? given.text : NULL,
                           given.rest.size && !has_failed ? &given.rest : NULL, self->now));
}

TYPED_STEP(submit, roo_v1_plugin_message,
           plw_roo_plugin_submit_message(PLUGIN, &given, self->now, NULL, NULL))
TYPED_STEP(found, roo_v1_detected_error,
           plw_roo_plugin_submit_findings(PLUGIN, owner_task(self, "", line.which), &given, 1,
                                          self->now, NULL))

static void take_typed(owner *self, const void *event) {
    const plw_roo_plugin_event *told = event;
    if (told->kind == PLW_ROO_PLUGIN_DETECT)
        owner_keep_task(self, told->as.detect.task, told->as.detect.params.analysisTarget.content);
}

static const verb plugin_verbs[] = {{"submit", submit}, {"found", found}, {NULL, NULL}};
static const verb host_verbs[] = {
    {"install", install}, {"start", start},   {"enable", enable}, {"configure", configure},
    {"analyze", analyze}, {"attach", attach}, {"fail", fail},     {"used", used},
    {"printed", printed}, {"secret", secret}, {NULL, NULL}};

static const plw_fuzz_phrase host_phrases[] = {{"install ", "manifest"},
                                               {"start", NULL},
                                               {"enable yes", NULL},
                                               {"enable no", NULL},
                                               {"analyze ", "analysis_target"},
                                               {"attach", NULL},
                                               {"fail no such file", NULL},
                                               {"used 2000000000 10 1", NULL},
                                               {"used 1000 5000 1", NULL},
                                               {"used 1000 10 99", NULL},
                                               {"secret a value", NULL},
                                               {"frame ", "plugin-message"},
                                               {"frame1 ", "plugin-message"},
                                               {"frame ", "detect.reply"},
                                               {"bytes noise\\r\\n", NULL},
                                               {NULL, NULL}};

static const plw_fuzz_phrase plugin_phrases[] = {{"submit ", "plugin-message"},
                                                 {"found ", "detected_error"},
                                                 {"frame ", "host-message"},
                                                 {"frame ", "detect"},
                                                 {"bytes Content-Length: 2\\r\\n\\r\\n{", NULL},
                                                 {NULL, NULL}};

const profile fuzzed_profile = {
    &plw_fuzz_codec_of_roo_v1,
    {create_host, check_stdio_output, host_verbs, host_phrases, false, NULL},
    {create_plugin, check_stdio_output, plugin_verbs, plugin_phrases, true, take_typed}};
