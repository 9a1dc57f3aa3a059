/* Both roles of spec/roo.md. The rules at the top of plugwire/machine.h hold for every function
 * here. */
#ifndef PLUGWIRE_ROO_H
#define PLUGWIRE_ROO_H

#include "plugwire/machine.h"
#include "plugwire/roo_manifest.h"
#include "plugwire/rpc.h"
#include "plugwire/version.h"
#include "roo_driver.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The host. Its owner runs the extensions' processes, watches what they use, and keeps their
 * secrets and counts. Functions name an extension by the `name` in its manifest, and fail with
 * PLW_ERR_VALUE if there is none such. */

typedef struct plw_roo_host plw_roo_host;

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

/* What the user has chosen. roo_driver_settings_decode reads it from a file of settings. */
typedef roo_driver_settings plw_roo_settings;

typedef enum plw_roo_host_event_kind {
    PLW_ROO_HOST_LOG,
    /* as.process. Run the extension, and give the machine PLW_INPUT_OPENED with `task` as the link
     * of the process's standard streams. Or call plw_roo_host_report_failure. */
    PLW_ROO_HOST_START_PROCESS,
    PLW_ROO_HOST_STOP_PROCESS, /* as.process */
    PLW_ROO_HOST_VERSION_AGREED,
    PLW_ROO_HOST_ACTIVATED,
    PLW_ROO_HOST_STOPPED,
    PLW_ROO_HOST_LOGGED,   /* as.logged */
    PLW_ROO_HOST_PRINTED,  /* as.logged, for a line of standard error within the rate limit. */
    PLW_ROO_HOST_MESSAGE,  /* For the user. */
    PLW_ROO_HOST_SECRET,   /* Call plw_roo_host_submit_secret. */
    PLW_ROO_HOST_COUNT,    /* Only if both the settings and the manifest allow telemetry. */
    PLW_ROO_HOST_APPROVED, /* Carry the suggestion out. */
    PLW_ROO_HOST_ANALYZED,
    PLW_ROO_HOST_STATUS
} plw_roo_host_event_kind;

typedef struct plw_roo_process {
    uint64_t task;
    size_t index; /* Of the extension, from 0, in the order of adding. */
    bool at_once; /* It is to be killed, and not given time to exit. */
} plw_roo_process;

/* After any but the first, only plw_roo_host_set_enabled lets it run again. */
typedef enum plw_roo_stop_reason {
    PLW_ROO_STOP_DEACTIVATED,
    PLW_ROO_STOP_UNSTARTABLE,
    PLW_ROO_STOP_CRASHED,
    PLW_ROO_STOP_TIMEOUT,
    PLW_ROO_STOP_FLOOD,
    PLW_ROO_STOP_MEMORY,
    PLW_ROO_STOP_CPU,
    PLW_ROO_STOP_INVALID
} plw_roo_stop_reason;

typedef struct plw_roo_stop {
    plw_roo_stop_reason reason;
    plw_str message;
} plw_roo_stop;

typedef enum plw_roo_secret_operation {
    PLW_ROO_SECRET_GET,
    PLW_ROO_SECRET_STORE,
    PLW_ROO_SECRET_DELETE
} plw_roo_secret_operation;

typedef struct plw_roo_secret {
    uint64_t task;
    plw_roo_secret_operation operation;
    plw_str key;
    plw_str value; /* To store. */
} plw_roo_secret;

typedef struct plw_roo_finding {
    uint64_t number;
    plw_str extension;
    plw_str detector;
    roo_v1_detected_error error; /* Its filePath is absolute, and inside the workspace. */
} plw_roo_finding;

typedef struct plw_roo_approval {
    uint64_t finding;
    bool is_automatic; /* By the policy in the settings, and not by plw_roo_host_resolve. */
    roo_v1_suggested_action suggestion;
} plw_roo_approval;

typedef enum plw_roo_detection {
    PLW_ROO_DETECTION_OK,
    PLW_ROO_DETECTION_FAILED,
    PLW_ROO_DETECTION_STOPPED /* Its extension is stopped. */
} plw_roo_detection;

/* What one detector has done for an analysis. */
typedef struct plw_roo_contribution {
    plw_str extension;
    plw_str detector;
    plw_roo_detection outcome;
    size_t finding_count;
    plw_ms duration;
    plw_str message; /* Unless the outcome is OK. */
} plw_roo_contribution;

typedef struct plw_roo_analysis {
    uint64_t request;
    const plw_roo_finding *findings; /* By their place in the target. */
    size_t finding_count;
    const plw_roo_contribution *detectors;
    size_t detector_count;
} plw_roo_analysis;

typedef struct plw_roo_status {
    plw_rpc_outcome rpc;
    roo_v1_status_result result;
} plw_roo_status;

