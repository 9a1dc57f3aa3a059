/* Both roles of spec/agent.md. The rules at the top of plugwire/machine.h hold for every function
 * here. The machines ask their owner for processes and files. */
#ifndef PLUGWIRE_AGENT_H
#define PLUGWIRE_AGENT_H

#include "agent_tasks.h"
#include "agent_v1.h"
#include "plugwire/machine.h"
#include "plugwire/rpc.h"
#include "plugwire/version.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The host. It starts an adapter when one is needed, and a request waits until that is ready. */

typedef struct plw_agent_host plw_agent_host;

typedef struct plw_agent_type {
    plw_str name;
    const plw_str *command; /* The adapter's program and its arguments. */
    size_t word_count;
    plw_str binary; /* Of the agent. Empty leaves it to the adapter. */
} plw_agent_type;

typedef struct plw_agent_workspace {
    plw_str path; /* Normalised. */
    plw_str agent;
    agent_v1_status status;
} plw_agent_workspace;

typedef enum plw_agent_host_event_kind {
    PLW_AGENT_HOST_LOG,
    /* as.adapter. Run its command, and give the machine PLW_INPUT_OPENED with `task` as the link of
     * the process's standard streams. Or call plw_agent_host_report_failure. */
    PLW_AGENT_HOST_START_ADAPTER,
    PLW_AGENT_HOST_STOP_ADAPTER, /* as.adapter. End the process, unless it soon exits by itself. */
    PLW_AGENT_HOST_VERSION_AGREED,
    PLW_AGENT_HOST_ADAPTER_READY, /* as.adapter */
    PLW_AGENT_HOST_ADAPTER_GONE,  /* as.adapter, with a reason. */
    PLW_AGENT_HOST_STATUS,
    PLW_AGENT_HOST_SERVER_STOPPED,
    PLW_AGENT_HOST_OUTCOME
} plw_agent_host_event_kind;

typedef struct plw_agent_process {
    uint64_t task;
    plw_agent_type type; /* Each of its texts ends in NUL. */
    plw_str reason;
} plw_agent_process;

typedef struct plw_agent_status {
    plw_agent_workspace changed;
    size_t idle; /* These two count all workspaces. */
    size_t busy;
} plw_agent_status;

/* After PLW_RPC_RESULT, the member that the request calls for. The others have no result. */
typedef union plw_agent_result {
    agent_v1_initialize_result initialize_result; /* plw_agent_host_add_type */
    agent_v1_setup_info setup_info;
    agent_v1_server_address server_address; /* Starting, opening and restarting. */
    agent_v1_running running;
    agent_v1_status_result status_result;
    agent_v1_session_result session_result;
    agent_v1_startup_commands startup_commands;
    agent_v1_terminal_environment terminal_environment;
    agent_v1_nothing nothing;
} plw_agent_result;

typedef struct plw_agent_outcome {
    plw_rpc_outcome rpc;
    plw_agent_result result;
} plw_agent_outcome;

typedef struct plw_agent_host_event {
    plw_agent_host_event_kind kind;
    union {
        plw_str log;
        plw_agent_process adapter;
        plw_version version;
        plw_agent_status status;
        agent_v1_stopped_params server_stopped;
        plw_agent_outcome outcome;
    } as;
} plw_agent_host_event;

/* NULL if the config has no `random`, or memory runs out. */
plw_agent_host *plw_agent_host_create(const plw_config *config, plw_error *err);
/* The same object under each type. NULL stays NULL, and a machine of another role gives NULL. */
plw_machine *plw_agent_host_machine(plw_agent_host *self);
plw_agent_host *plw_agent_host_of(plw_machine *machine);
/* False if there is none. */
bool plw_agent_host_next_event(plw_agent_host *self, plw_agent_host_event *event);

/* Starts its adapter. If `request` is not NULL, an OUTCOME says whether that became ready.
 * PLW_ERR_VALUE if it lacks a name or a command, or a text is not UTF-8 or holds NUL.
 * PLW_ERR_STATE if the name is taken, or the host is stopped. */
plw_status plw_agent_host_add_type(plw_agent_host *self, const plw_agent_type *type, plw_ms now,
                                   uint64_t *request, plw_error *err);
/* The process of a START_ADAPTER cannot be run. It does nothing for any other task. */
plw_status plw_agent_host_report_failure(plw_agent_host *self, uint64_t task, const char *reason,
                                         plw_ms now);

/* An OUTCOME follows each of the next four. `agent` is a type's name, or NULL for the workspace's
 * type or else the first. They fail with PLW_ERR_VALUE for a path that is not absolute, with
 * PLW_ERR_LIMIT if too many requests wait or workspaces are open, and with PLW_ERR_STATE if the
 * host is stopped, there is no such type, or the workspace is not open or has another type. */

/* Starts the workspace's server, and connects to it. A NULL `environment` keeps an earlier one. */
plw_status plw_agent_host_open_workspace(plw_agent_host *self, plw_str workspace,
                                         const plw_str *agent,
                                         const agent_v1_variables *environment, plw_ms now,
                                         uint64_t *request, plw_error *err);
plw_status plw_agent_host_restart_workspace(plw_agent_host *self, plw_str workspace, plw_ms now,
                                            uint64_t *request, plw_error *err);
