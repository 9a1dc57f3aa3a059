/* Makes a named shape for every schema that the entries lead to. */
#include "model/model.h"

#include "model/names.h"

#include <string.h>

static const char *const itself[] = {"", NULL};
static const char *const type_suffixes[] = {"", "_decode", "_encode", NULL};

typedef struct builder {
    model *result;
    plw_map *shapes;      /* By schema and types. */
    plw_map *entry_names; /* By schema. */
    plw_map *private_names;
    shape *free_form;
} builder;

const char *model_constant(const model *shapes, const char *owner, plw_str label) {
    const char *wanted = upper_case(format("%s%s", owner, snake_case(label)));
    return claim_name(shapes->public_names, wanted, label, itself);
}

static const char *claim_type(const builder *build, const char *stem, plw_str spelling) {
    const model *result = build->result;
    return claim_name(result->public_names, format("%s%s", result->prefix, stem), spelling,
                      type_suffixes);
}

static const char *stem_of(const builder *build, const char *type) {
    return type + strlen(build->result->prefix);
}

/* `type` is the name that was set aside for it, if any. */
static void add_shape(builder *build, shape *added, const char *stem, const char *type) {
    static const char *const scalars[] = {
        [SHAPE_RAW] = "plw_raw",   [SHAPE_CONST] = "char",    [SHAPE_BOOL] = "bool",
        [SHAPE_INT] = "int64_t",   [SHAPE_UINT] = "uint64_t", [SHAPE_DOUBLE] = "double",
        [SHAPE_STRING] = "plw_str"};
    if (!has_own_type(added))
        added->type = scalars[added->kind];
    else
        added->type = type ? type : claim_type(build, stem, plw_str_from(stem));
    added->id = claim_name(build->private_names, type ? stem_of(build, type) : stem,
                           plw_str_from(stem), itself);
    added->index = build->result->shapes.count;
    PUSH(build->result->shapes, added);
}

/* `schema` may be NULL, which allows anything. The caller has dealt with all but `types`. */
static shape *shape_for(builder *build, const plw_schema *schema, unsigned types,
                        const char *stem) {
    if (!schema)
        return build->free_form;
    schema = dereference(schema);
    unsigned own_types = PLW_TYPE_ANY & ~schema->refused_types;
    size_t key[] = {node_of(schema)->index, types & own_types};
    shape *found = plw_map_get(build->shapes, PLW_KEY_OF(key));
    if (!found) {
        found = NEW(shape);
        *found = (shape){.schema = schema, .types = types & own_types};
        classify(found);
        bool whole = found->types == own_types;
        add_shape(build, found, stem,
                  whole ? plw_map_get(build->entry_names, PLW_KEY_OF(schema)) : NULL);
        pool_map_put(build->shapes, PLW_KEY_OF(key), found);
    }
    return found;
}

static const char *inner_stem(const shape *owner, plw_str label) {
    /* Like the member's own name, so that no other member can change it. */
    return format("%s_%s", owner->id,
                  owner->kind == SHAPE_OBJECT ? member_name(label) : snake_case(label));
}

static void add_field(builder *build, shape *owner, field added, unsigned types) {
    added.shape = shape_for(build, added.schema, types, inner_stem(owner, added.label));
    PUSH(owner->fields, added);
}

static void add_element(builder *build, shape *owner, const plw_schema *schema, const char *word) {
    owner->closed = schema && dereference(schema)->refused_types == PLW_TYPE_ANY;
    if (!owner->closed || owner->kind == SHAPE_ARRAY)
        owner->element = shape_for(build, schema, PLW_TYPE_ANY, format("%s_%s", owner->id, word));
}

