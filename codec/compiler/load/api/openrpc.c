/* OpenRPC. A method has its parameters, and below it its result. */
#include "load/api/api.h"

#include <string.h>

static void add_method(source *input, piece method) {
    const char *structure = api_text(method, "paramStructure", "either");
    piece parameters = api_member(method, "params");
    piece result = api_followed(input, api_member(method, "result"));
    api_object object = {0};
    entry own = {.name = plw_str_from(format("method %s", api_text(method, "name", ""))),
                 .is_promised = true,
                 .deprecated = api_flag(method, "deprecated")};
    for (size_t i = 0; i < api_count(parameters, PLW_ARRAY); i++) {
        piece each = api_followed(input, api_item(parameters, i));
        const char *name = api_text(each, "name", "");
        if (strcmp(structure, "by-name") != 0)
            PUSH(own.positions, plw_str_from(name));
        if (each.value)
            api_add_member(input, &object,
                           strcmp(structure, "by-position") == 0 ? format("%zu", i) : name, each,
                           api_schema(input, api_member(each, "schema"), each));
    }
    own.schema = api_object_schema(input, object, method);
    own = api_exchange(input, own, ROLE_PLUGIN);
    const plw_schema *answer =
        result.value ? api_schema(input, api_member(result, "schema"), result) : NULL;
    if (answer)
        api_exchange(input, api_inner(&own, "result", answer), ROLE_HOST);
    if (method.value)
        PUSH(input->messages, ((api_message){method.file, method.value, ROLE_PLUGIN, NULL,
                                             own.schema, answer, own.positions}));
    api_skip_rest(input, &own, "", method, "name params result deprecated");
}

void read_openrpc(source *input) {
    piece root = api_root(input);
    piece components = api_member(root, "components");
    piece schemas = api_member(components, "schemas");
    piece methods = api_member(root, "methods");
    for (size_t i = 0; i < api_count(schemas, PLW_OBJECT); i++)
        api_define(input, printable(schemas.value->items[i].name), api_item(schemas, i));
    for (size_t i = 0; i < api_count(methods, PLW_ARRAY); i++)
        add_method(input, api_followed(input, api_item(methods, i)));
    api_skip_rest(input, NULL, "", root, "openrpc methods components");
    api_skip_rest(input, NULL, "components", components,
                  "schemas contentDescriptors examplePairingObjects");
}
