/* The lines of spec/driver.md, as a layer on top of a machine. Each profile's driver.c has a
 * dialect for each role, which turns actions into the role's public calls and events into lines. */
#ifndef PLUGWIRE_COMMON_DRIVER_H
#define PLUGWIRE_COMMON_DRIVER_H

#include "common/core.h"

#include "plugwire/driver.h"
#include "plugwire/version.h"

typedef struct plw_line {
    plw_event_kind kind;
    uint64_t number; /* A task's, or that of the request which an answer ends. */
    plw_str text;    /* Of an answer: its details, or the reason if `is_refusal`. */
    bool is_refusal;
} plw_line;

/* The lines of one event. Start with the first two members. */
typedef struct plw_telling {
    plw_arena *arena;
    const plw_machine *machine;
    plw_line lines[2];
    size_t count;
    plw_str text; /* Of the line that is being encoded. */
    bool has_failed;
} plw_telling;

typedef struct plw_dialect {
    const plw_action
        *actions; /* Ended by one without a name, or NULL. Their `owner` is the handle. */
    const char *const *events;                         /* Likewise. */
    void (*tell)(plw_telling *out, const void *event); /* It changes nothing else. */
    void (*react)(plw_machine *machine, const void *event, plw_arena *arena); /* May be NULL. */
} plw_dialect;

/* Returns the machine of `handle`, which may be NULL. If memory runs out, it frees that and returns
 * NULL. */
plw_machine *plw_driver_attach(void *handle, const plw_dialect *dialect);
const plw_dialect *plw_driver_dialect(const plw_machine *machine);

/* Adds out->text as a line, if it could be `encoded`. */
void plw_tell(plw_telling *out, plw_event_kind kind, uint64_t number, plw_status encoded);
void plw_tell_task(plw_telling *out, uint64_t number, plw_str text);
void plw_tell_version(plw_telling *out, plw_version agreed);
/* Whether an action waits for that request. An answer to any other is dropped. */
bool plw_telling_is_awaited(const plw_telling *out, uint64_t request);
/* Notes a failure of a step towards a line. True unless any step has failed. */
bool plw_telling_has(plw_telling *out, plw_status status);

/* Each takes the name of a generated struct and its initialisers. */
#define PLW_TELL(out, kind, number, type, ...)                                                     \
    plw_tell(out, kind, number,                                                                    \
             type##_encode(&(out)->text, &(type){__VA_ARGS__}, (out)->arena, NULL))
#define PLW_REPORT(out, type, ...) PLW_TELL(out, PLW_EVENT_REPORT, 0, type, __VA_ARGS__)
#define PLW_DETAILS(order, type, ...)                                                              \
    type##_encode(&(order)->details, &(type){__VA_ARGS__}, (order)->arena, (order)->err)

/* Declares `name`, decodes `text` into it, and returns from an action if that fails. */
#define PLW_READ(order, type, name, text)                                                          \
    type name;                                                                                     \
    if (type##_decode(&(name), text, (order)->arena, (order)->err) != PLW_OK)                      \
    return (order)->err->code

/* As sprintf, in an arena. The result is empty if that is exhausted. */
PLW_PRINTF(2) plw_str plw_driver_format(plw_arena *arena, const char *pattern, ...);
/* The arguments of "%.*s", for JSON, which holds no NUL. */
#define PLW_SPAN(json) (int)(json).size, (json).data

#endif
