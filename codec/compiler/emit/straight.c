/* Straight code for the structs and tagged unions of a small codec. It takes the usual spellings,
 * with the schema's names as constants, and leaves all else and every error to the plans. */
#include "emit/emit.h"

#include "plan/planner.h"

#include "plugwire/internal/kernels.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* The code is quicker than the plans alone, but the C compiler takes long over each member. */
#define MOST_MEMBERS 96
/* Each has a bit in one word. */
#define MOST_IN_ONE 64
/* Optional members come in any order, and trying each in turn then costs more than a hash. So it
 * does where nothing is required, since most members are then undeclared. */
#define MOST_OPTIONAL 5
#define BYTE_VALUES 256

typedef struct straight {
    tables *state;
    planner *plans;
    code *out;
} straight;

static bool may_have_code(const plw_plan *plan) {
    bool is_tagged = plan->form == PLW_FORM_BY_TAG ||
                     (plan->form == PLW_FORM_MESSAGES && plan->rules->tag->lead.size);
    bool is_regular = plan->form == PLW_FORM_OBJECT && plan->required > 0 &&
                      plan->count - plan->required <= MOST_OPTIONAL;
    return (is_regular || is_tagged) && plan->count > 0 && plan->count <= MOST_IN_ONE &&
           !(plan->flags & (PLW_PLAN_GUARDED | PLW_PLAN_COUNTED));
}

void choose_straight_code(code *out, planner *plans) {
    sketch **all = plans->sketches.items;
    size_t members = 0;
    for (size_t i = 0; i < plans->sketches.count; i++)
        members += all[i]->shape && all[i]->plan.form == PLW_FORM_OBJECT ? all[i]->plan.count : 0;
    for (size_t i = 0; members <= MOST_MEMBERS && i < plans->sketches.count; i++) {
        if (!all[i]->shape || !may_have_code(&all[i]->plan))
            continue;
        all[i]->plan.flags |= PLW_PLAN_HAS_CODE;
        all[i]->plan.rules = &all[i]->rules;
        PUT(out,
            "static char *plw_own_read_$id$(plw_reader *reader, char *at, void *memory);\n"
            "static bool plw_own_write_$id$(plw_writer *writer, const void *memory);\n",
            "id", all[i]->shape->id);
    }
    refresh_entries(plans);
}

static const char *json_of(plw_str text) {
    return compact(&(plw_value){.kind = PLW_STRING, .text = text});
}

static const char *key_text(const char *lead, plw_str name) {
    return format("%s%s:", lead, json_of(name));
}

static const char *stands_at(const char *place, const char *text) {
    return format("plw_stands_at(reader, %s, PLW_STR(%s))", place, c_text(text));
}

/* The JSON of a constant that is a string or a word, or else NULL. */
static const char *literal_of(const shape *target) {
    const char *text = target->kind == SHAPE_CONST ? compact(target->values.items[0]) : "0";
    return strchr("\"tfn", text[0]) ? text : NULL;
}

/* The arguments that stand for a scalar's rule; NULL if the plan must see to the scalar. */
static const char *rule_of(const straight *own, const plw_plan *plan) {
    const plw_rules *rules = plan->rules;
    if (plan->flags & PLW_PLAN_GUARDED)
        return NULL;
    if (plan->form == PLW_FORM_STRING)
        return rules ? string_rule_address(own->state, rules->string) : "NULL";
    if (plan->form == PLW_FORM_INT || plan->form == PLW_FORM_UINT)
        return rules ? bounds_address(own->state, rules->bounds) : "NULL";
    return NULL;
}

static const char *read_call(const straight *own, const shape *target, const char *place) {
    const plw_plan *plan = plan_of_shape(own->plans, target);
    const char *address = plan_address(own->state, plan);
    const char *general = format("plw_decode_value(reader, %s, at, (char *)%s)", address,
                                 target->kind == SHAPE_CONST ? "out" : place);
    const char *rule = rule_of(own, plan);
    if (plan->flags & PLW_PLAN_HAS_CODE)
        return format("plw_own_read_%s(reader, at, %s)", target->id, place);
    if (literal_of(target))
        return format("%s ? at + %zu : %s", stands_at("at", literal_of(target)),
                      strlen(literal_of(target)), general);
    if (rule && plan->form == PLW_FORM_STRING)
        return format("*at == '\"' ? plw_take_string(reader, at, %s, %s) : %s", place, rule,
                      general);
    return rule ? format("plw_take_%sint(reader, at, %s, %s)",
                         plan->form == PLW_FORM_UINT ? "u" : "", place, rule)
                : general;
}

