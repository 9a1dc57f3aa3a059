/* Documents of OpenAPI, AsyncAPI and OpenRPC. Their named schemas become definitions, and what
 * their operations exchange becomes types that know their sender. */
#ifndef PLUGWIREC_API_H
#define PLUGWIREC_API_H

#include "load/source.h"

void read_api(source *input);

/* The rest is for the three readers. */

void read_openapi(source *input);
void read_asyncapi(source *input);
void read_openrpc(source *input);

/* A value of a document. All that follows takes one that is absent, as NULL. */
typedef struct piece {
    const document *file;
    const plw_value *value;
} piece;

piece api_root(const source *input);
/* What its `$ref` leads to, or else itself. Absent after an error. */
piece api_followed(source *input, piece at);
/* These leave a `$ref` as it is. */
piece api_member(piece at, const char *name);
piece api_item(piece at, size_t index);
/* How many items or members it has. If it is there and not of that kind, that is an error. */
size_t api_count(piece at, plw_kind kind);
const char *api_text(piece at, const char *name, const char *otherwise);
bool api_flag(piece at, const char *name);
const char *api_lower(const char *text);
/* A path or address with `{}` for each of its parameters. */
const char *api_without_names(const char *path);

/* An absent one takes every value, and stands at `near`. */
const plw_schema *api_schema(source *input, piece at, piece near);
void api_define(source *input, const char *name, piece schema);

/* Named values, such as parameters, are compared as the members of an object. */
typedef struct api_object {
    LIST(plw_property) members;
    name_list required;
} api_object;

/* It takes the place of an earlier one of that name. `declaration` may say that it is required
 * or deprecated. A part of the path is sent whether or not it is declared, so none is required. */
void api_add_member(source *input, api_object *object, const char *name, piece declaration,
                    const plw_schema *schema);
const plw_schema *api_object_schema(source *input, api_object object, piece near);

/* Returns a copy of what it has added. */
entry api_exchange(source *input, entry added, role sender);
/* One that is called like `outer`, and then `name`. */
entry api_inner(const entry *outer, const char *name, const plw_schema *schema);
/* Records the members that are neither among `known` nor prose. `owner` may be NULL. */
void api_skip_rest(source *input, const entry *owner, const char *where, piece at,
                   const char *known);

#endif
