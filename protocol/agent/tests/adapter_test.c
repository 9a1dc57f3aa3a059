#include "stdio/tests/frames.h"

#include "agent/event_stream.h"

#include "plugwire/agent.h"

#define PASSWORD(text) "'OPENCODE_SERVER_PASSWORD':'" text "','OPENCODE_PASSWORD':'" text "'"
#define FIRST_PASSWORD PASSWORD("AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB")
#define SECOND_PASSWORD PASSWORD("AgICAgICAgICAgICAgICAgICAgICAgIC")
#define HERE "'workspace':'/a'"
#define EVENT(type, properties) "data: {'type':'" type "','properties':{" properties "}}\n\n"
#define STATUS(id, type)                                                                           \
    EVENT("session.status", "'sessionID':'" id "','status':{'type':'" type "'}")

#define VERSION_1 "{'healthy':true,'version':'1.19.5'}"
#define PAGE "<!doctype html>"

static plw_link next_link;

static void ask(int id, const char *method, const char *params) {
    char body[256];
    snprintf(body, sizeof body, "{'jsonrpc':'2.0','id':%d,'method':'%s','params':{%s}}", id, method,
             params);
    receive_frame(1, body);
}

static void begin(size_t most_workspaces) {
    plw_config config = script_config();
    config.max_peers = most_workspaces;
    script_begin(plw_agent_adapter_new(&config, &(plw_agent_adapter_options){.wrapper = "/w"}));
    next_link = PLW_FIRST_OWN_LINK;
    receive(PLW_INPUT_OPENED, 1, "");
    ask(0, "initialize", "'protocolVersion':'1.0'");
    outputs();
    events();
}

static void become_healthy(uint64_t task) {
    CU_ASSERT_EQUAL(plw_agent_server_spawned(machine, task, 4100, now), PLW_OK);
    pass(100);
    response(next_link++, 200, VERSION_1);
}

static void end(uint64_t task) {
    CU_ASSERT_EQUAL(plw_agent_server_ended(machine, task, "ended", now), PLW_OK);
}

/* Returns the event stream's link. */
static plw_link answer_all(const char *early_events, const char *statuses, const char *asked) {
    response(next_link++, 200, VERSION_1);
    plw_link stream = next_link++;
    response(stream, 200, "");
    receive(PLW_INPUT_BYTES, stream, early_events);
    response(next_link++, 200, "{'directory':'/real'}");
    response(next_link++, 200,
             strstr(outputs().data, "GET /session/s") ? "{'id':'s'}"
                                                      : "[{'id':'s','directory':'/real'}]");
    response(next_link++, 200, statuses);
    response(next_link++, 200, asked);
    for (int other_lists = 0; other_lists < 3; other_lists++)
        response(next_link++, 404, "");
    return stream;
}

static void a_start_waits_for_the_last_process_to_go(void) {
    begin(0);
    ask(1, "startServer", HERE);
    become_healthy(1);
    CHECK_SAYS("'id':1,'result':{'port':4100}");
    events();
    ask(2, "stopServer", HERE);
    ask(3, "startServer", HERE ",'environment':{'A':'b'}");
    CHECK_EVENTS("task 1 {'task':'stop_server'}");
    CHECK_OUTPUTS("");
    end(1);
    CHECK_SAYS("'id':2,'result':{}");
    CHECK_EVENTS("task 2 {'task':'start_server','binary':'opencode'," HERE
                 ",'environment':{'A':'b'," SECOND_PASSWORD "}}");
}

static void restarts_share_one_process_on_the_same_port(void) {
    begin(0);
    ask(1, "startServer", HERE);
    become_healthy(1);
    ask(2, "restartServer", HERE);
    ask(3, "restartServer", HERE);
    events();
    end(1);
    CHECK_EVENTS("task 2 {'task':'start_server','binary':'opencode'," HERE
                 ",'port':4100,'environment':{" FIRST_PASSWORD "}}");
    become_healthy(2);
    CHECK_SAYS("'id':3,'result':{'port':4100}");
    CHECK_EVENTS("");
}

static void a_crashed_servers_port_is_only_preferred(void) {
    begin(0);
    ask(1, "startServer", HERE);
    become_healthy(1);
    end(1);
    events();
    outputs();
    ask(2, "restartServer", HERE);
    CHECK_EVENTS("task 2 {'task':'start_server','binary':'opencode'," HERE
                 ",'port':4100,'environment':{" FIRST_PASSWORD "}}");
    end(2);
    CHECK_EVENTS("task 3 {'task':'start_server','binary':'opencode'," HERE
                 ",'environment':{" SECOND_PASSWORD "}}");
    CHECK_OUTPUTS("");
    end(3);
    CHECK_SAYS("SERVER_START_FAILED");
}

