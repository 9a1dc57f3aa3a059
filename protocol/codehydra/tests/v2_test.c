/* What version 2 adds to both roles. The rest is version 1's code, and tested there. */
#include "script.h"

#include "plugwire/codehydra.h"

#include <stdio.h>

#define QUIET "{'isDevelopment':false,'env':null,'agentType':null,'resetWorkspace':false}"
#define AGENT(reset)                                                                               \
    "{'isDevelopment':true,'env':{'A':'1'},'agentType':'claude','resetWorkspace':" #reset "}"
#define FAILURE(error) "{'success':false,'error':'" error "'}"
#define FAILED(id, error) "{'id':" #id ",'ok':true,'result':" FAILURE(error) "}"
#define ANSWER(call, result)                                                                       \
    "{'id':1,'action':'answer_call','workspace':'/a','call':" #call ",'result':" result "}"
#define REQUEST(name, more)                                                                        \
    "{'id':1,'action':'send_request','workspace':'/a','name':'" name "'" more "}"
#define CALL(function, args)                                                                       \
    "{'id':1,'action':'call_api','function':'codehydra." function "','args':" args "}"
#define OPENING "0{'sid':'s','upgrades':[],'pingInterval':99000,'pingTimeout':100,'maxPayload':200}"

static void forget(void) {
    outputs();
    events();
}

static void say(plw_link link, const char *text) {
    receive(PLW_INPUT_TEXT, link, text);
}

static void open_session(plw_link link) {
    request(link, "UPGRADE /socket.io/?EIO=4&transport=websocket");
    forget();
}

static void join(plw_link link) {
    open_session(link);
    say(link, "40{'workspacePath':'/a/'}");
    forget();
}

static void begin_host_with(plw_config config) {
    script_begin(plw_codehydra_v2_host_new(&config, PLW_PATH_POSIX));
    join(1);
}

static void begin_host(void) {
    begin_host_with(script_config());
}

static void a_config_is_kept_and_resets_once(void) {
    plw_config config = script_config();
    script_begin(plw_codehydra_v2_host_new(&config, PLW_PATH_POSIX));
    open_session(1);
    say(1, "40{'workspacePath':'/a'}");
    CHECK_OUTPUTS("1:text 40{'sid':'22222222222222222222'} | 1:text 42['config'," QUIET "]");
    act("{'id':1,'action':'send_config','workspace':'/a/.','config':" AGENT(true) "}");
    CHECK_OUTPUTS("1:text 42['config'," AGENT(true) "]");
    say(1, "41");
    say(1, "40{'workspacePath':'/a'}");
    CHECK_OUTPUTS("1:text 40{'sid':'33333333333333333333'} | 1:text 42['config'," AGENT(false) "]");
}

static void bad_calls_get_a_failure_with_the_pointer(void) {
    begin_host();
    say(1, "420['api:workspace:getStatus']");
    CHECK_OUTPUTS("1:text 430[" FAILURE("Invalid call at /1: the argument is missing") "]");
    say(1, "421['api:workspace:delete',{'keepBranch':'no'}]");
    CHECK_OUTPUTS(
        "1:text 431[" FAILURE("Invalid call at /1/keepBranch: expected true or false") "]");
    say(1, "42['api:workspace:getStatus']");
    say(1, "42['api:log',{'level':'loud','message':'m'}]");
    say(1, "422['api:workspace:getOpencodePort']");
    CHECK_OUTPUTS("");
    CHECK_EVENTS("");
}

static void metadata_outlives_its_plugin(void) {
    begin_host();
    say(1, "42['api:workspace:setMetadata',{'key':'a','value':'1'}]");
    say(1, "42['api:workspace:setMetadata',{'key':'b','value':'2'}]");
    say(1, "42['api:workspace:setMetadata',{'key':'c','value':''}]");
    say(1, "42['api:workspace:setMetadata',{'key':'a','value':'x\\u0000y'}]");
    say(1, "42['api:workspace:setMetadata',{'key':'b','value':null}]");
    join(2);
    say(2, "420['api:workspace:getMetadata']");
    CHECK_OUTPUTS("2:text 430[{'success':true,'data':{'a':'x\\u0000y','c':''}}]");
}

