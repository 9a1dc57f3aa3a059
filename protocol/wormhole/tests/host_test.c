#include "script.h"

#include "longpoll/wait.h"

#include "plugwire/wormhole.h"

#include <stdio.h>

#define NOTE(name) "{'jsonrpc':'2.0','method':'" name "'}"
#define PUBLISHER 99
#define ACCEPTED "99:respond 200"

static void begin_with(plw_config config) {
    script_begin(plw_wormhole_host_new(&config));
}

static void begin(void) {
    begin_with(script_config());
}

static void get(plw_link link, const char *rest) {
    request(link, repeated("GET /project/messages/", rest, "", 1).data);
}

static void post(const char *project, const char *target, const char *message) {
    char line[512];
    snprintf(line, sizeof line, "POST /project/messages/%s {'target':'%s','message':%s}", project,
             target, message);
    request(PUBLISHER, line);
}

static void a_poll_is_held_until_a_message_or_its_wait(void) {
    begin();
    get(1, "p");
    pass(29999);
    CHECK_OUTPUTS("");
    pass(1);
    CHECK_OUTPUTS("1:respond 200 []");
    get(1, "p?wait=0");
    CHECK_OUTPUTS("1:respond 200 []");
    get(1, "p?wait=60");
    pass(59000);
    post("p", "editor", "{ 'x':1.50,'method':'m', 'jsonrpc':'2.0'}");
    CHECK_OUTPUTS("1:respond 200 [{ 'x':1.50,'method':'m', 'jsonrpc':'2.0'}] | " ACCEPTED);
}

static void a_consumer_outlives_its_poll_by_the_ttl(void) {
    begin();
    get(1, "p?wait=10");
    CHECK_EVENTS("{'event':'connected','project':'p','role':'editor'}");
    pass(14999);
    post("p", "*", NOTE("a"));
    act("{'id':1,'action':'has_consumer','project':'p','role':'editor'}");
    CHECK_EVENTS("{'id':1,'ok':true,'has_consumer':true}");
    pass(1);
    CHECK_EVENTS("{'event':'disconnected','project':'p','role':'editor','undelivered':1}");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
    outputs();
    get(1, "p?wait=0");
    CHECK_OUTPUTS("1:respond 200 []");
}

static void an_unwritten_batch_goes_back_before_later_messages(void) {
    begin();
    get(1, "p?consumer=c");
    post("p", "editor", NOTE("a"));
    post("p", "editor", NOTE("b"));
    pass(4999);
    outputs();
    get(2, "p?consumer=c");
    CHECK_OUTPUTS("");
    receive(PLW_INPUT_CLOSED, 1, "");
    CHECK_OUTPUTS("2:respond 200 [" NOTE("a") "," NOTE("b") "]");
    receive(PLW_INPUT_SENT, 2, "");
    receive(PLW_INPUT_CLOSED, 2, "");
    get(3, "p?consumer=c&wait=0");
    CHECK_OUTPUTS("3:respond 200 []");
}

static void a_poll_resumes_its_connections_consumer_else_an_orphan(void) {
    begin();
    get(1, "p?wait=1");
    get(2, "p?wait=2");
    pass(2000);
    post("p", "editor", NOTE("a"));
    outputs();
    get(2, "p?wait=0");
    get(2, "p?wait=0");
    CHECK_OUTPUTS("2:respond 200 [" NOTE("a") "] | 2:respond 200 []");
    receive(PLW_INPUT_CLOSED, 2, "");
    get(3, "p?wait=0");
    receive(PLW_INPUT_SENT, 3, "");
    receive(PLW_INPUT_CLOSED, 3, "");
    get(1, "p?wait=0");
    CHECK_OUTPUTS("3:respond 200 [] | 1:respond 200 [" NOTE("a") "]");
}

static void poll_and_hang_up(plw_link link, const char *expected) {
    get(link, "p?wait=0");
    CHECK_OUTPUTS(expected);
    receive(PLW_INPUT_SENT, link, "");
    receive(PLW_INPUT_CLOSED, link, "");
}