/* The place at which the fewest pairs of the strings have the same byte. */
static size_t best_column(text_list spellings) {
    size_t columns = PLW_PADDING;
    for (size_t i = 0; i < spellings.count; i++)
        if (strlen(spellings.items[i]) < columns)
            columns = strlen(spellings.items[i]);
    size_t best = 1;
    for (size_t column = 1, fewest = SIZE_MAX; column < columns; column++) {
        size_t counts[BYTE_VALUES] = {0};
        size_t pairs = 0;
        for (size_t i = 0; i < spellings.count; i++)
            pairs += counts[(unsigned char)spellings.items[i][column]]++;
        if (pairs < fewest) {
            fewest = pairs;
            best = column;
        }
    }
    return best;
}

/* A switch on one byte of the string at `next`, which leads to the lines of the spellings that
 * have that byte. */
static void emit_switch(code *out, text_list spellings, text_list lines) {
    size_t column = best_column(spellings);
    bool done[BYTE_VALUES] = {false};
    PUT(out, "switch ((unsigned char)next[$column$]) {\n", "column", format("%zu", column));
    for (size_t first = 0; first < spellings.count; first++) {
        int byte = (unsigned char)spellings.items[first][column];
        if (done[byte])
            continue;
        done[byte] = true;
        PUT(out, "case $byte$:\n", "byte",
            isalnum(byte) ? format("'%c'", byte) : format("%d", byte));
        for (size_t i = first; i < spellings.count; i++)
            if ((unsigned char)spellings.items[i][column] == byte)
                code_lines(out, lines.items[i]);
        PUT(out, "break;\n");
    }
    PUT(out, "}\n");
}

static const char *key_call(const char *function, size_t index, const char *key) {
    return format("plw_%s(reader, &at, &object, %zu, PLW_STR(%s))", function, index, c_text(key));
}

/* Members mostly come in the schema's order. One that does not is found by a switch, and jumps
 * back into that order. A boxed member is left to the plan. */
static void read_object(const straight *own, const shape *object, const char *plan) {
    text_list keys = {0};
    text_list jumps = {0};
    uint64_t required = 0;
    bool may_be_first = true;
    PUT(own->out,
        "plw_object object;\n"
        "if (!plw_enter_object(reader, &object, at))\n"
        "    return plw_decode_object(reader, $plan$, at, memory);\n",
        "plan", plan);
    for (size_t i = 0; i < object->fields.count; i++) {
        const field *inner = &object->fields.items[i];
        required |= (uint64_t)inner->required << i;
        if (inner->boxed)
            continue;
        const char *test = key_call("take_key", i, key_text(i ? "," : "{", inner->label));
        if (i > 0 && may_be_first)
            test = format("(%s || %s)", test, key_call("take_key", i, key_text("{", inner->label)));
        const char *read = read_call(own, inner->shape, format("&out->%s", inner->name));
        PUT(own->out,
            inner->required ? "if (!$test$)\n    goto any_member;\nmember_$index$:\n"
                            : "if ($test$) {\nmember_$index$:\nout->has_$name$ = true;\n",
            "test", test, "index", format("%zu", i), "name", inner->name);
        PUT(own->out, "if (!(at = $read$))\n    return NULL;\n", "read", read);
        if (!inner->required)
            PUT(own->out, "}\n");
        may_be_first &= !inner->required;
        PUSH(keys, key_text("", inner->label));
        PUSH(jumps, format("if (plw_take_key_at(reader, &at, next, &object, %zu, PLW_STR(%s)))\n"
                           "    goto member_%zu;\n",
                           i, c_text(key_text("", inner->label)), i));
    }
    const char *mask = format("0x%" PRIX64 "u", required);
    PUT(own->out,
        "any_member:\n"
        "if (plw_leave_object(reader, &object, at, $mask$))\n"
        "    return at + 1;\n",
        "mask", mask);
    if (keys.count) {
        PUT(own->out, "char *next = plw_next_name(reader, &object, at);\n");
        emit_switch(own->out, keys, jumps);
    }
    PUT(own->out,
        "if (plw_decode_next(reader, $plan$, &object, at, memory, $mask$)) {\n"
        "at = reader->at;\n"
        "goto any_member;\n"
        "}\n"
        "return reader->at;\n",
        "plan", plan, "mask", mask);
}

static void read_union(const straight *own, const sketch *made, const char *plan) {
    const plw_tag *tag = made->rules.tag;
    text_list spellings = {0};
    text_list returns = {0};
    for (size_t i = 0; i < tag->values->named; i++) {
        const plw_entry *value = &tag->values->entries[i];
        if (value->offset >= made->plan.count)
            continue;
        const field *branch = &made->shape->fields.items[value->offset];
        const char *spelling = json_of((plw_str){value->name, value->size});
        const char *read = read_call(own, branch->shape, format("&out->as.%s", branch->name));
        PUSH(spellings, spelling);
        PUSH(returns, format("if (%s) {\nout->kind = %s;\nreturn %s;\n}\n",
                             stands_at("next", spelling), branch->constant, read));
    }
    if (spellings.count) {
        PUT(own->out, "char *next = plw_tag_place(reader, $plan$, at, PLW_STR($lead$));\n", "plan",
            plan, "lead", c_string(tag->lead));
        emit_switch(own->out, spellings, returns);
    }
    PUT(own->out, "return plw_decode_union(reader, $plan$, at, memory);\n", "plan", plan);
}

