/* What the loop shares with the listener, the HTTP server and WebSocket connections. */
#ifndef PLUGWIRE_CONNECTION_H
#define PLUGWIRE_CONNECTION_H

#include "plugwire/loop.h"
#include "support/bytes.h"

#include <uv.h>

#include "plugwire/internal/map.h"

/* How long a peer that has fallen behind gets to read what precedes a close. */
#define PLW_CATCH_UP_MS 30000

typedef struct connection connection;

typedef struct connection_kind {
    void (*perform)(connection *self, const plw_output *output);
    /* Closes it if it has nothing left to say or, with `now`, in any case. */
    void (*wind_up)(connection *self, bool now);
    /* Frees what it holds, at its peer's cost. NULL for a kind that never counts any. */
    void (*shed)(connection *self);
} connection_kind;

/* The start of each kind's own struct. */
struct connection {
    const connection_kind *kind;
    plw_loop *loop;
    plw_link link;
    unsigned refusal_status;
    size_t held;
    connection *prev;
    connection *next;
};

struct plw_loop {
    uv_loop_t uv;
    plw_machine *machine;
    plw_loop_options options;
    uv_timer_t deadline;
    uv_timer_t grace;
    uv_tcp_t *listeners[2];
    connection *connections;
    plw_map by_link;
    plw_link last_link;
    size_t held;
    int first_reserved; /* Descriptors from here on are kept for the owner's files and children. */
    int owners;         /* See owner.h. Negative until it is needed. */
    char last_refusal[160];
    time_t dated;
    char date[32]; /* That second, for the header of responses. */
    bool pumping;
    bool stopping;
    bool exhausted;
    char read_buffer[65536]; /* Reads are handled one at a time, so all share it. */
};

/* False when memory runs out. */
bool plw_connection_add(connection *added);
/* Takes it out of the loop without a word to the machine. */
void plw_connection_forget(connection *gone);
/* Tells the machine that the link is gone, unless another connection has taken it over. */
void plw_connection_remove(connection *gone);
/* States how many bytes it buffers now, in both directions. While all together have more than
 * max_total, the one with the most is shed, which may be this one. */
void plw_connection_hold(connection *self, size_t bytes);
void plw_connection_deliver(connection *from, plw_input input);
/* Closes the handle, and returns its socket, still open. -1 if descriptors are short. */
int plw_loop_take_socket(plw_loop *loop, uv_tcp_t *tcp, uv_close_cb on_closed);
void plw_loop_log(plw_loop *loop, const char *text);
/* -1 if it has none. */
int plw_socket_of(const uv_tcp_t *tcp);
/* For a stream whose `data` is its connection. */
void plw_lend_buffer(uv_handle_t *stream, size_t suggested, uv_buf_t *buffer);

/* admission.c. The first returns 0 or a libuv error. Both log why they refuse. */
int plw_admission_start(plw_loop *loop, int listening);
bool plw_admits_client(plw_loop *loop, int accepted);

/* listener.c */
void plw_listeners_close(plw_loop *loop);

/* http.c */
void plw_http_accept(plw_loop *loop, uv_stream_t *listener);

/* http_client.c. For PLW_OUTPUT_REQUEST and PLW_OUTPUT_CONNECT. */
void plw_http_request(plw_loop *loop, const plw_output *wanted);

/* websocket.c. It takes over `link` and owns `socket`. `answer` is a host's to the handshake, and
 * empty for a client. `early` is what the peer sent behind its handshake, and is overwritten. */
void plw_websocket_adopt(plw_loop *loop, plw_link link, int socket, plw_str answer,
                         plw_bytes *early);

#endif