static void expand_object(builder *build, shape *object) {
    const plw_schema *schema = object->schema;
    for (size_t i = 0; i < schema->property_count; i++) {
        plw_property property = schema->properties[i];
        add_field(build, object,
                  (field){.label = property.name,
                          .schema = property.schema,
                          .required = is_required(schema, property.name)},
                  PLW_TYPE_ANY);
    }
    for (size_t i = 0; i < schema->required_count; i++)
        if (!property_schema(schema, schema->required[i]))
            add_field(build, object,
                      (field){.label = schema->required[i],
                              .schema = schema->additional,
                              .required = true},
                      PLW_TYPE_ANY);
    add_element(build, object, schema->additional, "value");
    /* Free-form members need no type of their own: they are plw_members. */
    if (object->element && object->element->kind == SHAPE_RAW && !object->element->checked)
        object->element = NULL;
}

static void expand_tuple(builder *build, shape *tuple) {
    const plw_schema *schema = tuple->schema;
    for (size_t i = 0; i < schema->prefix_count; i++) {
        const plw_value *title = member(node_of(schema->prefix[i])->value, "title");
        const char *label = title ? snake_case(title->text) : format("item%zu", i);
        add_field(build, tuple,
                  (field){.label = plw_str_from(label),
                          .schema = schema->prefix[i],
                          .required = i < schema->item_count.min},
                  PLW_TYPE_ANY);
    }
    add_element(build, tuple, schema->items, "item");
}

static plw_str branch_label(const plw_schema *branch, const char *otherwise) {
    const plw_value *title = member(node_of(branch)->value, "title");
    return plw_str_from(snake_case(title ? title->text : plw_str_from(otherwise)));
}

static void expand_type_union(builder *build, shape *target) {
    static const unsigned each_type[] = {PLW_TYPE_NULL,   PLW_TYPE_BOOLEAN, PLW_TYPE_NUMBER,
                                         PLW_TYPE_STRING, PLW_TYPE_ARRAY,   PLW_TYPE_OBJECT};
    const plw_choice *choice = only_choice(target->schema);
    for (size_t i = 0; i < (choice ? choice->count : COUNT_OF(each_type)); i++) {
        const plw_schema *schema = choice ? choice->branches[i] : target->schema;
        unsigned types = choice ? possible_types(schema) : target->types & each_type[i];
        plw_str label =
            choice ? branch_label(schema, type_names(types)) : plw_str_from(type_names(types));
        if (types)
            add_field(build, target, (field){.label = label, .schema = schema, .types = types},
                      choice ? PLW_TYPE_ANY : types);
    }
}

static void expand_tag_union(builder *build, shape *target) {
    const plw_choice *choice = only_choice(target->schema);
    target->tag = choice->tag;
    for (size_t i = 0; i < choice->count; i++) {
        const plw_value *tag = choice->tag_values[i].items;
        const plw_schema *branch = choice->branches[i];
        add_field(
            build, target,
            (field){.label = branch_label(branch, compact(tag)), .schema = branch, .tag = tag},
            PLW_TYPE_OBJECT);
    }
}

static void expand_messages(builder *build, shape *messages) {
    const source *input = build->result->input;
    for (size_t i = 0; i < input->entries.count; i++) {
        const entry *message = &input->entries.items[i];
        if (message->kind == ENTRY_MESSAGE && message->sent_by[messages->sender])
            add_field(build, messages, (field){.label = message->name, .schema = message->schema},
                      PLW_TYPE_ANY);
    }
    /* Only the caller knows which call a reply answers, so it stays text. */
    field reply = {.label = PLW_STR("reply"), .schema = input->replies[messages->sender]};
    if (reply.schema) {
        reply.shape = NEW(shape);
        *reply.shape = (shape){.kind = SHAPE_RAW, .schema = reply.schema, .checked = true};
        add_shape(build, reply.shape, inner_stem(messages, reply.label), NULL);
    }
    PUSH(messages->fields, reply);
    PUSH(messages->fields, ((field){.label = PLW_STR("unknown"), .shape = build->free_form}));
}

static void name_field(const builder *build, const shape *owner, plw_map *scope, field *target) {
    plw_str label = target->label;
    plw_str spelling = owner->kind == SHAPE_OBJECT ? label : plw_str_from(snake_case(label));
    target->name = claim_name(scope, member_name(spelling), label, itself);
    if (owner->kind != SHAPE_OBJECT && owner->kind != SHAPE_TUPLE)
        target->constant = model_constant(build->result, format("%s_", owner->type), label);
}