static const char *write_call(const straight *own, const shape *target, const char *place) {
    const plw_plan *plan = plan_of_shape(own->plans, target);
    const char *rule = rule_of(own, plan);
    if (plan->flags & PLW_PLAN_HAS_CODE)
        return format("plw_own_write_%s(writer, &%s)", target->id, place);
    if (rule)
        return format("plw_write_%s(writer, %s, %s)",
                      plan->form == PLW_FORM_STRING ? "str"
                      : plan->form == PLW_FORM_INT  ? "int"
                                                    : "uint",
                      place, rule);
    if (plan->form == PLW_FORM_BOOL && !plan->rules)
        return format("plw_write_bool(writer, %s)", place);
    return format("plw_write_value(writer, %s, &%s)", plan_address(own->state, plan),
                  target->kind == SHAPE_CONST ? "*in" : place);
}

/* Whether a comma is due is mostly known here, and then it is one text with the key. */
static void write_object(const straight *own, const shape *object, const char *plan) {
    bool may_be_first = true;
    if (!object->fields.items[0].required)
        PUT(own->out, "PLW_TRY(plw_write_open(writer, PLW_STR(\"{\")));\n");
    for (size_t i = 0; i < object->fields.count; i++) {
        const field *inner = &object->fields.items[i];
        bool opens = i == 0 && inner->required;
        const char *literal = literal_of(inner->shape);
        const char *key = key_text(opens ? "{" : may_be_first ? "" : ",", inner->label);
        const char *write =
            write_call(own, inner->shape, format("%sin->%s", inner->boxed ? "*" : "", inner->name));
        if (!inner->required)
            PUT(own->out, "if (in->has_$name$) {\n", "name", inner->name);
        PUT(own->out, "PLW_TRY($comma$plw_write_$how$(writer, PLW_STR($text$)));\n", "comma",
            i > 0 && may_be_first ? "plw_write_item(writer) && " : "", "how",
            opens ? "open" : "text", "text", c_text(format("%s%s", key, literal ? literal : "")));
        if (inner->boxed)
            PUT(own->out, "PLW_TRY(plw_write_needs(writer, in->$name$));\n", "name", inner->name);
        if (!literal)
            PUT(own->out, "PLW_TRY($write$);\n", "write", write);
        if (!inner->required)
            PUT(own->out, "}\n");
        may_be_first &= !inner->required;
    }
    if (!object->closed)
        PUT(own->out, "PLW_TRY(in->extra.count == 0 || plw_write_others(writer, $plan$, in));\n",
            "plan", plan);
    PUT(own->out, "return plw_write_object_end(writer);\n");
}

static void write_union(const straight *own, const sketch *made, const char *plan) {
    PUT(own->out, "switch (in->kind) {\n");
    for (size_t i = 0; i < made->plan.count; i++) {
        const field *branch = &made->shape->fields.items[i];
        if (made->plan.form == PLW_FORM_BY_TAG || (made->plan.entries[i].flags & PLW_ENTRY_PINNED))
            PUT(own->out, "case $constant$:\nreturn $write$;\n", "constant", branch->constant,
                "write", write_call(own, branch->shape, format("in->as.%s", branch->name)));
    }
    PUT(own->out, "default:\nreturn plw_write_union(writer, $plan$, in);\n}\n", "plan", plan);
}

void emit_straight_code(code *out, tables *state, planner *plans) {
    straight own = {state, plans, out};
    for (size_t i = 0; i < plans->sketches.count; i++) {
        const sketch *made = plans->sketches.items[i];
        if (!(made->plan.flags & PLW_PLAN_HAS_CODE))
            continue;
        const shape *target = made->shape;
        const char *plan = plan_address(state, &made->plan);
        PUT(out,
            "\nstatic char *plw_own_read_$id$(plw_reader *reader, char *at, void *memory) {\n"
            "$type$ *out = memory;\n(void)out;\n",
            "id", target->id, "type", target->type);
        if (is_union(target))
            read_union(&own, made, plan);
        else
            read_object(&own, target, plan);
        PUT(out,
            "}\n\nstatic bool plw_own_write_$id$(plw_writer *writer, const void *memory) {\n"
            "const $type$ *in = memory;\n(void)in;\n",
            "id", target->id, "type", target->type);
        if (is_union(target))
            write_union(&own, made, plan);
        else
            write_object(&own, target, plan);
        PUT(out, "}\n");
    }
}
