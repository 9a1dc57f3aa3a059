/* A WebSocket connection from the end of its opening handshake, as either side. */
#include "common/close_codes.h"
#include "net/connection.h"
#include "net/frames.h"

#include <stdlib.h>
#include <unistd.h>

/* For the peer to confirm a close, and for a host to close the socket first. */
#define CONFIRMATION_MS 2000

typedef struct websocket {
    connection base;
    uv_tcp_t tcp;
    uv_timer_t timer;
    uv_write_t write;
    int open_handles;
    plw_ws_reader frames;
    plw_bytes waiting; /* Whole frames, none of which has begun to leave. */
    plw_bytes writing; /* What `write` is busy with. */
    bool is_client;
    bool is_receiving; /* What is sent meanwhile is written when that ends, in one call. */
    bool is_closing;   /* Our close frame has been queued. */
    bool awaits_end;   /* That frame has left. */
    bool is_deaf;      /* The peer has closed or broken a rule, so the rest is dropped. */
    bool is_mute;      /* Nothing more can be written. */
    bool is_told;      /* The machine has had PLW_INPUT_CLOSED. */
    bool is_gone;
} websocket;

static void flush(websocket *self);

static void on_handle_closed(uv_handle_t *handle) {
    websocket *self = handle->data;
    if (--self->open_handles > 0)
        return;
    plw_bytes_clear(&self->frames.message);
    plw_bytes_clear(&self->waiting);
    plw_bytes_clear(&self->writing);
    free(self);
}

static void tell_machine(websocket *self) {
    bool was_told = self->is_told;
    self->is_told = true;
    if (was_told)
        plw_loop_pump(self->base.loop, PLW_OK);
    else
        plw_connection_deliver(&self->base, (plw_input){.kind = PLW_INPUT_CLOSED});
}

static void hang_up(websocket *self) {
    if (self->is_gone)
        return;
    self->is_gone = self->is_closing = self->is_deaf = self->is_mute = true;
    uv_close((uv_handle_t *)&self->tcp, on_handle_closed);
    uv_close((uv_handle_t *)&self->timer, on_handle_closed);
    plw_connection_forget(&self->base);
    tell_machine(self);
}

/* It may close the connection. */
static void recount(websocket *self) {
    if (!self->is_gone)
        plw_connection_hold(&self->base,
                            self->frames.message.size + self->waiting.size + self->writing.size);
}

static void on_timeout(uv_timer_t *timer) {
    hang_up(timer->data);
}

/* The socket stays open until the peer has caught up. Closed at once, it would answer the peer's
 * next write with a reset, and the peer might never read our last messages. */
static void end_output(uv_timer_t *timer) {
    websocket *self = timer->data;
    self->is_mute = self->is_deaf = true;
    shutdown(plw_socket_of(&self->tcp), SHUT_WR);
    uv_timer_start(timer, on_timeout, self->base.loop->stopping ? 0 : PLW_CATCH_UP_MS, 0);
}

/* Our close frame has left. Section 7.1.1 has a client wait for the host to close the socket. */
static void await_end(websocket *self) {
    if (self->is_deaf && (!self->is_client || self->frames.fault))
        end_output(&self->timer);
    else if (!self->awaits_end)
        uv_timer_start(&self->timer, end_output, CONFIRMATION_MS, 0);
    self->awaits_end = true;
}

/* What the peer has sent is still read, up to the end of the socket. */
static void note_failed_write(websocket *self) {
    self->is_mute = true;
    shutdown(plw_socket_of(&self->tcp), SHUT_RDWR);
    plw_bytes_clear(&self->waiting);
}

static void on_written(uv_write_t *write, int status) {
    websocket *self = write->handle->data;
    plw_bytes_clear(&self->writing);
    if (self->is_gone)
        return;
    if (status != 0)
        note_failed_write(self);
    else if (self->is_closing && !self->waiting.size)
        await_end(self);
    flush(self);
}

static void write_waiting(websocket *self) {
    uv_stream_t *stream = (uv_stream_t *)&self->tcp;
    uv_buf_t rest = {.base = self->waiting.data, .len = self->waiting.size};
    int taken = uv_try_write(stream, &rest, 1);
    if (taken > 0)
        rest = (uv_buf_t){.base = rest.base + taken, .len = rest.len - (size_t)taken};
    if (!rest.len) {
        plw_bytes_clear(&self->waiting);
        if (self->is_closing)
            await_end(self);
    } else if ((taken < 0 && taken != UV_EAGAIN) ||
               uv_write(&self->write, stream, &rest, 1, on_written) != 0) {
        note_failed_write(self);
    } else {
        self->writing = self->waiting;
        self->waiting = (plw_bytes){0};
    }
}

static void flush(websocket *self) {
    if (self->waiting.size && !self->writing.size && !self->is_mute)
        write_waiting(self);
    recount(self);
}

static bool add_frame(websocket *self, plw_opcode kind, plw_str data) {
    unsigned char mask[PLW_MASK_SIZE];
    if (self->is_client)
        plw_machine_config(self->base.loop->machine)->random(mask, sizeof mask);
    return self->is_mute || plw_ws_write(&self->waiting, kind, data, self->is_client ? mask : NULL);
}

/* `payload` is the close frame's, and `patience` is for all that has yet to leave. */
static void send_close(websocket *self, plw_str payload, plw_ms patience) {
    if (self->is_closing)
        return;
    self->is_closing = true;
    uv_timer_start(&self->timer, on_timeout, patience, 0);
    if (!add_frame(self, WS_CLOSE, payload))
        hang_up(self);
    flush(self);
    tell_machine(self);
}

