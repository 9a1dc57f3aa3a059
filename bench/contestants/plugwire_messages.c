/* The generated codec of messages.json, used as any program would. */
#include "contest.h"

#include "own.h"

#include <stdlib.h>

static plw_arena arena;
static plw_arena kept;
static own_root *prepared;
static size_t prepared_count;

__attribute__((constructor)) static void start(void) {
    plw_arena_init(&arena);
    plw_arena_init(&kept);
}

static text text_of(plw_str value) {
    return (text){value.data, value.size};
}

static void take_changes(message *out, const own_root_apply_refactor *in) {
    change *changes = plw_arena_alloc(&arena, in->payload.changes.count * sizeof *changes);
    if (!changes)
        abort();
    for (size_t i = 0; i < in->payload.changes.count; i++) {
        const own_change *each = &in->payload.changes.items[i];
        changes[i] = (change){text_of(each->file), each->range.start, each->range.end,
                              text_of(each->replacement)};
    }
    out->changes = changes;
    out->change_count = in->payload.changes.count;
}

static message message_of(const own_root *in) {
    /* The branches all start with the members of a ping. */
    message out = {.type = (message_type)in->kind, .request_id = text_of(in->as.ping.request_id)};
    switch (out.type) {
    case REQUEST_PREVIEW:
        out.project_id = text_of(in->as.request_preview.payload.project_id);
        out.file_path = text_of(in->as.request_preview.payload.file_path);
        out.context = text_of(in->as.request_preview.payload.context);
        break;
    case PREVIEW_READY:
        out.preview_token = text_of(in->as.preview_ready.payload.preview_token);
        out.time = in->as.preview_ready.payload.expires_at;
        out.project_id = text_of(in->as.preview_ready.payload.project_id);
        break;
    case DESKTOP_STATUS:
        out.version = text_of(in->as.desktop_status.payload.version);
        out.connected = in->as.desktop_status.payload.connected;
        out.time = in->as.desktop_status.payload.last_preview_time;
        break;
    case ERROR:
        out.code = (int)in->as.error.payload.code;
        out.reason = text_of(in->as.error.payload.message);
        out.details = text_of(in->as.error.payload.details);
        break;
    case APPLY_REFACTOR:
        take_changes(&out, &in->as.apply_refactor);
        break;
    case DOCUMENT:
        out.file_path = text_of(in->as.document.payload.file_path);
        out.body = text_of(in->as.document.payload.text);
        break;
    default:
        break;
    }
    return out;
}

size_t decode_all(const line *lines, size_t count, show_message *show) {
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        own_root value;
        plw_error err;
        plw_str json = {lines[i].json.data, lines[i].json.size};
        plw_arena_reset(&arena);
        if (own_root_decode(&value, json, &arena, &err) != PLW_OK)
            continue;
        taken++;
        if (show) {
            message shown = message_of(&value);
            show(&shown);
        }
    }
    return taken;
}

void prepare(const message *messages, const line *lines, size_t count) {
    (void)messages;
    plw_arena_reset(&kept);
    prepared = plw_arena_alloc(&kept, count * sizeof *prepared);
    prepared_count = count;
    for (size_t i = 0; i < count; i++) {
        plw_str json = {lines[i].json.data, lines[i].json.size};
        if (!prepared || own_root_decode(&prepared[i], json, &kept, NULL) != PLW_OK)
            abort();
    }
}

size_t encode_all(show_text *show) {
    size_t written = 0;
    for (size_t i = 0; i < prepared_count; i++) {
        plw_str json;
        plw_error err;
        plw_arena_reset(&arena);
        written += own_root_encode(&json, &prepared[i], &arena, &err) == PLW_OK;
        if (show)
            show(json.data, json.size);
    }
    return written;
}
