/* Both roles of spec/agent.md. Each constructor returns NULL when memory runs out.
 *
 * The machines ask their owner for processes and files. The text of each PLW_EVENT_TASK is an
 * agent_tasks_task. The number of start_adapter is also the link of that adapter's stream. */
#ifndef PLUGWIRE_AGENT_H
#define PLUGWIRE_AGENT_H

#include "agent_tasks.h"
#include "agent_v1.h"
#include "plugwire/machine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The release of OpenCode that the adapter names for download. */
#define PLW_AGENT_OPENCODE_VERSION "1.19.5"

typedef struct plw_agent_adapter_options {
    const char *wrapper; /* The absolute path of the terminal wrapper. */
    agent_v1_system_platform platform;
    agent_v1_system_arch arch;
    /* USER:PASSWORD, for servers to which the host gives none. Either may be empty, or it NULL. */
    const char *credentials;
    /* Fills `bytes` unpredictably, for the password of a server that would otherwise have none.
     * With NULL, anybody can use such a server of OpenCode 1, and nobody one of OpenCode 2. */
    bool (*random)(void *bytes, size_t size);
} plw_agent_adapter_options;

/* The OpenCode adapter. Its host is the first stream that is attached. It copies the options. */
plw_machine *plw_agent_adapter_new(const plw_config *config,
                                   const plw_agent_adapter_options *options);

/* For start_server: the process is there, and was told this port. */
plw_status plw_agent_server_spawned(plw_machine *machine, uint64_t task, unsigned port, plw_ms now);
/* For start_server: it could not be started, or has ended, whether or not stop_server asked for
 * that. `how` completes "the server ...". */
plw_status plw_agent_server_ended(plw_machine *machine, uint64_t task, const char *how, plw_ms now);
/* For write_config. `error` is NULL after a success. */
plw_status plw_agent_config_written(plw_machine *machine, uint64_t task, const char *error,
                                    plw_ms now);

/* Takes the actions add_agent, open_workspace, restart_workspace, close_workspace, get_status and
 * call. */
plw_machine *plw_agent_host_new(const plw_config *config);

/* As the action add_agent, but with no answer. `binary` and `err` may be NULL. */
plw_status plw_agent_host_add(plw_machine *machine, plw_str agent, const plw_str *command,
                              size_t word_count, const char *binary, plw_ms now, plw_error *err);
/* For start_adapter, in place of attaching its stream. */
plw_status plw_agent_adapter_failed(plw_machine *machine, uint64_t task, const char *reason,
                                    plw_ms now);

#ifdef __cplusplus
}
#endif
#endif
