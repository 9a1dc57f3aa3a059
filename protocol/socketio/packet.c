#include "socketio/packet.h"

#include "common/target.h"
#include "socketio_v1.h"

#include "plugwire/internal/memory.h"
#include "plugwire/internal/number.h"
#include "plugwire/value.h"

#include <inttypes.h>
#include <stdlib.h>

/* What a binary packet's type is above its plain one's. */
#define BINARY_OFFSET 3

typedef struct sio_partial {
    plw_arena arena;
    sio_packet packet;
    size_t expected;
    size_t bytes;
} partial;

plw_str plw_sio_format(plw_machine *core, const sio_packet *packet) {
    plw_str head = packet->attachment_count
                       ? plw_core_format(core, "4%d%zu-", (int)packet->type + BINARY_OFFSET,
                                         packet->attachment_count)
                       : plw_core_format(core, "4%d", (int)packet->type);
    if (packet->space.size)
        head = plw_core_join(core, plw_core_join(core, head, packet->space), PLW_STR(","));
    if (packet->has_id)
        head = plw_core_join(core, head, plw_core_format(core, "%" PRIu64, packet->id));
    return plw_core_join(core, head, packet->payload);
}

static plw_str take_digits(plw_str *text) {
    plw_str digits = {text->data, 0};
    while (digits.size < text->size && digits.data[digits.size] >= '0' &&
           digits.data[digits.size] <= '9')
        digits.size++;
    *text = (plw_str){text->data + digits.size, text->size - digits.size};
    return digits;
}

/* A payload past a limit is well-formed: that message is invalid, but the connection is sound. */
static const char *check_payload(plw_machine *core, const sio_packet *packet) {
    socketio_v1_event event;
    socketio_v1_ack ack;
    plw_error err;
    plw_status status = PLW_OK;
    if (packet->type == SIO_EVENT)
        status = socketio_v1_event_decode(&event, packet->payload, &core->scratch, &err);
    else if (packet->type == SIO_ACK)
        status = socketio_v1_ack_decode(&ack, packet->payload, &core->scratch, &err);
    else if (packet->type == SIO_DISCONNECT && packet->payload.size)
        return "a DISCONNECT has a payload";
    return status == PLW_OK || status == PLW_ERR_LIMIT ? NULL : err.reason;
}

static const char *parse(plw_machine *core, plw_str text, sio_packet *packet, uint64_t *expected) {
    int type = text.size ? text.data[0] - '0' : -1;
    if (type < SIO_CONNECT || type > SIO_ACK + BINARY_OFFSET)
        return "an unknown Socket.IO packet type";
    text = (plw_str){text.data + 1, text.size - 1};
    if (type > SIO_CONNECT_ERROR) {
        type -= BINARY_OFFSET;
        plw_str count = take_digits(&text);
        if (!count.size || !text.size || plw_take_until(&text, '-').size ||
            !plw_number_to_uint(count, expected))
            return "a malformed count of attachments";
        if (*expected > SIO_MAX_ATTACHMENTS)
            return "too many attachments";
    }
    packet->type = (sio_type)type;
    if (text.size && text.data[0] == '/') {
        packet->space = plw_take_until(&text, ',');
        packet->space.size -= packet->space.size == 1;
    }
    plw_str id = take_digits(&text);
    packet->has_id = id.size > 0;
    if (packet->has_id && !plw_number_to_uint(id, &packet->id))
        return "the ack id is too large";
    if (packet->type == SIO_ACK && !packet->has_id)
        return "an ack has no id";
    packet->payload = text;
    return check_payload(core, packet);
}

static bool placeholders_hold(const plw_value *value, size_t attachments) {
    const plw_value *mark = plw_value_member(value, PLW_STR("_placeholder"));
    const plw_value *number = plw_value_member(value, PLW_STR("num"));
    uint64_t index;
    if (mark && mark->boolean)
        return number && number->kind == PLW_NUMBER && plw_number_to_uint(number->text, &index) &&
               index < attachments;
    for (size_t i = 0; i < value->count; i++)
        if (!placeholders_hold(&value->items[i], attachments))
            return false;
    return true;
}

