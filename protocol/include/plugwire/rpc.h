/* How a request ends in the profiles that speak JSON-RPC. */
#ifndef PLUGWIRE_RPC_H
#define PLUGWIRE_RPC_H

#include "plugwire/base.h"

typedef enum plw_rpc_ending {
    PLW_RPC_RESULT,
    PLW_RPC_ERROR,    /* The other side has answered with an error. */
    PLW_RPC_TIMEOUT,  /* $/cancelRequest has been sent. */
    PLW_RPC_GONE,     /* The other side has ended, or never started. */
    PLW_RPC_INVALID,  /* The response broke its schema. */
    PLW_RPC_MISMATCH, /* The other side has another major version. */
    PLW_RPC_UNSENT    /* It had to wait, and when its turn came it could not be sent. */
} plw_rpc_ending;

typedef struct plw_rpc_outcome {
    uint64_t request;
    plw_rpc_ending ending;
    plw_raw result; /* Only of PLW_RPC_RESULT. It has been checked against its schema. */
    /* Of every other ending. Only that of PLW_RPC_ERROR is the other side's text. */
    plw_str message;
    int64_t code; /* These two are those of PLW_RPC_ERROR. */
    plw_raw data; /* Empty if there is none. */
} plw_rpc_outcome;

#endif
