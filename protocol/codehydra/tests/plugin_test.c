#include "script.h"

#include "plugwire/codehydra.h"

#include <string.h>

#define CONNECT(link) #link ":connect 4100 /socket.io/?EIO=4&transport=websocket"
#define OPENING "0{'sid':'s','upgrades':[],'pingInterval':100,'pingTimeout':100,'maxPayload':200}"

static const codehydra_v1_result success = {.kind = CODEHYDRA_V1_RESULT_SUCCESS};

static void hear(plw_link attempt, const char *text) {
    receive(PLW_INPUT_TEXT, PLW_FIRST_OWN_LINK + attempt, text);
}

static void begin(void) {
    plw_config config = script_config();
    script_begin(plw_codehydra_plugin_new(&config, 4100, PLW_STR("/a")));
    pass(0);
    CHECK_OUTPUTS(CONNECT(0));
}

static void admit(plw_link attempt) {
    hear(attempt, OPENING);
    hear(attempt, "40{'sid':'t'}");
    outputs();
    events();
}

static void begin_joined(void) {
    begin();
    admit(0);
}

static void it_joins_after_the_open_packet(void) {
    begin();
    hear(0, OPENING);
    CHECK_OUTPUTS("0:text 40{'workspacePath':'/a'}");
    hear(0, "40{'sid':'t'}");
    CHECK_EVENTS("{'event':'connected','workspace':'/a'}");
}

static void commands_are_acked_under_their_ids(void) {
    begin_joined();
    hear(0, "427['command',{'command':'x','args':[ 1.50 ]}]");
    hear(0, "420['command',{'command':'y'}]");
    CHECK_EVENTS("{'event':'command','command':'x','args':[1.50],'call':0} | "
                 "{'event':'command','command':'y','args':[],'call':1}");
    CU_ASSERT_EQUAL(plw_codehydra_plugin_finish(machine, 1, &success, NULL, 0, now), PLW_OK);
    CU_ASSERT_EQUAL(plw_codehydra_plugin_finish(machine, 0, &success, NULL, 0, now), PLW_OK);
    CU_ASSERT_EQUAL(plw_codehydra_plugin_finish(machine, 0, &success, NULL, 0, now), PLW_ERR_STATE);
    CHECK_OUTPUTS("0:text 430[{'success':true}] | 0:text 437[{'success':true}]");
}

static void only_valid_requests_of_the_main_namespace_run(void) {
    begin_joined();
    hear(0, "421['command',{'command':'x','args':'ab'}]");
    CHECK_OUTPUTS(
        "0:text 431[{'success':false,'error':'Invalid request at /1/args: expected an array'}]");
    hear(0, "42['command',null]");
    hear(0, "422['other',{'command':'x'}]");
    hear(0, "42/ed,7['command',{'command':'x'}]");
    hear(0, "41/ed,");
    CHECK_OUTPUTS("");
    CHECK_EVENTS("");
}

static void a_result_too_large_for_the_host_becomes_a_failure(void) {
    codehydra_v1_result large = {
        .as.success = {.has_data = true, .data = repeated("[", "", "]", 100)}};
    begin_joined();
    hear(0, "421['command',{'command':'x'}]");
    CU_ASSERT_EQUAL(plw_codehydra_plugin_finish(machine, 0, &large, NULL, 0, now), PLW_OK);
    CHECK_OUTPUTS("0:text 431[{'success':false,'error':'The result cannot be sent: it is larger "
                  "than the host takes'}]");
}

static void a_silent_host_is_left_and_old_acks_stay_behind(void) {
    begin_joined();
    hear(0, "420['command',{'command':'x'}]");
    pass(200);
    hear(0, "2");
    pass(200);
    CHECK_OUTPUTS("0:text 3");
    pass(1);
    CHECK_OUTPUTS("0:close 1001");
    pass(1250);
    CHECK_OUTPUTS(CONNECT(1));
    admit(1);
    hear(1, "420['command',{'command':'y'}]");
    CU_ASSERT_EQUAL(plw_codehydra_plugin_finish(machine, 0, &success, NULL, 0, now), PLW_ERR_STATE);
    CHECK_OUTPUTS("");
}

static plw_ms pause_after_losing(plw_link attempt) {
    receive(PLW_INPUT_CLOSED, PLW_FIRST_OWN_LINK + attempt, "");
    plw_ms pause = plw_machine_deadline(machine) - now;
    pass(pause);
    CU_ASSERT_PTR_NOT_NULL(strstr(outputs().data, "connect"));
    return pause;
}

static void pauses_double_to_ten_seconds_and_start_over(void) {
    begin();
    for (plw_link attempt = 0; attempt < 100; attempt++) {
        plw_ms least = attempt < 4 ? 1000u << attempt : 10000;
        plw_ms pause = pause_after_losing(attempt);
        CU_ASSERT(pause >= least && pause <= least * 5 / 4 && pause <= 10000);
    }
    admit(100);
    CU_ASSERT(pause_after_losing(100) <= 1250);
}

static void an_attempt_that_hangs_is_given_up(void) {
    begin();
    pass(21250);
    CHECK_OUTPUTS("0:close 1001 | " CONNECT(1));
}

static void a_host_that_pings_but_never_admits_is_left(void) {
    begin();
    hear(0, OPENING);
    pass(200);
    hear(0, "2");
    pass(1);
    CHECK_OUTPUTS("0:text 40{'workspacePath':'/a'} | 0:text 3 | 0:close 1001");
}

static void it_stays_away_when_told_to(void) {
    static const char *const packets[] = {"41", "44{'message':'no'}"};
    for (size_t i = 0; i < COUNT(packets); i++) {
        begin_joined();
        hear(0, packets[i]);
        receive(PLW_INPUT_CLOSED, PLW_FIRST_OWN_LINK, "");
        CHECK_OUTPUTS("0:close 1000");
        CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
    }
}

static void stopping_disconnects_for_good(void) {
    begin_joined();
    CU_ASSERT_EQUAL(plw_machine_stop(machine, now), PLW_OK);
    CHECK_OUTPUTS("0:text 41 | 0:close 1000");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
    script_begin(NULL);
}

CU_TestInfo tests[] = {TEST(it_joins_after_the_open_packet),
                       TEST(commands_are_acked_under_their_ids),
                       TEST(only_valid_requests_of_the_main_namespace_run),
                       TEST(a_result_too_large_for_the_host_becomes_a_failure),
                       TEST(a_silent_host_is_left_and_old_acks_stay_behind),
                       TEST(pauses_double_to_ten_seconds_and_start_over),
                       TEST(an_attempt_that_hangs_is_given_up),
                       TEST(a_host_that_pings_but_never_admits_is_left),
                       TEST(it_stays_away_when_told_to),
                       TEST(stopping_disconnects_for_good),
                       CU_TEST_INFO_NULL};
