#include "pair.h"

#include "plugwire/wormhole.h"

#include <string.h>

#define HOST_GETS(kind) AWAIT(plw_wormhole_host, host, heard, PLW_WORMHOLE_HOST_##kind)
#define PLUGIN_GETS(kind) AWAIT(plw_wormhole_plugin, plugin, told, PLW_WORMHOLE_PLUGIN_##kind)

static plw_wormhole_host *host;
static plw_wormhole_plugin *plugin;
static plw_wormhole_host_event heard;
static plw_wormhole_plugin_event told;
static plw_error err;

static void begin(void) {
    plw_config config = script_config();
    host = plw_wormhole_host_create(&config, NULL);
    plugin = plw_wormhole_plugin_create(&config, 1, PLW_STR("a b"), PLW_STR("editor"), NULL);
    pair_begin(plw_wormhole_host_machine(host), plw_wormhole_plugin_machine(plugin));
    HOST_GETS(CONNECTED);
    CHECK_TEXT(heard.as.consumer.project, "a b");
}

static void intents_come_one_at_a_time_and_in_order(void) {
    wormhole_v1_host_message open = {
        WORMHOLE_V1_HOST_MESSAGE_EDITOR_OPEN_FILE,
        .as.editor_open_file.params = {.path = PLW_STR("/a.c"), .has_line = true, .line = 7}};
    wormhole_v1_notification invalid = {.method = PLW_STR("editor/openFile")};
    wormhole_v1_notification unknown = {.method = PLW_STR("editor/new")};
    size_t reached = 0;
    begin();
    CHECK_DONE(plw_wormhole_host_submit_intent(host, PLW_STR("a b"), PLW_STR("editor"), &open, now,
                                               &reached, NULL));
    CU_ASSERT_EQUAL(reached, 1);
    CHECK_DONE(plw_wormhole_host_submit_notification(host, PLW_STR("a b"), PLW_STR("*"), &invalid,
                                                     now, NULL, NULL));
    CHECK_DONE(plw_wormhole_host_submit_notification(host, PLW_STR("a b"), PLW_STR("*"), &unknown,
                                                     now, NULL, NULL));
    pair_pass(1000);
    PLUGIN_GETS(INTENT);
    CU_ASSERT_EQUAL(told.as.intent.message.as.editor_open_file.params.line, 7);
    uint64_t task = told.as.intent.task;
    CU_ASSERT_FALSE(plw_wormhole_plugin_next_event(plugin, &told));
    CHECK_DONE(plw_wormhole_plugin_end_intent(plugin, task, now, NULL));
    CHECK_REFUSED(plw_wormhole_plugin_end_intent(plugin, task, now, &err), err, PLW_ERR_STATE, "");
    PLUGIN_GETS(INTENT);
    CHECK_DONE(plw_wormhole_plugin_end_intent(plugin, told.as.intent.task, now, NULL));
    CHECK_TEXT(told.as.intent.notification.method, "editor/new");
    CU_ASSERT_PTR_NOT_NULL(strstr(told.as.intent.text.data, "editor/new"));
}

static void a_consumer_that_has_left_is_forgotten(void) {
    wormhole_v1_host_message close = {.kind = WORMHOLE_V1_HOST_MESSAGE_EDITOR_CLOSE};
    begin();
    CHECK_REFUSED(
        plw_wormhole_host_submit_intent(host, PLW_STR("a b"), PLW_STR(""), &close, now, NULL, &err),
        err, PLW_ERR_RANGE, "/target");
    CHECK_DONE(plw_machine_stop(partner, now));
    pair_settle();
    CHECK_DONE(plw_wormhole_host_submit_intent(host, PLW_STR("a b"), PLW_STR("editor"), &close, now,
                                               NULL, NULL));
    CU_ASSERT_FALSE(plw_wormhole_host_has_consumer(host, PLW_STR("a b"), PLW_STR("editor"),
                                                   now + 2 * (plw_ms)WORMHOLE_V1_CONSUMER_TTL_MS));
    HOST_GETS(DISCONNECTED);
    CHECK_TEXT(heard.as.consumer.role, "editor");
    CU_ASSERT_EQUAL(heard.as.consumer.undelivered, 1);
}

CU_TestInfo tests[] = {TEST(intents_come_one_at_a_time_and_in_order),
                       TEST(a_consumer_that_has_left_is_forgotten), CU_TEST_INFO_NULL};
