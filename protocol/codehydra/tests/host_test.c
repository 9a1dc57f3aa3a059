#include "script.h"

#include "plugwire/codehydra.h"

#include <stdio.h>
#include <string.h>

#define WEBSOCKET "UPGRADE /socket.io/?EIO=4&transport=websocket"
#define POLLING " /socket.io/?EIO=4&transport=polling"
#define FIRST_SID "&sid=11111111111111111111"
#define POLL "GET" POLLING FIRST_SID
#define POST "POST" POLLING FIRST_SID " "
#define SEND(id, more)                                                                             \
    "{'id':" #id ",'action':'send_command','workspace':'/a','command':'x'" more "}"
#define FAILED(id, error) "{'id':" #id ",'ok':true,'result':{'success':false,'error':'" error "'}}"
#define GONE "{'event':'disconnected','workspace':'/a'}"

static void begin_with(plw_config config) {
    script_begin(plw_codehydra_host_new(&config, PLW_PATH_POSIX));
}

static void forget(void) {
    outputs();
    events();
}

static void join(plw_link link) {
    request(link, WEBSOCKET);
    receive(PLW_INPUT_TEXT, link, "40{'workspacePath':'/a/'}");
}

static void begin_joined(void) {
    begin_with(script_config());
    join(1);
    forget();
}

static void begin_polling(plw_config config) {
    begin_with(config);
    request(1, "GET" POLLING);
    request(1, POST "40{'workspacePath':'/a'}");
    request(1, POLL);
    forget();
}

static void a_plugin_joins(void) {
    begin_with(script_config());
    join(1);
    CHECK_OUTPUTS(
        "1:accept | 1:text 0{'sid':'11111111111111111111','upgrades':[],'pingInterval':25000,"
        "'pingTimeout':20000,'maxPayload':1000000} | 1:text 40{'sid':'22222222222222222222'}");
    CHECK_EVENTS("{'event':'connected','workspace':'/a'}");
}

static void bad_auth_is_refused_with_its_reason(void) {
    begin_with(script_config());
    request(1, WEBSOCKET);
    forget();
    receive(PLW_INPUT_TEXT, 1, "40{'workspacePath':7}");
    CHECK_OUTPUTS("1:text 44{'message':'Invalid auth at /workspacePath: expected a string'}");
    receive(PLW_INPUT_TEXT, 1, "40{'workspacePath':'a'}");
    CHECK_OUTPUTS(
        "1:text 44{'message':'Invalid auth at /workspacePath: the path is not absolute'}");
    receive(PLW_INPUT_TEXT, 1, "40/ed,{'workspacePath':'/a'}");
    CHECK_OUTPUTS("1:text 44/ed,{'message':'Invalid namespace'}");
    pass(25000);
    receive(PLW_INPUT_TEXT, 1, "3");
    pass(20000);
    CHECK_OUTPUTS("1:text 2 | 1:close 1008");
    CHECK_EVENTS("");
}

static void acks_settle_their_own_commands(void) {
    begin_joined();
    act(SEND(0, ""));
    act(SEND('b', ",'args':[9007199254740993]"));
    CHECK_OUTPUTS("1:text 420['command',{'command':'x'}] | 1:text "
                  "421['command',{'command':'x','args':[9007199254740993]}]");
    receive(PLW_INPUT_TEXT, 1, "431[{'data':[1,\n2.50],'success':true,'more':1}]");
    receive(PLW_INPUT_TEXT, 1, "430[{'success':true}]");
    receive(PLW_INPUT_TEXT, 1, "430[{'success':true}]");
    CHECK_EVENTS("{'id':'b','ok':true,'result':{'success':true,'data':[1, 2.50],'more':1}} | "
                 "{'id':0,'ok':true,'result':{'success':true}}");
    CHECK_OUTPUTS("");
}

static void an_invalid_ack_fails_only_its_command(void) {
    begin_joined();
    act(SEND(1, ""));
    act(SEND(2, ""));
    forget();
    receive(PLW_INPUT_TEXT, 1, "430[]");
    CHECK_EVENTS(FAILED(1, "Invalid ack: fewer items than the minimum"));
    char deep[400];
    snprintf(deep, sizeof deep, "431[{'success':true,'data':%s}]",
             repeated("[", "", "]", 127).data);
    receive(PLW_INPUT_TEXT, 1, deep);
    CU_ASSERT_PTR_NOT_NULL(strstr(events().data, "nested deeper than the limit"));
    CHECK_OUTPUTS("");
}

