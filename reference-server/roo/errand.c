#include "roo/errand.h"

#include "program/settings.h"

#include "plugwire/value.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void errand_begin(errand *work) {
    work->error = NULL;
    work->blames_machine = false;
    plw_arena_init(&work->arena);
    work->arena.max_size = SIZE_MAX / 4;
}

void errand_end(errand *work) {
    plw_arena_free(&work->arena);
}

static void *checked(void *memory) {
    if (!memory) {
        fputs("plugwire-server: out of memory\n", stderr);
        _exit(3);
    }
    return memory;
}

void *errand_alloc(errand *work, size_t size) {
    return memset(checked(plw_arena_alloc(&work->arena, size)), 0, size);
}

static char *format_list(errand *work, const char *pattern, va_list values) {
    return checked((char *)plw_arena_format(&work->arena, pattern, values).data);
}

char *errand_format(errand *work, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    char *text = format_list(work, pattern, values);
    va_end(values);
    return text;
}

bool errand_fail(errand *work, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    if (!work->error)
        work->error = roo_harmless(work, plw_str_from(format_list(work, pattern, values)));
    va_end(values);
    return false;
}

void errand_note_cause(errand *work, int error) {
    static const int of_machines[] = {ENOSPC, EDQUOT, EFBIG, EIO, EMFILE, ENFILE, ENOMEM, EPIPE};
    for (size_t i = 0; !work->error && i < PLW_COUNT_OF(of_machines); i++)
        work->blames_machine |= error == of_machines[i];
}

int errand_report(const errand *work, const plw_arguments *arguments) {
    int usage = plw_usage_error(arguments, "%s", work->error);
    return work->blames_machine ? PLW_EXIT_BROKEN : usage;
}

bool errand_cannot(errand *work, const char *verb, const char *path) {
    errand_note_cause(work, errno);
    return errand_fail(work, "cannot %s %s: %s", verb, path, strerror(errno));
}

/* A refusal that the schema does not express has only a pointer, whose names need no escapes. */
static size_t offset_of(errand *work, plw_str text, const char *pointer) {
    plw_value root;
    const plw_value *at =
        plw_value_decode(&root, text, &work->arena, NULL) == PLW_OK ? &root : NULL;
    while (at && *pointer++ == '/') {
        plw_str step = {pointer, strcspn(pointer, "/")};
        size_t index = strtoul(pointer, NULL, 10);
        at = at->kind == PLW_ARRAY && index < at->count ? &at->items[index]
                                                        : plw_value_member(at, step);
        pointer += step.size;
    }
    return at ? at->offset : 0;
}

bool errand_blame(errand *work, const char *path, plw_str text, const plw_error *err) {
    char fault[PLW_LONGEST_FAULT];
    plw_error placed = *err;
    if (placed.offset == PLW_NO_OFFSET)
        placed.offset = offset_of(work, text, err->pointer);
    plw_settings_describe(fault, sizeof fault, text, &placed);
    return errand_fail(work, "%s:%s", path, fault);
}

const char *roo_harmless(errand *work, plw_str text) {
    char *clean = errand_alloc(work, text.size + 1);
    char *out = clean;
    for (size_t i = 0; i < text.size;) {
        uint32_t code = 0;
        size_t size = plw_utf8_decode(text.data + i, text.data + text.size, &code);
        if (size && code >= ' ' && (code < 0x7F || code > 0x9F))
            out = (char *)memcpy(out, text.data + i, size) + size;
        else
            *out++ = code == '\n' || code == '\t' ? ' ' : '?';
        i += size ? size : 1;
    }
    return clean;
}

bool roo_lists(const plw_str *items, size_t count, plw_str wanted) {
    while (count && !plw_str_equal(items[count - 1], wanted))
        count--;
    return count > 0;
}
