#include "program/child.h"

#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TERMINATION_MS 3000
/* Nothing announces that a group has become empty, so we look. */
#define LOOK_MS 200

struct plw_child {
    plw_child_options options;
    uv_process_t process;
    uv_timer_t timer;
    int open_handles;
    uint64_t kill_time; /* 0 until it is being stopped. */
    bool exited;
    int status;
    int signal_number;
};

static void on_closed(uv_handle_t *handle) {
    plw_child *child = handle->data;
    if (--child->open_handles == 0)
        free(child);
}

static void close_handles(plw_child *child) {
    uv_close((uv_handle_t *)&child->process, on_closed);
    uv_close((uv_handle_t *)&child->timer, on_closed);
}

static void look(uv_timer_t *timer) {
    plw_child *child = timer->data;
    bool overdue = child->kill_time && uv_now(timer->loop) >= child->kill_time;
    bool empty = uv_kill(-child->process.pid, overdue ? SIGKILL : 0) != 0;
    if (child->exited && (empty || overdue)) {
        close_handles(child);
        child->options.on_end(child->options.user, child->status, child->signal_number);
    }
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal_number) {
    plw_child *child = process->data;
    child->exited = true;
    child->status = (int)status;
    child->signal_number = signal_number;
    uv_timer_start(&child->timer, look, 0, LOOK_MS);
}

/* The child looks for its program only after it has changed folder. */
static const char *locate(const char *program, char *path, size_t capacity) {
    size_t size = capacity;
    if (program[0] == '/' || !strchr(program, '/') || uv_cwd(path, &size) != 0)
        return program;
    return (size_t)snprintf(path + size, capacity - size, "/%s", program) < capacity - size
               ? path
               : program;
}

int plw_child_start(plw_child **out, uv_loop_t *loop, const plw_child_options *options) {
    char path[PATH_MAX];
    uv_stdio_container_t streams[] = {{.flags = UV_IGNORE},
                                      {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO},
                                      {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO}};
    uv_process_options_t spawning = {.exit_cb = on_process_exit,
                                     .file = locate(options->arguments[0], path, sizeof path),
                                     .args = options->arguments,
                                     .cwd = options->folder,
                                     .flags = UV_PROCESS_DETACHED,
                                     .stdio_count = 3,
                                     .stdio = streams};
    plw_child *child = calloc(1, sizeof *child);
    if (!child)
        return UV_ENOMEM;
    child->options = *options;
    uv_timer_init(loop, &child->timer);
    int status = uv_spawn(loop, &child->process, &spawning);
    child->process.data = child->timer.data = child;
    child->open_handles = 2;
    if (status == 0)
        *out = child;
    else
        close_handles(child);
    return status;
}

void plw_child_stop(plw_child *child) {
    if (child->kill_time)
        return;
    child->kill_time = uv_now(child->timer.loop) + TERMINATION_MS;
    uv_kill(-child->process.pid, SIGTERM);
    uv_timer_start(&child->timer, look, LOOK_MS, LOOK_MS);
}
