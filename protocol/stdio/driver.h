#ifndef PLUGWIRE_STDIO_DRIVER_H
#define PLUGWIRE_STDIO_DRIVER_H

#include "common/driver.h"

#include "plugwire/rpc.h"

/* Answers the request's action with the `call_outcome` of spec/jsonrpc.md. */
void plw_rpc_tell_outcome(plw_telling *out, const plw_rpc_outcome *outcome);

#endif