/* An extension's texts may hold any character, so escape them before they reach a terminal. */
typedef struct plw_roo_host_event {
    plw_roo_host_event_kind kind;
    union {
        plw_str log;
        plw_roo_process process;
        plw_version version;
        plw_str activated; /* The activation event. */
        plw_roo_stop stopped;
        roo_v1_log_params logged;
        roo_v1_message_params message;
        plw_roo_secret secret;
        roo_v1_findings_array count; /* Keep no more of them than errorCode and severity. */
        plw_roo_approval approved;
        plw_roo_analysis analyzed;
        plw_roo_status status;
    } as;
    plw_str extension; /* The one that it is about. Empty for LOG and ANALYZED. */
} plw_roo_host_event;

/* NULL if the workspace is not an absolute path in UTF-8, the options have no system, the config
 * has no `random`, or memory runs out. */
plw_roo_host *plw_roo_host_create(const plw_config *config, const plw_roo_host_options *options,
                                  plw_error *err);
/* The same object under each type. NULL stays NULL, and a machine of another role gives NULL. */
plw_machine *plw_roo_host_machine(plw_roo_host *self);
plw_roo_host *plw_roo_host_of(plw_machine *machine);
/* False if there is none. */
bool plw_roo_host_next_event(plw_roo_host *self, plw_roo_host_event *event);

/* It fails as plw_roo_manifest_read and plw_roo_manifest_check_engine do, and with PLW_ERR_VALUE if
 * the name is taken. The extension starts with the first activation event that it listens for. */
plw_status plw_roo_host_add_extension(plw_roo_host *self, const plw_roo_extension *extension,
                                      plw_error *err);
/* It lives as long as the host. Empty past the last. */
plw_str plw_roo_host_extension_name(const plw_roo_host *self, size_t index);
/* Replaces the settings, and tells the extensions that are running. */
plw_status plw_roo_host_set_settings(plw_roo_host *self, const plw_roo_settings *settings,
                                     plw_ms now, plw_error *err);
plw_status plw_roo_host_set_enabled(plw_roo_host *self, plw_str extension, bool enabled, plw_ms now,
                                    plw_error *err);

/* What the user does. Each is an activation event, and the last three change the context that
 * detectors get. `history` may be NULL. A path outside the workspace gives PLW_ERR_VALUE. */
plw_status plw_roo_host_start_up(plw_roo_host *self, plw_ms now);
plw_status plw_roo_host_run_command(plw_roo_host *self, plw_str command, plw_ms now);
plw_status plw_roo_host_change_mode(plw_roo_host *self, plw_str mode, plw_ms now, plw_error *err);
plw_status plw_roo_host_start_task(plw_roo_host *self, plw_str task_id, plw_str prompt,
                                   const roo_v1_history *history, plw_ms now, plw_error *err);
plw_status plw_roo_host_open_file(plw_roo_host *self, plw_str path, plw_str language, plw_ms now,
                                  plw_error *err);

/* Has the detectors that suit the target look at it. ANALYZED follows. PLW_ERR_VALUE for a path
 * outside the workspace, and PLW_ERR_LIMIT above 16 MiB or 256 open analyses. */
plw_status plw_roo_host_submit_analysis(plw_roo_host *self, const roo_v1_analysis_target *target,
                                        plw_ms now, uint64_t *request, plw_error *err);
/* Asks an extension for its detectors. STATUS follows. `params` may be NULL, and a `timeout` of 0
 * is that of a detector. PLW_ERR_STATE unless it is running, and PLW_ERR_LIMIT past max_calls. */
plw_status plw_roo_host_submit_status(plw_roo_host *self, plw_str extension,
                                      const roo_v1_nothing *params, plw_ms timeout, plw_ms now,
                                      uint64_t *request, plw_error *err);

/* Writes up to `room` findings of the problems list, or of the validator's queue alone, and returns
 * how many there are. What they point to lives until the next call that takes the time. */
size_t plw_roo_host_list_findings(const plw_roo_host *self, bool only_queued,
                                  plw_roo_finding *findings, size_t room);
/* Takes a finding off the queue, and approves the suggestion `action` unless that is NULL.
 * PLW_ERR_VALUE if there is no such finding or suggestion. */
plw_status plw_roo_host_resolve(plw_roo_host *self, uint64_t finding, const plw_str *action,
                                plw_ms now, plw_error *err);

/* About the process of a START_PROCESS: it cannot be run; what it uses; a line that it has written
 * to standard error. Each does nothing once the host has given that process up. */
plw_status plw_roo_host_report_failure(plw_roo_host *self, uint64_t task, const char *reason,
                                       plw_ms now);
plw_status plw_roo_host_report_usage(plw_roo_host *self, uint64_t task, plw_roo_usage usage,
                                     plw_ms now);
plw_status plw_roo_host_report_line(plw_roo_host *self, uint64_t task, plw_str line, plw_ms now);
/* Ends a SECRET, and does nothing if its process has gone. `error` is NULL if it was done, and
 * `value` if there is none. */
plw_status plw_roo_host_submit_secret(plw_roo_host *self, plw_str extension, uint64_t task,
                                      const char *error, const plw_str *value, plw_ms now);

/* An extension. Its host is the first stream that is attached. It answers `initialize` and
 * `status` itself, and registers its manifest's detectors while it is active. */

typedef struct plw_roo_plugin plw_roo_plugin;

