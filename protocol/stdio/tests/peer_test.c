#include "stdio/tests/frames.h"

#include "stdio/driver.h"
#include "stdio/peer.h"
#include "stdio_driver.h"

#define RPC(members) "{'jsonrpc':'2.0'," members "}"
#define INITIALIZE(version)                                                                        \
    RPC("'id':0,'method':'initialize','params':{'protocolVersion':'" version "'}")

/* The least machine that has a peer. It reports each outcome as an action's answer. */
typedef struct tiny {
    plw_machine core;
    rpc_peer peer;
} tiny;

typedef struct tiny_event {
    bool is_gone;
    plw_version agreed;
    plw_rpc_outcome outcome;
} tiny_event;

static rpc_peer *peer;
static rpc_ticket held;

static plw_status answer(rpc_peer *self, const rpc_message *message, plw_error *err) {
    (void)err;
    plw_rpc_respond(self, message->ticket, PLW_STR("1"));
    return PLW_OK;
}

static plw_status hold(rpc_peer *self, const rpc_message *message, plw_error *err) {
    (void)self;
    (void)err;
    held = message->ticket;
    return PLW_OK;
}

static plw_status leave(rpc_peer *self, const rpc_message *message, plw_error *err) {
    plw_rpc_close(self);
    CU_ASSERT_EQUAL(message->text.data[message->text.size - 1], '}');
    return plw_error_set(err, PLW_ERR_STATE, "gone");
}

static bool give_up(rpc_peer *self, rpc_ticket ticket) {
    (void)self;
    return ticket == held;
}

static void on_agreed(rpc_peer *self) {
    PLW_EMIT(self->core, tiny_event, .agreed = self->agreed);
}

static void on_gone(rpc_peer *self) {
    PLW_EMIT(self->core, tiny_event, .is_gone = true);
}

static void on_outcome(rpc_peer *self, rpc_outcome *outcome) {
    PLW_EMIT(self->core, tiny_event,
             .outcome = plw_rpc_outcome_of(
                 self->core, *(const uint64_t *)(const void *)outcome->context.data, outcome));
}

static void tell(plw_telling *out, const void *event) {
    const tiny_event *told = event;
    if (told->is_gone)
        plw_tell_task(out, 0, PLW_STR("gone"));
    else if (told->outcome.request)
        plw_rpc_tell_outcome(out, &told->outcome);
    else
        plw_tell_version(out, told->agreed);
}

static plw_status call_action(plw_order *order) {
    PLW_READ(order, stdio_driver_call, asked, order->line);
    plw_core_number(order->machine, &order->request);
    rpc_request request = {"m", PLW_STR("{}"), asked.timeout_ms, on_outcome,
                           PLW_KEY_OF(order->request)};
    return peer->state == RPC_OPEN ? plw_rpc_initialize(peer, &request, order->err)
                                   : plw_rpc_call(peer, &request, order->err);
}

static void take_input(void *self, const plw_input *input) {
    plw_rpc_receive(&((tiny *)self)->peer, input);
}

static void destroy(void *self) {
    plw_rpc_destroy(&((tiny *)self)->peer);
}

static void begin(bool is_host) {
    static const rpc_method requests[] = {
        {"initialize", answer}, {"now", answer}, {"later", hold}, {"leave", leave}, {0}};
    static const rpc_handlers handlers = {.version = "1.2",
                                          .requests = requests,
                                          .on_agreed = on_agreed,
                                          .on_cancel = give_up,
                                          .on_gone = on_gone};
    static const plw_behaviour behaviour = {.receive = take_input, .destroy = destroy};
    static const plw_action actions[] = {{"call", call_action}, {0}};
    static const plw_dialect dialect = {.actions = actions, .tell = tell};
    plw_config config = script_config();
    script_begin(
        plw_driver_attach(plw_core_new(sizeof(tiny), &behaviour, &config, 200, NULL), &dialect));
    peer = &((tiny *)machine)->peer;
    plw_rpc_init(peer, machine, &handlers, is_host);
    plw_rpc_open(peer, 1);
    pass(0);
}

static void begin_ready(void) {
    begin(false);
    receive_frame(1, INITIALIZE("1.10"));
    CHECK_OUTPUTS("1:bytes Content-Length: 35\r\n\r\n" RPC("'id':0,'result':1"));
    CHECK_EVENTS("{'event':'version_agreed','version':'1.2'}");
}

