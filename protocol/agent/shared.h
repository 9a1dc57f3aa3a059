/* What the adapter and the host both use. */
#ifndef PLUGWIRE_AGENT_SHARED_H
#define PLUGWIRE_AGENT_SHARED_H

#include "stdio/peer.h"

#include "plugwire/agent.h"

/* Makes *kept a copy on the heap that is followed by NUL, and frees what it was. Text without
 * `data` only frees. False if memory has run out. */
bool plw_agent_keep(plw_machine *core, plw_str *kept, plw_str text);
void plw_agent_release(plw_str *kept);

#endif
