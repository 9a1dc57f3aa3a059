#include "net/connection.h"
#include "support/source.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct stream {
    connection base;
    plw_source input;
    uv_pipe_t output;
    uv_timer_t timer;
    int output_descriptor;
    int output_flags;
    int open_handles;
    size_t writes;
    bool finishing; /* Nothing more is to be written. */
    bool told;      /* The machine has had PLW_INPUT_CLOSED. */
    bool ended;
} stream;

static void release(void *user) {
    stream *self = user;
    if (--self->open_handles == 0)
        free(self);
}

static void on_closed(uv_handle_t *handle) {
    release(handle->data);
}

static void close_output(stream *self) {
    if (uv_is_closing((uv_handle_t *)&self->output))
        return;
    fcntl(self->output_descriptor, F_SETFL, self->output_flags);
    uv_close((uv_handle_t *)&self->output, on_closed);
}

static void end(stream *self) {
    if (self->ended)
        return;
    self->ended = self->finishing = true;
    plw_source_close(&self->input);
    close_output(self);
    uv_close((uv_handle_t *)&self->timer, on_closed);
    if (!self->told) {
        plw_connection_remove(&self->base);
        return;
    }
    plw_connection_forget(&self->base);
    plw_loop_pump(self->base.loop, PLW_OK);
}

static void cut(stream *self) {
    plw_source_drain(&self->input);
    end(self);
}

static void on_timeout(uv_timer_t *timer) {
    cut(timer->data);
}

static void settle(stream *self) {
    if (!self->finishing || self->writes || self->ended)
        return;
    close_output(self);
    /* A child gets to say its last words. Our own host has no reason to close first. */
    if (!self->input.open || self->output_descriptor == STDOUT_FILENO)
        end(self);
}

static void finish(stream *self) {
    if (self->finishing)
        return;
    self->finishing = true;
    uv_timer_start(&self->timer, on_timeout, PLW_CATCH_UP_MS, 0);
    settle(self);
}

static void on_bytes(void *user, plw_str bytes) {
    stream *self = user;
    if (bytes.data) {
        if (!self->finishing)
            plw_connection_deliver(&self->base,
                                   (plw_input){.kind = PLW_INPUT_BYTES, .data = bytes});
        return;
    }
    plw_source_close(&self->input);
    self->told = true;
    plw_connection_deliver(&self->base, (plw_input){.kind = PLW_INPUT_CLOSED});
    finish(self);
    settle(self);
}

static void on_written(uv_write_t *write, int status) {
    stream *self = write->handle->data;
    free(write);
    self->writes--;
    if (status != 0 && !self->finishing)
        cut(self);
    settle(self);
}

static void write_bytes(stream *self, plw_str bytes) {
    plw_loop *loop = self->base.loop;
    uv_stream_t *output = (uv_stream_t *)&self->output;
    /* A short message costs less than the request that carries it. */
    size_t waiting = uv_stream_get_write_queue_size(output);
    if (waiting && waiting + self->writes * sizeof(uv_write_t) >
                       plw_machine_config(loop->machine)->max_queued) {
        plw_loop_log(loop, "a peer does not read what it is sent, and is dropped");
        end(self);
        return;
    }
    /* So that a burst which the kernel takes at once is never counted as waiting. */
    int taken = uv_try_write(output, &(uv_buf_t){.base = (char *)bytes.data, .len = bytes.size}, 1);
    if (taken > 0)
        bytes = (plw_str){bytes.data + taken, bytes.size - (size_t)taken};
    if (bytes.size == 0)
        return;
    uv_write_t *write = malloc(sizeof *write + bytes.size);
    if (!write) {
        plw_loop_pump(loop, PLW_ERR_MEMORY);
        return;
    }
    uv_buf_t buffer = {.base = memcpy(write + 1, bytes.data, bytes.size), .len = bytes.size};
    if (uv_write(write, output, &buffer, 1, on_written) == 0) {
        self->writes++;
    } else {
        free(write);
        end(self);
    }
}

static void perform(connection *base, const plw_output *output) {
    stream *self = (stream *)base;
    if (output->kind == PLW_OUTPUT_BYTES && !self->finishing)
        write_bytes(self, output->data);
    else if (output->kind == PLW_OUTPUT_CLOSE)
        finish(self);
}

static void wind_up(connection *base, bool now) {
    if (now)
        end((stream *)base);
    else
        finish((stream *)base);
}

static const connection_kind kind = {perform, wind_up, NULL};

void plw_stream_attach(plw_loop *loop, plw_link link, int input, int output) {
    stream *self = calloc(1, sizeof *self);
    if (!self) {
        plw_loop_pump(loop, PLW_ERR_MEMORY);
        return;
    }
    self->base = (connection){.kind = &kind, .loop = loop, .link = link ? link : ++loop->last_link};
    self->input.on_bytes = on_bytes;
    self->input.on_closed = release;
    self->input.user = self;
    self->output_descriptor = output;
    self->output_flags = fcntl(output, F_GETFL);
    uv_pipe_init(&loop->uv, &self->output, 0);
    uv_timer_init(&loop->uv, &self->timer);
    self->output.data = self->timer.data = self;
    bool readable = plw_source_open(&self->input, &loop->uv, input);
    bool writable = uv_pipe_open(&self->output, output) == 0;
    self->open_handles = self->input.open ? 3 : 2;
    if (readable && writable && plw_connection_add(&self->base))
        plw_connection_deliver(&self->base, (plw_input){.kind = PLW_INPUT_OPENED});
    else
        end(self);
}

void plw_stream_cut(plw_loop *loop, plw_link link) {
    connection *found = plw_map_get(&loop->by_link, PLW_KEY_OF(link));
    if (found && found->kind == &kind)
        cut((stream *)found);
}