static void close_with(websocket *self, unsigned code, plw_ms patience) {
    char payload[] = {(char)(code >> 8), (char)code};
    send_close(self, (plw_str){payload, code ? sizeof payload : 0}, patience);
}

/* Frees all that it can, and reads no further. */
static void drop(websocket *self, unsigned code) {
    self->is_deaf = true;
    plw_bytes_clear(&self->frames.message);
    plw_bytes_clear(&self->waiting);
    if (self->writing.size || self->is_closing)
        hang_up(self);
    else
        close_with(self, code, CONFIRMATION_MS);
}

static void send_frame(websocket *self, plw_opcode kind, plw_str data) {
    size_t limit = plw_machine_config(self->base.loop->machine)->max_queued;
    size_t unsent = self->waiting.size + uv_stream_get_write_queue_size((uv_stream_t *)&self->tcp);
    if (unsent + data.size > limit || !add_frame(self, kind, data)) {
        plw_loop_log(self->base.loop, "dropped a peer that does not read");
        drop(self, WEBSOCKET_POLICY);
    } else if (!self->is_receiving || self->waiting.size >= sizeof self->base.loop->read_buffer) {
        flush(self);
    }
}

/* The peer has closed or broken a rule. True if our own close frame is still to be sent. */
static bool stop_listening(websocket *self) {
    self->is_deaf = true;
    plw_bytes_clear(&self->frames.message);
    if (self->is_closing && !self->is_mute && !self->waiting.size && !self->writing.size)
        await_end(self);
    return !self->is_closing;
}

static void take_frame(websocket *self, const plw_ws_frame *frame) {
    if (frame->kind == WS_PING)
        send_frame(self, WS_PONG, frame->data);
    else if (frame->kind == WS_CLOSE && stop_listening(self))
        send_close(self, (plw_str){frame->data.data, frame->data.size ? 2 : 0}, PLW_CATCH_UP_MS);
    else if ((frame->kind == WS_TEXT || frame->kind == WS_BINARY) && !self->is_closing)
        plw_connection_deliver(
            &self->base,
            (plw_input){.kind = frame->kind == WS_TEXT ? PLW_INPUT_TEXT : PLW_INPUT_BINARY,
                        .data = frame->data});
}

static void take_bytes(websocket *self, char *input, size_t size) {
    self->is_receiving = true;
    for (plw_ws_frame frame; !self->is_deaf && plw_ws_next(&self->frames, &input, &size, &frame);) {
        if (frame.owned.size)
            recount(self);
        take_frame(self, &frame);
        plw_bytes_clear(&frame.owned);
    }
    self->is_receiving = false;
    if (self->frames.fault && !self->is_deaf) {
        plw_loop_log(self->base.loop, self->frames.fault);
        if (stop_listening(self))
            close_with(self, self->frames.fault_code, CONFIRMATION_MS);
    }
    flush(self);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    websocket *self = stream->data;
    if (size < 0 && self->writing.size)
        plw_loop_log(self->base.loop, "a peer left without reading what it was sent");
    if (size < 0)
        hang_up(self);
    else
        take_bytes(self, buffer->base, (size_t)size);
}

static void perform(connection *base, const plw_output *output) {
    websocket *self = (websocket *)base;
    if (output->kind == PLW_OUTPUT_CLOSE)
        close_with(self, output->code, PLW_CATCH_UP_MS);
    else if ((output->kind == PLW_OUTPUT_TEXT || output->kind == PLW_OUTPUT_BINARY) &&
             !self->is_closing)
        send_frame(self, output->kind == PLW_OUTPUT_TEXT ? WS_TEXT : WS_BINARY, output->data);
}

static void wind_up(connection *base, bool now) {
    websocket *self = (websocket *)base;
    if (now || self->is_mute)
        hang_up(self);
    else
        close_with(self, WEBSOCKET_GOING_AWAY, PLW_CATCH_UP_MS);
}

static void shed(connection *base) {
    drop((websocket *)base, WEBSOCKET_TRY_AGAIN_LATER);
}

void plw_websocket_adopt(plw_loop *loop, plw_link link, int socket, plw_str answer,
                         plw_bytes *early) {
    static const connection_kind kind = {perform, wind_up, shed};
    websocket *self = calloc(1, sizeof *self);
    if (!self) {
        close(socket);
        plw_loop_pump(loop, PLW_ERR_MEMORY);
        return;
    }
    self->base = (connection){.kind = &kind, .loop = loop, .link = link};
    self->is_client = !answer.size;
    self->frames.are_masked = !self->is_client;
    self->frames.max_message = plw_machine_config(loop->machine)->max_message;
    uv_tcp_init(&loop->uv, &self->tcp);
    uv_timer_init(&loop->uv, &self->timer);
    self->tcp.data = self->timer.data = self;
    self->open_handles = 2;
    bool is_open = uv_tcp_open(&self->tcp, socket) == 0;
    if (!is_open)
        close(socket);
    if (!is_open || !plw_connection_add(&self->base) || !plw_bytes_add(&self->waiting, answer) ||
        uv_read_start((uv_stream_t *)&self->tcp, plw_lend_buffer, on_read) != 0) {
        hang_up(self);
        return;
    }
    flush(self);
    if (self->is_client)
        plw_connection_deliver(&self->base, (plw_input){.kind = PLW_INPUT_OPENED});
    if (early->size)
        take_bytes(self, early->data, early->size);
}
