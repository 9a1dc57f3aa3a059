/* A run of the host: its extensions, their processes, and the work that waits for the disk. */
#ifndef PLUGWIRE_ROO_SESSION_H
#define PLUGWIRE_ROO_SESSION_H

#include "roo/store.h"
#include "server.h"

#include "plugwire/roo.h"

#include <sys/types.h>

#define ROO_MOST_RUNTIMES 8

/* The values of the flags; NULL for one that was not given. */
typedef struct roo_options {
    const char *pack, *install, *list, *grant, *revoke, *enable, *disable, *uninstall, *analyze;
    const char *output, *yes, *keep_data, *json, *timing, *language, *type, *mode;
    const char *home, *extensions, *plugin, *settings, *allow, *no_sandbox;
    const char *memory_limit, *cpu_limit, *timeout;
    const char *runtimes[ROO_MOST_RUNTIMES + 1];
} roo_options;

typedef struct roo_loaded {
    roo_package package; /* Without a manifest for --plugin. */
    ino_t installation;  /* An update replaces the folder. */
    bool is_withdrawn;   /* What was loaded is no longer what is installed and granted. */
    uint64_t due_task;   /* Its `start` that waits for its turn, or 0. */
} roo_loaded;

typedef struct roo_session {
    errand work; /* For what lasts as long as the session. */
    plw_program *program;
    const roo_options *options;
    const char *home;
    const char *workspace;
    const char *bwrap; /* NULL without a sandbox. */
    uint64_t most_memory;
    roo_loaded *loaded;
    size_t loaded_count;
    bool has_skipped; /* An extension could not be loaded. */

    struct roo_process *processes;
    struct roo_chore *chores; /* The first is under way. */
    uv_idle_t starter;
    uv_timer_t sampler;
    uv_timer_t watcher;
    bool is_open;
    bool is_closed;
} roo_session;

/* session.c. The first sets the program's machine and state, and returns PLW_GO_ON or the code to
 * exit with. The next are members of a plw_part. */
int roo_session_create(plw_program *program, const roo_options *options, const char *home,
                       const char *root);
int roo_session_open(void *self);
void roo_session_task(void *self, uint64_t number, plw_str text);
void roo_session_stop(void *self);
void roo_session_close(void *self);
void roo_session_destroy(void *self);
/* Ends the loop if the program is stopping and nothing is left. */
void roo_session_settle(roo_session *session);

/* processes.c */
void roo_start_process(roo_session *session, uint64_t task, const roo_package *package);
void roo_stop_process(roo_session *session, uint64_t task, bool at_once);
void roo_abandon_processes(roo_session *session);

/* usage.c: of a process and all its descendants. Zeros where there is no /proc. */
plw_roo_usage roo_measure(int pid);

/* sandbox.c */
typedef struct roo_launch {
    char **arguments;
    char **environment;
} roo_launch;

/* The path of a bubblewrap that works here, or NULL. */
const char *roo_find_sandbox(errand *work);
bool roo_plan_launch(errand *work, roo_launch *out, const roo_session *session,
                     const roo_package *package);

/* chores.c. It takes a `secret` or `count` task, and does it off the loop. */
void roo_queue_chore(roo_session *session, uint64_t number, plw_str text);

/* manage.c and batch.c. Each returns the code to exit with. */
int roo_manage(const plw_arguments *arguments, const roo_options *options, const char *home);
int roo_analyze_files(const plw_arguments *arguments, const roo_options *options, const char *home,
                      const char *root);

#endif