const char *plw_sio_check_placeholders(plw_machine *core, const sio_packet *packet) {
    plw_value payload;
    bool sound = packet->attachment_count == 0 ||
                 plw_value_decode(&payload, packet->payload, &core->scratch, NULL) != PLW_OK ||
                 placeholders_hold(&payload, packet->attachment_count);
    return sound ? NULL : "a placeholder has no attachment";
}

void plw_sio_assembler_clear(sio_assembler *assembler) {
    if (assembler->partial)
        plw_arena_free(&assembler->partial->arena);
    free(assembler->partial);
    assembler->partial = NULL;
}

static sio_outcome refuse(const char *fault, unsigned close_code) {
    return (sio_outcome){.fault = fault, .close_code = close_code};
}

static bool move_into(plw_arena *arena, plw_str *text) {
    text->data = plw_arena_copy(arena, *text);
    return text->data;
}

/* Moves all that the packet points to into `arena`, with room for `room` attachments. */
static bool move_packet(plw_arena *arena, sio_packet *packet, size_t room) {
    plw_str *attachments = plw_arena_alloc(arena, room * sizeof *attachments);
    bool moved =
        attachments && move_into(arena, &packet->space) && move_into(arena, &packet->payload);
    for (size_t i = 0; moved && i < packet->attachment_count; i++) {
        attachments[i] = packet->attachments[i];
        moved = move_into(arena, &attachments[i]);
    }
    packet->attachments = attachments;
    return moved;
}

static sio_outcome take_text(plw_machine *core, sio_assembler *assembler, plw_str text) {
    sio_outcome outcome = {.close_code = WEBSOCKET_PROTOCOL_ERROR};
    uint64_t expected = 0;
    outcome.fault = parse(core, text, &outcome.packet, &expected);
    outcome.complete = !outcome.fault && expected == 0;
    if (outcome.fault || outcome.complete)
        return outcome;
    partial *held = assembler->partial = malloc(sizeof *held);
    if (held) {
        *held = (partial){.packet = outcome.packet, .expected = (size_t)expected};
        plw_arena_init(&held->arena);
    }
    return held && move_packet(&held->arena, &held->packet, held->expected)
               ? outcome
               : refuse("out of memory", WEBSOCKET_TOO_BIG);
}

static sio_outcome take_attachment(plw_machine *core, sio_assembler *assembler, plw_str bytes) {
    partial *held = assembler->partial;
    held->bytes += bytes.size;
    if (held->bytes > core->config.max_message || !move_into(&held->arena, &bytes))
        return refuse("the attachments together pass the size limit", WEBSOCKET_TOO_BIG);
    ((plw_str *)held->packet.attachments)[held->packet.attachment_count++] = bytes;
    if (held->packet.attachment_count < held->expected)
        return (sio_outcome){0};

    sio_packet whole = held->packet;
    bool moved = move_packet(&core->scratch, &whole, held->expected);
    plw_sio_assembler_clear(assembler);
    const char *fault = moved ? plw_sio_check_placeholders(core, &whole) : "out of memory";
    return fault ? refuse(fault, WEBSOCKET_PROTOCOL_ERROR)
                 : (sio_outcome){.complete = true, .packet = whole};
}

sio_outcome plw_sio_assemble(plw_machine *core, sio_assembler *assembler, plw_str data,
                             bool binary) {
    plw_core_use_wire_limits(core);
    if (binary != (assembler->partial != NULL))
        return refuse(binary ? "an attachment that no packet announced"
                             : "an attachment is missing",
                      WEBSOCKET_PROTOCOL_ERROR);
    return binary ? take_attachment(core, assembler, data) : take_text(core, assembler, data);
}
