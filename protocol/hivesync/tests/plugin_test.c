#include "script.h"

#include "plugwire/hivesync.h"

#include <string.h>

#define LINK(number) (PLW_FIRST_OWN_LINK + (number))
#define HELLO(version) "{'type':'handshake','payload':{'protocol_version':'" version "'}}"
#define STATUS(state, text) "{'event':'status','state':'" state "','text':'Desktop " text "'}"
#define ASK(id)                                                                                    \
    "{'id':" id ",'action':'request_preview','payload':{'project_id':'p','file_path':'f'}}"
#define ASKED(id)                                                                                  \
    "{'type':'request_preview','request_id':'" id "','payload':{'project_id':'p','file_path':'f'}" \
    "}"
#define READY(id)                                                                                  \
    "{'type':'preview_ready','request_id':'" id "','payload':{'preview_token':'T','expires_at':1}" \
    "}"
#define SHOWN                                                                                      \
    "{'event':'show_preview','preview_token':'T','expires_at':1,'text':'The preview is ready: T'}"
#define CLIENT "/bridge?client=01010101010101010101010101010101"

static void begin(void) {
    plw_config config = script_config();
    script_begin(plw_hivesync_plugin_new(&config, 7, PLW_HIVESYNC_EITHER));
    pass(0);
    CHECK_OUTPUTS("0:connect 7 /bridge");
}

static void begin_connected(void) {
    begin();
    receive(PLW_INPUT_OPENED, LINK(0), "");
    CHECK_OUTPUTS("0:text " HELLO("1.0"));
    CHECK_EVENTS(STATUS("connected", "Connected"));
}

static void begin_over_http(void) {
    begin();
    plw_machine_receive(machine,
                        &(plw_input){.kind = PLW_INPUT_CLOSED, .link = LINK(0), .code = 403}, now);
    CHECK_OUTPUTS("1:request 7 POST " CLIENT " " HELLO("1.0"));
    response(LINK(1), 200, HELLO("1.0"));
    CHECK_OUTPUTS("1:close | 2:request 7 GET " CLIENT "&wait=25");
    events();
}

static void an_unanswered_ping_ends_the_connection(void) {
    begin_connected();
    pass(15000);
    receive(PLW_INPUT_TEXT, LINK(0), "{'type':'pong'}");
    pass(19999);
    CHECK_OUTPUTS("0:text {'type':'ping'} | 0:text {'type':'ping'}");
    pass(2001);
    CHECK_OUTPUTS("0:close 1001 | 1:connect 7 /bridge");
}

static void five_quick_retries_come_before_the_slow_ones(void) {
    static const plw_ms pauses[] = {2000, 2000, 2000, 2000, 2000, 5000, 5000, 5000};
    begin();
    for (size_t i = 0; i < COUNT(pauses); i++) {
        receive(PLW_INPUT_CLOSED, LINK(i), "");
        CU_ASSERT_EQUAL(plw_machine_deadline(machine), now + pauses[i]);
        CHECK_EVENTS(i == 5 ? STATUS("unavailable", "Unavailable") : "");
        pass(pauses[i]);
    }
    receive(PLW_INPUT_OPENED, LINK(8), "");
    receive(PLW_INPUT_TEXT, LINK(8), HELLO("1.0"));
    receive(PLW_INPUT_CLOSED, LINK(8), "");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), now + 2000);
}

static void only_its_exact_id_settles_a_request(void) {
    begin_connected();
    act(ASK("'a'"));
    act(ASK("'b'"));
    CHECK_OUTPUTS("0:text " ASKED("1") " | 0:text " ASKED("2"));
    receive(PLW_INPUT_TEXT, LINK(0), READY("02"));
    CHECK_EVENTS(SHOWN);
    receive(PLW_INPUT_TEXT, LINK(0), READY("2"));
    receive(PLW_INPUT_CLOSED, LINK(0), "");
    CHECK_EVENTS(SHOWN
                 " | {'id':'b','ok':true,'outcome':'preview_ready','preview_token':'T'} | "
                 "{'id':'a','ok':true,'outcome':'lost'} | " STATUS("disconnected", "Disconnected"));
}

static void nothing_invalid_or_secret_is_sent(void) {
    begin_connected();
    act("{'id':1,'action':'apply_refactor','payload':{'changes':[{'file':7}]}}");
    CU_ASSERT(strstr(events().data, "at /payload/changes/0/file") != NULL);
    act("{'id':1,'action':'open_external_diff','payload':{'file_path':'a','diff_id':'"
        "\\u0065yJhbGciOi.e30.x'}}");
    CU_ASSERT(strstr(events().data, "JWT") != NULL);
    CHECK_OUTPUTS("");
}

static void after_another_major_only_the_user_reconnects(void) {
    begin_connected();
    receive(PLW_INPUT_TEXT, LINK(0), HELLO("one"));
    CHECK_OUTPUTS("");
    receive(PLW_INPUT_TEXT, LINK(0), HELLO("2.0"));
    receive(PLW_INPUT_CLOSED, LINK(0), "");
    CU_ASSERT(strstr(events().data, "{'event':'show_upgrade_notice','update':'plugin'") != NULL);
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
    act("{'id':1,'action':'reconnect'}");
    CHECK_OUTPUTS("0:close 1000 | 1:connect 7 /bridge");
}

static void posts_keep_their_order_and_a_ping_passes_them(void) {
    begin_over_http();
    act(ASK("1"));
    act(ASK("2"));
    pass(15000);
    CHECK_OUTPUTS("3:request 7 POST " CLIENT " " ASKED("1") " | 4:request 7 POST " CLIENT
                                                            " {'type':'ping'}");
    response(LINK(3), 413, "Too large");
    CU_ASSERT(strstr(events().data, "{'id':1,'ok':true,'outcome':'error'}") != NULL);
    CHECK_OUTPUTS("3:close | 5:request 7 POST " CLIENT " " ASKED("2"));
}

static void empty_polls_do_not_spin(void) {
    begin_over_http();
    response(LINK(2), 204, "");
    receive(PLW_INPUT_CLOSED, LINK(2), "");
    pass(999);
    CHECK_OUTPUTS("");
    pass(1);
    CHECK_OUTPUTS("3:request 7 GET " CLIENT "&wait=25");
    response(LINK(3), 500, "");
    pass(2000);
    CHECK_OUTPUTS("3:close | 4:connect 7 /bridge");
    script_begin(NULL);
}

CU_TestInfo tests[] = {TEST(an_unanswered_ping_ends_the_connection),
                       TEST(five_quick_retries_come_before_the_slow_ones),
                       TEST(only_its_exact_id_settles_a_request),
                       TEST(nothing_invalid_or_secret_is_sent),
                       TEST(after_another_major_only_the_user_reconnects),
                       TEST(posts_keep_their_order_and_a_ping_passes_them),
                       TEST(empty_polls_do_not_spin),
                       CU_TEST_INFO_NULL};
