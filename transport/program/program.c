#include "program/program.h"

#include "driver_v1.h"
#include "program/credentials.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MOST_NAMES 64
#define LONGEST_LOG_LINE 512
#define MOST_WAITING_LOG ((size_t)1 << 20)
#define MOST_WAITING_OUTPUT ((size_t)64 << 20)

void plw_program_log(const plw_program *program, const char *pattern, ...) {
    char text[LONGEST_LOG_LINE];
    va_list rest;
    va_start(rest, pattern);
    size_t size = (size_t)snprintf(text, sizeof text, "%s: ", program->arguments->program);
    plw_format_for_log(text + size, sizeof text - size, pattern, rest);
    va_end(rest);
    if (program->log)
        plw_printer_line(program->log, plw_str_from(text));
    else
        fprintf(stderr, "%s\n", text);
}

void plw_program_report(plw_program *program, plw_str line) {
    bool dropped = !program->streams_are_wire && !plw_printer_line(program->output, line);
    if (dropped && !program->dropping)
        plw_program_log(program, "standard output is not being read, so lines are being dropped");
    program->dropping = dropped;
    plw_lines_write(&program->driver, line);
}

void plw_program_log_capped(plw_program *program, const char *pattern, ...) {
    char text[LONGEST_LOG_LINE];
    va_list rest;
    va_start(rest, pattern);
    plw_format_for_log(text, sizeof text, pattern, rest);
    va_end(rest);
    plw_log_verdict verdict =
        plw_log_cap_admit(&program->log_cap, plw_str_from(text), uv_hrtime() / 1000000);
    if (verdict != PLW_LOG_DROP)
        plw_program_log(program, "%s", text);
    if (verdict == PLW_LOG_LAST)
        plw_program_log(program, "further lines like that are dropped, for up to %d s",
                        PLW_LOG_WINDOW_MS / 1000);
}

static void on_event(void *user, const plw_event *event) {
    plw_program *program = user;
    if (event->kind == PLW_EVENT_LOG) {
        plw_program_log_capped(program, "%.*s", (int)event->text.size, event->text.data);
        return;
    }
    if (event->kind != PLW_EVENT_TASK)
        plw_program_report(program, event->text);
    if (event->typed && program->part->on_event)
        program->part->on_event(program, event);
}

void plw_program_stop(void *self) {
    plw_program *program = self;
    if (program->stopping)
        return;
    program->stopping = true;
    if (program->part->stop)
        program->part->stop(program);
    else
        plw_loop_stop(program->loop);
}

static void on_line(void *user, plw_str line) {
    plw_program *program = user;
    plw_machine *machine = program->machine;
    plw_ms now = plw_loop_now(program->loop);
    plw_loop_pump(program->loop,
                  line.data
                      ? plw_driver_act(machine, program->own_actions, program, line, now)
                      : plw_driver_refuse(machine, "the line is longer than the size limit", now));
}

static void on_signal(uv_signal_t *handle, int number) {
    plw_program *program = handle->data;
    (void)number;
    program->on_signal(program);
}

/* A runner that dies must not leave its testee behind. */
static void on_driver_gone(void *user) {
    plw_program *program = user;
    program->on_signal(program);
}

static void greet_driver(plw_program *program) {
    plw_str actions[MOST_NAMES];
    plw_str events[MOST_NAMES];
    size_t action_count = 0;
    size_t event_count = 0;
    const char *name;
    for (; (name = plw_machine_action_name(program->machine, action_count)); action_count++)
        actions[action_count] = plw_str_from(name);
    for (const plw_action *own = program->own_actions; own->name; own++)
        actions[action_count++] = plw_str_from(own->name);
    for (; (name = plw_machine_event_name(program->machine, event_count)); event_count++)
        events[event_count] = plw_str_from(name);
    for (const char *const *own = program->part->events; own && *own; own++)
        events[event_count++] = plw_str_from(*own);
    if (program->own_event)
        events[event_count++] = plw_str_from(program->own_event);

    plw_arena arena;
    plw_str line;
    driver_v1_hello hello = {
        .hello = {.actions = {actions, action_count}, .events = {events, event_count}}};
    plw_arena_init(&arena);
    if (driver_v1_hello_encode(&line, &hello, &arena, NULL) == PLW_OK)
        plw_lines_write(&program->driver, line);
    plw_arena_free(&arena);
}