plw_status plw_agent_host_close_workspace(plw_agent_host *self, plw_str workspace, plw_ms now,
                                          uint64_t *request, plw_error *err);
/* Sends any request but `initialize`, for which it gives PLW_ERR_UNKNOWN. The message's `id` is not
 * read. `timeout` is never scaled, and 0 is the protocol's. */
plw_status plw_agent_host_submit_request(plw_agent_host *self, const plw_str *agent,
                                         const agent_v1_host_message *message, plw_ms timeout,
                                         plw_ms now, uint64_t *request, plw_error *err);

/* Writes up to `room` of the open workspaces, and returns how many there are. Their texts live
 * until the next call that takes the time. */
size_t plw_agent_host_list_workspaces(const plw_agent_host *self, plw_agent_workspace *workspaces,
                                      size_t room);

/* The adapter for OpenCode. Its host is the first stream that is attached, and it talks to its
 * servers by HTTP. */

typedef struct plw_agent_adapter plw_agent_adapter;

/* The release of OpenCode that the adapter names for download. */
#define PLW_AGENT_OPENCODE_VERSION "1.19.5"

typedef struct plw_agent_adapter_options {
    const char *wrapper; /* The absolute path of the terminal wrapper. */
    agent_v1_system_platform platform;
    agent_v1_system_arch arch;
    /* USER:PASSWORD, for servers to which the host gives none. Either may be empty, or it NULL.
     * A server that would then have no password gets a random one. */
    const char *credentials;
} plw_agent_adapter_options;

typedef enum plw_agent_adapter_event_kind {
    PLW_AGENT_ADAPTER_LOG,
    PLW_AGENT_ADAPTER_VERSION_AGREED,
    PLW_AGENT_ADAPTER_START_SERVER, /* as.server. Call report_spawned, and later report_ended. */
    PLW_AGENT_ADAPTER_STOP_SERVER,  /* as.server, with only its task. Call report_ended. */
    PLW_AGENT_ADAPTER_WRITE_CONFIG, /* as.config. Call report_written. */
    PLW_AGENT_ADAPTER_HOST_GONE     /* Stop the machine, and exit once its servers have ended. */
} plw_agent_adapter_event_kind;

typedef struct plw_agent_server {
    uint64_t task;
    plw_str binary; /* Each text here ends in NUL. */
    plw_str workspace;
    unsigned port;                  /* 0 if the owner is to choose one. */
    agent_v1_variables environment; /* To add to the owner's. It has the server's password. */
} plw_agent_server;

typedef struct plw_agent_config_file {
    uint64_t task;
    agent_v1_config_params params;
} plw_agent_config_file;

typedef struct plw_agent_adapter_event {
    plw_agent_adapter_event_kind kind;
    union {
        plw_str log;
        plw_version version;
        plw_agent_server server;
        plw_agent_config_file config;
    } as;
} plw_agent_adapter_event;

/* NULL if the options have no wrapper, the config has no `random`, or memory runs out. */
plw_agent_adapter *plw_agent_adapter_create(const plw_config *config,
                                            const plw_agent_adapter_options *options,
                                            plw_error *err);
/* As for the host. */
plw_machine *plw_agent_adapter_machine(plw_agent_adapter *self);
plw_agent_adapter *plw_agent_adapter_of(plw_machine *machine);
bool plw_agent_adapter_next_event(plw_agent_adapter *self, plw_agent_adapter_event *event);

/* Each of these does nothing if nobody waits for the task any more. */

/* The process is there, and was told this port. */
plw_status plw_agent_adapter_report_spawned(plw_agent_adapter *self, uint64_t task, unsigned port,
                                            plw_ms now);
/* It could not be started, or has ended, whether or not it was asked to. `how` completes "the
 * server ...". */
plw_status plw_agent_adapter_report_ended(plw_agent_adapter *self, uint64_t task, const char *how,
                                          plw_ms now);
/* `error` is NULL after a success. */
plw_status plw_agent_adapter_report_written(plw_agent_adapter *self, uint64_t task,
                                            const char *error, plw_ms now);

/* The same machines, speaking the driver's lines. Each gives NULL where its _create would. The text
 * of each task is an agent_tasks_task. */

plw_machine *plw_agent_host_new(const plw_config *config);
plw_machine *plw_agent_adapter_new(const plw_config *config,
                                   const plw_agent_adapter_options *options);
/* As add_type and report_failure, on the machine of a host. `binary` may be NULL. */
plw_status plw_agent_host_add(plw_machine *machine, plw_str agent, const plw_str *command,
                              size_t word_count, const char *binary, plw_ms now, plw_error *err);
plw_status plw_agent_adapter_failed(plw_machine *machine, uint64_t task, const char *reason,
                                    plw_ms now);
/* As report_spawned, report_ended and report_written, on the machine of an adapter. */
plw_status plw_agent_server_spawned(plw_machine *machine, uint64_t task, unsigned port, plw_ms now);
plw_status plw_agent_server_ended(plw_machine *machine, uint64_t task, const char *how, plw_ms now);
plw_status plw_agent_config_written(plw_machine *machine, uint64_t task, const char *error,
                                    plw_ms now);

#ifdef __cplusplus
}
#endif
#endif
