/* The generated codec of any schema. The table of its tool supplies the types. */
#include "contest.h"

#include "plugwire/internal/tool.h"

static bool encodes_too;

#undef PLW_TOOL_ROUND_TRIP
#define PLW_TOOL_ROUND_TRIP(type)                                                                  \
    static plw_status plw_round_trip_##type(plw_str *json, plw_arena *arena, plw_error *err) {     \
        type value;                                                                                \
        plw_status status = type##_decode(&value, *json, arena, err);                              \
        return status == PLW_OK && encodes_too ? type##_encode(json, &value, arena, err) : status; \
    }
#define main unused_main
#include "own_tool.c"

EXPORT const char *type_name(size_t index) {
    return plw_types[index].name;
}

size_t parse_all(const line *lines, size_t count, show_text *show) {
    plw_arena arena;
    size_t taken = 0;
    plw_arena_init(&arena);
    encodes_too = show != NULL;
    for (size_t i = 0; i < count; i++) {
        plw_error err;
        plw_str json = {lines[i].json.data, lines[i].json.size};
        plw_arena_reset(&arena);
        if (plw_types[lines[i].type].round_trip(&json, &arena, &err) != PLW_OK)
            continue;
        taken++;
        if (show)
            show(json.data, json.size);
    }
    plw_arena_free(&arena);
    return taken;
}
