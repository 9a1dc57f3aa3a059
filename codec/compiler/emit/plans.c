/* Plans as static tables. The C compiler works out their sizes and offsets. */
#include "emit/emit.h"

#include "plan/planner.h"

#include <inttypes.h>
#include <string.h>

static const char *const form_names[] = {
    "RAW",   "BOOL",   "INT",     "UINT",   "DOUBLE", "STRING", "CONST",    "ENUM",
    "ARRAY", "OBJECT", "BY_TYPE", "BY_TAG", "ANY_OF", "ONE_OF", "MESSAGES", "INDIRECT"};

static const char *name_literal(const plw_entry *own) {
    if (!own->name)
        return "NULL";
    const char *padded = format("PLW_PADDED(%s)", c_string((plw_str){own->name, own->size}));
    const char *reason = own->name + own->size + PLW_SHORT_NAME;
    return *reason ? format("%s %s", padded, c_text(reason)) : padded;
}

static const char *offset_of(const char *lead, const char *name) {
    return format("offsetof(" OWNER ", %s%s)", lead, name);
}

/* A role that gets no replies has a field for them, but no entry. */
static const field *field_of(const shape *owner, size_t index) {
    if (!owner || owner->kind < SHAPE_TUPLE)
        return NULL;
    const field *inner = &owner->fields.items[index];
    return inner->shape ? inner : inner + 1;
}

static const char *emit_entries(tables *state, const plw_plan *plan, const shape *owner) {
    const char **rows = NEW_ARRAY(const char *, plan->count);
    for (size_t i = 0; i < plan->count; i++) {
        const plw_entry *own = &plan->entries[i];
        const field *inner = field_of(owner, i);
        const char *offset = inner && inner->shape->kind != SHAPE_CONST
                                 ? offset_of(is_union(owner) ? "as." : "", inner->name)
                                 : format("%" PRIu32 "u", own->offset);
        bool is_optional = inner && !is_union(owner) && !inner->required;
        rows[i] =
            format("{%s, %s, %" PRIu32 ", %s, %s, %u, %u, %u, %u}", name_literal(own),
                   plan_address(state, own->plan), own->size, offset,
                   is_optional ? offset_of("has_", inner->name) : format("%" PRIu32, own->presence),
                   own->flags, own->types, own->free, own->form);
    }
    return emit_owned_array(state, "plw_entry", rows, plan->count, owner ? owner->type : NULL);
}

static const char *emit_tag(tables *state, const plw_tag *tag) {
    if (!tag)
        return "NULL";
    const char *path = emit_strings(state, tag->path, tag->path_count);
    const char *values = plan_address(state, tag->values);
    const char *whole =
        format("{%s, %zu, %s, %s, %" PRIu32 "u, %s, %s}", path, tag->path_count,
               c_str_init(tag->lead), values, tag->unlisted,
               tag->missing ? c_text(tag->missing) : "NULL", emit_tag(state, tag->selector));
    return emit_array(state, "plw_tag", &whole, 1);
}

static const char *step_row(tables *state, const plw_step *step) {
    static const char *const tests[] = {
        "ALSO", "NOT", "IF", "NAMES", "CONTAINS", "CONTAINS_EVALUATING", "UNIQUE", "UNEVALUATED"};
    const char *plan = plan_address(state, step->plan);
    const char *then = plan_address(state, step->then);
    return format("{PLW_TEST_%s, %s, %s, %s, %s}", tests[step->test], plan, then,
                  plan_address(state, step->otherwise), count_rule(step->matches));
}

static void add_lists(tables *state, text_list *members, const plw_plan *plan) {
    const plw_rules *rules = plan->rules;
    text_list names = {0};
    text_list steps = {0};
    text_list declared = {0};
    for (size_t i = 0; i < rules->name_count; i++) {
        const char *pattern = emit_pattern(state, rules->names[i].pattern);
        PUSH(names, format("{%s, %s}", pattern, plan_address(state, rules->names[i].plan)));
    }
    for (size_t i = 0; i < rules->step_count; i++)
        PUSH(steps, step_row(state, &rules->steps[i]));
    for (size_t i = 0; rules->declared && i < plan->count; i++)
        PUSH(declared, plan_address(state, rules->declared[i]));
    designate_table(state, members, "names", "plw_name_rule", names);
    designate_table(state, members, "steps", "plw_step", steps);
    designate(members, "declared",
              emit_array(state, "plw_plan *const", declared.items, declared.count));
}

