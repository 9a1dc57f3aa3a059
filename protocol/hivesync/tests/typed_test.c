#include "pair.h"

#include "plugwire/hivesync.h"

#include <string.h>

#define HOST_GETS(kind) AWAIT(plw_hivesync_host, host, heard, PLW_HIVESYNC_HOST_##kind)
#define PLUGIN_GETS(kind) AWAIT(plw_hivesync_plugin, plugin, told, PLW_HIVESYNC_PLUGIN_##kind)

static plw_hivesync_host *host;
static plw_hivesync_plugin *plugin;
static plw_hivesync_host_event heard;
static plw_hivesync_plugin_event told;
static plw_error err;

static const hivesync_v1_plugin_message preview = {
    HIVESYNC_V1_PLUGIN_MESSAGE_REQUEST_PREVIEW,
    .as.request_preview.payload = {.project_id = PLW_STR_INIT("p"),
                                   .file_path = PLW_STR_INIT("a.c")}};

static void begin(plw_hivesync_transport transport) {
    plw_config config = script_config();
    host = plw_hivesync_host_create(&config, "1.2.3", NULL);
    plugin = plw_hivesync_plugin_create(&config, 1, transport, NULL);
    pair_begin(plw_hivesync_host_machine(host), plw_hivesync_plugin_machine(plugin));
    HOST_GETS(VERSION_AGREED);
    CU_ASSERT_EQUAL(heard.as.version.major, 1);
    PLUGIN_GETS(CONNECTED);
}

static void a_reply_ends_its_request_on_either_transport(void) {
    hivesync_v1_host_message ready = {
        HIVESYNC_V1_HOST_MESSAGE_PREVIEW_READY,
        .as.preview_ready.payload = {.preview_token = PLW_STR("T"), .expires_at = 9}};
    for (plw_hivesync_transport each = PLW_HIVESYNC_WEBSOCKET; each <= PLW_HIVESYNC_HTTP; each++) {
        uint64_t request;
        begin(each);
        CHECK_DONE(plw_hivesync_plugin_submit_request(plugin, &preview, now, &request, NULL));
        HOST_GETS(REQUEST);
        CHECK_TEXT(heard.as.request.message.as.request_preview.payload.file_path, "a.c");
        CU_ASSERT_EQUAL(heard.as.request.text.data[0], '{');
        CHECK_DONE(
            plw_hivesync_host_submit_replies(host, heard.as.request.task, &ready, 1, now, NULL));
        CHECK_REFUSED(
            plw_hivesync_host_submit_replies(host, heard.as.request.task, NULL, 0, now, &err), err,
            PLW_ERR_STATE, "");
        PLUGIN_GETS(MESSAGE);
        CU_ASSERT_EQUAL(told.as.received.request, request);
        CHECK_TEXT(told.as.received.message.as.preview_ready.payload.preview_token, "T");
    }
}

static void nothing_invalid_or_secret_is_sent(void) {
    hivesync_v1_ai_suggestion_ready_payload ready = {.job_id = PLW_STR("eyJhbGciOiJub25lIn0.e30.x"),
                                                     .project_id = PLW_STR("p")};
    hivesync_v1_plugin_message nameless = preview;
    nameless.as.request_preview.payload.project_id = PLW_STR("\xFF");
    begin(PLW_HIVESYNC_WEBSOCKET);
    CU_ASSERT_NOT_EQUAL_FATAL(
        plw_hivesync_plugin_submit_request(plugin, &nameless, now, NULL, &err), PLW_OK);
    CU_ASSERT_STRING_EQUAL(err.pointer, "/payload/project_id");
    CHECK_REFUSED(plw_hivesync_plugin_submit_request(
                      plugin,
                      &(hivesync_v1_plugin_message){.kind = HIVESYNC_V1_PLUGIN_MESSAGE_PING}, now,
                      NULL, &err),
                  err, PLW_ERR_VALUE, "");
    CHECK_REFUSED(plw_hivesync_host_submit_suggestion(host, &ready, now, &err), err, PLW_ERR_VALUE,
                  "");
    ready.job_id = PLW_STR("j");
    CHECK_DONE(plw_hivesync_host_submit_suggestion(host, &ready, now, NULL));
    PLUGIN_GETS(MESSAGE);
    CU_ASSERT_EQUAL(told.as.received.request, 0);
    CHECK_TEXT(told.as.received.message.as.ai_suggestion_ready.payload.job_id, "j");
}

static void a_crash_loses_the_open_requests(void) {
    uint64_t request;
    begin(PLW_HIVESYNC_WEBSOCKET);
    CHECK_DONE(plw_hivesync_plugin_submit_request(plugin, &preview, now, &request, NULL));
    CHECK_DONE(plw_hivesync_host_submit_crash(host, now));
    PLUGIN_GETS(LOST);
    CU_ASSERT_EQUAL(told.as.request, request);
    PLUGIN_GETS(DISCONNECTED);
}

CU_TestInfo tests[] = {TEST(a_reply_ends_its_request_on_either_transport),
                       TEST(nothing_invalid_or_secret_is_sent),
                       TEST(a_crash_loses_the_open_requests), CU_TEST_INFO_NULL};
