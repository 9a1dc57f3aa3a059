#include "program/settings.h"

#include "saved_text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define MOST_SETTINGS ((size_t)1 << 20)

int plw_settings_read(plw_str *text, const char *path, plw_arena *arena,
                      const plw_arguments *arguments) {
    int error = plw_text_read(text, path, MOST_SETTINGS, arena);
    if (error && error != EILSEQ)
        return plw_system_error(arguments, -error, "cannot read %s", path);
    if (error || text->size > MOST_SETTINGS)
        return plw_usage_error(arguments, "cannot read %s: %s", path,
                               error ? plw_text_reason(error) : "it is larger than 1 MiB");
    return PLW_GO_ON;
}

void plw_settings_describe(char *out, size_t room, plw_str text, const plw_error *err) {
    bool is_format = err->code == PLW_ERR_VALUE && strcmp(err->pointer, "/format") == 0;
    plw_position at = {0};
    plw_position_move(&at, text, err->offset);
    snprintf(
        out, room, "%zu:%zu: %s%s%s", at.line, at.column, err->pointer, err->pointer[0] ? ": " : "",
        is_format ? "expected the number 1, the only format that this release reads" : err->reason);
}

int plw_settings_blame(const char *path, plw_str text, const plw_error *err,
                       const plw_arguments *arguments) {
    char fault[PLW_LONGEST_FAULT];
    plw_settings_describe(fault, sizeof fault, text, err);
    return plw_usage_error(arguments, "%s:%s", path, fault);
}
