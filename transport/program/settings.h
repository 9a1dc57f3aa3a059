/* A user's file of settings, of up to 1 MiB. */
#ifndef PLUGWIRE_SETTINGS_H
#define PLUGWIRE_SETTINGS_H

#include "program/arguments.h"

#include "plugwire/arena.h"

/* Each returns PLW_GO_ON, or the code to exit with. */
int plw_settings_read(plw_str *text, const char *path, plw_arena *arena,
                      const plw_arguments *arguments);
int plw_settings_blame(const char *path, plw_str text, const plw_error *err,
                       const plw_arguments *arguments);

/* Writes "LINE:COLUMN: POINTER: REASON" for the error of a decoder. */
#define PLW_LONGEST_FAULT 512
void plw_settings_describe(char *out, size_t room, plw_str text, const plw_error *err);

#endif
