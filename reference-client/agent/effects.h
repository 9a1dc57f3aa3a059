/* The tasks of the OpenCode adapter: its processes, their ports, and its configuration file. */
#ifndef PLUGWIRE_CLIENT_AGENT_EFFECTS_H
#define PLUGWIRE_CLIENT_AGENT_EFFECTS_H

#include "program/program.h"

#include "plugwire/agent.h"

typedef struct port_range {
    unsigned first;
    unsigned last;
} port_range;

typedef struct agent_effects {
    plw_program *program;
    port_range ports;
    struct server_process *servers;
} agent_effects;

/* ports.c. Claims `wanted`, or with 0 any free port of the range. Returns the port, and in *claim
 * a descriptor to close when it is no longer needed; 0 if there is none. */
unsigned agent_claim_port(port_range range, unsigned wanted, int *claim);

/* servers.c. When the last server has gone and the program is stopping, the loop stops. */
void agent_start_server(agent_effects *self, const plw_agent_server *wanted);
void agent_stop_server(agent_effects *self, uint64_t task);
void agent_kill_servers(agent_effects *self);

/* config.c. NULL, or why the file cannot be written. */
const char *agent_write_config(const char *path, const agent_v1_variables *variables);

#endif
