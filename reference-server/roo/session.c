#include "roo/session.h"

#include "driver_v1.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

#define DEFAULT_MEMORY_MIB 512
#define DEFAULT_CPU_MS 20000
#define WATCH_MS 1000

static bool read_limit(errand *work, uint64_t *value, const char *flag, const char *text) {
    return !text || plw_read_count(text, 0, INT32_MAX, value) ||
           errand_fail(work, "%s takes a whole number, not \"%s\"", flag, text);
}

static bool make_machine(roo_session *session) {
    errand *work = &session->work;
    const roo_options *options = session->options;
    uv_utsname_t system = {0};
    uv_os_uname(&system);
    system.sysname[0] = (char)tolower((unsigned char)system.sysname[0]);
    plw_roo_host_options wanted = {session->workspace, system.sysname, DEFAULT_MEMORY_MIB,
                                   DEFAULT_CPU_MS, 0};
    if (!read_limit(work, &wanted.most_memory, "--memory-limit", options->memory_limit) ||
        !read_limit(work, &wanted.most_cpu, "--cpu-limit", options->cpu_limit) ||
        !read_limit(work, &wanted.detect_timeout, "--timeout", options->timeout))
        return false;
    session->most_memory = wanted.most_memory <<= 20;
    session->program->machine = plw_roo_host_new(&session->program->arguments->config, &wanted);
    session->host = plw_roo_host_of(session->program->machine);
    return session->host || errand_fail(work, "the workspace's path is not UTF-8");
}

static bool read_settings(roo_session *session) {
    errand *work = &session->work;
    const char *given = session->options->settings;
    const char *path = given ? given : errand_format(work, "%s/settings.json", session->home);
    plw_roo_settings settings;
    plw_str text;
    plw_error err;
    if (!given && !roo_exists(path))
        return true;
    return roo_read_text(work, &text, path, ROO_LARGEST_JSON) &&
           ((roo_driver_settings_decode(&settings, text, &work->arena, &err) == PLW_OK &&
             plw_roo_host_set_settings(session->host, &settings, 0, &err) == PLW_OK) ||
            errand_blame(work, path, text, &err));
}

static ino_t installation_of(const roo_package *package) {
    struct stat status;
    return package->place && stat(package->place, &status) == 0 ? status.st_ino : 0;
}

static bool add(roo_session *session, const roo_package *package) {
    errand *work = &session->work;
    plw_roo_extension added = {package->text, package->folder, package->granted, package->enabled};
    plw_error err;
    if (package->text.size && !roo_check_package(work, package, package->folder))
        return false;
    if (plw_roo_host_add_extension(session->host, &added, &err) != PLW_OK)
        return errand_blame(work, errand_format(work, "%s/package.json", package->folder),
                            package->text, &err);
    session->loaded[session->loaded_count++] =
        (roo_loaded){.package = *package, .installation = installation_of(package)};
    return true;
}

static bool load_one(roo_session *session, const char *name, unsigned allowed) {
    errand *work = &session->work;
    const char *given = session->options->extensions;
    roo_package package;
    if (!given)
        return roo_read_installed(work, &package, session->home, name) && add(session, &package);
    const char *folder = name[0] ? errand_format(work, "%s/%s", given, name) : given;
    if (!roo_exists(errand_format(work, "%s/package.json", folder)))
        return true;
    if (!roo_read_package(work, &package, folder, folder))
        return false;
    package.source = roo_source_of(work, folder, &package.manifest);
    package.granted = allowed & plw_roo_requested(&package.manifest);
    return add(session, &package);
}

static bool load_all(roo_session *session) {
    errand *work = &session->work;
    const roo_options *options = session->options;
    const char *given = options->extensions;
    const char **names = (const char *[]){"", NULL};
    unsigned allowed = 0;
    size_t count = 0;
    if (options->allow && !roo_read_permissions(work, &allowed, options->allow))
        return false;
    if (given && !roo_exists(given))
        return errand_cannot(work, "read", given);
    if (options->plugin)
        names++;
    else if (!given || !roo_exists(errand_format(work, "%s/package.json", given)))
        names =
            roo_names_in(work, given ? given : errand_format(work, "%s/extensions", session->home));
    while (names[count])
        count++;
    session->loaded = errand_alloc(work, (count + 1) * sizeof *session->loaded);
    if (options->plugin)
        return add(session, &(roo_package){.folder = roo_resolve(work, "."), .enabled = true});
    for (; *names; names++)
        if (!load_one(session, *names, allowed)) {
            plw_program_log(session->program, "left out: %s", work->error);
            work->error = NULL;
            work->blames_machine = false;
            session->has_skipped = true;
        }
    return !work->error;
}

static bool find_sandbox(roo_session *session) {
    const roo_options *options = session->options;
    if (options->no_sandbox || options->plugin || !session->loaded_count)
        return true;
    session->bwrap = roo_find_sandbox(&session->work);
    if (!session->bwrap)
        return false;
    /* A sandbox can only hide it if it exists. */
    return roo_make_folders(&session->work, session->home);
}

