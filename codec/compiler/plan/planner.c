/* The plans of views, which only check. */
#include "plan/planner.h"

/* Merging can give exponentially many views. */
#define SKETCHES_PER_SCHEMA 12
#define SKETCHES_IN_ANY_CASE 1500

planner *planner_new(const source *input) {
    planner *plans = NEW(planner);
    const graph *schemas = input->schemas;
    *plans = (planner){.input = input,
                       .budget = SKETCHES_IN_ANY_CASE + SKETCHES_PER_SCHEMA * schemas->nodes.count,
                       .by_view = pool_map(),
                       .by_shape = pool_map()};
    for (size_t i = 0; i < schemas->nodes.count; i++)
        plans->needs_marks |= schemas->nodes.items[i]->schema.unevaluated_items ||
                              schemas->nodes.items[i]->schema.unevaluated_properties;
    return plans;
}

sketch *add_sketch(planner *plans, plw_form kind, unsigned types) {
    sketch *made = NEW(sketch);
    made->plan = (plw_plan){.form = (uint8_t)kind, .types = (uint8_t)types};
    made->is_filled = true;
    PUSH(plans->sketches, made);
    return made;
}

const plw_plan *plan_of_view(planner *plans, view subject) {
    if (subject.parts.count == 0 && subject.types == PLW_TYPE_ANY)
        return &plw_plan_any;
    plw_str key = view_key(subject);
    sketch *made = plw_map_get(plans->by_view, key);
    if (!made) {
        made = add_sketch(plans, PLW_FORM_RAW, subject.types);
        made->view = subject;
        made->is_filled = false;
        map_put(plans->by_view, key, made);
    }
    return &made->plan;
}

const plw_plan *plan_of_schema(planner *plans, const plw_schema *schema) {
    return plan_of_view(plans, view_of((schema_list){&schema, 1}));
}

static const plw_plan *plan_of_all(planner *plans, schema_list schemas) {
    if (schemas.count < 2 || plans->sketches.count < plans->budget)
        return plan_of_view(plans, view_of(schemas));
    sketch *each = add_sketch(plans, PLW_FORM_RAW, PLW_TYPE_ANY);
    for (size_t i = 0; i < schemas.count; i++)
        PUSH(each->steps,
             ((plw_step){.test = PLW_TEST_ALSO, .plan = plan_of_schema(plans, schemas.items[i])}));
    return &each->plan;
}

static void fill_by_type(planner *plans, sketch *made) {
    view whole = made->view;
    unsigned described = view_has_logic(whole) ? PLW_TYPE_ANY : 0;
    for (size_t i = 0; i < whole.parts.count; i++)
        described |= constrained_types(whole.parts.items[i]);
    made->plan.form = PLW_FORM_BY_TYPE;
    made->plan.free = (uint8_t)(whole.types & ~described);
    for (plw_kind kind = PLW_NULL; kind <= PLW_OBJECT; kind++) {
        unsigned types = whole.types & described & types_of_kind(kind);
        if (types)
            PUSH(made->entries,
                 ((plw_entry){.plan = plan_of_view(plans, view_narrowed(whole, types, NULL)),
                              .types = (uint8_t)types}));
    }
}

/* A tag leads straight to its branch, merged with all else that applies. */
static bool fill_by_tag(planner *plans, sketch *made) {
    view whole = made->view;
    choice_list open = view_open_choices(whole);
    for (size_t i = 0; i < whole.parts.count; i++)
        PLW_TRY(!whole.parts.items[i]->unevaluated_properties);
    for (size_t i = 0; i < open.count && plans->sketches.count < plans->budget; i++) {
        const plw_choice *choice = open.items[i];
        if (!view_is_tagged(whole, choice))
            continue;
        index_list live = live_branches(choice, whole.types);
        view shared = view_deciding(whole, choice);
        made->plan.form = PLW_FORM_BY_TAG;
        for (size_t k = 0; k < live.count; k++) {
            view branch = view_narrowed(shared, whole.types, choice->branches[live.items[k]]);
            PUSH(made->entries, ((plw_entry){.plan = plan_of_view(plans, branch)}));
        }
        add_tag(plans, made, choice, live);
        return true;
    }
    return false;
}

static void set_element(planner *plans, sketch *made, schema_list schemas) {
    made->plan.element = plan_of_all(plans, schemas);
    made->plan.flags |= schemas.count ? PLW_PLAN_EVALUATES_OTHERS : 0;
}

static void fill_object(planner *plans, sketch *made) {
    member_list members = view_members(made->view);
    for (const view_member *each = members.items; each < members.items + members.count; each++)
        add_member(made, each->name, plan_of_all(plans, each->schemas),
                   (each->required ? PLW_ENTRY_REQUIRED : 0) |
                       (each->schemas.count ? PLW_ENTRY_EVALUATED : 0));
    set_element(plans, made, view_plain_additional(made->view));
    add_name_rules(plans, made, (schema_list){0});
}

static void fill_array(planner *plans, sketch *made) {
    size_t count = view_prefix_count(made->view);
    for (size_t i = 0; i < count; i++)
        PUSH(made->entries,
             ((plw_entry){.plan = plan_of_all(plans, view_item_schemas(made->view, i))}));
    set_element(plans, made, view_item_schemas(made->view, count));
}

static void fill_typed(planner *plans, sketch *made) {
    unsigned types = made->view.types;
    bool lossy;
    plw_schema *rules = NEW(plw_schema);
    *rules = view_rules(made->view, &lossy);
    if (types == PLW_TYPE_OBJECT) {
        made->plan.form = PLW_FORM_OBJECT;
        made->rules.count = rules->member_count;
        fill_object(plans, made);
    } else if (types == PLW_TYPE_ARRAY) {
        made->plan.form = PLW_FORM_ARRAY;
        made->rules.count = rules->item_count;
        fill_array(plans, made);
    } else if (types == PLW_TYPE_STRING && has_string_rule(&rules->string)) {
        made->plan.form = PLW_FORM_STRING;
        made->rules.string = &rules->string;
    } else if ((types & PLW_TYPE_NUMBER) && has_number_rule(&rules->number)) {
        made->plan.form = PLW_FORM_DOUBLE;
        made->rules.bounds = bounds_of(&rules->number);
    }
    add_steps(plans, made);
}

static void fill_from_view(planner *plans, sketch *made) {
    view subject = made->view;
    if (subject.types == 0)
        return;
    const plw_value *listed = view_listed(subject, true);
    if (listed) {
        made->plan.form = PLW_FORM_ENUM;
        add_values(made, view_values(subject, listed), NULL);
    } else if (!is_one_type(subject.types)) {
        fill_by_type(plans, made);
    } else if (!fill_by_tag(plans, made)) {
        fill_typed(plans, made);
    }
}

void planner_complete(planner *plans) {
    for (size_t i = 0; i < plans->sketches.count; i++) {
        sketch *made = plans->sketches.items[i];
        if (made->shape)
            fill_from_shape(plans, made);
        else if (!made->is_filled)
            fill_from_view(plans, made);
    }
    settle(plans);
}