/* It blocks, because the driver must be greeted before anything is said on the wire. */
static int join_driver(plw_program *program, const char *port_text) {
    struct sockaddr_in address;
    uint64_t port;
    if (!plw_read_count(port_text, 1, 65535, &port))
        return plw_usage_error(program->arguments, DRIVER_V1_PORT_ENV " is not a port number");
    uv_ip4_addr("127.0.0.1", (int)port, &address);
    int descriptor = socket(AF_INET, SOCK_STREAM, 0);
    if (descriptor < 0 || connect(descriptor, (struct sockaddr *)&address, sizeof address) != 0) {
        plw_program_log(program, "cannot reach the driver: %s", strerror(errno));
        if (descriptor >= 0)
            close(descriptor);
        return PLW_EXIT_BROKEN;
    }
    if (!plw_loop_trusts_server(program->loop, descriptor)) {
        close(descriptor);
        return PLW_EXIT_BROKEN;
    }
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    program->driver.on_end = on_driver_gone;
    plw_lines_open(&program->driver, plw_loop_uv(program->loop), descriptor);
    greet_driver(program);
    return PLW_GO_ON;
}

/* A closed standard stream would be the number of the next socket. */
static void fill_standard_streams(void) {
    int descriptor;
    while ((descriptor = open("/dev/null", O_RDWR)) >= 0 && descriptor <= STDERR_FILENO) {
    }
    if (descriptor >= 0)
        close(descriptor);
}

static bool runs_under_nohup(void) {
    struct sigaction inherited;
    return sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN;
}

static void gather_actions(plw_program *program) {
    const plw_action *tables[] = {program->actions, program->part->actions};
    size_t count = 0;
    for (size_t i = 0; i < PLW_COUNT_OF(tables); i++)
        for (const plw_action *each = tables[i]; each && each->name; each++) {
            assert(count + 1 < PLW_MOST_ACTIONS);
            program->own_actions[count++] = *each;
        }
}

int plw_program_open(plw_program *program) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    gather_actions(program);
    fill_standard_streams();
    signal(SIGPIPE, SIG_IGN);
    /* A read of the terminal from the background then fails, and does not stop the program. */
    signal(SIGTTIN, SIG_IGN);
    program->log = plw_printer_new(STDERR_FILENO, MOST_WAITING_LOG);
    program->output = plw_printer_new(STDOUT_FILENO, MOST_WAITING_OUTPUT);
    plw_loop_options options = {program->allowed_origins, on_event, program,
                                program->arguments->users};
    bool is_ready = program->machine && program->output;
    program->loop = is_ready ? plw_loop_new(program->machine, &options) : NULL;
    if (!program->loop) {
        plw_program_log(program, "cannot start: %s",
                        is_ready ? strerror(errno) : "out of memory or threads");
        return PLW_EXIT_BROKEN;
    }
    for (size_t i = 0; i < PLW_COUNT_OF(numbers); i++) {
        uv_signal_init(plw_loop_uv(program->loop), &program->signals[i]);
        program->signals[i].data = program;
        if (numbers[i] != SIGHUP || !runs_under_nohup())
            uv_signal_start(&program->signals[i], on_signal, numbers[i]);
    }
    program->input.max_line = program->driver.max_line =
        plw_machine_config(program->machine)->max_queued;
    program->input.on_line = program->driver.on_line = on_line;
    program->input.user = program->driver.user = program;
    const char *driver_port = plw_variable(DRIVER_V1_PORT_ENV);
    int result = driver_port ? join_driver(program, driver_port) : PLW_GO_ON;
    return result == PLW_GO_ON && program->part->open ? program->part->open(program) : result;
}

int plw_program_run(plw_program *program, int result) {
    if (result == PLW_GO_ON) {
        if (!program->streams_are_wire)
            plw_lines_open(&program->input, plw_loop_uv(program->loop), STDIN_FILENO);
        result = plw_loop_run(program->loop) ? PLW_EXIT_FINE : PLW_EXIT_BROKEN;
        if (result == PLW_EXIT_BROKEN)
            plw_program_log(program, "out of memory");
    }
    if (program->loop) {
        if (program->part->close)
            program->part->close(program);
        plw_lines_close(&program->input);
        plw_lines_close(&program->driver);
        for (size_t i = 0; i < PLW_COUNT_OF(program->signals); i++)
            uv_close((uv_handle_t *)&program->signals[i], NULL);
        plw_loop_free(program->loop);
    }
    if (program->part->destroy)
        program->part->destroy(program);
    plw_machine_free(program->machine);
    int error = plw_printer_free(program->output);
    if (error) {
        plw_program_log(program, "cannot write standard output: %s", strerror(error));
        result = PLW_EXIT_BROKEN;
    }
    plw_printer_free(program->log);
    return result;
}
