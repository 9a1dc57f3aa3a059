/* The editor that the host starts, and tells its port. */
#include "server.h"

#include "driver_v1.h"

#include <stdio.h>
#include <string.h>

static void on_editor_end(void *user, int status, int signal_number) {
    server *self = user;
    plw_program_log(&self->program, "the editor %s",
                    plw_child_describe(status, signal_number).text);
    self->editor = NULL;
    /* Without a port, the editor was the only reason to stay. */
    self->failed |= !self->port && !self->stopping && (status || signal_number);
    if (self->stopping || !self->port)
        plw_program_stop(self);
}

int server_start_editor(server *self, char **command) {
    const char *workspace = plw_variable("PLUGWIRE_WORKSPACE");
    char port[16];
    snprintf(port, sizeof port, "%d", self->port);
    /* Inherited values would lead the plugins to another host or folder, or to our own driver. */
    uv_os_unsetenv(self->profile->port_variable);
    uv_os_unsetenv(DRIVER_V1_PORT_ENV);
    if (workspace && (workspace[0] != '/' || strcmp(workspace, self->root) != 0))
        uv_os_unsetenv("PLUGWIRE_WORKSPACE");
    if (self->port)
        uv_os_setenv(self->profile->port_variable, port);
    return plw_child_start(&self->editor, self->program.loop,
                           &(plw_child_options){command, self->root, on_editor_end, .user = self});
}

plw_status server_start_editor_action(plw_order *order) {
    server *self = order->owner;
    driver_v1_start_editor asked;
    if (driver_v1_start_editor_decode(&asked, order->line, order->arena, order->err) != PLW_OK)
        return order->err->code;
    if (self->stopping || self->editor)
        return plw_error_set(order->err, PLW_ERR_STATE,
                             self->stopping ? "the host is shutting down"
                                            : "an editor is running already");
    char **command = plw_arena_alloc(order->arena, (asked.command.count + 1) * sizeof *command);
    if (!command)
        return plw_error_set(order->err, PLW_ERR_MEMORY, "out of memory");
    for (size_t i = 0; i < asked.command.count; i++)
        command[i] = (char *)asked.command.items[i].data;
    command[asked.command.count] = NULL;
    int status = server_start_editor(self, command);
    if (status != 0)
        return plw_error_set(order->err, PLW_ERR_STATE, uv_strerror(status));
    return PLW_OK;
}

void server_stop(void *self) {
    server *stopped = self;
    stopped->stopping = true;
    if (stopped->editor)
        plw_child_stop(stopped->editor);
    else
        plw_program_stop(stopped);
}
