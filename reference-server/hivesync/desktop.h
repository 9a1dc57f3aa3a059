/* The desktop's side effects: it takes the machine's tasks, and does them without blocking. */
#ifndef PLUGWIRE_DESKTOP_H
#define PLUGWIRE_DESKTOP_H

#include "packing.h"
#include "patch/patch.h"
#include "server.h"

#include "plugwire/hivesync.h"

#define MOST_PROJECTS 256
#define TOKEN_SIZE 26
/* Beside an archive lies the list of what the default command is to pack. */
#define LIST_ENDING ".list"

typedef struct desktop desktop;

typedef struct project {
    plw_str id;
    char *root; /* A real path. */
} project;

/* The words of a command, which may hold placeholders. */
typedef struct command {
    const plw_str *words;
    size_t count;
} command;

/* One task. It is on exactly one of the desktop's lists. */
typedef struct job {
    struct job *prev;
    struct job *next;
    desktop *desktop;
    uint64_t task;
    plw_arena arena;
    hivesync_v1_plugin_message request;
    const project *project;

    plw_child *child;
    uv_timer_t timer;
    bool timed_out;
    char token[TOKEN_SIZE + 1];
    const char *file;
    char *archive;
    packing packed;
    uint64_t expires_at;

    uv_work_t work;
    patch_result patched;
} job;

struct desktop {
    server *server;
    plw_hivesync_host *host;
    project projects[MOST_PROJECTS];
    size_t project_count;
    plw_arena settings;
    command preview_command;
    command diff_command;
    uint64_t preview_timeout_ms;
    uint64_t preview_lifetime;
    char *archives; /* A private folder; NULL before the first preview. */

    bool packs;    /* The preview command is our own, which is quick and wants files at rest. */
    bool patching; /* The first of `refactors` is running. */
    job *refactors;
    job *waiting_builds;
    job *builds;
    job *previews; /* Built, and not lapsed. */
    job *viewers;
    size_t preview_count; /* Waiting, being built or built. */
};

/* jobs.c */
void job_begin(void *self, const plw_event *line);
void job_reply(const job *done, const hivesync_v1_host_message *replies, size_t count);
void job_fail(const job *done, hivesync_v1_error_payload error);
/* For a job that outlives its reply, after which no limit counts its request. */
void job_drop_request(job *answered);
/* It must be on no list. */
void job_free(job *done);
/* Starts what waits, or ends the loop if the program is stopping and no work is left. */
void desktop_go_on(desktop *self);
/* Tells every plugin, and ends the program with PLW_EXIT_BROKEN. */
void desktop_crash(desktop *self);

/* projects.c. The first returns PLW_GO_ON or the code to exit with. */
int projects_open(desktop *self, const char *const *assignments);
const project *projects_find(const desktop *self, bool has_id, plw_str id);
/* The absolute path of a file that need not exist. After a reply to the job, NULL if it would lie
 * outside the job's project. */
const char *projects_place(job *asking, plw_str file_path);

/* command.c */
typedef struct placeholder {
    const char *name; /* With its braces. */
    const char *value;
} placeholder;

/* Splits at white space, with quotes and backslashes as in a shell, but expands nothing. False if
 * a quote is left open, or there is no word. */
bool command_split(command *out, const char *text, plw_arena *arena);
/* Starts it in the job's project. `values` is ended by one without a name. 0 or a libuv error. */
int command_start(job *owner, command wanted, const placeholder *values,
                  void (*on_end)(void *owner, int status, int signal_number));

/* Each of these three takes over the job. */
void refactors_begin(job *added);
void previews_begin(job *added);
void diffs_begin(job *added);

/* Each starts what may start now. */
void refactors_go_on(desktop *self);
void previews_go_on(desktop *self);

/* Each drops what waits, and stops what runs. */
void refactors_stop(desktop *self);
void previews_stop(desktop *self);
void diffs_stop(desktop *self);

plw_status previews_set_command(plw_order *order);
plw_status previews_redeem(plw_order *order);

#endif
