#include "program/printer.h"

#include "support/bytes.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

#define CHUNK 16384
#define PATIENCE_NS UINT64_C(1000000000)

struct plw_printer {
    int descriptor;
    size_t most_waiting;
    int error; /* The thread's, until it has finished. */
    uv_thread_t thread;
    uv_mutex_t lock; /* For all that follows. */
    uv_cond_t changed;
    plw_bytes waiting;
    bool closing;
    bool finished;
};

static void write_all(plw_printer *printer, plw_str text) {
    while (text.size) {
        ssize_t written =
            write(printer->descriptor, text.data, text.size < CHUNK ? text.size : CHUNK);
        if (written >= 0) {
            text = (plw_str){text.data + written, text.size - (size_t)written};
            uv_cond_broadcast(&printer->changed);
        } else if (errno == EAGAIN) {
            /* It shares its file with standard input, which libuv has made non-blocking. */
            poll(&(struct pollfd){.fd = printer->descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            printer->error = errno == EPIPE ? printer->error : errno;
            return;
        }
    }
}

static void print_until_closed(void *argument) {
    plw_printer *printer = argument;
    uv_mutex_lock(&printer->lock);
    while (printer->waiting.size || !printer->closing) {
        plw_bytes taken = printer->waiting;
        if (!taken.size) {
            uv_cond_wait(&printer->changed, &printer->lock);
            continue;
        }
        printer->waiting = (plw_bytes){0};
        uv_mutex_unlock(&printer->lock);
        write_all(printer, plw_bytes_str(&taken));
        plw_bytes_clear(&taken);
        uv_mutex_lock(&printer->lock);
    }
    printer->finished = true;
    uv_cond_broadcast(&printer->changed);
    uv_mutex_unlock(&printer->lock);
}

plw_printer *plw_printer_new(int descriptor, size_t most_waiting) {
    plw_printer *printer = malloc(sizeof *printer);
    if (!printer)
        return NULL;
    *printer = (plw_printer){.descriptor = descriptor, .most_waiting = most_waiting};
    if (uv_mutex_init(&printer->lock) == 0 && uv_cond_init(&printer->changed) == 0 &&
        uv_thread_create(&printer->thread, print_until_closed, printer) == 0)
        return printer;
    free(printer);
    return NULL;
}

bool plw_printer_line(plw_printer *printer, plw_str line) {
    uv_mutex_lock(&printer->lock);
    size_t before = printer->waiting.size;
    bool added = before <= printer->most_waiting && plw_bytes_add(&printer->waiting, line) &&
                 plw_bytes_add(&printer->waiting, PLW_STR("\n"));
    if (!added)
        printer->waiting.size = before;
    uv_cond_broadcast(&printer->changed);
    uv_mutex_unlock(&printer->lock);
    return added;
}

int plw_printer_free(plw_printer *printer) {
    if (!printer)
        return 0;
    uv_mutex_lock(&printer->lock);
    printer->closing = true;
    uv_cond_broadcast(&printer->changed);
    while (!printer->finished &&
           uv_cond_timedwait(&printer->changed, &printer->lock, PATIENCE_NS) == 0) {
    }
    bool finished = printer->finished;
    int error = finished ? printer->error : 0;
    uv_mutex_unlock(&printer->lock);
    /* Otherwise the thread is stuck in a write, and keeps its memory until the process ends. */
    if (finished) {
        uv_thread_join(&printer->thread);
        uv_cond_destroy(&printer->changed);
        uv_mutex_destroy(&printer->lock);
        plw_bytes_clear(&printer->waiting);
        free(printer);
    }
    return error;
}
