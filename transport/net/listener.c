/* Listens on the loopback addresses, and on no other. */
#include "net/connection.h"

#include <stdlib.h>

#define BACKLOG 1024
#define PICKING_ATTEMPTS 20

static void on_connection(uv_stream_t *listener, int status) {
    if (status == 0)
        plw_http_accept(listener->data, listener);
}

static void free_handle(uv_handle_t *handle) {
    free(handle);
}

static void close_listener(uv_tcp_t **listener) {
    if (*listener)
        uv_close((uv_handle_t *)*listener, free_handle);
    *listener = NULL;
}

void plw_listeners_close(plw_loop *loop) {
    close_listener(&loop->listeners[0]);
    close_listener(&loop->listeners[1]);
}

static int listen_at(plw_loop *loop, uv_tcp_t **listener, const void *address) {
    *listener = malloc(sizeof **listener);
    if (!*listener)
        return UV_ENOMEM;
    uv_tcp_init(&loop->uv, *listener);
    (*listener)->data = loop;
    int status = uv_tcp_bind(*listener, address, 0);
    if (status == 0)
        status = uv_listen((uv_stream_t *)*listener, BACKLOG, on_connection);
    if (status != 0)
        close_listener(listener);
    return status;
}

static int listen_on_both(plw_loop *loop, int port) {
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    int size = sizeof v4;
    uv_ip4_addr("127.0.0.1", port, &v4);
    int status = listen_at(loop, &loop->listeners[0], &v4);
    if (status != 0)
        return status;
    uv_tcp_getsockname(loop->listeners[0], (struct sockaddr *)&v4, &size);
    port = ntohs(v4.sin_port);
    uv_ip6_addr("::1", port, &v6);
    /* A machine may have no ::1. But if a stranger holds it, "localhost" would lead to them. */
    if (listen_at(loop, &loop->listeners[1], &v6) != UV_EADDRINUSE)
        return port;
    plw_listeners_close(loop);
    return UV_EADDRINUSE;
}

int plw_loop_listen(plw_loop *loop, int port) {
    int result = listen_on_both(loop, port);
    for (int i = 1; port == 0 && result == UV_EADDRINUSE && i < PICKING_ATTEMPTS; i++)
        result = listen_on_both(loop, port);
    int status = result > 0 ? plw_admission_start(loop, plw_socket_of(loop->listeners[0])) : 0;
    if (status != 0)
        plw_listeners_close(loop);
    return status ? status : result;
}