typedef enum plw_roo_plugin_event_kind {
    PLW_ROO_PLUGIN_LOG,
    PLW_ROO_PLUGIN_VERSION_AGREED,
    PLW_ROO_PLUGIN_INITIALIZED,
    PLW_ROO_PLUGIN_ACTIVATED,
    PLW_ROO_PLUGIN_CONFIGURED, /* as.configuration replaces the last one. */
    PLW_ROO_PLUGIN_DETECT,     /* Call plw_roo_plugin_submit_findings or submit_failure. */
    PLW_ROO_PLUGIN_OUTCOME,
    PLW_ROO_PLUGIN_DEACTIVATED,
    PLW_ROO_PLUGIN_HOST_GONE /* Exit. */
} plw_roo_plugin_event_kind;

typedef struct plw_roo_detect {
    uint64_t task;
    roo_v1_detect_params params;
} plw_roo_detect;

typedef struct plw_roo_plugin_outcome {
    plw_rpc_outcome rpc;
    roo_v1_section_result section; /* Of getConfiguration. */
    roo_v1_secret_result secret;   /* Of getSecret. */
} plw_roo_plugin_outcome;

typedef struct plw_roo_plugin_event {
    plw_roo_plugin_event_kind kind;
    union {
        plw_str log;
        plw_version version;
        roo_v1_initialize_params initialized;
        plw_str activated; /* The activation event. */
        roo_v1_configuration configuration;
        plw_roo_detect detect;
        plw_roo_plugin_outcome outcome;
    } as;
} plw_roo_plugin_event;

/* `manifest` is the text of its package.json. NULL if plw_roo_manifest_read refuses that, the
 * config has no `random`, or memory runs out. */
plw_roo_plugin *plw_roo_plugin_create(const plw_config *config, plw_raw manifest, plw_error *err);
/* As for the host. */
plw_machine *plw_roo_plugin_machine(plw_roo_plugin *self);
plw_roo_plugin *plw_roo_plugin_of(plw_machine *machine);
bool plw_roo_plugin_next_event(plw_roo_plugin *self, plw_roo_plugin_event *event);

/* Both end a DETECT, and give PLW_ERR_STATE if nobody waits for it. After any other failure it
 * stays open. The first fills in each extensionId, and gives PLW_ERR_LIMIT above
 * ROO_V1_MOST_FINDINGS. A NULL `findings` says that the target is not for this detector. */
plw_status plw_roo_plugin_submit_findings(plw_roo_plugin *self, uint64_t task,
                                          const roo_v1_detected_error *findings, size_t count,
                                          plw_ms now, plw_error *err);
plw_status plw_roo_plugin_submit_failure(plw_roo_plugin *self, uint64_t task, plw_str message,
                                         plw_ms now, plw_error *err);
/* Sends log, showMessage, getConfiguration or a request about a secret, and fills in its `id` or
 * extensionId. An OUTCOME follows all but the first two, for which *request is not set.
 * PLW_ERR_UNKNOWN for another message, PLW_ERR_STATE before INITIALIZED or after HOST_GONE, and
 * PLW_ERR_LIMIT if it is too large or max_calls are open. */
plw_status plw_roo_plugin_submit_message(plw_roo_plugin *self, const roo_v1_plugin_message *message,
                                         plw_ms now, uint64_t *request, plw_error *err);

/* The same machines, speaking the driver's lines. Each gives NULL where its _create would. The text
 * of each of the host's tasks is a roo_driver_task. The plugin has the detector `json-syntax`,
 * which it runs itself, and its only task is HOST_GONE. */

plw_machine *plw_roo_host_new(const plw_config *config, const plw_roo_host_options *options);
plw_machine *plw_roo_plugin_new(const plw_config *config);
/* On the machine of a host, as add_extension, set_settings, start_up, set_enabled and
 * submit_analysis. The outcome of the last is the line `analyzed`. */
plw_status plw_roo_host_add(plw_machine *host, const plw_roo_extension *extension, plw_error *err);
plw_status plw_roo_host_configure(plw_machine *host, plw_raw settings, plw_ms now, plw_error *err);
plw_status plw_roo_host_start(plw_machine *host, plw_ms now);
plw_status plw_roo_host_enable(plw_machine *host, size_t index, bool enabled, plw_ms now);
plw_status plw_roo_host_analyze(plw_machine *host, plw_raw target, plw_ms now, plw_error *err);
/* As report_failure, report_usage, report_line and submit_secret. There is no value if its `data`
 * is NULL. */
plw_status plw_roo_host_failed(plw_machine *host, uint64_t task, const char *reason, plw_ms now);
plw_status plw_roo_host_used(plw_machine *host, uint64_t task, plw_roo_usage usage, plw_ms now);
plw_status plw_roo_host_printed(plw_machine *host, uint64_t task, plw_str line, plw_ms now);
plw_status plw_roo_host_secret_done(plw_machine *host, plw_str extension, uint64_t task,
                                    const char *error, plw_str value, plw_ms now);

#ifdef __cplusplus
}
#endif
#endif
