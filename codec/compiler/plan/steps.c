/* The keywords that a plan cannot merge into its form. */
#include "plan/planner.h"

#include "plugwire/internal/number.h"

static void add_step(sketch *made, plw_test test, const plw_plan *plan) {
    PUSH(made->steps, ((plw_step){.test = test, .plan = plan}));
}

static view view_in_place(const sketch *owner, const plw_schema *schema) {
    return view_narrowed((view){.types = owner->plan.types}, owner->plan.types, schema);
}

/* Of a schema that applies to the owner's own value, and so only to its types. */
static const plw_plan *in_place(planner *plans, const sketch *owner, const plw_schema *schema) {
    return schema ? plan_of_view(plans, view_in_place(owner, schema)) : NULL;
}

index_list live_branches(const plw_choice *choice, unsigned types) {
    index_list live = {0};
    for (size_t i = 0; i < choice->count; i++)
        if (possible_types(choice->branches[i]) & types)
            PUSH(live, i);
    return live;
}

void add_choice_steps(planner *plans, sketch *made, const plw_choice *except) {
    choice_list open = view_open_choices(made->view);
    for (size_t i = 0; i < open.count; i++) {
        const plw_choice *choice = open.items[i];
        if (choice == except)
            continue;
        index_list live = live_branches(choice, made->plan.types);
        plw_form kind = view_is_exclusive(made->view, choice) ? PLW_FORM_ONE_OF : PLW_FORM_ANY_OF;
        sketch *among = add_sketch(plans, kind, made->plan.types);
        for (size_t k = 0; k < live.count; k++)
            PUSH(among->entries,
                 ((plw_entry){.plan = in_place(plans, made, choice->branches[live.items[k]])}));
        add_tag(plans, among, choice, live);
        add_step(made, PLW_TEST_ALSO, &among->plan);
    }
}

static const plw_plan *requiring(planner *plans, const plw_str *names, size_t count) {
    sketch *object = add_sketch(plans, PLW_FORM_OBJECT, PLW_TYPE_OBJECT);
    plw_map *seen = pool_map();
    object->plan.element = &plw_plan_any;
    for (size_t i = 0; i < count; i++)
        if (pool_map_add(seen, names[i]))
            add_member(object, names[i], &plw_plan_any, PLW_ENTRY_REQUIRED);
    return &object->plan;
}

static void add_object_steps(planner *plans, sketch *made, const plw_schema *part) {
    for (size_t i = 0; i < part->dependency_count; i++) {
        const plw_dependency *each = &part->dependencies[i];
        const plw_plan *present = requiring(plans, &each->name, 1);
        const plw_plan *needed[] = {
            each->required_count ? requiring(plans, each->required, each->required_count) : NULL,
            in_place(plans, made, each->schema)};
        for (size_t k = 0; k < COUNT_OF(needed); k++)
            if (needed[k])
                PUSH(made->steps,
                     ((plw_step){.test = PLW_TEST_IF, .plan = present, .then = needed[k]}));
    }
    if (part->property_names)
        add_step(made, PLW_TEST_NAMES, plan_of_schema(plans, part->property_names));
}

static void add_array_steps(planner *plans, sketch *made, const plw_schema *part) {
    if (part->unique_items)
        add_step(made, PLW_TEST_UNIQUE, NULL);
    if (part->contains)
        PUSH(made->steps,
             ((plw_step){.test = part->contains_evaluates ? PLW_TEST_CONTAINS_EVALUATING
                                                          : PLW_TEST_CONTAINS,
                         .plan = plan_of_schema(plans, part->contains),
                         .matches = part->contains_count}));
}

/* A form has one pattern, one format and one step between numbers. */
static void add_further_rule(planner *plans, sketch *made, const plw_schema *part) {
    const plw_string_rule *string = made->rules.string;
    const plw_bounds *bounds = made->rules.bounds;
    bool has_other_text =
        string && ((part->string.pattern && part->string.pattern != string->pattern) ||
                   (part->string.format && part->string.format != string->format));
    bool has_other_step =
        bounds && part->number.multiple_of.size &&
        !plw_number_is_multiple(bounds->rule.multiple_of, part->number.multiple_of);
    if (!has_other_text && !has_other_step)
        return;
    sketch *further = add_sketch(plans, made->plan.form, made->plan.types);
    further->rules.string = string ? &part->string : NULL;
    further->rules.bounds = bounds ? bounds_of(&part->number) : NULL;
    add_step(made, PLW_TEST_ALSO, &further->plan);
}

/* An `unevaluated` keyword must not see what was merged in from beside its schema. Then that
 * schema gets a plan of its own. */
static void add_unevaluated(planner *plans, sketch *made) {
    const plw_schema *last = NULL;
    for (size_t i = 0; i < made->view.parts.count; i++) {
        const plw_schema *part = made->view.parts.items[i];
        const plw_schema *rest = made->plan.types == PLW_TYPE_OBJECT  ? part->unevaluated_properties
                                 : made->plan.types == PLW_TYPE_ARRAY ? part->unevaluated_items
                                                                      : NULL;
        if (!rest)
            continue;
        view own = view_in_place(made, part);
        if (plw_str_equal(view_key(own), view_key(made->view)))
            last = rest;
        else
            add_step(made, PLW_TEST_ALSO, plan_of_view(plans, own));
    }
    if (last) {
        add_step(made, PLW_TEST_UNEVALUATED, plan_of_schema(plans, last));
        made->plan.flags |= PLW_PLAN_UNEVALUATED;
    }
}

void add_steps(planner *plans, sketch *made) {
    for (size_t i = 0; i < made->view.parts.count; i++) {
        const plw_schema *part = made->view.parts.items[i];
        if (part->negated)
            add_step(made, PLW_TEST_NOT, in_place(plans, made, part->negated));
        if (part->then || part->otherwise || (part->condition && plans->needs_marks))
            PUSH(made->steps, ((plw_step){.test = PLW_TEST_IF,
                                          .plan = in_place(plans, made, part->condition),
                                          .then = in_place(plans, made, part->then),
                                          .otherwise = in_place(plans, made, part->otherwise)}));
        if (made->plan.types == PLW_TYPE_OBJECT)
            add_object_steps(plans, made, part);
        else if (made->plan.types == PLW_TYPE_ARRAY)
            add_array_steps(plans, made, part);
        else
            add_further_rule(plans, made, part);
    }
    add_choice_steps(plans, made, NULL);
    add_unevaluated(plans, made);
}

static const plw_plan *unless_covered(planner *plans, const plw_schema *schema,
                                      schema_list covered) {
    for (size_t i = 0; schema && i < covered.count; i++)
        if (dereference(covered.items[i]) == dereference(schema))
            return &plw_plan_any;
    return schema ? plan_of_schema(plans, schema) : NULL;
}

void add_name_rules(planner *plans, sketch *object, schema_list covered) {
    LIST(plw_name_rule) rules = {0};
    for (size_t i = 0; i < object->view.parts.count; i++) {
        const plw_schema *part = object->view.parts.items[i];
        const plw_pattern_property *each = part->pattern_properties;
        for (size_t k = 0; k < part->pattern_property_count; k++)
            PUSH(rules, ((plw_name_rule){each[k].pattern,
                                         unless_covered(plans, each[k].schema, covered)}));
        if (part->pattern_property_count)
            PUSH(rules, ((plw_name_rule){NULL, unless_covered(plans, part->additional, covered)}));
    }
    object->rules.names = rules.items;
    object->rules.name_count = rules.count;
}