static const char *emit_one(tables *state, const char *type, const char *initialiser) {
    return emit_array(state, type, &initialiser, 1);
}

const char *bounds_address(tables *state, const plw_bounds *bounds) {
    return bounds ? emit_one(state, "plw_bounds", number_bounds(bounds)) : "NULL";
}

const char *string_rule_address(tables *state, const plw_string_rule *rule) {
    return rule ? emit_one(state, "plw_string_rule", string_rule(state, rule)) : "NULL";
}

static const char *emit_rules(tables *state, const plw_plan *plan) {
    const plw_rules *rules = plan->rules;
    text_list members = {0};
    if (!rules)
        return "NULL";
    designate(&members, "bounds", bounds_address(state, rules->bounds));
    designate(&members, "string", string_rule_address(state, rules->string));
    if (has_bounds(rules->count))
        designate(&members, "count", count_rule(rules->count));
    add_lists(state, &members, plan);
    designate(&members, "tag", emit_tag(state, rules->tag));
    if (plan->flags & PLW_PLAN_HAS_CODE) {
        designate(&members, "read", format("plw_own_read_%s", sketch_of(plan)->shape->id));
        designate(&members, "write", format("plw_own_write_%s", sketch_of(plan)->shape->id));
    }
    designate(&members, "guard", schema_address(state, rules->guard));
    designate(&members, "branches", schema_address(state, rules->branches));
    designate(&members, "refusal",
              rules->refusal == plw_reason_not_from_host     ? "plw_reason_not_from_host"
              : rules->refusal == plw_reason_not_from_plugin ? "plw_reason_not_from_plugin"
              : rules->refusal                               ? c_text(rules->refusal)
                                                             : "NULL");
    return emit_one(state, "plw_rules", braced(members));
}

static void add_number(text_list *members, const char *name, uint64_t number) {
    if (number)
        designate(members, name, format("%" PRIu64 "u", number));
}

static void add_storage(text_list *members, const plw_plan *plan, const shape *own) {
    designate(members, "size", "sizeof(" OWNER ")");
    if (own->kind == SHAPE_ENUM)
        designate(members, "width", "sizeof(" OWNER ")");
    else if (is_union(own))
        designate(members, "width", "sizeof((" OWNER " *)0)->kind");
    else if (plan->element && (own->kind == SHAPE_TUPLE || own->kind == SHAPE_OBJECT))
        designate(members, "list", offset_of("", own->kind == SHAPE_TUPLE ? "rest" : "extra"));
}

static text_list describe_plan(tables *state, const void *subject) {
    const plw_plan *plan = subject;
    const shape *own = sketch_of(plan)->shape;
    text_list members = {0};
    designate(&members, "form", format("PLW_FORM_%s", form_names[plan->form]));
    add_number(&members, "types", plan->types);
    add_number(&members, "free", plan->free);
    add_number(&members, "flags", plan->flags);
    /* Plans that are spelt alike are shared, so a scalar spells out its type. */
    if (own && has_own_type(own))
        add_storage(&members, plan, own);
    else if (own)
        designate(&members, "size", format("sizeof(%s)", own->type));
    add_number(&members, "count", plan->count);
    add_number(&members, "named", plan->named);
    add_number(&members, "shift", plan->shift);
    add_number(&members, "mask", plan->mask);
    add_number(&members, "by_type", plan->by_type);
    add_number(&members, "required", plan->required);
    add_number(&members, "required_bits", plan->required_bits);
    add_number(&members, "name_bits", plan->name_bits);
    add_number(&members, "needed_bits", plan->needed_bits);
    designate(&members, "entries", emit_entries(state, plan, own));
    designate(&members, "slots",
              emit_numbers(state, "uint32_t", plan->slots, 4, plan->slots ? plan->mask + 1 : 0));
    designate(&members, "element", plan_address(state, plan->element));
    designate(&members, "rules", emit_rules(state, plan));
    return members;
}

const char *plan_address(tables *state, const plw_plan *plan) {
    if (!plan)
        return "NULL";
    const shape *own = plan == &plw_plan_any ? NULL : sketch_of(plan)->shape;
    if (!own && plan->free == PLW_TYPE_ANY)
        return "&plw_plan_any";
    const char *owner = own && has_own_type(own) ? own->type : NULL;
    return emit_shared(state, (shared_table){plan, "plw_plan", owner, describe_plan});
}
