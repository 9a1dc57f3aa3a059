/* Prints the note in its argument again, as an urgent one. */
#include "note.h"

#include <stdio.h>

int main(int count, char **arguments) {
    plw_arena arena;
    plw_error err;
    note_root note;
    plw_str json;
    plw_arena_init(&arena);
    plw_status status =
        note_root_decode(&note, plw_str_from(count > 1 ? arguments[1] : ""), &arena, &err);
    if (status == PLW_OK) {
        note.has_urgent = note.urgent = true;
        status = note_root_encode(&json, &note, &arena, &err);
    }
    if (status == PLW_OK)
        puts(json.data);
    else
        fprintf(stderr, "at \"%s\": %s\n", err.pointer, err.reason);
    plw_arena_free(&arena);
    return status != PLW_OK;
}