static void metadata_is_bounded(void) {
    char call[80];
    begin_host();
    for (int i = 0; i < 1024; i++) {
        snprintf(call, sizeof call, "42['api:workspace:setMetadata',{'key':'k%d','value':''}]", i);
        say(1, call);
    }
    say(1, "420['api:workspace:setMetadata',{'key':'more','value':''}]");
    CHECK_OUTPUTS("1:text 430[" FAILURE(
        "Not stored: a workspace has at most 1024 entries and 1 MiB of metadata") "]");
    say(1, "421['api:workspace:setMetadata',{'key':'k0','value':null}]");
    say(1, "422['api:workspace:setMetadata',{'key':'more','value':''}]");
    CHECK_OUTPUTS("1:text 431[{'success':true}] | 1:text 432[{'success':true}]");
}

static void the_owner_answers_calls(void) {
    begin_host();
    say(1, "427['api:workspace:delete',\n{\n}]");
    CHECK_EVENTS("{'event':'api_call','workspace':'/a','name':'api:workspace:delete','request':{ "
                 "},'call':0}");
    act(ANSWER(0, "{'success':true,'data':{'started':1}}"));
    CHECK_EVENTS("{'id':1,'ok':false,'error':'answer_call at /result/data/started: expected true "
                 "or false'}");
    act(ANSWER(0, "{'success':true,'data':{'started':true}}"));
    CHECK_OUTPUTS("1:text 437[{'success':true,'data':{'started':true}}]");
    say(1, "428['api:workspace:restartAgentServer']");
    pass(9999);
    CHECK_OUTPUTS("");
    pass(1);
    CHECK_OUTPUTS("1:text 438[" FAILURE("Call timed out") "]");
}

static void a_late_answer_reaches_no_later_plugin(void) {
    plw_config config = script_config();
    config.max_calls = 1;
    begin_host_with(config);
    say(1, "420['api:workspace:getAgentSession']");
    say(1, "421['api:workspace:getAgentSession']");
    CHECK_OUTPUTS("1:text 431[" FAILURE("Too many calls are open") "]");
    join(2);
    say(2, "420['api:workspace:getAgentSession']");
    forget();
    act(ANSWER(0, FAILURE("late")));
    CHECK_EVENTS("{'id':1,'ok':false,'error':'answer_call: no such call is open'}");
    CHECK_OUTPUTS("");
}

static void requests_are_checked_both_ways(void) {
    begin_host();
    act(REQUEST("ui:statusBarDispose", ""));
    CHECK_EVENTS("{'id':1,'ok':false,'error':'send_request at /request: the argument is missing'}");
    act(REQUEST("ui:statusBarDispose", ",'request':{'id':1}"));
    CHECK_EVENTS("{'id':1,'ok':false,'error':'send_request at /request/id: expected a string'}");
    act(REQUEST("ui:showInputBox", ",'request':{}"));
    act(REQUEST("shutdown", ""));
    CHECK_OUTPUTS("1:text 420['ui:showInputBox',{}] | 1:text 421['shutdown']");
    pass(20000);
    CHECK_EVENTS(FAILED(1, "UI event timed out"));
    say(1, "430[{'success':true,'data':{'value':1}}]");
    CHECK_EVENTS(FAILED(1, "Invalid ack at /0/data/value: expected string or null"));
}

static void hear(plw_link attempt, const char *text) {
    say(PLW_FIRST_OWN_LINK + attempt, text);
}

static void admit(plw_link attempt) {
    pass(2000);
    hear(attempt, OPENING);
    hear(attempt, "40{'sid':'t'}");
    forget();
}

