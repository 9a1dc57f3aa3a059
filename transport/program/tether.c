#include "program/tether.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_STREAMS 10

static const char guard_script[] = "read group || exit; read _; kill -s TERM -- -$group && "
                                   "{ sleep 1; kill -s KILL -- -$group; }";

struct plw_tether {
    uv_process_t guard;
    int pipe;
    int owners; /* Its user, and the guard's handle. */
};

static void release(plw_tether *tether) {
    if (--tether->owners > 0)
        return;
    close(tether->pipe);
    free(tether);
}

static void on_closed(uv_handle_t *handle) {
    release(handle->data);
}

static void on_guard_exit(uv_process_t *guard, int64_t status, int signal_number) {
    (void)status;
    (void)signal_number;
    uv_close((uv_handle_t *)guard, on_closed);
}

int plw_tether_new(plw_tether **out, uv_loop_t *loop) {
    int ends[2];
    plw_tether *tether = calloc(1, sizeof *tether);
    int status = tether ? uv_pipe(ends, 0, 0) : UV_ENOMEM;
    if (status != 0) {
        free(tether);
        return status;
    }
    char *arguments[] = {"sh", "-c", (char *)guard_script, "plugwire-tether", NULL};
    uv_stdio_container_t stream = {.flags = UV_INHERIT_FD, .data.fd = ends[0]};
    status = uv_spawn(loop, &tether->guard,
                      &(uv_process_options_t){.exit_cb = on_guard_exit,
                                              .file = "/bin/sh",
                                              .args = arguments,
                                              .cwd = "/",
                                              .flags = UV_PROCESS_DETACHED,
                                              .stdio_count = 1,
                                              .stdio = &stream});
    close(ends[0]);
    tether->guard.data = tether;
    tether->pipe = ends[1];
    tether->owners = status == 0 ? 2 : 1;
    if (status == 0)
        *out = tether;
    else
        uv_close((uv_handle_t *)&tether->guard, on_closed);
    return status;
}

int plw_tether_spawn(plw_tether *tether, uv_process_t *process, uv_process_options_t options) {
    uv_stdio_container_t streams[MOST_STREAMS];
    char script[64];
    size_t count = 0;
    while (options.args[count])
        count++;
    char **arguments = calloc(count + 5, sizeof *arguments);
    if (!arguments)
        return UV_ENOMEM;
    snprintf(script, sizeof script, "echo $$ >&%d; exec \"$@\" %d>&-", options.stdio_count,
             options.stdio_count);
    memcpy(arguments, (char *[]){"sh", "-c", script, "sh", (char *)options.file},
           5 * sizeof *arguments);
    memcpy(arguments + 5, options.args + 1, count * sizeof *arguments);
    memcpy(streams, options.stdio, (size_t)options.stdio_count * sizeof *streams);
    streams[options.stdio_count++] =
        (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = tether->pipe};
    options.file = "/bin/sh";
    options.args = arguments;
    options.stdio = streams;
    int status = uv_spawn(tether->guard.loop, process, &options);
    free(arguments);
    return status;
}

void plw_tether_free(plw_tether *tether) {
    if (!tether)
        return;
    if (!uv_is_closing((uv_handle_t *)&tether->guard))
        uv_process_kill(&tether->guard, SIGKILL);
    release(tether);
}

static int check_file(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, X_OK) != 0)
        return uv_translate_sys_error(errno);
    return S_ISREG(status.st_mode) ? 0 : UV_EACCES;
}

int plw_executable_check(const char *program) {
    const char *folders = getenv("PATH");
    if (strchr(program, '/'))
        return check_file(program);
    for (folders = folders ? folders : "/usr/bin:/bin"; *folders;) {
        char path[PATH_MAX];
        int size = (int)strcspn(folders, ":");
        if (snprintf(path, sizeof path, "%.*s/%s", size, folders, program) < (int)sizeof path &&
            check_file(path) == 0)
            return 0;
        folders += size + (folders[size] == ':');
    }
    return UV_ENOENT;
}
