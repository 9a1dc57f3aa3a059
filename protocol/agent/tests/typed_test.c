#include "pair.h"

#include "plugwire/agent.h"

#include <string.h>

#define HOST_GETS(kind) AWAIT(plw_agent_host, host, heard, PLW_AGENT_HOST_##kind)
#define ADAPTER_GETS(kind) AWAIT(plw_agent_adapter, adapter, told, PLW_AGENT_ADAPTER_##kind)

static plw_agent_host *host;
static plw_agent_adapter *adapter;
static plw_agent_host_event heard;
static plw_agent_adapter_event told;
static plw_error err;

static const plw_str command[] = {PLW_STR_INIT("adapter"), PLW_STR_INIT("agent")};
static const plw_agent_type type = {PLW_STR_INIT("a"), command, 2, PLW_STR_INIT("/bin/agent")};

/* Returns the task of the adapter, which has yet to be attached. */
static uint64_t begin(void) {
    plw_config config = script_config();
    host = plw_agent_host_create(&config, NULL);
    adapter =
        plw_agent_adapter_create(&config, &(plw_agent_adapter_options){.wrapper = "/w"}, NULL);
    pair_begin(plw_agent_host_machine(host), plw_agent_adapter_machine(adapter));
    CHECK_DONE(plw_agent_host_add_type(host, &type, now, NULL, NULL));
    HOST_GETS(START_ADAPTER);
    CHECK_TEXT(heard.as.adapter.type.command[1], "agent");
    return heard.as.adapter.task;
}

static void a_request_waits_for_its_adapter_and_gets_a_typed_result(void) {
    agent_v1_host_message ask = {.kind = AGENT_V1_HOST_MESSAGE_GET_SETUP_INFO};
    uint64_t task = begin();
    uint64_t request;
    CHECK_DONE(plw_agent_host_submit_request(host, NULL, &ask, 0, now, &request, NULL));
    pair_attach(task);
    HOST_GETS(ADAPTER_READY);
    HOST_GETS(OUTCOME);
    CU_ASSERT(heard.as.outcome.rpc.request == request &&
              heard.as.outcome.rpc.ending == PLW_RPC_RESULT);
    CHECK_TEXT(heard.as.outcome.result.setup_info.wrapperEntryPoint, "/w");
}

static void what_cannot_be_sent_is_refused_at_once(void) {
    plw_agent_type broken = {PLW_STR("b"), &PLW_STR("a\0b"), .word_count = 1};
    agent_v1_host_message first = {.kind = AGENT_V1_HOST_MESSAGE_INITIALIZE};
    begin();
    CHECK_REFUSED(plw_agent_host_add_type(host, &type, now, NULL, &err), err, PLW_ERR_STATE, "");
    CHECK_REFUSED(plw_agent_host_add_type(host, &broken, now, NULL, &err), err, PLW_ERR_VALUE,
                  "/command");
    CHECK_REFUSED(plw_agent_host_submit_request(host, NULL, &first, 0, now, NULL, &err), err,
                  PLW_ERR_UNKNOWN, "");
    CHECK_REFUSED(plw_agent_host_open_workspace(host, PLW_STR("w"), NULL, NULL, now, NULL, &err),
                  err, PLW_ERR_VALUE, "/workspace");
    CHECK_REFUSED(plw_agent_host_close_workspace(host, PLW_STR("/w"), now, NULL, &err), err,
                  PLW_ERR_STATE, "");
}

static void a_server_gets_its_variables_and_a_password(void) {
    agent_v1_variables_member variable = {.name = PLW_STR("A"), .value = PLW_STR("b")};
    plw_agent_workspace open;
    pair_attach(begin());
    CHECK_DONE(plw_agent_host_open_workspace(
        host, PLW_STR("/w/"), &type.name, &(agent_v1_variables){{&variable, 1}}, now, NULL, NULL));
    ADAPTER_GETS(START_SERVER);
    CU_ASSERT_FATAL(plw_agent_host_list_workspaces(host, &open, 1) == 1);
    CHECK_TEXT(open.path, "/w");
    CHECK_DONE(plw_machine_stop(machine, now));
    pair_settle();
    const plw_agent_server *server = &told.as.server;
    CHECK_TEXT(server->binary, "/bin/agent");
    CU_ASSERT_FATAL(server->environment.extra.count == 3);
    CHECK_TEXT(server->environment.extra.items[0].value, "b");
    CU_ASSERT_EQUAL(strlen(server->environment.extra.items[1].value.data), 32);
    HOST_GETS(OUTCOME);
    CU_ASSERT_EQUAL(heard.as.outcome.rpc.ending, PLW_RPC_GONE);
    ADAPTER_GETS(HOST_GONE);
}

static void an_adapter_that_cannot_start_ends_what_waits(void) {
    uint64_t task = begin();
    CHECK_DONE(plw_agent_host_open_workspace(host, PLW_STR("/w"), NULL, NULL, now, NULL, NULL));
    CHECK_DONE(plw_agent_host_close_workspace(host, PLW_STR("/w"), now, NULL, NULL));
    CHECK_DONE(plw_agent_host_report_failure(host, task, "no file", now));
    HOST_GETS(OUTCOME);
    CHECK_TEXT(heard.as.outcome.rpc.message, "the adapter cannot be started: no file");
    HOST_GETS(OUTCOME);
    CU_ASSERT_EQUAL(heard.as.outcome.rpc.ending, PLW_RPC_UNSENT);
}

CU_TestInfo tests[] = {TEST(a_request_waits_for_its_adapter_and_gets_a_typed_result),
                       TEST(what_cannot_be_sent_is_refused_at_once),
                       TEST(a_server_gets_its_variables_and_a_password),
                       TEST(an_adapter_that_cannot_start_ends_what_waits), CU_TEST_INFO_NULL};
