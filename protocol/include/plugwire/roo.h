/* Both roles of spec/roo.md.
 *
 * The host's actions, events and tasks are in schemas/driver/v1/roo.json. Its owner runs the
 * extensions' processes, watches what they use, and keeps their secrets and counts. The number
 * of a `start` task is also the link of that process's stream. Each `err` may be NULL. */
#ifndef PLUGWIRE_ROO_H
#define PLUGWIRE_ROO_H

#include "plugwire/machine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A set of these is an `unsigned`. */
enum {
    PLW_ROO_WORKSPACE_READ = 1,
    PLW_ROO_WORKSPACE_WRITE = 2,
    PLW_ROO_NETWORK = 4,
    PLW_ROO_SECRETS = 8
};

typedef struct plw_roo_host_options {
    const char *workspace; /* An absolute POSIX path. */
    const char *system;    /* For `operatingSystem`. */
    uint64_t most_memory;  /* Of one extension, in bytes. 0 for no limit. */
    plw_ms most_cpu;       /* That it may use without answering a `detect`. 0 for no limit. */
    plw_ms detect_timeout; /* Never scaled. 0 for the protocol's. */
} plw_roo_host_options;

typedef struct plw_roo_extension {
    /* Empty text for a bare program. That is named "plugin", starts at once, and may state its
     * manifest in the result of `initialize`. */
    plw_raw manifest;
    const char *folder;
    unsigned granted; /* What its manifest does not ask for is left out. */
    bool enabled;
} plw_roo_extension;

/* Of all the processes of one extension. */
typedef struct plw_roo_usage {
    uint64_t memory; /* In bytes, now. */
    plw_ms cpu;      /* Since it started. */
    size_t processes;
} plw_roo_usage;

/* NULL if memory runs out, or the workspace is no absolute path in UTF-8. */
plw_machine *plw_roo_host_new(const plw_config *config, const plw_roo_host_options *options);

/* These two copy their arguments. On failure nothing has changed, and *err names the place. */
plw_status plw_roo_host_add(plw_machine *host, const plw_roo_extension *extension, plw_error *err);
plw_status plw_roo_host_configure(plw_machine *host, plw_raw settings, plw_ms now, plw_error *err);

/* The event `onStartup`. */
plw_status plw_roo_host_start(plw_machine *host, plw_ms now);
/* As the action `set_enabled`. Extensions are numbered from 0, in the order of adding. */
plw_status plw_roo_host_enable(plw_machine *host, size_t index, bool enabled, plw_ms now);
/* As the action `analyze`, but the outcome is the event `analyzed`, unless the target is refused.
 */
plw_status plw_roo_host_analyze(plw_machine *host, plw_raw target, plw_ms now, plw_error *err);

/* About the process of a `start` task: it cannot be run; what it uses; a line that it has written
 * to standard error. Each does nothing once the host has given that process up. */
plw_status plw_roo_host_failed(plw_machine *host, uint64_t task, const char *reason, plw_ms now);
plw_status plw_roo_host_used(plw_machine *host, uint64_t task, plw_roo_usage usage, plw_ms now);
plw_status plw_roo_host_printed(plw_machine *host, uint64_t task, plw_str line, plw_ms now);

/* Ends a `secret` task. `error` is NULL if it was done, and `value.data` if there is no value. */
plw_status plw_roo_host_secret_done(plw_machine *host, plw_str extension, uint64_t task,
                                    const char *error, plw_str value, plw_ms now);

/* An extension with the detector `json-syntax`. It takes the first stream that it is given, and
 * its only task means that the host has gone. */
plw_machine *plw_roo_plugin_new(const plw_config *config);

#ifdef __cplusplus
}
#endif
#endif
