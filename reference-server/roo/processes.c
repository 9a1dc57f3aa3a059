/* The extensions' processes, what they print, and what they use. */
#include "roo/session.h"

#include "support/source.h"

#include "stdio_v1.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

#define SAMPLE_MS 100
/* The pause lasts this many times as long as the look, so that many extensions do not use a core.
 */
#define PAUSE_PER_LOOK 20
#define MOST_LAST_LINES 40

typedef struct roo_process {
    struct roo_process *next;
    roo_session *session;
    const char *name;
    uint64_t task;
    plw_child *child; /* NULL once it has ended. */
    bool is_given_up;
    unsigned last_lines; /* How many it may still print once it is given up. */
    int holders;         /* The child, and the reader of its standard error. */
    plw_source errors;
} roo_process;

static void release(void *user) {
    roo_process *process = user;
    if (--process->holders == 0)
        free(process);
}

static void pass_on(roo_process *process, plw_str line) {
    plw_program *program = process->session->program;
    errand work;
    if (!process->is_given_up) {
        plw_loop_pump(program->loop,
                      plw_roo_host_report_line(plw_roo_host_of(program->machine), process->task,
                                               line, plw_loop_now(program->loop)));
    } else if (process->last_lines) {
        process->last_lines--;
        errand_begin(&work);
        plw_program_log(program, "%s: %s", process->name, roo_harmless(&work, line));
        errand_end(&work);
    }
}

static void on_errors(void *user, plw_str bytes) {
    roo_process *process = user;
    if (!bytes.data) {
        plw_source_close(&process->errors);
        return;
    }
    for (const char *at = bytes.data, *end = at + bytes.size; at < end;) {
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        pass_on(process, (plw_str){at, (size_t)((stop ? stop : end) - at)});
        at = stop ? stop + 1 : end;
    }
}

static void on_end(void *user, int status, int signal_number) {
    roo_process *process = user;
    roo_session *session = process->session;
    process->child = NULL;
    plw_source_drain(&process->errors);
    plw_source_close(&process->errors);
    if ((status || signal_number) && process->last_lines)
        plw_program_log(session->program, "%s %s", process->name,
                        plw_child_describe(status, signal_number).text);
    LL_DELETE(session->processes, process);
    release(process);
    if (!session->processes && !session->is_closed)
        uv_timer_stop(&session->sampler);
    roo_session_settle(session);
}

static void sample(uv_timer_t *timer) {
    roo_session *session = timer->data;
    plw_program *program = session->program;
    clock_t start = clock();
    for (const roo_process *each = session->processes; each; each = each->next)
        if (!each->is_given_up)
            plw_loop_pump(program->loop,
                          plw_roo_host_report_usage(plw_roo_host_of(program->machine), each->task,
                                                    roo_measure(plw_child_pid(each->child)),
                                                    plw_loop_now(program->loop)));
    uint64_t pause = (uint64_t)(clock() - start) * PAUSE_PER_LOOK * 1000 / CLOCKS_PER_SEC;
    if (uv_is_active((uv_handle_t *)timer))
        uv_timer_start(timer, sample, pause > SAMPLE_MS ? pause : SAMPLE_MS, SAMPLE_MS);
}

