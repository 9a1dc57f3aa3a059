#include "program/child.h"

#include <signal.h>
#include <unistd.h>

#define TERMINATION_MS 3000

static void on_closed(uv_handle_t *handle) {
    ((plw_child *)handle->data)->open_handles--;
}

static void close_handles(plw_child *child) {
    uv_close((uv_handle_t *)&child->process, on_closed);
    uv_close((uv_handle_t *)&child->timer, on_closed);
}

static void kill_group(uv_timer_t *timer) {
    uv_kill(-((plw_child *)timer->data)->process.pid, SIGKILL);
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal_number) {
    plw_child *child = process->data;
    if (uv_is_active((uv_handle_t *)&child->timer))
        kill_group(&child->timer);
    child->running = false;
    close_handles(child);
    child->on_exit(child->user, (int)status, signal_number);
}

int plw_child_start(plw_child *child, uv_loop_t *loop, char **arguments, const char *folder) {
    uv_stdio_container_t streams[] = {{.flags = UV_IGNORE},
                                      {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO},
                                      {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO}};
    uv_process_options_t options = {.exit_cb = on_process_exit,
                                    .file = arguments[0],
                                    .args = arguments,
                                    .cwd = folder,
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = 3,
                                    .stdio = streams};
    if (child->open_handles)
        return UV_EBUSY;
    uv_timer_init(loop, &child->timer);
    int status = uv_spawn(loop, &child->process, &options);
    child->process.data = child->timer.data = child;
    child->open_handles = 2;
    child->running = status == 0;
    if (status != 0)
        close_handles(child);
    return status;
}

void plw_child_stop(plw_child *child) {
    if (!child->running || uv_is_active((uv_handle_t *)&child->timer))
        return;
    uv_kill(-child->process.pid, SIGTERM);
    uv_timer_start(&child->timer, kill_group, TERMINATION_MS, 0);
}