static void a_provider_ends_with_a_server_that_lingered(void) {
    begin(0);
    ask(1, "startServer", HERE);
    become_healthy(1);
    ask(2, "stopServer", HERE);
    ask(3, "connect", HERE ",'port':4100");
    answer_all(EVENT("server.connected", ""), "{}", "[]");
    CHECK_SAYS("'status':'idle'");
    end(1);
    CHECK_SAYS("'status':'none'");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
}

static void only_the_last_cancellation_ends_a_start(void) {
    begin(0);
    ask(1, "startServer", HERE);
    ask(2, "startServer", HERE);
    events();
    receive_frame(1, "{'jsonrpc':'2.0','method':'$/cancelRequest','params':{'id':1}}");
    CHECK_SAYS("'id':1,'error':{'code':-32800");
    CHECK_EVENTS("");
    receive_frame(1, "{'jsonrpc':'2.0','method':'$/cancelRequest','params':{'id':2}}");
    CHECK_EVENTS("task 1 {'task':'stop_server'}");
}

static void a_time_out_comes_on_the_millisecond(void) {
    begin(0);
    ask(1, "startServer", HERE);
    pass(AGENT_V1_HEALTH_TIMEOUT_MS - 1);
    CHECK_OUTPUTS("");
    pass(1);
    CHECK_SAYS("'data':{'code':'TIMEOUT'");
    end(1);
    CHECK_OUTPUTS("");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
}

static void only_an_unused_workspace_makes_room(void) {
    begin(1);
    ask(1, "startServer", HERE);
    ask(2, "startServer", "'workspace':'/b'");
    CHECK_SAYS("too many workspaces");
    end(1);
    events();
    ask(3, "startServer", "'workspace':'/b'");
    CU_ASSERT_PTR_NOT_NULL(strstr(events().data, "'/b'"));
}

static void events_are_played_over_the_state(void) {
    begin(0);
    ask(1, "connect", HERE ",'port':4100");
    answer_all(STATUS("s", "idle"), "{'s':{'type':'busy'}}", "[]");
    CHECK_SAYS("'status':'idle'");
    ask(2, "getSession", HERE);
    CHECK_SAYS("'sessionId':'s'");
}

static void an_aborted_request_stays_dead_after_a_lost_stream(void) {
    begin(0);
    ask(1, "connect", HERE ",'port':4100");
    plw_link stream = answer_all(":\n", "{'s':{'type':'busy'}}", "[{'id':'p','sessionID':'s'}]");
    CHECK_SAYS("'status':'idle'");
    receive(PLW_INPUT_BYTES, stream, STATUS("s", "idle") STATUS("s", "busy"));
    CHECK_SAYS("'status':'busy'");
    receive(PLW_INPUT_CLOSED, stream, "");
    pass(1000);
    answer_all(":\n", "{'s':{'type':'busy'}}", "[{'id':'p','sessionID':'s'}]");
    CU_ASSERT_PTR_NULL(strstr(outputs().data, "statusChanged"));
}

static void an_unreachable_server_gives_none_and_is_tried_again(void) {
    begin(0);
    ask(1, "connect", HERE ",'port':4100");
    receive(PLW_INPUT_CLOSED, answer_all(":\n", "{}", "<html>"), "");
    for (int i = 0; i < 20; i++) {
        outputs();
        pass(AGENT_V1_RESUBSCRIBE_WITHIN_MS);
        CHECK_SAYS("GET /global/health");
        receive(PLW_INPUT_CLOSED, next_link++, "");
        CU_ASSERT_EQUAL(strstr(outputs().data, "'status':'none'") != NULL, i == 0);
    }
    ask(2, "disconnect", HERE);
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
    script_begin(NULL);
}

static void exit_early(uint64_t task) {
    CU_ASSERT_EQUAL(plw_agent_server_spawned(machine, task, 4200, now), PLW_OK);
    end(task);
}

static void a_server_that_exits_early_is_tried_again_after_its_rivals(void) {
    begin(0);
    ask(1, "startServer", "'workspace':'/b'");
    ask(2, "startServer", HERE);
    exit_early(2);
    events();
    pass(5000);
    CHECK_EVENTS("");
    become_healthy(1);
    outputs();
    for (uint64_t task = 3; task <= 4; task++) {
        CHECK_OUTPUTS("");
        pass(500);
        exit_early(task);
    }
    CHECK_SAYS("SERVER_START_FAILED");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
}

static void a_stop_between_two_attempts_ends_the_start(void) {
    begin(0);
    ask(1, "startServer", HERE);
    exit_early(1);
    ask(2, "stopServer", HERE);
    CHECK_SAYS("'id':2,'result':{}");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
}

