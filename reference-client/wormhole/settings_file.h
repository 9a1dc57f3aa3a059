/* A JSON file as people save it: UTF-8 or UTF-16, with or without a byte order mark. */
#ifndef PLUGWIRE_SETTINGS_FILE_H
#define PLUGWIRE_SETTINGS_FILE_H

#include "program/arguments.h"

/* *text is UTF-8, and lives in `arena`. PLW_GO_ON, or the code to exit with. */
int settings_file_read(plw_str *text, const char *path, plw_arena *arena,
                       const plw_arguments *arguments);

/* Prints "PATH:LINE:COLUMN: POINTER: REASON", and returns the code to exit with. */
int settings_file_blame(const char *path, plw_str text, const plw_error *err,
                        const plw_arguments *arguments);

#endif
