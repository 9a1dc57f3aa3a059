/* The plans of shapes. Their entries are the shape's fields, in order. */
#include "plan/planner.h"

#include <string.h>

const plw_plan *plan_of_shape(planner *plans, const shape *target) {
    if (target->kind == SHAPE_RAW && !target->guard)
        return &plw_plan_any;
    sketch *made = plw_map_get(plans->by_shape, PLW_KEY_OF(target));
    if (!made) {
        made = add_sketch(plans, PLW_FORM_RAW, target->view.types);
        made->view = target->view;
        made->shape = target;
        pool_map_put(plans->by_shape, PLW_KEY_OF(target), made);
    }
    return &made->plan;
}

static unsigned flags_of(const field *inner) {
    return (inner->required ? PLW_ENTRY_REQUIRED : 0) | (inner->boxed ? PLW_ENTRY_BOXED : 0);
}

/* A branch has its name only for PLW_NAME. */
static void add_field_entry(planner *plans, sketch *made, const field *inner, unsigned flags) {
    plw_entry added = is_union(made->shape) ? named_entry(inner->label, NULL) : (plw_entry){0};
    added.plan = plan_of_shape(plans, inner->shape);
    added.flags = (uint8_t)flags;
    PUSH(made->entries, added);
}

static const plw_schema *only_types(unsigned types) {
    plw_schema *bare = NEW(plw_schema);
    bare->refused_types = PLW_TYPE_ANY & ~types;
    return bare;
}

/* Where only the type can be wrong, the whole schema is not needed to say so. */
static void fill_raw(planner *plans, sketch *made) {
    view subject = made->view;
    bool is_reply = subject.parts.count == 0;
    bool asks_more = is_reply || view_has_logic(subject);
    for (size_t i = 0; i < subject.parts.count; i++)
        asks_more |= (constrained_types(subject.parts.items[i]) & subject.types) != 0;
    if (asks_more || subject.types == 0) {
        made->plan.element =
            is_reply ? plan_of_schema(plans, made->shape->guard) : plan_of_view(plans, subject);
        made->plan.types = PLW_TYPE_ANY;
        return;
    }
    made->rules.guard = only_types(subject.types);
}

static void fill_scalar(planner *plans, sketch *made, plw_form kind, unsigned types) {
    const plw_schema *rules = &made->shape->rules;
    made->plan.form = (uint8_t)kind;
    made->plan.types = (uint8_t)types;
    if (kind == PLW_FORM_STRING && has_string_rule(&rules->string))
        made->rules.string = &rules->string;
    if ((types & PLW_TYPE_NUMBER) && has_number_rule(&rules->number))
        made->rules.bounds = bounds_of(&rules->number);
    /* A double takes integers too, unless something says otherwise. */
    if (!made->rules.guard && (types & ~made->view.types))
        made->rules.guard = only_types(made->view.types);
    if (made->rules.guard)
        PUSH(made->steps,
             ((plw_step){.test = PLW_TEST_ALSO, .plan = plan_of_view(plans, made->view)}));
}

static void fill_array(planner *plans, sketch *made) {
    const shape *array = made->shape;
    made->plan.form = PLW_FORM_ARRAY;
    made->rules.count = array->rules.item_count;
    for (size_t i = 0; i < array->fields.count; i++)
        add_field_entry(plans, made, &array->fields.items[i], flags_of(&array->fields.items[i]));
    made->plan.element = array->element.shape ? plan_of_shape(plans, array->element.shape) : NULL;
    made->plan.flags |= array->element.schemas.count ? PLW_PLAN_EVALUATES_OTHERS : 0;
}

