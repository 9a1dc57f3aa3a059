/* The line protocol of `plugwirec generate --tool`. */
#ifndef PLUGWIRE_INTERNAL_TOOL_H
#define PLUGWIRE_INTERNAL_TOOL_H

#include "plugwire/arena.h"

typedef struct plw_tool_type {
    const char *name;
    /* Replaces *json by what a decode and an encode make of it. */
    plw_status (*round_trip)(plw_str *json, plw_arena *arena, plw_error *err);
    bool is_default; /* Without a TYPE, a line must be of one of these. */
} plw_tool_type;

#define PLW_TOOL_ROUND_TRIP(type)                                                                  \
    static plw_status plw_round_trip_##type(plw_str *json, plw_arena *arena, plw_error *err) {     \
        type value;                                                                                \
        plw_status status = type##_decode(&value, *json, arena, err);                              \
        return status == PLW_OK ? type##_encode(json, &value, arena, err) : status;                \
    }

/* `types` ends with a NULL name. Returns the exit code. */
int plw_tool_main(const plw_tool_type *types, int count, char **arguments);

#endif
