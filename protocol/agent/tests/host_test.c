#include "stdio/tests/frames.h"

#include "plugwire/agent.h"

#define CHECK_TELLS(part) CU_ASSERT_PTR_NOT_NULL(strstr(events().data, part))
#define OPEN(id) "{'id':" #id ",'action':'open_workspace','workspace':'/a/'}"

static plw_link adapter;

static void answer(int id, const char *result) {
    char body[256];
    snprintf(body, sizeof body, "{'jsonrpc':'2.0','id':%d,'result':{%s}}", id, result);
    receive_frame(adapter, body);
}

static void greet(int id) {
    receive(PLW_INPUT_OPENED, adapter, "");
    answer(id, "'protocolVersion':'1.0','agent':'x'");
}

static void begin_with(plw_config config) {
    script_begin(plw_agent_host_new(&config));
    adapter = PLW_FIRST_OWN_LINK;
    CU_ASSERT_EQUAL(plw_agent_host_add(machine, PLW_STR("t"), &PLW_STR("x"), 1, NULL, now, NULL),
                    PLW_OK);
    CHECK_TELLS("{'task':'start_adapter','command':['x']}");
}

static void begin(void) {
    begin_with(script_config());
}

static void actions_wait_for_the_adapter_in_their_order(void) {
    begin();
    act(OPEN(1));
    act("{'id':2,'action':'close_workspace','workspace':'/a'}");
    CHECK_EVENTS("");
    greet(1);
    CHECK_SAYS("'id':3,'method':'stopServer','params':{'workspace':'/a'}");
    events();
    answer(2, "'port':1");
    CHECK_TELLS("the workspace has been closed");
    CHECK_OUTPUTS("");
}

static void an_action_waits_for_no_other_adapter(void) {
    begin();
    act("{'id':1,'action':'call','method':'getSetupInfo'}");
    act("{'id':2,'action':'add_agent','agent':'u','command':['y']}");
    act("{'id':3,'action':'open_workspace','workspace':'/a','agent':'u'}");
    act(OPEN(4));
    act("{'id':5,'action':'close_workspace','workspace':'/a'}");
    act("{'id':6,'action':'close_workspace','workspace':'/b'}");
    CHECK_TELLS("that workspace is not open");
    adapter++;
    greet(1);
    CHECK_SAYS("'id':4,'method':'stopServer','params':{'workspace':'/a'}");
}

static void a_close_outlasts_the_adapter_that_it_waits_for(void) {
    begin();
    greet(1);
    act(OPEN(1));
    answer(2, "'port':1");
    receive(PLW_INPUT_CLOSED, adapter, "");
    act("{'id':2,'action':'restart_workspace','workspace':'/a'}");
    act("{'id':3,'action':'close_workspace','workspace':'/a'}");
    CU_ASSERT_EQUAL(plw_agent_adapter_failed(machine, adapter + 1, "no", now), PLW_OK);
    CHECK_TELLS("'id':3,'ok':true,'result':{}");
    act("{'id':4,'action':'get_status'}");
    CHECK_TELLS("'workspaces':[]");
}

static void a_start_without_a_valid_response_is_stopped(void) {
    begin();
    greet(1);
    act(OPEN(1));
    answer(2, "'port':'1'");
    CHECK_SAYS("'id':3,'method':'stopServer'");
    answer(3, "");
    act(OPEN(2));
    pass(AGENT_V1_CALL_TIMEOUT_MS);
    CHECK_SAYS("'method':'stopServer'");
}

static void an_adapter_that_answers_nothing_is_replaced(void) {
    begin();
    greet(1);
    act(OPEN(1));
    answer(2, "'port':1");
    receive_frame(adapter, "{'jsonrpc':'2.0','method':'statusChanged','params':{'workspace':'/a',"
                           "'status':'busy'}}");
    pass(AGENT_V1_CALL_TIMEOUT_MS);
    CHECK_TELLS("'kind':'timeout'");
    pass(AGENT_V1_CALL_TIMEOUT_MS);
    CHECK_TELLS("'status':'none','counts':{'idle':0,'busy':0}} | task 0 {'task':'stop_adapter'}");
    act("{'id':2,'action':'restart_workspace','workspace':'/a'}");
    CHECK_TELLS("start_adapter");
    outputs();
    adapter++;
    greet(5);
    CHECK_SAYS("'method':'startServer'");
}

static void one_slow_call_does_not_cost_the_adapter(void) {
    begin();
    greet(1);
    act("{'id':1,'action':'call','method':'getSetupInfo','timeout_ms':5}");
    pass(5);
    answer(3, "'commands':[]");
    events();
    pass((plw_ms)2 * AGENT_V1_CALL_TIMEOUT_MS);
    CHECK_EVENTS("");
}

static void no_invalid_request_is_sent(void) {
    begin();
    greet(1);
    outputs();
    act("{'id':1,'action':'call','method':'connect','params':{'workspace':'/a','port':0}}");
    CHECK_TELLS("'ok':false,'error':'call at /params/port");
    act("{'id':2,'action':'call','method':'initialize'}");
    act("{'id':3,'action':'open_workspace','workspace':'a'}");
    CHECK_TELLS("the path is not absolute");
    CHECK_OUTPUTS("");
}

static void another_major_fails_what_waits(void) {
    begin();
    act(OPEN(1));
    receive(PLW_INPUT_OPENED, adapter, "");
    answer(1, "'protocolVersion':'2.0'");
    CHECK_TELLS("'id':1,'ok':true,'failure':{'kind':'mismatch'");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
    act(OPEN(2));
    script_begin(NULL);
}

static void the_open_workspaces_are_bounded(void) {
    plw_config config = script_config();
    config.max_peers = 2;
    begin_with(config);
    greet(1);
    act(OPEN(1));
    act("{'id':2,'action':'open_workspace','workspace':'/b'}");
    CHECK_SAYS("'id':3,'method':'startServer','params':{'workspace':'/b'}");
    act("{'id':3,'action':'open_workspace','workspace':'/c'}");
    CHECK_TELLS("'id':3,'ok':false,'error':'open_workspace: too many workspaces are open'");
    CHECK_OUTPUTS("");
    answer(3, "'port':1");
    CHECK_SAYS("'method':'connect','params':{'workspace':'/b'");
    act("{'id':4,'action':'close_workspace','workspace':'/a'}");
    act("{'id':5,'action':'open_workspace','workspace':'/c'}");
    CHECK_SAYS("'method':'startServer','params':{'workspace':'/c'}");
}

CU_TestInfo tests[] = {TEST(the_open_workspaces_are_bounded),
                       TEST(actions_wait_for_the_adapter_in_their_order),
                       TEST(an_action_waits_for_no_other_adapter),
                       TEST(a_close_outlasts_the_adapter_that_it_waits_for),
                       TEST(a_start_without_a_valid_response_is_stopped),
                       TEST(an_adapter_that_answers_nothing_is_replaced),
                       TEST(one_slow_call_does_not_cost_the_adapter),
                       TEST(no_invalid_request_is_sent),
                       TEST(another_major_fails_what_waits),
                       CU_TEST_INFO_NULL};
