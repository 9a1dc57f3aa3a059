#include "program/settings.h"

#include "saved_text.h"

#include <errno.h>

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

int plw_settings_blame(const char *path, plw_str text, const plw_error *err,
                       const plw_arguments *arguments) {
    plw_position at = {0};
    plw_position_move(&at, text, err->offset);
    return plw_usage_error(arguments, "%s:%zu:%zu: %s%s%s", path, at.line, at.column, err->pointer,
                           err->pointer[0] ? ": " : "", err->reason);
}
