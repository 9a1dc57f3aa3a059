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
        plw_roo_host_printed(machine, LINK, PLW_STR(""), now);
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

CU_TestInfo tests[] = {TEST(an_analysis_ends_when_its_extension_never_starts),
                       TEST(a_late_analysis_leaves_the_newer_problems),
                       TEST(cpu_is_forgiven_with_time_and_with_answers),
                       TEST(only_talk_without_answers_is_a_flood),
                       TEST(enabling_during_deactivation_starts_it_again),
                       CU_TEST_INFO_NULL};
