/* Whoever reaches an OpenCode server can run commands as its user, so each server has a password.
 * It is the host's if that gives one, else the adapter's user's, else random. */
#include "agent/adapter.h"

#include "common/base64.h"

#include <string.h>

#define USUAL_USER "opencode"
#define RANDOM_BYTES 24

/* Version 1 reads the first two. Version 2 prefers the third, and has only the usual user. */
static const plw_str user_name = PLW_STR_INIT("OPENCODE_SERVER_USERNAME");
static const plw_str password_names[] = {PLW_STR_INIT("OPENCODE_SERVER_PASSWORD"),
                                         PLW_STR_INIT("OPENCODE_PASSWORD")};

void plw_login_clear(agent_login *login) {
    plw_agent_release(&login->user);
    plw_agent_release(&login->password);
}

void plw_login_read(adapter *self, const char *credentials) {
    size_t size = strcspn(credentials, ":");
    plw_agent_keep(&self->core, &self->login.user, (plw_str){credentials, size});
    if (credentials[size])
        plw_agent_keep(&self->core, &self->login.password, plw_str_from(credentials + size + 1));
}

static plw_str value_of(const agent_v1_variables *variables, plw_str name) {
    for (size_t i = 0; i < variables->extra.count; i++)
        if (plw_str_equal(variables->extra.items[i].name, name))
            return variables->extra.items[i].value;
    return (plw_str){0};
}

static bool choose(agent_workspace *workspace, const agent_v1_variables *given) {
    adapter *self = workspace->adapter;
    char bytes[RANDOM_BYTES];
    plw_str user = plw_agent_either(value_of(given, user_name), self->login.user);
    plw_str password = plw_agent_either(
        plw_agent_either(value_of(given, password_names[0]), value_of(given, password_names[1])),
        self->login.password);
    if (!password.size) {
        self->core.config.random(bytes, sizeof bytes);
        if (plw_base64_encode(&password, (plw_str){bytes, sizeof bytes}, &self->core.scratch) !=
            PLW_OK)
            return false;
    }
    return plw_agent_keep(&self->core, &workspace->server.login.user, user) &&
           plw_agent_keep(&self->core, &workspace->server.login.password, password);
}

bool plw_login_prepare(agent_workspace *workspace, agent_v1_variables *environment) {
    plw_arena *scratch = &workspace->adapter->core.scratch;
    const agent_server *server = &workspace->server;
    agent_v1_variables given = {0};
    if (server->environment.data &&
        agent_v1_variables_decode(&given, server->environment, scratch, NULL) != PLW_OK)
        return false;
    /* Terminals keep the port and the password through a restart. */
    if (!server->port && !choose(workspace, &given))
        return false;
    size_t count = given.extra.count;
    agent_v1_variables_member *all =
        plw_arena_alloc(scratch, (count + PLW_COUNT_OF(password_names)) * sizeof *all);
    if (!all)
        return false;
    if (count)
        memcpy(all, given.extra.items, count * sizeof *all);
    for (size_t i = 0; server->login.password.size && i < PLW_COUNT_OF(password_names); i++)
        if (!value_of(&given, password_names[i]).data)
            all[count++] = (agent_v1_variables_member){
                .name = password_names[i],
                .value = plw_core_copy(&workspace->adapter->core, server->login.password)};
    *environment = (agent_v1_variables){.extra = {all, count}};
    /* Our user's password need not be UTF-8. */
    return !server->login.password.size || plw_utf8_valid(server->login.password);
}

/* A server that we did not start never learns another's password. */
static agent_login login_for(const adapter *self, unsigned port, unsigned major) {
    agent_login login = self->login;
    for (const agent_workspace *each = self->workspaces; each; each = each->next)
        if (plw_server_has_process(&each->server) && each->server.port == port)
            login = each->server.login;
    if (major == 2 || !login.user.size)
        login.user = PLW_STR(USUAL_USER);
    return login;
}

plw_str plw_login_header(adapter *self, unsigned port, unsigned major) {
    plw_machine *core = &self->core;
    agent_login login = login_for(self, port, major);
    plw_str encoded;
    if (!login.password.size)
        return PLW_STR("");
    plw_str pair = plw_core_format(core, "%s:%s", login.user.data, login.password.data);
    if (plw_base64_encode(&encoded, pair, &core->scratch) == PLW_OK)
        return plw_core_format(core, "Authorization: Basic %.*s\r\n", (int)encoded.size,
                               encoded.data);
    core->exhausted = true;
    return PLW_STR("");
}

size_t plw_login_variables(const adapter *self, unsigned port, unsigned major,
                           agent_v1_variables_member out[2]) {
    agent_login login = login_for(self, port, major);
    out[0] =
        (agent_v1_variables_member){.name = password_names[major == 2], .value = login.password};
    out[1] = (agent_v1_variables_member){.name = user_name, .value = login.user};
    return !login.password.size ? 0 : major == 2 ? 1 : 2;
}
