#include "socketio/packet.h"

#include "common/target.h"
#include "socketio_v1.h"

#include "plugwire/internal/number.h"
#include "plugwire/internal/reader.h"

#include <inttypes.h>
#include <stdlib.h>

/* What a binary packet's type is above its plain one's. */
#define BINARY_OFFSET 3
#define TOO_MUCH_WAITS "all peers together have too much waiting"

typedef struct sio_partial {
    plw_arena arena;
    sio_packet packet;
    size_t expected;
    size_t bytes; /* Of its attachments. */
    plw_machine *core;
    size_t counted; /* In core->held. */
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

bool plw_sio_fits(const sio_packet *packet, uint64_t limit) {
    size_t attached = 0;
    for (size_t i = 0; i < packet->attachment_count; i++)
        attached += packet->attachments[i].size;
    return packet->payload.size <= limit && attached <= limit;
}

static bool placeholders_hold(plw_reader *reader, size_t attachments);

static bool members_hold(plw_reader *reader, size_t attachments) {
    plw_container object;
    plw_raw number;
    bool marked = false;
    uint64_t index = UINT64_MAX;
    PLW_TRY(plw_read_object(reader, &object));
    while (plw_read_member(reader, &object)) {
        int kind = plw_read_peek(reader);
        if (kind == PLW_BOOLEAN && plw_str_equal(object.name, PLW_STR("_placeholder"))) {
            PLW_TRY(plw_read_bool(reader, &marked));
        } else if (kind == PLW_NUMBER && plw_str_equal(object.name, PLW_STR("num"))) {
            PLW_TRY(plw_read_raw(reader, &number));
            index = plw_number_to_uint(number, &index) ? index : UINT64_MAX;
        } else {
            PLW_TRY(placeholders_hold(reader, attachments));
        }
    }
    return plw_read_container_end(reader, &object) && (!marked || index < attachments);
}

/* Without a tree, which would take many times the payload's size. */
static bool placeholders_hold(plw_reader *reader, size_t attachments) {
    plw_container array;
    plw_raw scalar;
    int kind = plw_read_peek(reader);
    if (kind != PLW_ARRAY)
        return kind == PLW_OBJECT ? members_hold(reader, attachments)
                                  : plw_read_raw(reader, &scalar);
    PLW_TRY(plw_read_array(reader, &array));
    while (plw_read_item(reader, &array))
        PLW_TRY(placeholders_hold(reader, attachments));
    return plw_read_container_end(reader, &array);
}

const char *plw_sio_check_placeholders(plw_machine *core, const sio_packet *packet) {
    plw_reader reader;
    /* A payload that cannot be read is for its decoder to report. */
    bool sound = packet->attachment_count == 0 ||
                 !plw_read_begin(&reader, packet->payload, &core->scratch) ||
                 placeholders_hold(&reader, packet->attachment_count) || reader.code != PLW_OK;
    return sound ? NULL : "a placeholder has no attachment";
}

void plw_sio_assembler_clear(sio_assembler *assembler) {
    if (assembler->partial) {
        assembler->partial->core->held -= assembler->partial->counted;
        plw_arena_free(&assembler->partial->arena);
    }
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

static bool count_in(partial *held, size_t size) {
    if (!plw_core_has_room(held->core, size, held->counted + size))
        return false;
    held->counted += size;
    held->core->held += size;
    return true;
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
        *held = (partial){.packet = outcome.packet, .expected = (size_t)expected, .core = core};
        plw_arena_init(&held->arena);
    }
    if (held && !count_in(held, text.size))
        return refuse(TOO_MUCH_WAITS, WEBSOCKET_TOO_BIG);
    return held && move_packet(&held->arena, &held->packet, held->expected)
               ? outcome
               : refuse("out of memory", WEBSOCKET_TOO_BIG);
}

static sio_outcome take_attachment(plw_machine *core, sio_assembler *assembler, plw_str bytes) {
    partial *held = assembler->partial;
    held->bytes += bytes.size;
    if (!count_in(held, bytes.size))
        return refuse(TOO_MUCH_WAITS, WEBSOCKET_TOO_BIG);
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
    if (binary != (assembler->partial != NULL))
        return refuse(binary ? "an attachment that no packet announced"
                             : "an attachment is missing",
                      WEBSOCKET_PROTOCOL_ERROR);
    return binary ? take_attachment(core, assembler, data) : take_text(core, assembler, data);
}