static void a_client_that_outlives_another_gets_each_message_once(void) {
    begin();
    get(1, "p");
    get(2, "p");
    receive(PLW_INPUT_CLOSED, 1, "");
    receive(PLW_INPUT_CLOSED, 2, "");
    post("p", "editor", NOTE("a"));
    outputs();
    events();
    poll_and_hang_up(3, "3:respond 200 [" NOTE("a") "]");
    poll_and_hang_up(4, "4:respond 200 []");
    pass(3000);
    poll_and_hang_up(5, "5:respond 200 []");
    pass(2000);
    CHECK_EVENTS("{'event':'disconnected','project':'p','role':'editor','undelivered':1}");
}

static void a_new_connection_gets_nothing_that_its_client_may_have_had(void) {
    begin();
    get(1, "p");
    get(2, "p");
    receive(PLW_INPUT_CLOSED, 1, "");
    receive(PLW_INPUT_CLOSED, 2, "");
    post("p", "editor", NOTE("a"));
    outputs();
    poll_and_hang_up(3, "3:respond 200 [" NOTE("a") "]");
    get(4, "p");
    poll_and_hang_up(5, "5:respond 200 []");
}

/* Link 1 is idle with a message, which link 2 then gets too. */
static void begin_with_two_connections(void) {
    begin();
    get(1, "p?wait=0");
    post("p", "editor", NOTE("a"));
    outputs();
    get(2, "p");
    receive(PLW_INPUT_SENT, 2, "");
    get(1, "p?wait=0");
    CHECK_OUTPUTS("2:respond 200 [" NOTE("a") "]");
}

static void a_client_with_two_connections_gets_each_message_once(void) {
    begin_with_two_connections();
    pass(250);
    CHECK_OUTPUTS("1:respond 200 []");
    post("p", "editor", NOTE("b"));
    get(2, "p?wait=0");
    receive(PLW_INPUT_SENT, 2, "");
    get(1, "p?wait=0");
    CHECK_OUTPUTS(ACCEPTED " | 2:respond 200 [" NOTE("b") "] | 1:respond 200 []");
}

static void a_connection_that_closes_or_polls_meanwhile_was_anothers(void) {
    for (int closes = 0; closes < 2; closes++) {
        begin_with_two_connections();
        if (closes)
            receive(PLW_INPUT_CLOSED, 2, "");
        else
            get(2, "p");
        pass(250);
        CHECK_OUTPUTS("1:respond 200 [" NOTE("a") "]");
    }
}

static void a_named_consumer_is_its_own(void) {
    begin();
    get(1, "p?consumer=c");
    get(2, "p?consumer=c&wait=0");
    CHECK_OUTPUTS("1:respond 200 [] | 2:respond 200 []");
    post("p", "editor", NOTE("a"));
    get(2, "p?wait=0");
    get(2, "p?consumer=d&wait=0");
    get(2, "p?consumer=%63&wait=0");
    CHECK_OUTPUTS(ACCEPTED
                  " | 2:respond 200 [] | 2:respond 200 [] | 2:respond 200 [" NOTE("a") "]");
}

static void a_publish_is_refused_if_every_queue_is_full(void) {
    plw_config config = script_config();
    config.max_calls = 1;
    begin_with(config);
    get(1, "p?role=free&wait=0");
    get(2, "p?role=full&wait=0");
    post("p", "full", NOTE("a"));
    outputs();
    post("p", "*", NOTE("b"));
    post("p", "*", NOTE("c"));
    CHECK_OUTPUTS(ACCEPTED " | 99:respond 429 {'reason':'each target's queue is full, so nobody "
                           "got the message','pointer':''}");
    get(1, "p?role=free&wait=0");
    get(2, "p?role=full&wait=0");
    CHECK_OUTPUTS("1:respond 200 [" NOTE("b") "] | 2:respond 200 [" NOTE("a") "," NOTE("b") "]");
}

