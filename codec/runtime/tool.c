#include "plugwire/internal/tool.h"

#include "scan.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ISO C cannot read what has arrived without waiting for more. */
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#else
#include <unistd.h>
#endif

enum {
    CHUNK = 1 << 16,
    WRONG_USE = 2
};

typedef struct session {
    const plw_tool_type *types;
    const plw_tool_type *chosen; /* NULL for the default ones. */
    plw_arena arena;
    char *line; /* Holds one byte more than the limit at most, which is enough to be refused. */
    size_t size;
} session;

static plw_status round_trip(session *state, plw_str *json, plw_error *err) {
    if (state->chosen)
        return state->chosen->round_trip(json, &state->arena, err);
    plw_str line = *json;
    *err = (plw_error){0};
    for (const plw_tool_type *type = state->types; type->name; type++) {
        plw_error own;
        *json = line;
        if (!type->is_default)
            continue;
        if (type->round_trip(json, &state->arena, &own) == PLW_OK)
            return PLW_OK;
        if (!err->reason || err->reason == plw_reason_not_from_host)
            *err = own;
    }
    return err->code;
}

static void print_string(const char *text) {
    putchar('"');
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            printf("\\u%04x", (unsigned)*text);
        else
            putchar(*text);
    }
    putchar('"');
}

/* Free-form values keep their white space, but many readers would end the line at a CR. */
static void print_value(plw_str json) {
    for (const char *cr; (cr = memchr(json.data, '\r', json.size));) {
        fwrite(json.data, 1, (size_t)(cr - json.data), stdout);
        json = (plw_str){cr + 1, json.size - (size_t)(cr + 1 - json.data)};
    }
    fwrite(json.data, 1, json.size, stdout);
}

static bool is_blank(plw_str line) {
    for (size_t i = 0; i < line.size; i++)
        PLW_TRY(line.data[i] == ' ' || line.data[i] == '\t' || line.data[i] == '\r');
    return line.size <= PLW_DEFAULT_MAX_SIZE;
}

static void answer(session *state) {
    plw_str json = {state->line, state->size};
    plw_error err;
    state->size = 0;
    if (is_blank(json))
        return;
    if (round_trip(state, &json, &err) == PLW_OK) {
        fputs("{\"ok\":true,\"value\":", stdout);
        print_value(json);
        fputs("}\n", stdout);
    } else {
        fputs("{\"ok\":false,\"error\":{\"pointer\":", stdout);
        print_string(err.pointer);
        if (err.offset == PLW_NO_OFFSET)
            fputs(",\"offset\":null,\"reason\":", stdout);
        else
            printf(",\"offset\":%zu,\"reason\":", err.offset);
        print_string(err.reason);
        fputs("}}\n", stdout);
    }
    plw_arena_reset(&state->arena);
}

static void take(session *state, const char *at, const char *end) {
    while (at < end) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        size_t size = (size_t)((line_end ? line_end : end) - at);
        size_t room = PLW_DEFAULT_MAX_SIZE + 1 - state->size;
        memcpy(state->line + state->size, at, size < room ? size : room);
        state->size += size < room ? size : room;
        if (line_end)
            answer(state);
        at = line_end ? line_end + 1 : end;
    }
}

static bool serve(session *state) {
    static char chunk[CHUNK];
#ifdef _WIN32
    _setmode(0, _O_BINARY);
#endif
    for (;;) {
        PLW_TRY(fflush(stdout) == 0);
        long size = (long)read(0, chunk, CHUNK);
        if (size == 0)
            break;
        PLW_TRY(size > 0 || errno == EINTR);
        if (size > 0)
            take(state, chunk, chunk + size);
    }
    answer(state);
    return fflush(stdout) == 0 && !ferror(stdout);
}

static int usage(const plw_tool_type *types, const char *program) {
    fprintf(stderr,
            "usage: %s [TYPE]\n"
            "Decodes and encodes each line of standard input. TYPE is one of:\n",
            program);
    for (; types->name; types++)
        fprintf(stderr, "  %s\n", types->name);
    return WRONG_USE;
}

int plw_tool_main(const plw_tool_type *types, int count, char **arguments) {
    session state = {.types = types};
    bool has_default = false;
    for (const plw_tool_type *type = types; type->name; type++) {
        has_default |= type->is_default;
        if (count == 2 && strcmp(type->name, arguments[1]) == 0)
            state.chosen = type;
    }
    if (count > 1 ? !state.chosen : !has_default)
        return usage(types, count ? arguments[0] : "tool");
    plw_arena_init(&state.arena);
    state.line = calloc(PLW_DEFAULT_MAX_SIZE + 1, 1);
    bool served = state.line && serve(&state);
    if (!served)
        perror(arguments[0]);
    free(state.line);
    plw_arena_free(&state.arena);
    return served ? 0 : WRONG_USE;
}
