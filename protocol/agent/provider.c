/* A workspace's connection to an OpenCode server.
 *
 * It subscribes first and reads the state afterwards. The events that come meanwhile wait, and are
 * then played over that state, so nothing falls between the two and no answer undoes an event. */
#include "agent/adapter.h"

#include "common/target.h"

#define FIRST_PAUSE_MS 500
#define LONGEST_PAUSE_MS 2000

#define CONNECTION_FAILED AGENT_V1_ERROR_CODE_CONNECTION_FAILED

static void publish(agent_workspace *workspace, agent_v1_status status) {
    adapter *self = workspace->adapter;
    agent_v1_status_params changed = {.workspace = workspace->path, .status = status};
    if (status == workspace->provider.status)
        return;
    workspace->provider.status = status;
    plw_rpc_notify(&self->host, "statusChanged",
                   PLW_JSON(&self->core, agent_v1_status_params, &changed));
}

static void publish_activity(agent_workspace *workspace) {
    publish(workspace, plw_activity_is_busy(&workspace->provider.activity) ? AGENT_V1_STATUS_BUSY
                                                                           : AGENT_V1_STATUS_IDLE);
}

static void hang_up(agent_workspace *workspace, provider_step next) {
    agent_provider *provider = &workspace->provider;
    plw_core_hang_up(&workspace->adapter->core, &provider->stream, 0);
    plw_core_hang_up(&workspace->adapter->core, &provider->query, 0);
    plw_timer_cancel(&workspace->adapter->core.timers, &provider->timer);
    plw_event_stream_clear(&provider->events);
    provider->step = next;
}

void plw_provider_end(agent_workspace *workspace) {
    agent_provider *provider = &workspace->provider;
    hang_up(workspace, PROVIDER_OFF);
    provider->is_connected = false;
    publish(workspace, AGENT_V1_STATUS_NONE);
    plw_waiters_fail(workspace->adapter, &provider->connects, CONNECTION_FAILED,
                     PLW_STR("it was disconnected meanwhile"));
}

/* The status stands until an attempt to get the stream back has failed. */
static void lose(agent_workspace *workspace, const char *what) {
    adapter *self = workspace->adapter;
    agent_provider *provider = &workspace->provider;
    bool was_live = provider->step == PROVIDER_LIVE;
    plw_str why = plw_core_format(&self->core, "%s on port %u %s",
                                  was_live               ? "the event stream"
                                  : provider->asked.data ? provider->asked.data
                                                         : "the server",
                                  provider->port, what);
    if (was_live || provider->connects)
        plw_core_log(&self->core, "%s", why.data);
    hang_up(workspace, provider->is_connected ? PROVIDER_PAUSED : PROVIDER_OFF);
    if (!was_live)
        publish(workspace, AGENT_V1_STATUS_NONE);
    plw_waiters_fail(self, &provider->connects, CONNECTION_FAILED, why);
    if (provider->is_connected)
        plw_core_after(&self->core, &provider->timer,
                       plw_backoff_next(&provider->backoff, &self->core));
}

static plw_link open_link(agent_workspace *workspace, unsigned major, const char *target,
                          const char *body, bool streamed) {
    agent_provider *provider = &workspace->provider;
    plw_agent_keep(&workspace->adapter->core, &provider->asked,
                   plw_target_path(plw_str_from(target)));
    return plw_adapter_request(workspace->adapter, provider->port, major, target, body, streamed);
}

void plw_provider_ask(agent_workspace *workspace, const char *target, const char *body) {
    agent_provider *provider = &workspace->provider;
    provider->query = open_link(workspace, provider->api->major, target, body, false);
}

static void greet(agent_workspace *workspace) {
    unsigned major;
    const char *target = plw_greeting_target(&workspace->provider.greeting, &major);
    workspace->provider.query = open_link(workspace, major, target, NULL, false);
}

static void allow_time(agent_workspace *workspace) {
    plw_machine *core = &workspace->adapter->core;
    plw_core_after(core, &workspace->provider.timer,
                   plw_core_scaled(core, AGENT_V1_CONNECT_TIMEOUT_MS));
}

static void attempt(agent_workspace *workspace) {
    workspace->provider.step = PROVIDER_GREETING;
    workspace->provider.greeting = (greeting){0};
    greet(workspace);
    allow_time(workspace);
}

static void on_timer(void *owner) {
    agent_workspace *workspace = owner;
    if (workspace->provider.step == PROVIDER_PAUSED)
        attempt(workspace);
    else
        lose(workspace, "did not answer in time");
}