static void call(const char *id, plw_ms timeout) {
    char line[96];
    snprintf(line, sizeof line, "{'id':%s,'action':'call','method':'m','timeout_ms':%d}", id,
             timeout ? (int)timeout : INT32_MAX);
    act(line);
}

static void a_frame_may_be_cut_anywhere(void) {
    static const char text[] = "content-type: a\r\nCONTENT-LENGTH:\t42 \r\nX-Content-Length: 1\r\n"
                               "\r\n" RPC("'id':'x','method':'now'") " ";
    begin_ready();
    for (size_t cut = 0; cut < sizeof text - 1; cut++) {
        char first[sizeof text] = "";
        memcpy(first, text, cut);
        receive(PLW_INPUT_BYTES, 1, first);
        receive(PLW_INPUT_BYTES, 1, text + cut);
        CHECK_OUTPUTS("1:bytes Content-Length: 37\r\n\r\n" RPC("'id':'x','result':1"));
    }
}

static void noise_costs_one_error_and_no_frame(void) {
    const char *noises[] = {"hello\nworld\n",
                            "no line end",
                            "\r\n",
                            "Content-Length: -1\r\n\r\n{}",
                            "Content-Type: a\r\n\r\n{}",
                            "Content-Length: 7\r\n",
                            repeated("x", "", "", 1010).data,
                            repeated("x", "", "", 5000).data};
    begin_ready();
    for (size_t i = 0; i < COUNT(noises); i++) {
        receive(PLW_INPUT_BYTES, 1, noises[i]);
        receive_frame(1, RPC("'id':5,'method':'now'"));
        const char *error = strstr(outputs().data, "'id':null,'error':{'code':-32700");
        CU_ASSERT(error && strstr(error, "'id':5,'result':1") && !strstr(error + 20, "'error'"));
    }
}

static void a_length_past_the_limit_is_refused_at_once(void) {
    begin_ready();
    receive(PLW_INPUT_BYTES, 1, "Content-Length: 99999999999999999999999\r\n\r\n");
    CHECK_SAYS("'code':-32600,'message':'Bad frame: the message is larger");
    receive(PLW_INPUT_BYTES, 1, "{'a':\r\n\r\n1}");
    receive_frame(1, RPC("'id':5,'method':'now'"));
    CHECK_OUTPUTS("1:bytes Content-Length: 35\r\n\r\n" RPC("'id':5,'result':1"));
}

static void each_fault_gets_its_error(void) {
    static const char *const rows[][2] = {
        {"", "'id':null,'error':{'code':-32700"},
        {"{'id':1,'id':1}", "'id':null,'error':{'code':-32700"},
        {"[]", "'id':null,'error':{'code':-32600"},
        {RPC("'id':3"), "'id':null,'error':{'code':-32600"},
        {RPC("'id':{},'method':'now'"), "'id':null,'error':{'code':-32600"},
        {"{'jsonrpc':'1.0','id':3,'method':'now'}", "'data':{'pointer':'/jsonrpc'}"},
        {RPC("'id':9007199254740993,'method':'x'"), "9007199254740993,'error':{'code':-32601"},
        {INITIALIZE("1.0"), "'id':0,'error':{'code':-32600"}};
    begin_ready();
    for (size_t i = 0; i < COUNT(rows); i++) {
        receive_frame(1, rows[i][0]);
        CHECK_SAYS(rows[i][1]);
    }
    receive_frame(1, RPC("'method':'x'"));
    receive_frame(1, RPC("'id':null,'error':{'code':-32700,'message':''}"));
    receive_frame(1, RPC("'id':77,'result':1"));
    CHECK_OUTPUTS("");
}

static void nothing_is_served_until_the_versions_agree(void) {
    begin(false);
    receive_frame(1, RPC("'id':1,'method':'now'"));
    CHECK_SAYS("-32002");
    receive_frame(1, INITIALIZE("1"));
    CHECK_SAYS("'pointer':'/params/protocolVersion'");
    receive_frame(1, INITIALIZE("10.0"));
    CHECK_SAYS("update the plugin','data':{'protocolVersion':'1.2'}");
    receive_frame(1, INITIALIZE("1.0"));
    CHECK_SAYS("-32010");
}

