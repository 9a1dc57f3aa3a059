/* The `main` of --tool: a table of the types, for the runtime's line loop. */
#include "emit/emit.h"

plw_str type_argument(const product *made) {
    return made->entry ? made->entry->name
                       : plw_str_from(format("%s-message", role_names[made->shape->sender]));
}

plw_str emit_tool(const model *shapes, const char *name) {
    code out = {0};
    const product *all = shapes->products.items;
    size_t count = shapes->products.count;
    emit_preamble(&out, shapes, name, "tool");
    for (size_t i = 0; i < count; i++)
        PUT(&out, "PLW_TOOL_ROUND_TRIP($type$)\n", "type", all[i].name);
    PUT(&out, "\nstatic const plw_tool_type plw_types[] = {\n");
    for (size_t i = 0; i < count; i++) {
        const entry *named = all[i].entry;
        PUT(&out, "{$name$, plw_round_trip_$type$, $default$},\n", "type", all[i].name, "name",
            c_string(type_argument(&all[i])), "default",
            !named || named->kind == ENTRY_ROOT ? "true" : "false");
    }
    PUT(&out, "{NULL, NULL, false},\n"
              "};\n\n"
              "int main(int count, char **arguments) {\n"
              "return plw_tool_main(plw_types, count, arguments);\n"
              "}\n");
    return buffer_str(&out.text);
}