void plw_provider_init(agent_workspace *workspace) {
    workspace->provider =
        (agent_provider){.status = AGENT_V1_STATUS_NONE,
                         .activity = {.core = &workspace->adapter->core},
                         .backoff = {.first = FIRST_PAUSE_MS, .longest = LONGEST_PAUSE_MS},
                         .timer = {.fire = on_timer, .owner = workspace}};
}

static void play_events(agent_workspace *workspace) {
    plw_machine *core = &workspace->adapter->core;
    agent_provider *provider = &workspace->provider;
    plw_arena arena;
    plw_arena_init(&arena);
    arena.max_size = core->config.max_message;
    for (plw_str data; plw_event_stream_next(&provider->events, &data); plw_arena_reset(&arena)) {
        plw_value event;
        if (!plw_core_succeeds(core, plw_value_decode(&event, data, &arena, NULL)))
            continue;
        plw_str deleted = plw_activity_take_event(&provider->activity, &event);
        if (deleted.size && plw_str_equal(deleted, provider->session))
            plw_agent_release(&provider->session);
        if (provider->step == PROVIDER_LIVE)
            publish_activity(workspace);
    }
    plw_arena_free(&arena);
}

static void go_live(agent_workspace *workspace) {
    agent_provider *provider = &workspace->provider;
    provider->step = PROVIDER_LIVE;
    provider->is_connected = true;
    provider->backoff.attempts = 0;
    publish_activity(workspace);
    plw_waiters_respond(workspace->adapter, &provider->connects, PLW_STR("{}"));
}

/* Once the state has been read: after each answer, and after each piece of the stream. */
static void go_on(agent_workspace *workspace) {
    agent_provider *provider = &workspace->provider;
    play_events(workspace);
    if (provider->query)
        return;
    if (!plw_catch_up_look_up(workspace)) {
        plw_timer_cancel(&workspace->adapter->core.timers, &provider->timer);
        go_live(workspace);
    } else if (provider->step == PROVIDER_LIVE) {
        publish_activity(workspace);
        allow_time(workspace);
    }
}

static void refuse_status(agent_workspace *workspace, unsigned status) {
    lose(workspace,
         plw_core_format(&workspace->adapter->core, "answered with status %u", status).data);
}

static void take_greeting(agent_workspace *workspace, const plw_input *input) {
    plw_machine *core = &workspace->adapter->core;
    agent_provider *provider = &workspace->provider;
    plw_str why;
    greeting_result result = plw_greeting_take(&provider->greeting, core, input, &why);
    if (result == GREETING_KNOWN) {
        provider->api = provider->greeting.api;
        provider->step = PROVIDER_SUBSCRIBING;
        provider->stream =
            open_link(workspace, provider->api->major, provider->api->events, NULL, true);
    } else if (result == GREETING_GOES_ON) {
        greet(workspace);
    } else if (result == GREETING_REFUSED) {
        plw_agent_keep(core, &provider->asked, PLW_STR("the server"));
        lose(workspace, why.data);
    } else {
        refuse_status(workspace, input->code);
    }
}

static void take_answer(agent_workspace *workspace, const plw_input *input) {
    bool succeeded = input->kind == PLW_INPUT_RESPONSE && input->code / 100 == 2;
    plw_value body;
    if (!succeeded ||
        plw_value_decode(&body, input->data, &workspace->adapter->core.scratch, NULL) != PLW_OK)
        body = (plw_value){.kind = PLW_NULL};
    /* The routes below /api wrap what they give. */
    const plw_value *data = plw_agent_member(&body, "data");
    if (!plw_catch_up_take(workspace, input->code, data ? data : &body)) {
        if (succeeded)
            lose(workspace, "did not answer as OpenCode does");
        else
            refuse_status(workspace, input->code);
    } else if (workspace->provider.step >= PROVIDER_DOUBTS) {
        go_on(workspace);
    }
}

static void take_bytes(agent_workspace *workspace, plw_str bytes) {
    plw_machine *core = &workspace->adapter->core;
    agent_provider *provider = &workspace->provider;
    if (!plw_core_succeeds(
            core, plw_event_stream_add(&provider->events, bytes, core->config.max_message)))
        lose(workspace, "sent more than the size limit");
    else if (provider->step >= PROVIDER_DOUBTS)
        go_on(workspace);
    /* The response's head can come before the server has subscribed us. Its first event cannot. */
    else if (provider->step == PROVIDER_SUBSCRIBING)
        plw_catch_up_begin(workspace);
}

