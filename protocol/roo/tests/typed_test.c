#include "pair.h"

#include "plugwire/roo.h"

#include <string.h>

#define HOST_GETS(kind) AWAIT(plw_roo_host, host, heard, PLW_ROO_HOST_##kind)
#define PLUGIN_GETS(kind) AWAIT(plw_roo_plugin, plugin, told, PLW_ROO_PLUGIN_##kind)

static plw_roo_host *host;
static plw_roo_plugin *plugin;
static plw_roo_host_event heard;
static plw_roo_plugin_event told;
static plw_error err;

static const plw_raw manifest =
    PLW_STR_INIT("{\"name\":\"x\",\"version\":\"1.0.0\",\"publisher\":\"p\",\"command\":[\"x\"],"
                 "\"engines\":{\"rooCode\":\"*\"},\"activationEvents\":[\"onStartup\"],"
                 "\"permissions\":[\"secrets\"],\"configuration\":{\"n\":{\"default\":1}},"
                 "\"contributes\":{\"errorDetectors\":[{\"id\":\"one\"},{\"id\":\"two\"}]}}");
static const roo_v1_analysis_target target = {ROO_V1_TARGET_TYPE_FILE_CONTENT, PLW_STR_INIT("text"),
                                              true, .filePath = PLW_STR_INIT("a.c")};

static void begin(void) {
    plw_config config = script_config();
    host = plw_roo_host_create(&config,
                               &(plw_roo_host_options){.workspace = "/w", .system = "linux"}, NULL);
    plugin = plw_roo_plugin_create(&config, manifest, NULL);
    pair_begin(plw_roo_host_machine(host), plw_roo_plugin_machine(plugin));
    CHECK_DONE(plw_roo_host_add_extension(
        host, &(plw_roo_extension){manifest, "/x", PLW_ROO_SECRETS, true}, NULL));
    CHECK_DONE(plw_roo_host_start_up(host, now));
    HOST_GETS(START_PROCESS);
    pair_attach(heard.as.process.task);
    HOST_GETS(ACTIVATED);
    CHECK_TEXT(heard.extension, "x");
    PLUGIN_GETS(ACTIVATED);
}

/* The first detector finds something, and the second fails. */
static void analyze(const char *description) {
    roo_v1_suggested_action fix = {.actionId = PLW_STR("fix"), .description = PLW_STR("Fix it.")};
    roo_v1_detected_error found = {.errorCode = PLW_STR("E"),
                                   .description = plw_str_from(description),
                                   .confidenceScore = 2,
                                   .has_suggestedActions = true,
                                   .suggestedActions = {&fix, 1}};
    CHECK_DONE(plw_roo_host_submit_analysis(host, &target, now, NULL, NULL));
    PLUGIN_GETS(DETECT);
    CHECK_TEXT(told.as.detect.params.analysisTarget.filePath, "/w/a.c");
    CHECK_REFUSED(plw_roo_plugin_submit_findings(plugin, told.as.detect.task, &found, 1, now, &err),
                  err, PLW_ERR_RANGE, "/0/confidenceScore");
    found.confidenceScore = 1;
    CHECK_DONE(plw_roo_plugin_submit_findings(plugin, told.as.detect.task, &found, 1, now, NULL));
    PLUGIN_GETS(DETECT);
    CHECK_DONE(
        plw_roo_plugin_submit_failure(plugin, told.as.detect.task, PLW_STR("broken"), now, NULL));
    CHECK_REFUSED(plw_roo_plugin_submit_findings(plugin, told.as.detect.task, NULL, 0, now, &err),
                  err, PLW_ERR_STATE, "");
    pair_settle();
}

static void findings_outlive_the_analysis_that_replaces_them(void) {
    plw_roo_finding listed;
    begin();
    analyze("first");
    HOST_GETS(ANALYZED);
    analyze("second");
    const plw_roo_analysis *first = &heard.as.analyzed;
    CU_ASSERT_FATAL(first->finding_count == 1 && first->detector_count == 2);
    CHECK_TEXT(first->findings[0].error.description, "first");
    CHECK_TEXT(first->findings[0].error.filePath, "/w/a.c");
    CHECK_TEXT(first->detectors[1].message, "broken");
    CU_ASSERT_FATAL(plw_roo_host_list_findings(host, true, &listed, 1) == 1);
    CHECK_TEXT(listed.error.description, "second");
    CHECK_DONE(plw_roo_host_resolve(host, listed.number, &PLW_STR("fix"), now, NULL));
    HOST_GETS(APPROVED);
    CHECK_TEXT(heard.as.approved.suggestion.description, "Fix it.");
    CU_ASSERT_EQUAL(plw_roo_host_list_findings(host, true, NULL, 0), 0);
}