static void a_cancelled_request_is_answered_once(void) {
    begin_ready();
    receive_frame(1, RPC("'id':'a','method':'later'"));
    receive_frame(1, RPC("'method':'$/cancelRequest','params':{'id':'b'}"));
    CHECK_OUTPUTS("");
    receive_frame(1, RPC("'method':'$/cancelRequest','params':{'id':'\\u0061'}"));
    CHECK_SAYS("'id':'a','error':{'code':-32800");
    plw_rpc_respond(peer, held, PLW_STR("1"));
    CHECK_OUTPUTS("");
}

static void calls_end_in_every_way(void) {
    begin_ready();
    call("11", 0);
    call("12", 0);
    call("13", 100);
    call("14", 0);
    outputs();
    receive_frame(1, RPC("'id':'2','result':0"));
    receive_frame(1, RPC("'id':2,'result':null"));
    receive_frame(1, RPC("'id':1,'error':{'code':'x','message':''}"));
    CHECK_EVENTS(
        "{'id':12,'ok':true,'result':null} | {'id':11,'ok':true,'failure':{'kind':'invalid'"
        ",'message':'Invalid response at /error/code: expected an integer'}}");
    pass(100);
    CHECK_SAYS("'method':'$/cancelRequest','params':{'id':3}");
    CU_ASSERT_PTR_NOT_NULL(strstr(events().data, "13,'ok':true,'failure':{'kind':'timeout'"));
    receive(PLW_INPUT_CLOSED, 1, "");
    CHECK_EVENTS("{'id':14,'ok':true,'failure':{'kind':'gone','message':'the other side has gone'}}"
                 " | task 0 gone");
}

static void a_host_learns_which_side_to_update(void) {
    static const char *const rows[][2] = {
        {RPC("'id':1,'result':{'protocolVersion':'2.0'}"), "update the host"},
        {RPC("'id':1,'error':{'code':-32010,'message':'','data':{'protocolVersion':'0.9'}}"),
         "update the plugin"},
        {RPC("'id':1,'result':{'protocolVersion':'one'}"), "at /result/protocolVersion"},
        {RPC("'id':1,'result':{'protocolVersion':'1.1.7'}"), "'version':'1.1'"}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        begin(true);
        call("0", 0);
        receive_frame(1, rows[i][0]);
        CU_ASSERT_PTR_NOT_NULL(strstr(events().data, rows[i][1]));
        CU_ASSERT_EQUAL(peer->state == RPC_READY, i == 3);
    }
}

static void a_handler_may_close_the_peer(void) {
    begin_ready();
    receive(PLW_INPUT_BYTES, 1, "Content-Length: 41\r\n\r\n{'jsonrpc':'2.0',");
    receive(PLW_INPUT_BYTES, 1, "'id':1,'method':'leave'}noise\n");
    CHECK_OUTPUTS("1:close");
    script_begin(NULL);
}

static void a_line_of_a_head_has_1024_bytes_with_its_end(void) {
    begin_ready();
    for (size_t size = 1024; size <= 1025; size++) {
        receive(PLW_INPUT_BYTES, 1, repeated("X", ": a\r\n", "", size - strlen(": a\r\n")).data);
        receive_frame(1, RPC("'id':5,'method':'now'"));
        const char *said = outputs().data;
        const char *refusal =
            strstr(said, "-32700,'message':'Bad frame: a line outside a message is too long");
        CU_ASSERT_EQUAL(refusal != NULL, size == 1025);
        CU_ASSERT_PTR_NOT_NULL(strstr(said, "'id':5,'result':1"));
    }
}

CU_TestInfo tests[] = {TEST(a_line_of_a_head_has_1024_bytes_with_its_end),
                       TEST(a_frame_may_be_cut_anywhere),
                       TEST(noise_costs_one_error_and_no_frame),
                       TEST(a_length_past_the_limit_is_refused_at_once),
                       TEST(each_fault_gets_its_error),
                       TEST(nothing_is_served_until_the_versions_agree),
                       TEST(a_cancelled_request_is_answered_once),
                       TEST(calls_end_in_every_way),
                       TEST(a_host_learns_which_side_to_update),
                       TEST(a_handler_may_close_the_peer),
                       CU_TEST_INFO_NULL};
