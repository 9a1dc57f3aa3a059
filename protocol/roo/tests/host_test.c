#include "script.h"

#include "plugwire/roo.h"

#include <stdio.h>
#include <string.h>

#define LINK PLW_FIRST_OWN_LINK
#define ANALYZE "{'id':1,'action':'analyze','target':{'targetType':'generic_text','content':''}}"
#define FINDING(code)                                                                              \
    "[{'extensionId':'a','errorCode':'" code "','description':'','severity':'info',"               \
    "'confidenceScore':1}]"

static void hear(plw_link link, const char *members) {
    char text[512];
    snprintf(text, sizeof text, "Content-Length: %zu\r\n\r\n{'jsonrpc':'2.0',%s}",
             strlen(members) + 18, members);
    receive(PLW_INPUT_BYTES, link, text);
}

static bool reports(const char *part) {
    return strstr(events().data, part);
}

static void begin(void) {
    plw_config config = script_config();
    plw_error err;
    plw_roo_extension added = {
        PLW_STR("{\"name\":\"a\",\"version\":\"1.0.0\",\"publisher\":\"p\",\"main\":\"m\","
                "\"engines\":{\"rooCode\":\"1\"},\"activationEvents\":[\"onStartup\"],"
                "\"contributes\":{\"errorDetectors\":[{\"id\":\"d\"}]}}"),
        "/a", 0, true};
    script_begin(
        plw_roo_host_new(&config, &(plw_roo_host_options){"/w", "linux", 1 << 20, 1000, 0}));
    CU_ASSERT_EQUAL(plw_roo_host_add(machine, &added, &err), PLW_OK);
    CU_ASSERT_EQUAL(plw_roo_host_add(machine, &added, &err), PLW_ERR_VALUE);
    plw_roo_host_start(machine, now);
    receive(PLW_INPUT_OPENED, LINK, "");
    CHECK_EVENTS("task 0 {'task':'start','index':0}");
}

static void begin_active(void) {
    begin();
    hear(LINK, "'id':1,'result':{'protocolVersion':'1.0'}");
    hear(LINK, "'id':1,'method':'registerDetector','params':{'detectorId':'d'}");
    hear(LINK, "'id':2,'result':{}");
    CU_ASSERT(reports("extension_activated"));
}

static void an_analysis_ends_when_its_extension_never_starts(void) {
    begin();
    act(ANALYZE);
    pass(29999);
    CHECK_EVENTS("");
    pass(1);
    CU_ASSERT(reports("'outcome':'stopped','findings':0,'ms':0,'message':'initialize: no resp"));
}

static void a_late_analysis_leaves_the_newer_problems(void) {
    begin_active();
    act(ANALYZE);
    act(ANALYZE);
    hear(LINK, "'id':4,'result':" FINDING("NEW"));
    pass(7);
    hear(LINK, "'id':3,'result':" FINDING("OLD"));
    CU_ASSERT(reports("'outcome':'ok','findings':1,'ms':7"));
    act("{'id':2,'action':'list_problems'}");
    plw_str listed = events();
    CU_ASSERT(strstr(listed.data, "NEW") && !strstr(listed.data, "OLD"));
}

static void cpu_is_forgiven_with_time_and_with_answers(void) {
    plw_ms used = 0;
    begin_active();
    for (int second = 0; second < 100; second++) {
        pass(1000);
        plw_roo_host_used(machine, LINK, (plw_roo_usage){.cpu = used += 90}, now);
    }
    act(ANALYZE);
    plw_roo_host_used(machine, LINK, (plw_roo_usage){.cpu = used += 900}, now);
    hear(LINK, "'id':3,'result':null");
    plw_roo_host_used(machine, LINK, (plw_roo_usage){.cpu = used + 900}, now);
    CU_ASSERT(!reports("extension_stopped"));
    plw_roo_host_used(machine, LINK, (plw_roo_usage){.cpu = used + 1001}, now);
    CU_ASSERT(reports("'reason':'cpu'"));
}

static void talk(int lines) {
    for (int i = 0; i < lines; i++)
        hear(LINK, "'method':'showMessage','params':{'kind':'error','message':''}");
}

static void only_talk_without_answers_is_a_flood(void) {
    begin();
    hear(LINK, "'id':1,'result':{'protocolVersion':'1.0'}");
    for (int round = 0; round < 20; round++, events())
        talk(100);
    hear(LINK, "'id':1,'method':'registerDetector','params':{'detectorId':'d'}");
    hear(LINK, "'id':2,'result':{}");
    act(ANALYZE);
    hear(LINK, "'id':3,'result':null");
    talk(2000);
    plw_str told = events();
    CU_ASSERT(strstr(told.data, "'outcome':'ok'") && !strstr(told.data, "extension_stopped"));
    talk(1);
    CU_ASSERT(reports("'reason':'flood'"));
}

static void enabling_during_deactivation_starts_it_again(void) {
    begin_active();
    act(ANALYZE);
    act("{'id':2,'action':'set_enabled','extension':'a','enabled':false}");
    act("{'id':3,'action':'set_enabled','extension':'a','enabled':true}");
    receive(PLW_INPUT_CLOSED, LINK, "");
    CU_ASSERT(reports("'reason':'deactivated'"));
    outputs();
    receive(PLW_INPUT_OPENED, LINK + 1, "");
    CU_ASSERT(strstr(outputs().data, "initialize") != NULL);
    script_begin(NULL);
}

