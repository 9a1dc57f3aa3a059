/* load PORT raw|websocket|socketio PATH FILE CONNECTIONS
 *
 * Keeps one line of FILE in flight on each connection. For each number of seconds on standard
 * input it runs that long, and prints how many replies came. Each must contain "pong". */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define MOST_LINES 20000
#define MOST_CONNECTIONS 64

typedef struct frame {
    char *bytes;
    size_t size;
} frame;

static frame frames[MOST_LINES];
static size_t frame_count;

static void need(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "load: %s\n", what);
        exit(1);
    }
}

static frame masked(const char *before, const char *text, const char *after) {
    static const unsigned char mask[] = {0x3A, 0xC5, 0x71, 0x0E};
    size_t size = strlen(before) + strlen(text) + strlen(after);
    size_t head = size < 126 ? 2 : 4;
    unsigned char *bytes = malloc(head + sizeof mask + size + 1);
    need(bytes && size < 65536, "a line is too long");
    memcpy(bytes, (unsigned char[]){0x81, 0x80 | (size < 126 ? size : 126), size >> 8, size}, 4);
    memcpy(bytes + head, mask, sizeof mask);
    unsigned char *body = bytes + head + sizeof mask;
    sprintf((char *)body, "%s%s%s", before, text, after);
    for (size_t i = 0; i < size; i++)
        body[i] ^= mask[i % sizeof mask];
    return (frame){(char *)bytes, head + sizeof mask + size};
}

static void send_frame(int socket, frame whole) {
    need(write(socket, whole.bytes, whole.size) == (ssize_t)whole.size, "cannot write");
}

static void wait_for(int socket, const char *text) {
    char seen[4096] = "";
    for (size_t size = 0; !memmem(seen, size, text, strlen(text)); size++)
        need(size < sizeof seen && read(socket, seen + size, 1) == 1, "no handshake");
}

static int join(int port, const char *style, const char *path) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    int joined = socket(AF_INET, SOCK_STREAM, 0);
    need(connect(joined, (struct sockaddr *)&address, sizeof address) == 0, "cannot connect");
    setsockopt(joined, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (strcmp(style, "raw") == 0)
        return joined;
    dprintf(joined,
            "GET %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
            path, port);
    wait_for(joined, "\r\n\r\n");
    if (strcmp(style, "socketio") == 0) {
        wait_for(joined, "}");
        send_frame(joined, masked("40", "", ""));
        wait_for(joined, "}");
    }
    return joined;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A reply is short, and comes in one piece. The only other message is a host's status. */
static bool take_reply(int socket) {
    char bytes[4096];
    ssize_t size = read(socket, bytes, sizeof bytes);
    need(size > 0, "the server has closed a connection");
    bool replied = memmem(bytes, (size_t)size, "pong", 4);
    need(replied || memmem(bytes, (size_t)size, "desktop_status", 14), "a message was refused");
    return replied;
}

static size_t run(int events, const int *sockets, int count, double duration) {
    static size_t next;
    size_t replies = 0;
    double end = seconds() + duration;
    for (int i = 0; i < count; i++)
        send_frame(sockets[i], frames[next++ % frame_count]);
    for (int waiting = count; waiting > 0;) {
        struct epoll_event ready[MOST_CONNECTIONS];
        int ready_count = epoll_wait(events, ready, MOST_CONNECTIONS, 10000);
        need(ready_count > 0, "no reply");
        bool goes_on = seconds() < end;
        for (int i = 0; i < ready_count; i++) {
            if (!take_reply(ready[i].data.fd))
                continue;
            replies++;
            if (goes_on)
                send_frame(ready[i].data.fd, frames[next++ % frame_count]);
            else
                waiting--;
        }
    }
    return replies;
}

int main(int count, char **arguments) {
    need(count == 6 && atoi(arguments[5]) <= MOST_CONNECTIONS, "wrong usage");
    bool wrapped = strcmp(arguments[2], "socketio") == 0;
    FILE *file = fopen(arguments[4], "r");
    char *line = NULL;
    size_t capacity = 0;
    while (file && frame_count < MOST_LINES && getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        frames[frame_count++] = masked(wrapped ? "427[\"message\"," : "", line, wrapped ? "]" : "");
    }
    need(frame_count, "no lines");

    int sockets[MOST_CONNECTIONS];
    int events = epoll_create1(0);
    for (int i = 0; i < atoi(arguments[5]); i++) {
        sockets[i] = join(atoi(arguments[1]), arguments[2], arguments[3]);
        epoll_ctl(events, EPOLL_CTL_ADD, sockets[i],
                  &(struct epoll_event){EPOLLIN, {.fd = sockets[i]}});
    }
    for (double duration; scanf("%lf", &duration) == 1; fflush(stdout))
        printf("%zu\n", run(events, sockets, atoi(arguments[5]), duration));
    return 0;
}