static void fill_object(planner *plans, sketch *made) {
    const shape *object = made->shape;
    made->plan.form = PLW_FORM_OBJECT;
    made->rules.count = object->rules.member_count;
    for (size_t i = 0; i < object->fields.count; i++) {
        const field *inner = &object->fields.items[i];
        add_member(made, inner->label, plan_of_shape(plans, inner->shape),
                   flags_of(inner) | (inner->schemas.count ? PLW_ENTRY_EVALUATED : 0));
    }
    made->plan.element = is_map(object)   ? plan_of_shape(plans, object->element.shape)
                         : object->closed ? NULL
                                          : &plw_plan_any;
    made->plan.flags |= (is_map(object) ? PLW_PLAN_TYPED_OTHERS : 0) |
                        (view_plain_additional(made->view).count ? PLW_PLAN_EVALUATES_OTHERS : 0);
    add_name_rules(plans, made, object->element.schemas);
}

static void add_declared(sketch *names, plw_map *seen, plw_map *visited, const plw_schema *schema) {
    schema_list parts = conjuncts(&schema, 1);
    for (size_t i = 0; i < parts.count; i++) {
        const plw_schema *part = parts.items[i];
        if (!pool_map_add(visited, PLW_KEY_OF(part)))
            continue;
        for (size_t k = 0; k < part->property_count; k++)
            if (pool_map_add(seen, part->properties[k].name))
                add_member(names, part->properties[k].name, NULL, 0);
        for (size_t k = 0; k < part->any_of.count; k++)
            add_declared(names, seen, visited, part->any_of.branches[k]);
        for (size_t k = 0; k < part->one_of.count; k++)
            add_declared(names, seen, visited, part->one_of.branches[k]);
    }
}

static const plw_plan *const *declared_by_each(planner *plans, const shape *target) {
    const plw_plan **all = NEW_ARRAY(const plw_plan *, target->fields.count);
    for (size_t i = 0; i < target->fields.count; i++) {
        sketch *names = add_sketch(plans, PLW_FORM_ENUM, PLW_TYPE_STRING);
        add_declared(names, pool_map(), pool_map(), target->fields.items[i].schemas.items[0]);
        all[i] = &names->plan;
    }
    return all;
}

static void fill_union(planner *plans, sketch *made) {
    const shape *target = made->shape;
    unsigned expected = 0;
    for (size_t i = 0; i < target->fields.count; i++) {
        const field *branch = &target->fields.items[i];
        add_field_entry(plans, made, branch, 0);
        made->entries.items[i].types = (uint8_t)branch->types;
        expected |= branch->types;
    }
    if (target->kind == SHAPE_TYPE_UNION) {
        made->plan.form = PLW_FORM_BY_TYPE;
        made->rules.refusal = format("expected %s", type_names(expected));
    } else {
        made->plan.form = target->kind == SHAPE_TAG_UNION                 ? PLW_FORM_BY_TAG
                          : view_is_exclusive(made->view, target->choice) ? PLW_FORM_ONE_OF
                                                                          : PLW_FORM_ANY_OF;
        add_tag(plans, made, target->choice, live_branches(target->choice, made->view.types));
    }
    if (made->plan.form == PLW_FORM_ANY_OF)
        made->rules.declared = declared_by_each(plans, target);
    made->rules.branches = target->guard ? NULL : target->branches;
    if (target->choice)
        add_choice_steps(plans, made, target->choice);
}

/* Whether the message's own plan writes its name in the place of the tag. */
static bool pins_tag(const source *input, const field *message) {
    const shape *own = message->shape;
    if (input->tag_path.count != 1 || (own->kind != SHAPE_OBJECT && own->kind != SHAPE_TUPLE))
        return false;
    for (size_t i = 0; i < own->fields.count; i++) {
        const field *inner = &own->fields.items[i];
        plw_str step = own->kind == SHAPE_OBJECT ? inner->label : plw_str_from(format("%zu", i));
        if (plw_str_equal(step, input->tag_path.items[0]))
            return inner->required && inner->shape->kind == SHAPE_CONST &&
                   inner->shape->values.items[0]->kind == PLW_STRING &&
                   plw_str_equal(inner->shape->values.items[0]->text, message->label);
    }
    return false;
}

static void add_name(sketch *names, plw_str name, size_t target) {
    add_member(names, name, NULL, 0);
    names->entries.items[names->entries.count - 1].offset = (uint32_t)target;
}

