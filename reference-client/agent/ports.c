/* A server binds its own port, so a TCP socket cannot keep that for it. The UDP port of the same
 * number does: every adapter holds it for as long as its server runs, as the runner does. */
#include "agent/effects.h"

#include <fcntl.h>
#include <unistd.h>

static int bind_loopback(int type, unsigned port) {
    struct sockaddr_in address;
    uv_ip4_addr("127.0.0.1", (int)port, &address);
    int descriptor = socket(AF_INET, type, 0);
    if (descriptor < 0)
        return -1;
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    /* The last server's connections may linger, and they do not keep the next one out. */
    if (type == SOCK_STREAM)
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(descriptor, (struct sockaddr *)&address, sizeof address) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

static int claim_if_free(unsigned port) {
    int claim = bind_loopback(SOCK_DGRAM, port);
    int trial = claim < 0 ? -1 : bind_loopback(SOCK_STREAM, port);
    if (trial >= 0) {
        close(trial);
        return claim;
    }
    if (claim >= 0)
        close(claim);
    return -1;
}

unsigned agent_claim_port(port_range range, unsigned wanted, int *claim) {
    uint16_t start = 0;
    if (wanted)
        range = (port_range){wanted, wanted};
    unsigned count = range.last - range.first + 1;
    uv_random(NULL, NULL, &start, sizeof start, 0, NULL);
    for (unsigned i = 0; i < count; i++) {
        unsigned port = range.first + (start + i) % count;
        if ((*claim = claim_if_free(port)) >= 0)
            return port;
    }
    return 0;
}
