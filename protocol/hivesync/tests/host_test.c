#include "script.h"

#include "plugwire/hivesync.h"

#define PING "{'type':'ping'}"
#define HELLO(version) "{'type':'handshake','payload':{'protocol_version':'" version "'}}"
#define STATUS(connected)                                                                          \
    "{'type':'desktop_status','payload':{'version':'9.9','connected':" connected "}}"
#define DIFF                                                                                       \
    "{'type':'open_external_diff','request_id':'r','payload':{'file_path':'a','diff_id':'d'}}"
#define APPLIED                                                                                    \
    "{'type':'refactor_applied','request_id':'r','payload':{'success':true,'file_path':'a'}}"
#define MISMATCH(side, word)                                                                       \
    "{'type':'error','payload':{'code':'version_mismatch','message':'The desktop speaks protocol " \
    "1.0. Update the " word ".','update':'" side "'}}"
#define PUSH "{'id':1,'action':'push_suggestion','job_id':'j','project_id':'p'}"
#define PUSHED "{'type':'ai_suggestion_ready','payload':{'job_id':'j','project_id':'p'}}"

static void begin_with(plw_config config) {
    script_begin(plw_hivesync_host_new(&config, "9.9"));
}

static void begin_with_socket(plw_config config) {
    begin_with(config);
    request(1, "UPGRADE /bridge");
    CHECK_OUTPUTS("1:accept");
}

static void reply(uint64_t task, size_t count) {
    const hivesync_v1_host_message applied = {
        .kind = HIVESYNC_V1_HOST_MESSAGE_REFACTOR_APPLIED,
        .as.refactor_applied.payload = {.success = true, .file_path = PLW_STR("a")}};
    const hivesync_v1_host_message replies[] = {applied, applied};
    CU_ASSERT_EQUAL(plw_hivesync_host_reply(machine, task, replies, count, now), PLW_OK);
}

static void sent(plw_link link) {
    receive(PLW_INPUT_SENT, link, "");
}

static void status_comes_regularly_and_before_a_silent_peer_is_dropped(void) {
    begin_with_socket(script_config());
    pass(14999);
    CHECK_OUTPUTS("");
    receive(PLW_INPUT_BINARY, 1, "{'type':'ping','request_id':''}");
    pass(1);
    CHECK_OUTPUTS("1:text {'type':'pong','request_id':''} | 1:text " STATUS("true"));
    pass(44998);
    CHECK_OUTPUTS("1:text " STATUS("true") " | 1:text " STATUS("true"));
    pass(1);
    CHECK_OUTPUTS("1:text " STATUS("false") " | 1:close 1001");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
}

static void another_major_is_told_who_must_update(void) {
    begin_with_socket(script_config());
    receive(PLW_INPUT_TEXT, 1, HELLO("1.10"));
    CHECK_EVENTS("{'event':'version_agreed','version':'1.0'}");
    receive(PLW_INPUT_TEXT, 1, HELLO("10.0"));
    receive(PLW_INPUT_TEXT, 1, DIFF);
    CHECK_OUTPUTS(
        "1:text " HELLO("1.0") " | 1:text " MISMATCH("host", "desktop") " | 1:close 1008");
    CHECK_EVENTS("");
}

static void over_http_a_refusal_holds_for_that_client_alone(void) {
    begin_with(script_config());
    request(1, "POST /bridge?client=old " HELLO("0.9"));
    request(2, "POST /bridge?client=old " DIFF);
    outputs();
    request(3, "GET /bridge?client=old");
    request(4, "POST /bridge " HELLO("0.9"));
    request(5, "POST /bridge " PING);
    CHECK_OUTPUTS("3:respond 200 " MISMATCH("plugin", "plugin") " | 4:respond 200 " MISMATCH(
        "plugin", "plugin") " | 5:respond 200 {'type':'pong'}");
    CHECK_EVENTS("");
}

static void a_post_takes_the_first_reply_and_polls_take_the_rest(void) {
    begin_with(script_config());
    request(1, "POST /bridge?client=a " DIFF);
    CHECK_EVENTS("task 1 " DIFF);
    reply(1, 2);
    request(2, "GET /bridge?client=b&wait=0");
    request(3, "GET /bridge?client=a&wait=0");
    CHECK_OUTPUTS("1:respond 200 " APPLIED " | 2:respond 204 | 3:respond 200 " APPLIED);
}

static void a_late_reply_does_not_answer_a_later_post_on_its_link(void) {
    begin_with(script_config());
    request(1, "POST /bridge " DIFF);
    pass(1000);
    CHECK_OUTPUTS("1:respond 204");
    sent(1);
    request(1, "POST /bridge " DIFF);
    reply(1, 1);
    CHECK_OUTPUTS("");
    reply(2, 0);
    request(2, "GET /bridge");
    CHECK_OUTPUTS("1:respond 204 | 2:respond 200 " APPLIED);
}

