/* The least that a server can do: one epoll loop that answers each read, and parses nothing. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

static void watch(int events, int socket) {
    epoll_ctl(events, EPOLL_CTL_ADD, socket, &(struct epoll_event){EPOLLIN, {.fd = socket}});
}

int main(void) {
    static const char reply[] = "\x81\x0F{\"type\":\"pong\"}";
    static char bytes[65536];
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    int events = epoll_create1(0);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 128) ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}))
        return 1;
    printf("{\"port\":%d}\n", ntohs(address.sin_port));
    fflush(stdout);
    for (watch(events, listener);;) {
        struct epoll_event ready[64];
        for (int i = 0, count = epoll_wait(events, ready, 64, -1); i < count; i++) {
            int socket = ready[i].data.fd;
            if (socket == listener)
                watch(events, accept(listener, NULL, NULL));
            else if (read(socket, bytes, sizeof bytes) <= 0 ||
                     write(socket, reply, sizeof reply - 1) < 0)
                close(socket);
        }
    }
}
