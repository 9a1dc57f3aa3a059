#include "pair.h"

#include "plugwire/codehydra.h"

#include <string.h>

#define HOST_GETS(kind) AWAIT(plw_codehydra_host, host, heard, PLW_CODEHYDRA_HOST_##kind)
#define PLUGIN_GETS(kind) AWAIT(plw_codehydra_plugin, plugin, told, PLW_CODEHYDRA_PLUGIN_##kind)

static plw_codehydra_host *host;
static plw_codehydra_plugin *plugin;
static plw_codehydra_host_event heard;
static plw_codehydra_plugin_event told;
static plw_error err;

static const plw_codehydra_delivery here = {.workspace = PLW_STR_INIT("/a/../w/")};

static void begin(bool is_v2) {
    plw_config config = script_config();
    host = (is_v2 ? plw_codehydra_v2_host_create : plw_codehydra_host_create)(&config,
                                                                              PLW_PATH_POSIX, NULL);
    plugin = (is_v2 ? plw_codehydra_v2_plugin_create
                    : plw_codehydra_plugin_create)(&config, 1, PLW_STR("/w"), NULL);
    pair_begin(plw_codehydra_host_machine(host), plw_codehydra_plugin_machine(plugin));
    HOST_GETS(CONNECTED);
    CHECK_TEXT(heard.as.workspace, "/w");
}

static void constructors_say_what_is_wrong(void) {
    plw_config config = script_config();
    CU_ASSERT_PTR_NULL(plw_codehydra_host_create(&(plw_config){0}, PLW_PATH_POSIX, &err));
    CU_ASSERT_STRING_EQUAL(err.pointer, "/random");
    CU_ASSERT_PTR_NULL(plw_codehydra_host_create(NULL, PLW_PATH_POSIX, NULL));
    CU_ASSERT_PTR_NULL(plw_codehydra_v2_plugin_new(&(plw_config){0}, 1, PLW_STR("/w")));
    CU_ASSERT_PTR_NULL(plw_codehydra_plugin_create(&config, 65536, PLW_STR("/w"), &err));
    CU_ASSERT_EQUAL(err.code, PLW_ERR_RANGE);
    CU_ASSERT_PTR_NULL(plw_codehydra_plugin_create(&config, 1, PLW_STR("\xFF"), &err));
    CU_ASSERT_STRING_EQUAL(err.pointer, "/workspacePath");
}

static void a_handle_has_one_role_and_version(void) {
    codehydra_v2_host_message shutdown = {.kind = CODEHYDRA_V2_HOST_MESSAGE_SHUTDOWN};
    begin(false);
    CU_ASSERT_PTR_EQUAL(plw_codehydra_host_of(machine), host);
    CU_ASSERT_PTR_NULL(plw_codehydra_host_of(partner));
    CU_ASSERT_EQUAL(plw_machine_act(machine, PLW_STR("{}"), now), PLW_ERR_STATE);
    CHECK_REFUSED(plw_codehydra_v2_host_submit_request(host, &here, &shutdown, now, NULL, &err),
                  err, PLW_ERR_STATE, "");
    CHECK_REFUSED(plw_codehydra_v2_host_submit_config(host, here.workspace,
                                                      &(codehydra_v2_settings){0}, now, &err),
                  err, PLW_ERR_STATE, "");
    CHECK_REFUSED(plw_codehydra_v2_plugin_submit_answer(plugin, 0, NULL, now, &err), err,
                  PLW_ERR_STATE, "");
}

static void a_command_and_its_bytes_go_there_and_back(void) {
    plw_raw placeholder = PLW_STR("{\"_placeholder\":true,\"num\":0}");
    codehydra_v1_command_request command = {PLW_STR("c"), true, .args = {&placeholder, 1}};
    plw_codehydra_delivery with_bytes = {here.workspace, .attachments = {&PLW_STR("a\0\xFF"), 1}};
    uint64_t request = 0;
    begin(false);
    CHECK_REFUSED(plw_codehydra_host_submit_command(
                      host, &here, &(codehydra_v1_command_request){.command = PLW_STR("\xFF")}, now,
                      &request, &err),
                  err, PLW_ERR_SYNTAX, "/1/command");
    CU_ASSERT_EQUAL(request, 0);
    CHECK_DONE(plw_codehydra_host_submit_command(host, &with_bytes, &command, now, &request, NULL));
    PLUGIN_GETS(COMMAND);
    /* The event outlives other calls, and other events. */
    CHECK_DONE(plw_codehydra_host_submit_command(host, &with_bytes, &command, now, NULL, NULL));
    pair_pass(5);
    const plw_codehydra_command *asked = &told.as.command;
    codehydra_v1_result result = {.as.success = {true, .data = asked->request.args.items[0]}};
    CHECK_DONE(plw_codehydra_plugin_submit_result(plugin, asked->call, &result, &asked->attachments,
                                                  now, NULL));
    CHECK_REFUSED(plw_codehydra_plugin_submit_result(plugin, asked->call, &result, NULL, now, &err),
                  err, PLW_ERR_STATE, "");
    HOST_GETS(OUTCOME);
    CU_ASSERT(heard.as.outcome.request == request &&
              heard.as.outcome.ending == PLW_CODEHYDRA_ACKED);
    CU_ASSERT_FATAL(heard.as.outcome.attachments.count == 1);
    CU_ASSERT(plw_str_equal(heard.as.outcome.attachments.items[0], PLW_STR("a\0\xFF")));
}

