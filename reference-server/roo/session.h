/* A run of the host: its extensions, their processes, and the work that waits for the disk. */
#ifndef PLUGWIRE_ROO_SESSION_H
#define PLUGWIRE_ROO_SESSION_H

#include "roo/store.h"
#include "server.h"

#include "plugwire/roo.h"

#include <stdatomic.h>
#include <sys/types.h>

#define ROO_MOST_RUNTIMES 8

/* The values of the flags; NULL for one that was not given. */
typedef struct roo_options {
    const char *pack, *install, *list, *grant, *revoke, *enable, *disable, *uninstall, *analyze;
    const char *output, *yes, *replace, *keep_data, *json, *timing, *language, *type, *mode;
    const char *home, *extensions, *plugin, *settings, *allow, *no_sandbox;
    const char *memory_limit, *cpu_limit, *timeout;
    const char *runtimes[ROO_MOST_RUNTIMES + 1];
} roo_options;

/* Each is a mount, and bubblewrap takes 9,000 arguments at most. */
#define ROO_MOST_COVERS 1000

typedef struct roo_cover {
    const char *path;
    bool hides; /* Else it only keeps the extension from writing. */
    bool is_folder;
} roo_cover;

/* A search of the workspace for what its permission does not give, for one start of an extension.
 */
typedef struct roo_covers {
    uv_work_t request;
    errand work;
    struct roo_session *session;
    const roo_package *package;
    uint64_t task;
    atomic_bool is_given_up;
    struct roo_covers *next;
    size_t count;
    roo_cover items[ROO_MOST_COVERS];
} roo_covers;

typedef struct roo_loaded {
    roo_package package; /* Without a manifest for --plugin. */
    ino_t installation;  /* An update replaces the folder. */
    bool is_withdrawn;   /* What was loaded is no longer what is installed and granted. */
    uint64_t due_task;   /* Its `start` that waits for its turn, or 0. */
} roo_loaded;

typedef struct roo_session {
    errand work; /* For what lasts as long as the session. */
    plw_program *program;
    plw_roo_host *host;
    const roo_options *options;
    const char *home;
    const char *workspace;
    const char *bwrap; /* NULL without a sandbox. */
    uint64_t most_memory;
    roo_loaded *loaded;
    size_t loaded_count;
    bool has_skipped; /* An extension could not be loaded. */

    roo_covers *searches;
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
void roo_session_event(void *self, const plw_event *line);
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
    int filter; /* The process gets it as descriptor 3. The caller closes it, unless it is -1. */
} roo_launch;

/* The path of a bubblewrap that works here; NULL on failure. */
const char *roo_find_sandbox(errand *work);
/* `covers` is NULL unless the sandbox shows the workspace. */
bool roo_plan_launch(errand *work, roo_launch *out, const roo_session *session,
                     const roo_package *package, const roo_covers *covers);

/* filter.c: a descriptor from which bubblewrap reads it; -1 on failure. */
int roo_open_filter(errand *work);

/* covers.c. It blocks, and may run on any thread. */
void roo_find_covers(roo_covers *covers);

/* chores.c. It takes a SECRET or COUNT event, and does its work off the loop. */
void roo_queue_chore(roo_session *session, const plw_roo_host_event *event);

/* manage.c and batch.c. Each returns the code to exit with. */
int roo_manage(const plw_arguments *arguments, const roo_options *options, const char *home);
int roo_analyze_files(const plw_arguments *arguments, const roo_options *options, const char *home,
                      const char *root);

#endif