static void a_batch_stays_within_the_size_limit(void) {
    plw_config config = script_config();
    config.max_message = sizeof "[" NOTE("a") "," NOTE("b") "]" - 1;
    begin_with(config);
    get(1, "p?wait=0");
    post("p", "editor", NOTE("a"));
    post("p", "editor", NOTE("b"));
    post("p", "editor", NOTE("c"));
    outputs();
    get(1, "p");
    get(1, "p");
    CHECK_OUTPUTS("1:respond 200 [" NOTE("a") "," NOTE("b") "] | 1:respond 200 [" NOTE("c") "]");
    events();
    act("{'id':1,'action':'publish','project':'p','target':'*','message':" NOTE(
        "a method that is too long for a batch") "}");
    CHECK_EVENTS(
        "{'id':1,'ok':false,'error':'publish: the message is larger than the size limit'}");
}

static void names_are_decoded_once(void) {
    begin();
    get(1, "a+%2541%%4/%c3%a9%00?role=cli%3Aa+b");
    CHECK_EVENTS("{'event':'connected','project':'a+%41%%4/é\\u0000','role':'cli:a b'}");
    get(2, "%ff");
    get(3, "?wait=0");
    CHECK_OUTPUTS("2:respond 400 {'reason':'the project's name is not UTF-8','pointer':''} | "
                  "3:respond 404 {'reason':'the path is not /project/messages/NAME','pointer':''}");
}

static void too_many_consumers_are_refused_and_stopping_ends_polls(void) {
    plw_config config = script_config();
    config.max_peers = 1;
    begin_with(config);
    get(1, "p");
    get(2, "q");
    CHECK_OUTPUTS("2:respond 429 {'reason':'there are too many consumers','pointer':''}");
    CU_ASSERT_EQUAL(plw_machine_stop(machine, now), PLW_OK);
    CHECK_OUTPUTS("1:respond 503 {'reason':'the host is shutting down','pointer':''}");
    receive(PLW_INPUT_CLOSED, 1, "");
    CU_ASSERT_EQUAL(plw_machine_deadline(machine), PLW_NEVER);
}

static void the_wait_comes_from_the_query_else_the_header(void) {
    static const struct {
        const char *target;
        const char *prefer;
        unsigned seconds;
        bool preferred;
    } rows[] = {{"/?wait=7", "wait=3", 7, false},
                {"/?wait=-1", "wait=3", 3, true},
                {"/?wait=", "", 30, false},
                {"/?wait=1.5", "wait", 30, false},
                {"/?wait=3599", "", 3599, false},
                {"/?wait=3601", "", 3600, false},
                {"/?wait=99999999999999999999", "", LP_LONGEST_WAIT_SECONDS, false},
                {"/?await=1", "a=\"\\\",wait=1\", WAIT = \"04\"; x=1, wait=5", 4, true},
                {"/", "a;wait=1,b=\"\\", 30, false}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        plw_header header = {PLW_STR("prefer"), plw_str_from(rows[i].prefer)};
        lp_wait wait = plw_lp_wait(&(plw_input){
            .target = plw_str_from(rows[i].target), .headers = &header, .header_count = 1});
        CU_ASSERT_EQUAL(wait.seconds, rows[i].seconds);
        CU_ASSERT_EQUAL(wait.preferred, rows[i].preferred);
    }
    script_begin(NULL);
}

CU_TestInfo tests[] = {TEST(a_poll_is_held_until_a_message_or_its_wait),
                       TEST(a_consumer_outlives_its_poll_by_the_ttl),
                       TEST(an_unwritten_batch_goes_back_before_later_messages),
                       TEST(a_poll_resumes_its_connections_consumer_else_an_orphan),
                       TEST(a_client_that_outlives_another_gets_each_message_once),
                       TEST(a_new_connection_gets_nothing_that_its_client_may_have_had),
                       TEST(a_client_with_two_connections_gets_each_message_once),
                       TEST(a_connection_that_closes_or_polls_meanwhile_was_anothers),
                       TEST(a_named_consumer_is_its_own),
                       TEST(a_publish_is_refused_if_every_queue_is_full),
                       TEST(a_batch_stays_within_the_size_limit),
                       TEST(names_are_decoded_once),
                       TEST(too_many_consumers_are_refused_and_stopping_ends_polls),
                       TEST(the_wait_comes_from_the_query_else_the_header),
                       CU_TEST_INFO_NULL};