int roo_session_create(plw_program *program, const roo_options *options, const char *home,
                       const char *root) {
    roo_session *session = program->state = malloc(sizeof *session);
    if (!session)
        return PLW_EXIT_BROKEN;
    *session = (roo_session){.program = program, .options = options};
    errand *work = &session->work;
    errand_begin(work);
    session->home = errand_format(work, "%s", home);
    session->workspace = roo_resolve(work, root);
    if (!session->workspace)
        errand_cannot(work, "read", root);
    else if (make_machine(session) && read_settings(session) && load_all(session) &&
             find_sandbox(session))
        return PLW_GO_ON;
    return errand_report(work, program->arguments);
}

/* Another run of the program may have disabled, updated or removed an extension, or changed its
 * permissions. */
static void watch_store(uv_timer_t *timer) {
    roo_session *session = timer->data;
    plw_program *program = session->program;
    errand work;
    errand_begin(&work);
    for (size_t i = 0; i < session->loaded_count; i++) {
        roo_package *known = &session->loaded[i].package;
        roo_package now = *known;
        if (!known->place)
            continue;
        bool is_same = installation_of(known) == session->loaded[i].installation &&
                       roo_read_state(&work, &now) && now.granted == known->granted;
        if (!is_same) {
            plw_program_log(program, "%s has changed, and stays off until the host is restarted",
                            known->manifest.name.data);
            known->place = NULL;
            session->loaded[i].is_withdrawn = true;
        }
        if (!is_same || now.enabled != known->enabled) {
            known->enabled = is_same && now.enabled;
            plw_loop_pump(program->loop, plw_roo_host_set_enabled(
                                             session->host, known->manifest.name, known->enabled,
                                             plw_loop_now(program->loop), NULL));
        }
    }
    errand_end(&work);
}

/* One for each turn of the loop. The time of those that have started is running, so their answers
 * must be read meanwhile. */
static void start_next(uv_idle_t *starter) {
    roo_session *session = starter->data;
    plw_program *program = session->program;
    size_t index = 0;
    while (index < session->loaded_count && !session->loaded[index].due_task)
        index++;
    if (index == session->loaded_count) {
        uv_idle_stop(starter);
        return;
    }
    roo_loaded *next = &session->loaded[index];
    uint64_t task = next->due_task;
    next->due_task = 0;
    if (next->is_withdrawn)
        plw_loop_pump(program->loop,
                      plw_roo_host_report_failure(session->host, task, "it has changed on disk",
                                                  plw_loop_now(program->loop)));
    else
        roo_start_process(session, task, &next->package);
}

static void start_soon(roo_session *session, uint64_t task, uint64_t index) {
    session->loaded[index].due_task = task;
    uv_idle_start(&session->starter, start_next);
}

static void stop(roo_session *session, uint64_t task, bool at_once) {
    for (size_t i = 0; i < session->loaded_count; i++)
        if (session->loaded[i].due_task == task)
            session->loaded[i].due_task = 0;
    roo_stop_process(session, task, at_once);
}

int roo_session_open(void *self) {
    plw_program *program = self;
    roo_session *session = program->state;
    uv_os_unsetenv(DRIVER_V1_PORT_ENV);
    uv_timer_init(plw_loop_uv(program->loop), &session->sampler);
    uv_timer_init(plw_loop_uv(program->loop), &session->watcher);
    uv_idle_init(plw_loop_uv(program->loop), &session->starter);
    session->starter.data = session->sampler.data = session->watcher.data = session;
    session->is_open = true;
    uv_timer_start(&session->watcher, watch_store, WATCH_MS, WATCH_MS);
    if (!session->loaded_count)
        plw_program_log(program, "there is no extension; see --install and --extensions");
    uv_update_time(plw_loop_uv(program->loop));
    plw_loop_pump(program->loop, plw_roo_host_start_up(session->host, plw_loop_now(program->loop)));
    return PLW_GO_ON;
}

void roo_session_event(void *self, const plw_event *line) {
    roo_session *session = ((plw_program *)self)->state;
    const plw_roo_host_event *event = line->typed;
    if (event->kind == PLW_ROO_HOST_START_PROCESS)
        start_soon(session, event->as.process.task, event->as.process.index);
    else if (event->kind == PLW_ROO_HOST_STOP_PROCESS)
        stop(session, event->as.process.task, event->as.process.at_once);
    else if (event->kind == PLW_ROO_HOST_SECRET || event->kind == PLW_ROO_HOST_COUNT)
        roo_queue_chore(session, event);
}

void roo_session_settle(roo_session *session) {
    if (session->program->stopping && !session->is_closed && !session->processes &&
        !session->searches && !session->chores)
        plw_loop_stop(session->program->loop);
}

void roo_session_stop(void *self) {
    plw_program *program = self;
    plw_loop_pump(program->loop, plw_machine_stop(program->machine, plw_loop_now(program->loop)));
    roo_session_settle(program->state);
}

void roo_session_close(void *self) {
    roo_session *session = ((plw_program *)self)->state;
    session->is_closed = true;
    roo_abandon_processes(session);
    if (session->is_open) {
        uv_close((uv_handle_t *)&session->starter, NULL);
        uv_close((uv_handle_t *)&session->sampler, NULL);
        uv_close((uv_handle_t *)&session->watcher, NULL);
    }
}

void roo_session_destroy(void *self) {
    roo_session *session = ((plw_program *)self)->state;
    if (session)
        errand_end(&session->work);
    free(session);
}
