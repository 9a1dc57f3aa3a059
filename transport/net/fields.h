/* The header fields of an HTTP message, and the small grammars of RFC 9110 in their values. */
#ifndef PLUGWIRE_FIELDS_H
#define PLUGWIRE_FIELDS_H

#include "plugwire/machine.h"

/* `fields` holds each one's name in lower case and its value, and a NUL ends each of those. */

/* Takes the next off *fields. False at their end. */
bool plw_fields_next(plw_str *fields, plw_header *field);
/* The first value of that name; its `data` is NULL if there is none. */
plw_str plw_field(plw_str fields, const char *name);
size_t plw_field_count(plw_str fields, const char *name);

/* Walks a list with commas, over all the lines of one name. Set the first two members. */
typedef struct plw_list {
    plw_str fields;
    const char *name;
    plw_str rest;
} plw_list;

/* It skips empty items. False at the end. */
bool plw_list_next(plw_list *list, plw_str *item);
/* Without regard to case. */
bool plw_list_has(plw_str fields, const char *name, const char *item);

/* Without the spaces and tabs at both ends. */
plw_str plw_trim(plw_str text);
/* Takes the longest token off *text, which may be the empty one. */
plw_str plw_take_token(plw_str *text);
bool plw_is_token(plw_str text);
/* No control character but the tab. */
bool plw_is_field_text(plw_str text);
/* Any number of `;name` or `;name=value`. With `only_tokens`, quotes may hold nothing else. */
bool plw_are_parameters(plw_str text, bool only_tokens);
/* A host's name or address, perhaps with a port. */
bool plw_is_authority(plw_str text);

/* Compares ASCII without regard to case. */
bool plw_equal_ignoring_case(plw_str text, const char *word);

#endif