static void commands_time_out_on_the_millisecond(void) {
    begin_joined();
    act(SEND(1, ""));
    act(SEND(2, ",'timeout_ms':50"));
    pass(49);
    CHECK_EVENTS("");
    pass(1);
    CHECK_EVENTS(FAILED(2, "Command timed out"));
    pass(9949);
    CHECK_EVENTS("");
    pass(1);
    CHECK_EVENTS(FAILED(1, "Command timed out"));
}

static void a_displaced_plugin_takes_its_commands_along(void) {
    begin_joined();
    act(SEND(1, ""));
    forget();
    join(2);
    CU_ASSERT_PTR_NOT_NULL(strstr(outputs().data, "1:text 41 | 1:close 1000 | 2:text 40"));
    CHECK_EVENTS(FAILED(1, "Workspace disconnected") " | " GONE
                                                     " | {'event':'connected','workspace':'/a'}");
    receive(PLW_INPUT_CLOSED, 1, "");
    act("{'id':2,'action':'is_connected','workspace':'/b/../a'}");
    CHECK_EVENTS("{'id':2,'ok':true,'connected':true}");
}

static void the_heartbeat_drops_a_silent_plugin(void) {
    begin_joined();
    pass(25000);
    CHECK_OUTPUTS("1:text 2");
    pass(19999);
    receive(PLW_INPUT_TEXT, 1, "3");
    pass(44999);
    CHECK_OUTPUTS("1:text 2");
    pass(1);
    CHECK_OUTPUTS("1:close 1001");
    CHECK_EVENTS(GONE);
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
}

static void garbage_closes_its_connection(void) {
    static const char *const garbage[] = {"",
                                          "x",
                                          "2",
                                          "4",
                                          "49",
                                          "42",
                                          "42{}",
                                          "42[]",
                                          "42[oops",
                                          "42[null]",
                                          "43[]",
                                          "41[]",
                                          "44{}",
                                          "40{}",
                                          "45-['a']",
                                          "451['a']",
                                          "459999-['a']",
                                          "42/ed,['a']",
                                          "4399999999999999999999[]"};
    for (size_t i = 0; i < COUNT(garbage); i++) {
        begin_joined();
        receive(PLW_INPUT_TEXT, 1, garbage[i]);
        CHECK_OUTPUTS("1:close 1002");
        CHECK_EVENTS(GONE);
    }
}

static void attachments_must_fit_their_packet(void) {
    begin_joined();
    act(SEND(1, ""));
    receive(PLW_INPUT_TEXT, 1, "461-0[{'success':true,'data':{'_placeholder':true,'num':0}}]");
    receive(PLW_INPUT_BINARY, 1, "foo");
    CHECK_EVENTS("{'id':1,'ok':true,'result':{'success':true,'data':{'_placeholder':true,'num':0}},"
                 "'attachments':['Zm9v']}");
    forget();
    receive(PLW_INPUT_TEXT, 1, "451-['a',{'_placeholder':true,'num':1}]");
    receive(PLW_INPUT_BINARY, 1, "foo");
    CHECK_OUTPUTS("1:close 1002");

    begin_joined();
    receive(PLW_INPUT_TEXT, 1, "452-['a']");
    receive(PLW_INPUT_BINARY, 1, repeated("x", "", "", 600000).data);
    receive(PLW_INPUT_BINARY, 1, repeated("x", "", "", 600000).data);
    CHECK_OUTPUTS("1:close 1009");
}

static void a_held_poll_gets_separated_packets(void) {
    begin_polling(script_config());
    request(2, POLL);
    CHECK_OUTPUTS("");
    act(SEND(1, ",'args':[{'_placeholder':true,'num':0}],'attachments':['AQID']"));
    CHECK_OUTPUTS(
        "2:respond 200 451-0['command',{'command':'x','args':[{'_placeholder':true,'num':0}]}]\x1e"
        "bAQID");
    request(3, POST "461-0[{'success':true}]\x1e"
                    "bZm9v");
    CHECK_OUTPUTS("3:respond 200 ok");
    CHECK_EVENTS("{'id':1,'ok':true,'result':{'success':true},'attachments':['Zm9v']}");
}

