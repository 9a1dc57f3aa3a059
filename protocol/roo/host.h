/* What the host's files share. */
#ifndef PLUGWIRE_ROO_HOST_H
#define PLUGWIRE_ROO_HOST_H

#include "stdio/peer.h"

#include "plugwire/internal/memory.h"
#include "plugwire/roo.h"

#include <stdlib.h>
#include <utlist.h>

#define ROO_NO_DATA PLW_STR("")

/* An event about an extension. */
#define EMIT(about, ...)                                                                           \
    PLW_EMIT(&(about)->host->core, plw_roo_host_event, __VA_ARGS__, .extension = (about)->name)

typedef struct plw_roo_host roo_host;

typedef enum extension_state {
    EXTENSION_IDLE,
    EXTENSION_STARTING,
    EXTENSION_ACTIVE,
    EXTENSION_DEACTIVATING,
    EXTENSION_STOPPED /* For a fault. No event starts it again. */
} extension_state;

/* An amount that is spent, and comes back with time. */
typedef struct allowance {
    double spent;
    plw_ms time;
} allowance;

typedef struct roo_finding {
    plw_roo_finding shown;
    bool is_queued;
} roo_finding;

/* Once it has ended, it is its target's page of the problems list. */
typedef struct roo_analysis {
    struct roo_analysis *prev, *next;
    plw_arena arena;
    plw_arena inputs; /* Of `asked`. It is freed when the analysis ends. */
    roo_v1_detect_params asked;
    uint64_t number; /* Of its request. */
    roo_v1_target_type type;
    plw_str path;
    size_t open; /* Calls, and extensions that are yet to start. */
    roo_finding *findings;
    size_t finding_count;
    size_t bytes; /* Of the responses and messages that it holds. */
    plw_roo_contribution *contributions;
    size_t contribution_count;
} roo_analysis;

typedef struct roo_waiter {
    struct roo_waiter *prev, *next;
    roo_analysis *analysis;
} roo_waiter;

typedef struct roo_extension {
    rpc_peer peer; /* First, so that a peer leads to its extension. */
    struct roo_extension *next;
    roo_host *host;
    size_t index;
    plw_arena arena;
    roo_v1_manifest manifest;
    plw_str name;
    plw_str folder;
    unsigned granted;
    bool is_bare;
    bool enabled;

    extension_state state;
    plw_link task;       /* Of its process; 0 if it has none. */
    plw_str cause;       /* The event that started it, from its manifest. */
    plw_str next_cause;  /* The first event that came while it was being deactivated. */
    bool is_misinformed; /* The settings changed while it could not be told. */
    char fault[256];
    bool *registered; /* By detector. */
    roo_waiter *waiters;
    struct roo_deadline *deadlines; /* Of its open calls of `detect`, oldest first. */
    allowance calls, refusals, bytes, cpu, lines;
    bool has_lost_lines;
    plw_ms cpu_seen;
} roo_extension;

struct plw_roo_host {
    plw_machine core;
    plw_roo_host_options options; /* Without its texts. */
    roo_extension *extensions;
    size_t extension_count;
    bool has_started;

    plw_arena settings_arena;
    plw_roo_settings settings;
    plw_arena context_arena;
    roo_v1_task_context context;

    roo_analysis *analyses;
    size_t analysis_count;
    roo_analysis *problems;
    size_t page_count;
    size_t problem_count;
    size_t problem_bytes;
    roo_analysis *dropped; /* Events may still point into these. */
    uint64_t last_finding;
};

/* host.c */
/* NULL sets *err, if given. */
roo_extension *plw_roo_named(const roo_host *host, plw_str name, plw_error *err);
bool plw_roo_is_own_id(const roo_extension *extension, plw_str id);
bool plw_roo_lists(const plw_str *items, size_t count, plw_str wanted);
plw_status plw_roo_take_manifest(roo_extension *extension, plw_raw text, plw_error *err);

/* context.c */
/* Makes *path absolute and normal, in `arena`. It fails if that is outside the workspace. */
plw_status plw_roo_confine(const roo_host *host, plw_str *path, plw_arena *arena,
                           const char *pointer, plw_error *err);
/* Keeps a copy of `wanted`, which may borrow from the present context. */
plw_status plw_roo_set_context(roo_host *host, const roo_v1_task_context *wanted, plw_error *err);

/* lifecycle.c. An event is its kind, such as "onLanguage:", and what follows that. */
void plw_roo_fire(roo_host *host, const char *kind, plw_str value);
void plw_roo_initialize(roo_extension *extension);
/* Ends its process, if it has one. */
void plw_roo_halt(roo_extension *extension, plw_roo_stop_reason reason, plw_str message);
/* Halts it for the outcome of a call that brought no result. */
void plw_roo_halt_for(roo_extension *extension, const char *method, const rpc_outcome *outcome);
/* Deactivates it, or starts it, if that follows from what the user now wants. */
void plw_roo_reconsider(roo_extension *extension);

/* limits.c. Each is false if the message, or the bytes, are not to be served. */
bool plw_roo_admit(roo_extension *extension, rpc_ticket ticket);
bool plw_roo_admit_bytes(roo_extension *extension, size_t size);
bool plw_roo_admit_line(roo_extension *extension);
void plw_roo_check_usage(roo_extension *extension, plw_roo_usage usage);

/* services.c */
extern const rpc_handlers plw_roo_services;

/* settings.c. `detector` is NULL for the extension as a whole. */
bool plw_roo_is_wanted(const roo_extension *extension, const roo_v1_detector *detector);
roo_v1_configuration plw_roo_configuration(const roo_extension *extension);
void plw_roo_send_configuration(roo_extension *extension);

/* analysis.c */
/* The extension has started, or never will. */
void plw_roo_release_waiters(roo_extension *extension);
void plw_roo_free_analysis(roo_analysis *analysis);

/* sinks.c. The first takes the analysis over. */
void plw_roo_publish(roo_host *host, roo_analysis *analysis);
void plw_roo_count(roo_extension *extension, roo_v1_findings_array findings);

#endif