static void a_server_that_is_of_no_use_fails_the_start_at_once(void) {
    static const struct {
        unsigned status;
        const char *body;
        const char *message;
    } rows[] = {{200, "{'version':'3.0.1'}", "is OpenCode 3.0.1"},
                {200, "{'version':'10.0.0'}", "is OpenCode 10.0.0"},
                {200, PAGE, "neither OpenCode 1 nor"},
                {401, "", "wants a password"}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        begin(0);
        ask(1, "startServer", HERE);
        CU_ASSERT_EQUAL(plw_agent_server_spawned(machine, 1, 4100, now), PLW_OK);
        pass(100);
        for (int asked = 0; asked < 3; asked++)
            response(next_link++, rows[i].status, rows[i].body);
        CHECK_SAYS(rows[i].message);
    }
}

static void a_fault_of_the_server_costs_no_session(void) {
    begin(0);
    ask(1, "connect", HERE ",'port':4100");
    receive(PLW_INPUT_CLOSED, answer_all(":\n", "{}", "[]"), "");
    pass(1000);
    response(next_link++, 200, VERSION_1);
    response(next_link, 200, "");
    receive(PLW_INPUT_BYTES, next_link++, ":\n");
    response(next_link++, 200, "{}");
    response(next_link++, 500, "");
    CHECK_SAYS("'status':'none'");
    pass(3000);
    answer_all(":\n", "{}", "[]");
    ask(2, "getSession", HERE);
    CHECK_SAYS("'sessionId':'s'");
}

static void a_session_that_cannot_be_looked_up_counts_as_a_root(void) {
    begin(0);
    ask(1, "connect", HERE ",'port':4100");
    receive(PLW_INPUT_BYTES, answer_all(":\n", "{}", "[]"), STATUS("a/b", "busy"));
    CHECK_SAYS("GET /session/a%2Fb");
    receive(PLW_INPUT_CLOSED, next_link++, "");
    CHECK_SAYS("'status':'busy'");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
}

static void an_event_stream_may_be_cut_anywhere(void) {
    static const char text[] = ": hi\r\ndata: a\r\nid: 1\r\ndata:b\r\n\r\n\ndata:c\r\rdata: d\n";
    for (size_t step = 1; step < sizeof text; step++) {
        event_stream stream = {0};
        char seen[64] = "";
        for (size_t at = 0; at < sizeof text - 1; at += step) {
            size_t left = sizeof text - 1 - at;
            plw_str part = {text + at, left < step ? left : step};
            CU_ASSERT_EQUAL(plw_event_stream_add(&stream, part, 100), PLW_OK);
            for (plw_str data; plw_event_stream_next(&stream, &data);)
                snprintf(seen + strlen(seen), sizeof seen - strlen(seen), "[%.*s]", (int)data.size,
                         data.data);
        }
        CHECK_TEXT(plw_str_from(seen), "[ a\nb\n][c\n]");
        plw_event_stream_clear(&stream);
        CU_ASSERT_EQUAL(plw_event_stream_add(&stream, repeated("x", "", "", 100), 100), PLW_OK);
        CU_ASSERT_EQUAL(plw_event_stream_add(&stream, PLW_STR("x"), 100), PLW_ERR_LIMIT);
        plw_event_stream_clear(&stream);
    }
}

static void a_config_file_is_answered_once_it_is_written(void) {
    begin(0);
    ask(1, "generateConfigFile", "'path':'/c','variables':{}");
    CHECK_EVENTS("task 2 {'task':'write_config','path':'/c','variables':{}}");
    CU_ASSERT_EQUAL(plw_agent_config_written(machine, 2, "disk full", now), PLW_OK);
    CHECK_SAYS("the file cannot be written: disk full");
}

CU_TestInfo tests[] = {TEST(a_config_file_is_answered_once_it_is_written),
                       TEST(a_start_waits_for_the_last_process_to_go),
                       TEST(restarts_share_one_process_on_the_same_port),
                       TEST(a_crashed_servers_port_is_only_preferred),
                       TEST(a_provider_ends_with_a_server_that_lingered),
                       TEST(only_the_last_cancellation_ends_a_start),
                       TEST(a_time_out_comes_on_the_millisecond),
                       TEST(only_an_unused_workspace_makes_room),
                       TEST(events_are_played_over_the_state),
                       TEST(an_aborted_request_stays_dead_after_a_lost_stream),
                       TEST(an_unreachable_server_gives_none_and_is_tried_again),
                       TEST(a_server_that_exits_early_is_tried_again_after_its_rivals),
                       TEST(a_stop_between_two_attempts_ends_the_start),
                       TEST(a_server_that_is_of_no_use_fails_the_start_at_once),
                       TEST(a_fault_of_the_server_costs_no_session),
                       TEST(a_session_that_cannot_be_looked_up_counts_as_a_root),
                       TEST(an_event_stream_may_be_cut_anywhere),
                       CU_TEST_INFO_NULL};
