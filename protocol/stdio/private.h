/* What the peer's files share: peer.c sorts messages, serving.c and calling.c take them. */
#ifndef PLUGWIRE_STDIO_PRIVATE_H
#define PLUGWIRE_STDIO_PRIVATE_H

#include "stdio/peer.h"

/* Sends the parts as one message. False if that would be larger than the other side must take. */
bool plw_rpc_send(rpc_peer *peer, const plw_str *parts, size_t count);
void plw_rpc_send_error(rpc_peer *peer, plw_raw id, int code, plw_str message, plw_raw data);
/* Tells the other side, unless `id` is empty text, and then our log and on_fault. */
void plw_rpc_reject(rpc_peer *peer, plw_raw id, int code, const char *what, const plw_error *err);
/* On agreement the peer is ready. */
plw_agreement plw_rpc_agree(rpc_peer *peer, plw_str offered);
/* Which side to update. `offered` is a well-formed version. */
plw_str plw_rpc_describe_mismatch(rpc_peer *peer, plw_str offered);

void plw_rpc_take_request(rpc_peer *peer, plw_str text, plw_raw id);
void plw_rpc_take_notification(rpc_peer *peer, plw_str text);

/* False if it answers no call of ours. */
bool plw_rpc_take_response(rpc_peer *peer, plw_str text, const stdio_v1_outline *outline);
void plw_rpc_time_out(plw_call *call);
/* Ends the calls that were made on a stream that is closed now. */
void plw_rpc_end_calls(rpc_peer *peer);

#endif
