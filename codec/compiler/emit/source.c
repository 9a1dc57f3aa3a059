#include "emit/emit.h"

#include "plan/planner.h"

/* Straight code is called directly, which a short message notices. */
static const char *encoding(const product *made, const plw_plan *plan, const char *address) {
    if (!(plan->flags & PLW_PLAN_HAS_CODE))
        return format("return plw_plan_encode(json, in, arena, err, %s);\n", address);
    return format("plw_writer writer;\n"
                  "plw_write_begin(&writer, arena);\n"
                  "if (plw_write_needs(&writer, in))\n"
                  "    plw_own_write_%s(&writer, in);\n"
                  "return plw_write_finish(&writer, json, err);\n",
                  made->shape->id);
}

static void emit_public_functions(tables *state, const product *made, const plw_plan *plan) {
    const char *address = plan_address(state, plan);
    PUT(state->out,
        "\nplw_status $name$_decode(\n"
        "    $name$ *out, plw_str json, plw_arena *arena, plw_error *err)\n"
        "{\n"
        "return plw_plan_decode(out, json, arena, err, $plan$);\n"
        "}\n\n"
        "plw_status $name$_encode(\n"
        "    plw_str *json, const $name$ *in, plw_arena *arena, plw_error *err)\n"
        "{\n",
        "name", made->name, "plan", address);
    code_lines(state->out, encoding(made, plan, address));
    PUT(state->out, "}\n\n");
}

static void emit_plan_table(tables *state, planner *plans, const model *shapes, const char *name) {
    product_list types = named_types(shapes);
    text_list rows = {0};
    for (size_t i = 0; i < types.count; i++)
        PUSH(rows, plan_address(state, plan_of_shape(plans, types.items[i].shape)));
    PUSH(rows, "NULL");
    PUT(state->out, "const plw_plan *const plw_plans_of_$name$[] = {\n", "name", name);
    code_list(state->out, rows.items, rows.count);
    PUT(state->out, "};\n");
}

void emit_preamble(code *out, const model *shapes, const char *name, const char *internal) {
    emit_banner(out, shapes);
    PUT(out,
        "#include \"$name$.h\"\n\n"
        "#include \"plugwire/internal/$internal$.h\"\n\n"
        "#include <string.h>\n\n"
        "/* A schema's strings may be longer than the 4095 bytes that ISO C promises. */\n"
        "#ifdef __GNUC__\n"
        "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
        "#endif\n\n",
        "name", name, "internal", internal);
}

plw_str emit_source(const model *shapes, const char *name) {
    code out = {0};
    emit_preamble(&out, shapes, name, "generated");
    tables state = tables_for(&out);
    planner *plans = planner_new(shapes->input);
    for (size_t i = 0; i < shapes->products.count; i++)
        plan_of_shape(plans, shapes->products.items[i].shape);
    for (size_t i = 0; i < shapes->definition_order.count; i++)
        plan_of_shape(plans, shapes->definition_order.items[i]);
    planner_complete(plans);
    choose_straight_code(&out, plans);
    for (size_t i = 0; i < shapes->products.count; i++) {
        const product *made = &shapes->products.items[i];
        emit_public_functions(&state, made, plan_of_shape(plans, made->shape));
    }
    emit_plan_table(&state, plans, shapes, name);
    /* The tables that it adds go before it. */
    code functions = {0};
    emit_straight_code(&functions, &state, plans);
    buffer_add(&out.text, buffer_str(&functions.text));
    return buffer_str(&out.text);
}