void plw_provider_receive(agent_workspace *workspace, const plw_input *input) {
    agent_provider *provider = &workspace->provider;
    bool is_query = input->link == provider->query;
    if (is_query)
        plw_core_hang_up(&workspace->adapter->core, &provider->query, 0);
    /* A look-up may fail alone, as when its answer is past the size limit. */
    if (input->kind == PLW_INPUT_CLOSED && !(is_query && provider->step >= PROVIDER_DOUBTS))
        lose(workspace, provider->step == PROVIDER_LIVE ? "has ended" : "cannot be reached");
    else if (is_query && provider->step == PROVIDER_GREETING)
        take_greeting(workspace, input);
    else if (is_query)
        take_answer(workspace, input);
    else if (input->kind == PLW_INPUT_BYTES)
        take_bytes(workspace, input->data);
    else if (input->code / 100 != 2)
        refuse_status(workspace, input->code);
}

plw_status plw_provider_connect(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    adapter *self = plw_adapter_of(peer);
    RPC_READ(agent_v1_connect, asked);
    agent_workspace *workspace =
        plw_adapter_need(self, asked.params.workspace, message->ticket, CONNECTION_FAILED);
    if (!workspace)
        return PLW_OK;
    agent_provider *provider = &workspace->provider;
    if (provider->port != asked.params.port) {
        plw_provider_end(workspace);
        plw_activity_clear(&provider->activity);
    }
    provider->port = (unsigned)asked.params.port;
    plw_waiters_add(self, &provider->connects, message->ticket);
    if (provider->step == PROVIDER_LIVE)
        plw_waiters_respond(self, &provider->connects, PLW_STR("{}"));
    else if (provider->step == PROVIDER_OFF || provider->step == PROVIDER_PAUSED)
        attempt(workspace);
    return PLW_OK;
}

bool plw_provider_cancel(agent_workspace *workspace, rpc_ticket ticket) {
    agent_provider *provider = &workspace->provider;
    if (!plw_waiters_remove(&provider->connects, ticket))
        return false;
    if (!provider->connects && !provider->is_connected)
        plw_provider_end(workspace);
    return true;
}

plw_status plw_provider_disconnect(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(agent_v1_disconnect, asked);
    agent_workspace *found = plw_adapter_find(plw_adapter_of(peer), asked.params.workspace);
    if (found)
        plw_provider_end(found);
    plw_rpc_respond(peer, message->ticket, PLW_STR("{}"));
    return PLW_OK;
}

/* NULL unless it is connected. */
static const agent_provider *provider_of(rpc_peer *peer, plw_str path) {
    const agent_workspace *found = plw_adapter_find(plw_adapter_of(peer), path);
    return found && found->provider.is_connected ? &found->provider : NULL;
}

plw_status plw_provider_get_status(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(agent_v1_get_status, asked);
    const agent_provider *provider = provider_of(peer, asked.params.workspace);
    agent_v1_status_result told = {.status = provider ? provider->status : AGENT_V1_STATUS_NONE};
    RPC_RESPOND(agent_v1_status_result, &told);
    return PLW_OK;
}

plw_status plw_provider_get_session(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    agent_v1_session_result told = {0};
    RPC_READ(agent_v1_get_session, asked);
    const agent_provider *provider = provider_of(peer, asked.params.workspace);
    if (provider && provider->session.data)
        told = (agent_v1_session_result){
            .has_session = true,
            .session = {.port = provider->port, .sessionId = provider->session}};
    RPC_RESPOND(agent_v1_session_result, &told);
    return PLW_OK;
}

plw_status plw_provider_get_variables(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    adapter *self = plw_adapter_of(peer);
    agent_v1_variables_member variables[6];
    size_t count = 0;
    plw_raw result;
    RPC_READ(agent_v1_get_environment_variables, asked);
    const agent_provider *provider = provider_of(peer, asked.params.workspace);
    if (provider)
        variables[count++] = (agent_v1_variables_member){
            .name = PLW_STR("OPENCODE_PORT"),
            .value = plw_core_format(&self->core, "%u", provider->port)};
    if (provider && provider->session.data)
        variables[count++] = (agent_v1_variables_member){.name = PLW_STR("OPENCODE_SESSION_ID"),
                                                         .value = provider->session};
    if (provider) {
        variables[count++] = (agent_v1_variables_member){
            .name = PLW_STR("OPENCODE_MAJOR"),
            .value = plw_core_format(&self->core, "%u", provider->api->major)};
        count += plw_login_variables(self, provider->port, provider->api->major, variables + count);
    }
    if (provider && self->binary.data)
        variables[count++] =
            (agent_v1_variables_member){.name = PLW_STR("OPENCODE_BINARY"), .value = self->binary};
    agent_v1_terminal_environment told = {.variables.extra = {variables, count}};
    if (agent_v1_terminal_environment_encode(&result, &told, &self->core.scratch, NULL) == PLW_OK)
        plw_rpc_respond(peer, message->ticket, result);
    else
        plw_adapter_fail(self, message->ticket, CONNECTION_FAILED,
                         PLW_STR("the server's session id cannot be a variable"));
    return PLW_OK;
}