static void an_upgrade_holds_no_poll_and_loses_nothing(void) {
    begin_polling(script_config());
    request(2, POLL);
    request(3, WEBSOCKET FIRST_SID);
    receive(PLW_INPUT_TEXT, 3, "2probe");
    CHECK_OUTPUTS("3:accept | 3:text 3probe | 2:respond 200 6");
    request(2, POLL);
    CHECK_OUTPUTS("2:respond 200 6");
    act(SEND(1, ""));
    receive(PLW_INPUT_TEXT, 3, "5");
    CHECK_OUTPUTS("3:text 420['command',{'command':'x'}]");
    request(2, POLL);
    CHECK_OUTPUTS("2:respond 400 {'code':3,'message':'Bad request'}");
}

static void a_stalled_upgrade_leaves_polling_intact(void) {
    begin_polling(script_config());
    request(3, WEBSOCKET FIRST_SID);
    pass(10000);
    CHECK_OUTPUTS("3:accept | 3:close 1002");
    act(SEND(1, ""));
    request(2, POLL);
    CHECK_OUTPUTS("2:respond 200 420['command',{'command':'x'}]");
}

static void a_polling_plugin_learns_that_it_was_displaced(void) {
    begin_polling(script_config());
    join(2);
    forget();
    request(3, POLL);
    CHECK_OUTPUTS("3:respond 200 41\x1e"
                  "1");
    request(3, POLL);
    CHECK_OUTPUTS("3:respond 400 {'code':1,'message':'Session ID unknown'}");
}

static void two_polls_at_once_end_the_session(void) {
    begin_polling(script_config());
    request(2, POLL);
    request(3, POLL);
    CHECK_OUTPUTS("3:respond 400 {'code':3,'message':'Bad request'} | 2:respond 200 1");
    CHECK_EVENTS(GONE);
}

static void peers_calls_and_queues_are_bounded(void) {
    plw_config config = script_config();
    config.max_peers = 1;
    config.max_calls = 1;
    config.max_queued = 200;
    begin_polling(config);
    request(2, WEBSOCKET);
    CHECK_OUTPUTS("2:respond 429 There are too many sessions.\n");
    act(SEND(1, ",'timeout_ms':1"));
    act(SEND(2, ""));
    CHECK_EVENTS(
        "{'id':2,'ok':false,'error':'send_command: too many commands wait for this workspace'}");
    for (int i = 0; i < 3; i++) {
        pass(1);
        act(SEND(3, ",'timeout_ms':1"));
    }
    CU_ASSERT_PTR_NOT_NULL(strstr(events().data, FAILED(3, "Workspace disconnected") " | " GONE));
}

static void stopping_dismisses_nobody(void) {
    begin_joined();
    act(SEND(1, ""));
    forget();
    CU_ASSERT_EQUAL(plw_machine_stop(machine, now), PLW_OK);
    CHECK_OUTPUTS("1:close 1001");
    CHECK_EVENTS(FAILED(1, "Workspace disconnected") " | " GONE);
}

static void bad_actions_are_answered(void) {
    begin_joined();
    act("{'id':1,'action':'fly'}");
    CHECK_EVENTS("{'id':1,'ok':false,'error':'there is no such action: fly'}");
    act(SEND(2, ",'args':7"));
    CHECK_EVENTS("{'id':2,'ok':false,'error':'send_command at /args: expected an array'}");
    act("[]");
    CHECK_EVENTS("{'id':null,'ok':false,'error':'not an action: expected an object'}");
    CHECK_OUTPUTS("");
    script_begin(NULL);
}

CU_TestInfo tests[] = {TEST(a_plugin_joins),
                       TEST(bad_auth_is_refused_with_its_reason),
                       TEST(acks_settle_their_own_commands),
                       TEST(an_invalid_ack_fails_only_its_command),
                       TEST(commands_time_out_on_the_millisecond),
                       TEST(a_displaced_plugin_takes_its_commands_along),
                       TEST(the_heartbeat_drops_a_silent_plugin),
                       TEST(garbage_closes_its_connection),
                       TEST(attachments_must_fit_their_packet),
                       TEST(a_held_poll_gets_separated_packets),
                       TEST(an_upgrade_holds_no_poll_and_loses_nothing),
                       TEST(a_stalled_upgrade_leaves_polling_intact),
                       TEST(a_polling_plugin_learns_that_it_was_displaced),
                       TEST(two_polls_at_once_end_the_session),
                       TEST(peers_calls_and_queues_are_bounded),
                       TEST(stopping_dismisses_nobody),
                       TEST(bad_actions_are_answered),
                       CU_TEST_INFO_NULL};