static void what_could_not_be_written_is_kept_for_the_next_poll(void) {
    begin_with(script_config());
    request(1, "GET /bridge?wait=2.5");
    act(PUSH);
    receive(PLW_INPUT_CLOSED, 1, "");
    request(2, "GET /bridge");
    sent(2);
    receive(PLW_INPUT_CLOSED, 2, "");
    request(3, "GET /bridge?wait=2.5");
    pass(2499);
    CHECK_OUTPUTS("1:respond 200 " PUSHED " | 2:respond 200 " PUSHED);
    request(4, "GET /bridge");
    plw_machine_stop(machine, now);
    CHECK_OUTPUTS("3:respond 204 | 4:respond 200 " STATUS("false"));
}

static void bad_requests_get_their_status(void) {
    plw_config config = script_config();
    config.max_peers = 1;
    begin_with_socket(config);
    request(2, "GET /other");
    request(3, "PUT /bridge");
    request(4, "GET /bridge?wait=-1");
    request(5, "UPGRADE /bridge");
    CHECK_OUTPUTS("2:respond 404 The bridge is at /bridge.\n | 3:respond 405 The bridge takes GET "
                  "and POST.\n | 4:respond 400 `wait` is not a number of seconds.\n | 5:respond "
                  "429 There are too many plugins.\n");
}

static void open_requests_are_bounded_and_outlive_their_plugin(void) {
    plw_config config = script_config();
    config.max_calls = 1;
    begin_with_socket(config);
    receive(PLW_INPUT_TEXT, 1, DIFF);
    receive(PLW_INPUT_TEXT, 1, DIFF);
    CHECK_OUTPUTS("1:text {'type':'error','request_id':'r','payload':{'code':'busy','message':'Too "
                  "many requests are open.'}}");
    receive(PLW_INPUT_CLOSED, 1, "");
    reply(1, 1);
    CHECK_OUTPUTS("");
    CU_ASSERT_EQUAL(plw_hivesync_host_reply(machine, 1, NULL, 0, now), PLW_ERR_STATE);
}

static void a_client_that_never_polls_is_dropped_at_the_limit(void) {
    plw_config config = script_config();
    config.max_queued = 1000;
    begin_with(config);
    request(1, "POST /bridge " PING);
    sent(1);
    for (int i = 0; i < 20; i++)
        act(PUSH);
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
}

static void a_jwt_is_not_pushed(void) {
    begin_with_socket(script_config());
    act("{'id':1,'action':'push_suggestion','job_id':'x eyJhbGciOi.e30.','project_id':'p'}");
    CHECK_OUTPUTS("");
    act("{'id':1,'action':'push_suggestion','job_id':'eyJ.eyJhbGciOi.e30','project_id':'p'}");
    CU_ASSERT(outputs().size > 0);
    script_begin(NULL);
}

static void a_client_has_at_most_256_bytes(void) {
    begin_with(script_config());
    request(1, repeated("POST /bridge?client=", repeated("x", " " PING, "", 257).data, "", 1).data);
    request(2, repeated("POST /bridge?client=", repeated("x", " " PING, "", 256).data, "", 1).data);
    CHECK_OUTPUTS(
        "1:respond 400 `client` is longer than 256 bytes.\n | 2:respond 200 {'type':'pong'}");
}

static void the_owner_can_tell_of_a_preview_and_of_a_crash(void) {
    begin_with_socket(script_config());
    plw_hivesync_host_note_preview(machine, 77);
    pass(15000);
    CHECK_OUTPUTS("1:text " STATUS("true,'last_preview_time':77"));
    CU_ASSERT_EQUAL(plw_hivesync_host_crash(machine, now), PLW_OK);
    CHECK_OUTPUTS("1:text {'type':'error','payload':{'code':'desktop_crash','message':'The desktop "
                  "cannot go on.'}} | 1:close 1011");
}

CU_TestInfo tests[] = {TEST(the_owner_can_tell_of_a_preview_and_of_a_crash),
                       TEST(a_client_has_at_most_256_bytes),
                       TEST(status_comes_regularly_and_before_a_silent_peer_is_dropped),
                       TEST(another_major_is_told_who_must_update),
                       TEST(over_http_a_refusal_holds_for_that_client_alone),
                       TEST(a_post_takes_the_first_reply_and_polls_take_the_rest),
                       TEST(a_late_reply_does_not_answer_a_later_post_on_its_link),
                       TEST(what_could_not_be_written_is_kept_for_the_next_poll),
                       TEST(bad_requests_get_their_status),
                       TEST(open_requests_are_bounded_and_outlive_their_plugin),
                       TEST(a_client_that_never_polls_is_dropped_at_the_limit),
                       TEST(a_jwt_is_not_pushed),
                       CU_TEST_INFO_NULL};
