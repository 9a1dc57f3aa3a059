/* The table from intents to the editor's commands. */
#ifndef PLUGWIRE_INTENTS_H
#define PLUGWIRE_INTENTS_H

#include "driver_v1.h"
#include "program/arguments.h"

/* The editor's command that takes a path and a line. */
#define OPEN_COMMAND "plugwire.open"

typedef struct cJSON intents;

/* From the file at `path`, or the built-in one if that is NULL. PLW_GO_ON, or the code to exit
 * with. */
int intents_load(intents **table, const char *path, const plw_arguments *arguments);
void intents_free(intents *table);

/* `message` is a valid notification. PLW_ERR_UNKNOWN if the table lacks its method. *command
 * borrows from the table and from `arena`. */
plw_status intents_translate(driver_v1_command *command, const intents *table, plw_str message,
                             plw_arena *arena);

#endif