static void an_extension_uses_the_hosts_services(void) {
    roo_v1_plugin_message log = {ROO_V1_PLUGIN_MESSAGE_LOG, .as.log.params.message = PLW_STR("hi")};
    roo_v1_plugin_message secret = {ROO_V1_PLUGIN_MESSAGE_GET_SECRET,
                                    .as.get_secret.params.key = PLW_STR("k")};
    roo_v1_plugin_message setting = {
        ROO_V1_PLUGIN_MESSAGE_GET_CONFIGURATION,
        .as.get_configuration.params = {true, .section = PLW_STR("n")}};
    uint64_t request;
    begin();
    CHECK_DONE(plw_roo_plugin_submit_message(plugin, &log, now, NULL, NULL));
    HOST_GETS(LOGGED);
    CHECK_TEXT(heard.as.logged.message, "hi");
    CHECK_DONE(plw_roo_plugin_submit_message(plugin, &secret, now, &request, NULL));
    HOST_GETS(SECRET);
    CHECK_DONE(plw_roo_host_submit_secret(host, heard.extension, heard.as.secret.task, NULL,
                                          &heard.as.secret.key, now));
    PLUGIN_GETS(OUTCOME);
    CU_ASSERT_EQUAL(told.as.outcome.rpc.request, request);
    CHECK_TEXT(told.as.outcome.secret.value, "k");
    CHECK_DONE(plw_roo_plugin_submit_message(plugin, &secret, now, NULL, NULL));
    HOST_GETS(SECRET);
    CHECK_DONE(plw_roo_host_secret_done(machine, heard.extension, heard.as.secret.task, NULL,
                                        (plw_str){0}, now));
    PLUGIN_GETS(OUTCOME);
    CU_ASSERT(told.as.outcome.rpc.ending == PLW_RPC_RESULT && !told.as.outcome.secret.has_value);
    CHECK_DONE(plw_roo_plugin_submit_message(plugin, &setting, now, NULL, NULL));
    PLUGIN_GETS(OUTCOME);
    CHECK_TEXT(told.as.outcome.section.value, "1");
}

static void settings_switch_detectors_and_extensions_off(void) {
    plw_roo_settings settings = {.has_disabled = true, .disabled = {&PLW_STR("x/one"), 1}};
    begin();
    CHECK_DONE(plw_roo_host_submit_status(host, PLW_STR("x"), NULL, 0, now, NULL, NULL));
    HOST_GETS(STATUS);
    CU_ASSERT_EQUAL(heard.as.status.result.detectors.count, 2);
    CHECK_DONE(plw_roo_host_set_settings(host, &settings, now, NULL));
    PLUGIN_GETS(CONFIGURED);
    CHECK_DONE(plw_roo_host_submit_analysis(host, &target, now, NULL, NULL));
    PLUGIN_GETS(DETECT);
    CHECK_TEXT(told.as.detect.params.detectorId, "two");
    CHECK_REFUSED(plw_roo_host_set_enabled(host, PLW_STR("y"), false, now, &err), err,
                  PLW_ERR_VALUE, "/extension");
    CHECK_DONE(plw_roo_host_set_enabled(host, PLW_STR("x"), false, now, NULL));
    PLUGIN_GETS(DEACTIVATED);
    HOST_GETS(STOPPED);
    CU_ASSERT_EQUAL(heard.as.stopped.reason, PLW_ROO_STOP_DEACTIVATED);
    HOST_GETS(ANALYZED);
    PLUGIN_GETS(HOST_GONE);
}

CU_TestInfo tests[] = {TEST(findings_outlive_the_analysis_that_replaces_them),
                       TEST(an_extension_uses_the_hosts_services),
                       TEST(settings_switch_detectors_and_extensions_off), CU_TEST_INFO_NULL};
