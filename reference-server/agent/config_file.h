#ifndef PLUGWIRE_SERVER_AGENT_CONFIG_FILE_H
#define PLUGWIRE_SERVER_AGENT_CONFIG_FILE_H

#include "program/arguments.h"

#include "agent_config.h"

/* Reads UTF-8 or UTF-16, with or without a byte order mark. *out lives in the arena. Returns
 * PLW_GO_ON, or the code to exit with after a message that names the place. */
int agent_read_config(agent_config_root *out, const char *path, plw_arena *arena,
                      const plw_arguments *arguments);

#endif