static int spawn(roo_session *session, uint64_t task, const roo_package *package,
                 const roo_launch *launch) {
    plw_loop *loop = session->program->loop;
    int errors[2];
    int status = uv_pipe(errors, 0, 0);
    if (status != 0)
        return status;
    roo_process *process = calloc(1, sizeof *process);
    plw_child_options options = {launch->arguments,
                                 package->folder,
                                 on_end,
                                 process,
                                 .environment = launch->environment,
                                 .descriptors = (const int[]){-1, -1, errors[1], launch->filter},
                                 .descriptor_count = 4,
                                 .link = task,
                                 .tethered = !session->bwrap || !package->text.size,
                                 .solitary = true};
    status = UV_ENOMEM;
    if (process) {
        process->session = session;
        process->name = package->text.size ? package->manifest.name.data : "plugin";
        process->task = task;
        process->last_lines = MOST_LAST_LINES;
        /* Listed first, because the machine hears of the start at once, and may ask for a stop. */
        LL_PREPEND(session->processes, process);
        status = plw_child_start(&process->child, loop, &options);
        if (status != 0)
            LL_DELETE(session->processes, process);
    }
    close(errors[1]);
    if (status != 0) {
        close(errors[0]);
        free(process);
        return status;
    }
    process->errors.on_bytes = on_errors;
    process->errors.on_closed = release;
    process->errors.user = process;
    plw_source_open(&process->errors, plw_loop_uv(loop), errors[0]);
    process->holders = process->errors.open ? 2 : 1;
    if (!uv_is_active((uv_handle_t *)&session->sampler))
        uv_timer_start(&session->sampler, sample, SAMPLE_MS, SAMPLE_MS);
    return 0;
}

static void start(errand *work, roo_session *session, uint64_t task, const roo_package *package,
                  const roo_covers *covers) {
    plw_program *program = session->program;
    roo_launch launch = {.filter = -1};
    int status = !work->error && roo_plan_launch(work, &launch, session, package, covers)
                     ? spawn(session, task, package, &launch)
                     : 0;
    if (launch.filter >= 0)
        close(launch.filter);
    if (status != 0)
        errand_fail(work, "%s: %s", launch.arguments[0], uv_strerror(status));
    if (work->error)
        plw_loop_pump(program->loop,
                      plw_roo_host_report_failure(plw_roo_host_of(program->machine), task,
                                                  work->error, plw_loop_now(program->loop)));
}

static void search(uv_work_t *request) {
    roo_find_covers(request->data);
}

static void on_searched(uv_work_t *request, int status) {
    roo_covers *covers = request->data;
    roo_session *session = covers->session;
    (void)status;
    if (!covers->is_given_up)
        start(&covers->work, session, covers->task, covers->package, covers);
    LL_DELETE(session->searches, covers);
    errand_end(&covers->work);
    free(covers);
    roo_session_settle(session);
}

void roo_start_process(roo_session *session, uint64_t task, const roo_package *package) {
    plw_loop *loop = session->program->loop;
    if (!session->bwrap ||
        !(package->granted & (PLW_ROO_WORKSPACE_READ | PLW_ROO_WORKSPACE_WRITE))) {
        errand work;
        errand_begin(&work);
        start(&work, session, task, package, NULL);
        errand_end(&work);
        return;
    }
    /* A large workspace takes seconds, in which the other extensions' time is running. */
    roo_covers *covers = calloc(1, sizeof *covers);
    if (!covers) {
        plw_loop_pump(loop, PLW_ERR_MEMORY);
        return;
    }
    errand_begin(&covers->work);
    covers->request.data = covers;
    covers->session = session;
    covers->package = package;
    covers->task = task;
    LL_PREPEND(session->searches, covers);
    uv_queue_work(plw_loop_uv(loop), &covers->request, search, on_searched);
}

void roo_stop_process(roo_session *session, uint64_t task, bool at_once) {
    roo_process *process;
    for (roo_covers *each = session->searches; each; each = each->next)
        if (each->task == task)
            each->is_given_up = true;
    LL_SEARCH_SCALAR(session->processes, process, task, task);
    if (!process)
        return;
    process->is_given_up = true;
    if (at_once)
        process->last_lines = 0;
    if (process->child && at_once)
        plw_child_kill(process->child);
    else if (process->child)
        plw_child_stop_after(process->child, STDIO_V1_EXIT_WITHIN_MS);
}

void roo_abandon_processes(roo_session *session) {
    for (roo_covers *each = session->searches; each; each = each->next)
        each->is_given_up = true;
    for (const roo_process *each = session->processes; each; each = each->next)
        roo_stop_process(session, each->task, true);
}