static void name_fields(const builder *build, shape *owner) {
    plw_map *scope = pool_map();
    size_t fixed = owner->kind == SHAPE_MESSAGES ? 2 : 0;
    size_t count = owner->fields.count;
    if (owner->kind == SHAPE_TUPLE)
        pool_map_add(scope, PLW_STR("rest"));
    /* `reply` and `unknown` keep their names, whatever the messages are called. */
    for (size_t i = 0; i < count; i++)
        name_field(build, owner, scope, &owner->fields.items[(i + count - fixed) % count]);
}

/* Before any field's type is named, since a member may well be called `kind`. */
static void name_companion(const builder *build, shape *target) {
    const plw_schema *others = target->kind == SHAPE_OBJECT ? target->schema->additional : NULL;
    if (target->kind >= SHAPE_TYPE_UNION || (others && others->refused_types != PLW_TYPE_ANY))
        target->companion = claim_name(build->result->public_names,
                                       format("%s_%s", target->type, others ? "member" : "kind"),
                                       PLW_STR(""), itself);
}

static void expand(builder *build, shape *target) {
    name_companion(build, target);
    if (target->kind == SHAPE_ARRAY)
        add_element(build, target, target->schema->items, "item");
    else if (target->kind == SHAPE_TUPLE)
        expand_tuple(build, target);
    else if (target->kind == SHAPE_OBJECT)
        expand_object(build, target);
    else if (target->kind == SHAPE_TYPE_UNION)
        expand_type_union(build, target);
    else if (target->kind == SHAPE_TAG_UNION)
        expand_tag_union(build, target);
    else if (target->kind == SHAPE_MESSAGES)
        expand_messages(build, target);
    name_fields(build, target);
}

static void add_role(builder *build, role sender) {
    const char *stem = format("%s_message", role_names[sender]);
    shape *messages = NEW(shape);
    *messages = (shape){.kind = SHAPE_MESSAGES, .sender = sender};
    add_shape(build, messages, stem, NULL);
    PUSH(build->result->products, ((product){messages->type, messages, NULL}));
}

/* Entries are named before any inner type, so that an inner type never takes their names. */
static void add_entries(builder *build) {
    model *result = build->result;
    size_t first = result->products.count;
    for (size_t i = 0; i < result->input->entries.count; i++) {
        const entry *named = &result->input->entries.items[i];
        const char *stem = named->kind == ENTRY_ROOT ? "root" : snake_case(named->name);
        const char *type = claim_type(build, stem, named->name);
        PUSH(result->products, ((product){type, NULL, named}));
        if (!plw_map_get(build->entry_names, PLW_KEY_OF(named->schema)))
            pool_map_put(build->entry_names, PLW_KEY_OF(named->schema), type);
    }
    for (size_t i = first; i < result->products.count; i++) {
        product *made = &result->products.items[i];
        const plw_schema *target = dereference(made->entry->schema);
        if (!plw_map_get(build->entry_names, PLW_KEY_OF(target)))
            pool_map_put(build->entry_names, PLW_KEY_OF(target), made->name);
        made->shape = shape_for(build, target, PLW_TYPE_ANY, stem_of(build, made->name));
    }
}

static bool has_messages(const source *input) {
    return input->entries.count > 0 && input->entries.items[0].kind == ENTRY_MESSAGE;
}

model *model_build(const source *input, const char *prefix) {
    model *result = NEW(model);
    *result = (model){.input = input, .prefix = prefix, .public_names = pool_map()};
    builder build = {result, pool_map(), pool_map(), pool_map(), NEW(shape)};
    add_shape(&build, build.free_form, "free_form", NULL);
    for (role sender = 0; sender < ROLE_COUNT && has_messages(input); sender++)
        add_role(&build, sender);
    add_entries(&build);
    for (size_t i = 0; i < result->shapes.count; i++)
        expand(&build, result->shapes.items[i]);
    arrange(result);
    return result;
}