static const plw_tag *tag_selector(planner *plans) {
    static const plw_str type = PLW_STR_INIT("type");
    const source *input = plans->input;
    if (input->tag_types.count == 0)
        return NULL;
    sketch *types = add_sketch(plans, PLW_FORM_ENUM, PLW_TYPE_STRING);
    for (size_t i = 0; i < input->tag_types.count; i++)
        add_name(types, input->tag_types.items[i], i);
    plw_tag *selector = NEW(plw_tag);
    *selector = (plw_tag){.path = &type, .path_count = 1, .values = &types->plan};
    return selector;
}

/* The other role's messages lead past the last branch. */
static const plw_tag *message_tag(planner *plans, const sketch *messages) {
    const source *input = plans->input;
    sketch *names = add_sketch(plans, PLW_FORM_ENUM, PLW_TYPE_STRING);
    for (size_t i = 0, own = 0; i < input->entries.count; i++) {
        const entry *message = &input->entries.items[i];
        if (message->kind == ENTRY_MESSAGE)
            add_name(names, message->name,
                     message->sent_by[messages->shape->sender] ? own++ : messages->entries.count);
    }
    plw_tag *tag = NEW(plw_tag);
    *tag = (plw_tag){.path = input->tag_path.items,
                     .path_count = input->tag_path.count,
                     .values = &names->plan,
                     .missing = input->tag_missing,
                     .selector = tag_selector(plans)};
    if (tag->path_count == 1 && !tag->selector)
        tag->lead = is_word(tag->path[0], "0") ? PLW_STR("[") : lead_of(tag->path[0]);
    return tag;
}

static void fill_messages(planner *plans, sketch *made) {
    const shape *messages = made->shape;
    const field *reply = reply_field(messages);
    made->plan.form = PLW_FORM_MESSAGES;
    made->plan.types = PLW_TYPE_ANY;
    for (const field *message = messages->fields.items; message != reply; message++)
        add_field_entry(plans, made, message,
                        pins_tag(plans->input, message) ? PLW_ENTRY_PINNED : 0);
    if (reply->shape)
        add_field_entry(plans, made, reply, PLW_ENTRY_REPLY);
    if (!plans->input->rejects_unknown_from[messages->sender])
        add_field_entry(plans, made, unknown_field(messages), PLW_ENTRY_UNKNOWN);
    made->rules.tag = message_tag(plans, made);
    made->rules.refusal =
        messages->sender == ROLE_HOST ? plw_reason_not_from_host : plw_reason_not_from_plugin;
}

void fill_from_shape(planner *plans, sketch *made) {
    const shape *target = made->shape;
    made->rules.guard = target->guard;
    switch (target->kind) {
    case SHAPE_RAW:
        fill_raw(plans, made);
        break;
    case SHAPE_BOOL:
        fill_scalar(plans, made, PLW_FORM_BOOL, PLW_TYPE_BOOLEAN);
        break;
    case SHAPE_INT:
    case SHAPE_UINT:
        fill_scalar(plans, made, target->kind == SHAPE_INT ? PLW_FORM_INT : PLW_FORM_UINT,
                    PLW_TYPE_INTEGER);
        break;
    case SHAPE_DOUBLE:
        fill_scalar(plans, made, PLW_FORM_DOUBLE, PLW_TYPE_NUMBER);
        break;
    case SHAPE_STRING:
        fill_scalar(plans, made, PLW_FORM_STRING, PLW_TYPE_STRING);
        break;
    case SHAPE_CONST:
    case SHAPE_ENUM:
        made->plan.form = target->kind == SHAPE_CONST ? PLW_FORM_CONST : PLW_FORM_ENUM;
        add_values(made, target->values, NULL);
        break;
    case SHAPE_ARRAY:
    case SHAPE_TUPLE:
    case SHAPE_OBJECT:
        (target->kind == SHAPE_OBJECT ? fill_object : fill_array)(plans, made);
        if (target->guard)
            add_steps(plans, made);
        break;
    case SHAPE_MESSAGES:
        fill_messages(plans, made);
        break;
    default:
        fill_union(plans, made);
    }
}