static void begin_plugin(void) {
    plw_config config = script_config();
    script_begin(plw_codehydra_v2_plugin_new(&config, 4100, PLW_STR("/a")));
    admit(0);
}

static void only_the_first_config_sets_up(void) {
    begin_plugin();
    hear(0, "42['config'," AGENT(false) "]");
    CHECK_EVENTS("{'event':'terminal','terminal':0,'open':true,'name':'claude','env':{'A':'1'}}");
    CHECK_OUTPUTS("0:text 42['api:workspace:agentLifecycle',{'event':'open'}]");
    receive(PLW_INPUT_CLOSED, PLW_FIRST_OWN_LINK, "");
    act("{'id':1,'action':'close_terminal','terminal':0}");
    admit(1);
    hear(1, "42['config'," AGENT(true) "]");
    CHECK_EVENTS("");
    CHECK_OUTPUTS("1:text 42['api:workspace:agentLifecycle',{'event':'close'}]");
}

static void functions_make_their_calls(void) {
    begin_plugin();
    act(CALL("workspace.getStatus", "[]"));
    act(CALL("workspace.create", "['n','b',{'stealFocus':true}]"));
    CHECK_OUTPUTS("0:text 420['api:workspace:getStatus',{}] | 0:text "
                  "421['api:workspace:create',{'name':'n','base':'b','stealFocus':true}]");
    act(CALL("workspace.getMetadata", "[{}]"));
    CHECK_EVENTS(FAILED(1, "Invalid call: there are too many arguments"));
    act(CALL("workspace.setMetadata", "[7,'v']"));
    CHECK_EVENTS(FAILED(1, "Invalid call at /1/key: expected a string"));
    act(CALL("workspace.absent", "[]"));
    CHECK_EVENTS("{'id':1,'ok':true}");
    CHECK_OUTPUTS("");
    hear(0, "431[" FAILURE("no") "]");
    CHECK_EVENTS(FAILED(1, "no"));
    receive(PLW_INPUT_CLOSED, PLW_FIRST_OWN_LINK, "");
    CHECK_EVENTS(FAILED(1, "Host disconnected") " | {'event':'disconnected','workspace':'/a'}");
    act(CALL("workspace.getMetadata", "[]"));
    CHECK_EVENTS(FAILED(1, "Host not connected"));
}

static void a_prompt_is_answered_once(void) {
    begin_plugin();
    hear(0, "425['ui:showQuickPick',{'items':[{'label':'a'}]}]");
    CHECK_EVENTS("{'event':'prompt','prompt':0,'kind':'pick','choices':[{'label':'a'}]}");
    act("{'id':1,'action':'answer_prompt','prompt':0,'answer':'a'}");
    act("{'id':2,'action':'answer_prompt','prompt':0}");
    CHECK_OUTPUTS("0:text 435[{'success':true,'data':{'selected':'a'}}]");
    CHECK_EVENTS("{'id':1,'ok':true} | {'id':2,'ok':false,'error':'answer_prompt: no such prompt "
                 "waits for an answer'}");
}

static void shutdown_is_acked_before_leaving(void) {
    begin_plugin();
    hear(0, "420['shutdown']");
    CHECK_OUTPUTS("0:text 430[{'success':true}] | 0:text 41 | 0:close 1000");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
    script_begin(NULL);
}

CU_TestInfo tests[] = {
    TEST(a_config_is_kept_and_resets_once), TEST(bad_calls_get_a_failure_with_the_pointer),
    TEST(metadata_outlives_its_plugin),     TEST(metadata_is_bounded),
    TEST(the_owner_answers_calls),          TEST(a_late_answer_reaches_no_later_plugin),
    TEST(requests_are_checked_both_ways),   TEST(only_the_first_config_sets_up),
    TEST(functions_make_their_calls),       TEST(a_prompt_is_answered_once),
    TEST(shutdown_is_acked_before_leaving), CU_TEST_INFO_NULL};
