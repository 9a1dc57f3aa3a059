#include "script.h"

#include "plugwire/wormhole.h"

#define NOTE(name) "{'jsonrpc':'2.0','method':'" name "'}"
#define QUERY "&consumer=0101010101010101&wait=30"
#define POLL(link) #link ":request 4100 GET /project/messages/p?role=editor" QUERY
#define OWN(link) (PLW_FIRST_OWN_LINK + (link))

static void create(plw_config config, const char *project, const char *role) {
    script_begin(NULL);
    machine = plw_wormhole_plugin_new(&config, 4100, plw_str_from(project), plw_str_from(role));
}

static void begin_with(plw_config config) {
    create(config, "p", "editor");
    pass(0);
    CHECK_OUTPUTS(POLL(0));
}

static void names_are_encoded_where_a_url_needs_it(void) {
    create(script_config(), "r:a/b+c é#?%", "cli:a&b+");
    pass(0);
    CHECK_OUTPUTS("0:request 4100 GET /project/messages/r:a/b+c%20%C3%A9%23%3F%25"
                  "?role=cli:a%26b%2B" QUERY);
    create(script_config(), "", "editor");
    CU_ASSERT_PTR_NULL(machine);
}

static void intents_run_one_at_a_time_while_polling_goes_on(void) {
    begin_with(script_config());
    response(OWN(0), 200, "[" NOTE("a") ",null," NOTE("editor/openFile") "," NOTE("b") "]");
    CHECK_OUTPUTS(POLL(0));
    CHECK_EVENTS("task 1 " NOTE("a"));
    CU_ASSERT_EQUAL(plw_wormhole_plugin_finish(machine, 1, now), PLW_OK);
    CU_ASSERT_EQUAL(plw_wormhole_plugin_finish(machine, 1, now), PLW_ERR_STATE);
    CHECK_EVENTS("task 2 " NOTE("b"));
}

static void a_backlog_stops_the_polling(void) {
    plw_config config = script_config();
    config.max_calls = 1;
    begin_with(config);
    response(OWN(0), 200, "[" NOTE("a") "]");
    pass(100000);
    CHECK_OUTPUTS("");
    CU_ASSERT_EQUAL(plw_wormhole_plugin_finish(machine, 1, now), PLW_OK);
    CHECK_OUTPUTS(POLL(0));
}

static void expect_after(plw_ms pause, const char *expected) {
    pass(pause - 1);
    CHECK_OUTPUTS("");
    pass(1);
    CHECK_OUTPUTS(expected);
}

static void every_failure_is_followed_by_a_pause(void) {
    begin_with(script_config());
    response(OWN(0), 500, "[" NOTE("a") "]");
    expect_after(2000, POLL(0));
    response(OWN(0), 200, NOTE("a"));
    expect_after(2000, POLL(0));
    response(OWN(0), 200, "[]");
    expect_after(250, POLL(0));
    receive(PLW_INPUT_CLOSED, OWN(0), "");
    expect_after(2000, POLL(1));
    expect_after(40000, "1:close");
    receive(PLW_INPUT_CLOSED, OWN(1), "");
    expect_after(2000, POLL(2));
    CHECK_EVENTS("");
}

static void a_pause_past_the_give_up_time_loses_no_batch(void) {
    for (plw_ms before = 0; before < 40000; before += 39999) {
        begin_with(script_config());
        pass(before);
        now += 100000;
        CU_ASSERT_EQUAL(plw_machine_advance(machine, now), PLW_OK);
        response(OWN(0), 200, "[" NOTE("a") "]");
        CHECK_EVENTS("task 1 " NOTE("a"));
    }
}

static void stopping_aborts_the_poll_and_the_queue(void) {
    begin_with(script_config());
    response(OWN(0), 200, "[" NOTE("a") "," NOTE("b") "]");
    outputs();
    CU_ASSERT_EQUAL(plw_machine_stop(machine, now), PLW_OK);
    CU_ASSERT_EQUAL(plw_wormhole_plugin_finish(machine, 1, now), PLW_ERR_STATE);
    CHECK_OUTPUTS("0:close");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
    script_begin(NULL);
}

CU_TestInfo tests[] = {TEST(names_are_encoded_where_a_url_needs_it),
                       TEST(intents_run_one_at_a_time_while_polling_goes_on),
                       TEST(a_backlog_stops_the_polling),
                       TEST(every_failure_is_followed_by_a_pause),
                       TEST(a_pause_past_the_give_up_time_loses_no_batch),
                       TEST(stopping_aborts_the_poll_and_the_queue),
                       CU_TEST_INFO_NULL};
