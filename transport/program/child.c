#include "program/child.h"

#include "program/tether.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TERMINATION_MS 3000
/* Nothing announces that a group has become empty, so we look. */
#define LOOK_MS 200

struct plw_child {
    plw_child_options options;
    plw_loop *loop; /* Of its link. */
    plw_tether *tether;
    uv_process_t process;
    uv_timer_t timer;
    int open_handles;
    plw_ms stop_time;
    plw_ms kill_time;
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
    plw_tether_free(child->tether);
    /* uv_spawn makes a handle of it even when it fails. */
    if (child->process.loop) {
        child->open_handles++;
        uv_close((uv_handle_t *)&child->process, on_closed);
    }
    uv_close((uv_handle_t *)&child->timer, on_closed);
}

static void look(uv_timer_t *timer) {
    plw_child *child = timer->data;
    if (uv_now(timer->loop) >= child->stop_time)
        plw_child_stop(child);
    bool overdue = uv_now(timer->loop) >= child->kill_time;
    bool empty = uv_kill(-child->process.pid, overdue ? SIGKILL : 0) != 0;
    if (!child->exited || !(empty || overdue))
        return;
    if (child->options.link)
        plw_stream_cut(child->loop, child->options.link);
    close_handles(child);
    child->options.on_end(child->options.user, child->status, child->signal_number);
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal_number) {
    plw_child *child = process->data;
    child->exited = true;
    child->status = (int)status;
    child->signal_number = signal_number;
    if (child->options.solitary)
        plw_child_stop(child);
    uv_timer_start(&child->timer, look, 0, LOOK_MS);
    if (child->options.solitary && child->options.link)
        plw_stream_cut(child->loop, child->options.link);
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

static void do_nothing(int number) {
    (void)number;
}

/* libuv passes on what whoever started us has left open, and the ignoring of real-time signals. */
static int hand_nothing_down(void) {
#if defined(SIGRTMIN)
    struct sigaction action;
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaction(number, &(struct sigaction){.sa_handler = do_nothing}, NULL);
#endif
    DIR *open_ones = opendir("/dev/fd");
    if (!open_ones)
        return uv_translate_sys_error(errno);
    for (const struct dirent *each; (each = readdir(open_ones));) {
        long descriptor = strtol(each->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO)
            fcntl((int)descriptor, F_SETFD, FD_CLOEXEC);
    }
    closedir(open_ones);
    return 0;
}

static int spawn(plw_child *child, const int *descriptors) {
    char path[PATH_MAX];
    const plw_child_options *options = &child->options;
    uv_loop_t *loop = child->timer.loop;
    uv_stdio_container_t streams[PLW_CHILD_MOST_DESCRIPTORS];
    size_t count = options->descriptor_count > 3 ? options->descriptor_count : 3;
    for (size_t i = 0; i < count; i++) {
        int given = descriptors[i] < 0 && (i == 1 || i == 2) ? STDERR_FILENO : descriptors[i];
        streams[i] = (uv_stdio_container_t){.flags = given < 0 ? UV_IGNORE : UV_INHERIT_FD,
                                            .data.fd = given};
    }
    uv_process_options_t spawning = {.exit_cb = on_process_exit,
                                     .file = locate(options->arguments[0], path, sizeof path),
                                     .args = options->arguments,
                                     .env = options->environment,
                                     .cwd = options->folder,
                                     .flags = UV_PROCESS_DETACHED,
                                     .stdio_count = (int)count,
                                     .stdio = streams};
    int status = hand_nothing_down();
    if (status != 0)
        return status;
    if (!options->tethered)
        return uv_spawn(loop, &child->process, &spawning);
    status = plw_executable_check(spawning.file);
    if (status == 0)
        status = plw_tether_new(&child->tether, loop);
    return status == 0 ? plw_tether_spawn(child->tether, &child->process, spawning) : status;
}

/* On success `ours` holds the ends to read and to write. */
static int spawn_piped(plw_child *child, int *descriptors, int ours[2]) {
    int input[2];
    int output[2];
    int status = uv_pipe(input, 0, 0);
    if (status != 0)
        return status;
    if ((status = uv_pipe(output, 0, 0)) == 0) {
        descriptors[STDIN_FILENO] = input[0];
        descriptors[STDOUT_FILENO] = output[1];
        ours[0] = output[0];
        ours[1] = input[1];
        status = spawn(child, descriptors);
        close(output[1]);
        if (status != 0)
            close(output[0]);
    }
    close(input[0]);
    if (status != 0)
        close(input[1]);
    return status;
}

static int start(plw_child **out, uv_loop_t *uv, plw_loop *loop, const plw_child_options *options) {
    int descriptors[PLW_CHILD_MOST_DESCRIPTORS];
    int ours[2] = {-1, -1};
    if (options->descriptor_count > PLW_CHILD_MOST_DESCRIPTORS)
        return UV_EINVAL;
    for (size_t i = 0; i < PLW_CHILD_MOST_DESCRIPTORS; i++)
        descriptors[i] = i < options->descriptor_count ? options->descriptors[i] : -1;
    plw_child *child = malloc(sizeof *child);
    if (!child)
        return UV_ENOMEM;
    *child = (plw_child){.options = *options,
                         .loop = loop,
                         .open_handles = 1,
                         .stop_time = PLW_NEVER,
                         .kill_time = PLW_NEVER};
    uv_timer_init(uv, &child->timer);
    int status = options->link ? spawn_piped(child, descriptors, ours) : spawn(child, descriptors);
    child->process.data = child->timer.data = child;
    if (status != 0) {
        close_handles(child);
        return status;
    }
    *out = child;
    if (options->link)
        plw_stream_attach(loop, options->link, ours[0], ours[1]);
    return 0;
}

int plw_child_start(plw_child **out, plw_loop *loop, const plw_child_options *options) {
    return start(out, plw_loop_uv(loop), loop, options);
}

static void note_success(void *has_succeeded, int status, int signal_number) {
    *(bool *)has_succeeded = status == 0 && signal_number == 0;
}

bool plw_child_succeeds(char **arguments, char **environment) {
    bool has_succeeded = false;
    plw_child *child;
    uv_loop_t loop;
    if (uv_loop_init(&loop) != 0)
        return false;
    start(&child, &loop, NULL,
          &(plw_child_options){arguments, NULL, note_success, &has_succeeded,
                               .environment = environment});
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    return has_succeeded;
}

plw_child_ending plw_child_describe(int status, int signal_number) {
    plw_child_ending ending;
    snprintf(ending.text, sizeof ending.text,
             signal_number ? "was ended by signal %d" : "exited with code %d",
             signal_number ? signal_number : status);
    return ending;
}

int plw_child_pid(const plw_child *child) {
    return child->process.pid;
}

static void keep_looking(plw_child *child) {
    if (!uv_is_active((uv_handle_t *)&child->timer))
        uv_timer_start(&child->timer, look, LOOK_MS, LOOK_MS);
}

void plw_child_stop(plw_child *child) {
    if (child->kill_time != PLW_NEVER)
        return;
    child->kill_time = uv_now(child->timer.loop) + TERMINATION_MS;
    uv_kill(-child->process.pid, SIGTERM);
    keep_looking(child);
}

void plw_child_stop_after(plw_child *child, plw_ms grace) {
    if (child->stop_time == PLW_NEVER)
        child->stop_time = uv_now(child->timer.loop) + grace;
    keep_looking(child);
}

void plw_child_kill(plw_child *child) {
    child->kill_time = 0;
    uv_kill(-child->process.pid, SIGKILL);
    keep_looking(child);
}