static void every_request_ends_with_its_cause(void) {
    codehydra_v1_command_request command = {.command = PLW_STR("c")};
    begin(false);
    CHECK_DONE(plw_codehydra_host_submit_command(
        host, &(plw_codehydra_delivery){.workspace = PLW_STR("/x")}, &command, now, NULL, NULL));
    CHECK_DONE(plw_codehydra_host_submit_command(
        host, &(plw_codehydra_delivery){here.workspace, .timeout = 10}, &command, now, NULL, NULL));
    CHECK_DONE(plw_codehydra_host_submit_command(
        host, &(plw_codehydra_delivery){here.workspace, .timeout = PLW_NEVER - 1}, &command, now,
        NULL, NULL));
    pair_pass(10);
    CHECK_DONE(plw_machine_stop(partner, now));
    static const plw_codehydra_ending endings[] = {
        PLW_CODEHYDRA_NOT_CONNECTED, PLW_CODEHYDRA_TIMED_OUT, PLW_CODEHYDRA_DISCONNECTED};
    for (size_t i = 0; i < COUNT(endings); i++) {
        HOST_GETS(OUTCOME);
        CU_ASSERT(heard.as.outcome.request == i + 1 && heard.as.outcome.ending == endings[i]);
    }
    HOST_GETS(DISCONNECTED);
    CHECK_TEXT(heard.as.workspace, "/w");
    CU_ASSERT_FALSE(plw_codehydra_host_is_connected(host, here.workspace, now));
}

static void a_prompt_gets_the_users_answer(void) {
    codehydra_v2_host_message input = {
        CODEHYDRA_V2_HOST_MESSAGE_UI_SHOW_INPUT_BOX,
        .as.ui_show_input_box.request = {.has_title = true, .title = PLW_STR("t")}};
    begin(true);
    CHECK_DONE(plw_codehydra_v2_host_submit_request(host, &here, &input, now, NULL, NULL));
    PLUGIN_GETS(UI);
    CHECK_TEXT(told.as.ui.message.as.ui_show_input_box.request.title, "t");
    CHECK_DONE(plw_codehydra_v2_plugin_submit_answer(plugin, told.as.ui.prompt, &PLW_STR("a\"b"),
                                                     now, NULL));
    HOST_GETS(OUTCOME);
    CHECK_TEXT(heard.as.outcome.result.as.success.data, "{\"value\":\"a\\\"b\"}");
}

static void a_call_stays_open_until_its_result_suits_it(void) {
    codehydra_v2_plugin_message restart = {
        .kind = CODEHYDRA_V2_PLUGIN_MESSAGE_API_WORKSPACE_RESTART_AGENT_SERVER};
    codehydra_v1_result result = {.as.success = {true, .data = PLW_STR("\"no port\"")}};
    begin(true);
    CHECK_DONE(plw_codehydra_v2_plugin_submit_call(plugin, &restart, now, NULL, NULL));
    HOST_GETS(CALL);
    CU_ASSERT(heard.as.call.wants_result && heard.as.call.message.kind == restart.kind);
    CHECK_TEXT(heard.as.call.text, "[\"api:workspace:restartAgentServer\"]");
    CHECK_REFUSED(
        plw_codehydra_v2_host_submit_result(host, &here, heard.as.call.number, &result, now, &err),
        err, PLW_ERR_TYPE, "/0/data");
    result.as.success.data = PLW_STR("4100");
    CHECK_DONE(
        plw_codehydra_v2_host_submit_result(host, &here, heard.as.call.number, &result, now, NULL));
    PLUGIN_GETS(OUTCOME);
    CHECK_TEXT(told.as.outcome.result.as.success.data, "4100");
}

CU_TestInfo tests[] = {TEST(constructors_say_what_is_wrong),
                       TEST(a_handle_has_one_role_and_version),
                       TEST(a_command_and_its_bytes_go_there_and_back),
                       TEST(every_request_ends_with_its_cause),
                       TEST(a_prompt_gets_the_users_answer),
                       TEST(a_call_stays_open_until_its_result_suits_it),
                       CU_TEST_INFO_NULL};
