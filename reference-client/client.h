#ifndef PLUGWIRE_CLIENT_H
#define PLUGWIRE_CLIENT_H

#include "program/program.h"

#include "plugwire/internal/map.h"

/* How a run of an editor command ended. */
typedef struct outcome {
    plw_str error; /* Its `data` is NULL after a success. */
    plw_raw value; /* Empty if it returned nothing. */
    const plw_str *attachments;
    size_t attachment_count;
} outcome;

typedef struct plugin_profile {
    const char *name;
    const char *port_variable;
    plw_machine *(*create)(const plw_config *config, unsigned port, plw_str workspace);
    /* Tells the machine how the `call` of one of its `command` events ended. */
    plw_status (*finish)(plw_machine *machine, uint64_t call, const outcome *ended, plw_ms now);
} plugin_profile;

/* Ended by one without a name. */
extern const plugin_profile plugin_profiles[];

typedef struct client {
    plw_program program;
    const plugin_profile *profile;
    plw_map commands;
    struct command *defined; /* The same commands, as a list. */
} client;

/* editor.c */
plw_status editor_define(void *owner, plw_raw id, plw_str line, plw_error *err);
plw_status editor_release(void *owner, plw_raw id, plw_str line, plw_error *err);
void editor_take_report(void *self, plw_str line);
void editor_free(client *self);

#endif