static bool logs(plw_str start) {
    bool is_found = false;
    for (plw_event event; plw_machine_next_event(machine, &event);)
        is_found |= event.kind == PLW_EVENT_LOG && event.text.size >= start.size &&
                    memcmp(event.text.data, start.data, start.size) == 0;
    return is_found;
}

static void printing_is_no_flood(void) {
    int notices = 0;
    begin_active();
    for (int i = 0; i < 3000; i++) {
        plw_roo_host_printed(machine, LINK, PLW_STR(""), now);
        notices += logs(PLW_STR("a: lines of standard error"));
    }
    CU_ASSERT_EQUAL(notices, 1);
    act(ANALYZE);
    hear(LINK, "'id':3,'result':null");
    CU_ASSERT(reports("'outcome':'ok'"));
}

static void an_answer_gives_time_only_to_later_calls(void) {
    begin_active();
    for (int i = 0; i < 3; i++)
        act(ANALYZE);
    pass(9000);
    hear(LINK, "'id':3,'result':null");
    pass(9000);
    hear(LINK, "'id':5,'result':null");
    CU_ASSERT(!reports("extension_stopped"));
    pass(1000);
    CU_ASSERT(reports("'reason':'timeout'"));
}

static void a_finding_outside_the_workspace_is_refused(void) {
    begin_active();
    act(ANALYZE);
    hear(LINK, "'id':3,'result':[{'extensionId':'a','errorCode':'OUT','description':'',"
               "'severity':'info','confidenceScore':1,'filePath':'/w/../x'}]");
    plw_str told = events();
    CU_ASSERT(strstr(told.data, "/result/0/filePath") && !strstr(told.data, "OUT"));
}

static void a_failure_keeps_problems_and_disabling_empties_the_queue(void) {
    begin_active();
    act(ANALYZE);
    hear(LINK, "'id':3,'result':" FINDING("OLD"));
    act(ANALYZE);
    hear(LINK, "'id':4,'error':{'code':-32000,'message':'no'}");
    events();
    act("{'id':2,'action':'list_problems'}");
    CU_ASSERT(reports("OLD"));
    act(ANALYZE);
    hear(LINK, "'id':5,'result':" FINDING("NEW"));
    act("{'id':2,'action':'set_enabled','extension':'a','enabled':false}");
    events();
    act("{'id':2,'action':'list_queue'}");
    CU_ASSERT(reports("'findings':[]"));
    act("{'id':2,'action':'resolve','finding':2}");
    CU_ASSERT(reports("no such finding"));
}

static void an_analysis_waits_for_a_restart(void) {
    begin_active();
    act("{'id':2,'action':'set_enabled','extension':'a','enabled':false}");
    act("{'id':3,'action':'set_enabled','extension':'a','enabled':true}");
    act(ANALYZE);
    hear(LINK, "'id':3,'result':{}");
    receive(PLW_INPUT_OPENED, LINK + 1, "");
    hear(LINK + 1, "'id':4,'result':{'protocolVersion':'1.0'}");
    hear(LINK + 1, "'id':1,'method':'registerDetector','params':{'detectorId':'d'}");
    hear(LINK + 1, "'id':5,'result':{}");
    hear(LINK + 1, "'id':6,'result':" FINDING("NEW"));
    CU_ASSERT(reports("NEW"));
}

static void a_wire_fault_names_its_extension(void) {
    begin_active();
    hear(LINK, "'method':'log','params':{}");
    CU_ASSERT(logs(PLW_STR("a: ")));
}

static void the_owner_need_not_ask_for_the_place_of_an_error(void) {
    begin();
    plw_roo_extension bad = {.manifest = PLW_STR("{}"), .folder = "/b"};
    CU_ASSERT_EQUAL(plw_roo_host_add(machine, &bad, NULL), PLW_ERR_MISSING);
    CU_ASSERT_EQUAL(plw_roo_host_analyze(machine, PLW_STR("{}"), now, NULL), PLW_ERR_MISSING);
    CU_ASSERT_EQUAL(plw_roo_host_configure(machine, PLW_STR("{"), now, NULL), PLW_ERR_SYNTAX);
}

static void an_extension_that_could_not_start_can_be_enabled_again(void) {
    begin();
    CU_ASSERT_EQUAL(plw_roo_host_failed(machine, LINK, "no node", now), PLW_OK);
    CU_ASSERT(reports("it cannot be started: no node"));
    CU_ASSERT_EQUAL(plw_roo_host_enable(machine, 0, true, now), PLW_OK);
    CHECK_EVENTS("task 1 {'task':'start','index':0}");
}

CU_TestInfo tests[] = {TEST(an_extension_that_could_not_start_can_be_enabled_again),
                       TEST(the_owner_need_not_ask_for_the_place_of_an_error),
                       TEST(printing_is_no_flood),
                       TEST(an_answer_gives_time_only_to_later_calls),
                       TEST(a_finding_outside_the_workspace_is_refused),
                       TEST(a_failure_keeps_problems_and_disabling_empties_the_queue),
                       TEST(an_analysis_waits_for_a_restart),
                       TEST(a_wire_fault_names_its_extension),
                       TEST(an_analysis_ends_when_its_extension_never_starts),
                       TEST(a_late_analysis_leaves_the_newer_problems),
                       TEST(cpu_is_forgiven_with_time_and_with_answers),
                       TEST(only_talk_without_answers_is_a_flood),
                       TEST(enabling_during_deactivation_starts_it_again),
                       CU_TEST_INFO_NULL};
