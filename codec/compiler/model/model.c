/* Makes a shape for every view that the entries lead to. */
#include "model/model.h"

#include "model/names.h"
#include "pattern/pattern.h"

/* Merging recursive schemas can give exponentially many views. Past this many for each schema,
 * further merged ones stay raw. */
#define SHAPES_PER_SCHEMA 8
#define SHAPES_IN_ANY_CASE 1000

typedef struct builder {
    model *result;
    graph *schemas;
    plw_map *shapes;    /* By view. */
    plw_map *declarers; /* By subschema: the part that has it for a member or an item. */
    plw_map *owners;    /* By part: the shape that has it with the fewest others. */
    plw_map *stems;     /* The names of the messages, replies and `types`, as C spells them. */
    shape *envelope_id;
} builder;

const plw_value *last_annotation(schema_list schemas, const char *name) {
    for (size_t i = schemas.count; i > 0; i--)
        if (annotation(schemas.items[i - 1], name))
            return annotation(schemas.items[i - 1], name);
    return NULL;
}

static schema_list only(const plw_schema *schema) {
    schema_list list = {0};
    PUSH(list, schema);
    return list;
}

static shape *add_shape(builder *build, shape fields) {
    shape *added = NEW(shape);
    *added = fields;
    added->index = build->result->shapes.count;
    PUSH(build->result->shapes, added);
    return added;
}

static void claim_parts(builder *build, shape *claimant) {
    schema_list parts = claimant->view.parts;
    if (claimant->kind < SHAPE_ARRAY || (is_union(claimant) && !claimant->choice))
        return;
    for (size_t i = 0; i < parts.count; i++) {
        const shape *rival = plw_map_get(build->owners, PLW_KEY_OF(parts.items[i]));
        schema_list inner = rival ? (schema_list){0} : applied_inside(parts.items[i]);
        for (size_t k = 0; k < inner.count; k++)
            pool_map_put(build->declarers, PLW_KEY_OF(inner.items[k]), parts.items[i]);
        if (!rival || rival->view.parts.count > parts.count)
            pool_map_put(build->owners, PLW_KEY_OF(parts.items[i]), claimant);
    }
}

static shape *shape_of(builder *build, view subject) {
    plw_str key = view_key(subject);
    shape *found = plw_map_get(build->shapes, key);
    if (!found) {
        found = add_shape(build, (shape){.view = subject});
        found->is_past_budget = subject.parts.count > 1 && found->index > build->result->budget;
        if (found->is_past_budget)
            classify_as_raw(found, build->schemas);
        else
            classify(found, build->schemas);
        claim_parts(build, found);
        pool_map_put(build->shapes, key, found);
    }
    return found;
}

/* The key or the file that a schema stands under. */
static plw_str place_name(const plw_schema *schema) {
    const node *own = node_of(schema);
    return own->value == &own->document->root ? document_stem(own->document) : own->value->name;
}

static bool descends_from(const shape *target, const shape *ancestor) {
    while (target && target != ancestor)
        target = target->origin.parent;
    return target != NULL;
}

static bool is_part(const shape *target, const plw_schema *schema) {
    for (size_t i = 0; i < target->view.parts.count; i++)
        if (target->view.parts.items[i] == schema)
            return true;
    return false;
}

static bool has_shape(const builder *build, const plw_schema *schema, const shape *target) {
    return plw_map_get(build->shapes, view_key(view_of(only(schema)))) == target;
}

/* The innermost schema that `schema` refers to and adds nothing to, or else `schema` itself. */
static const plw_schema *home_of(const builder *build, const plw_schema *schema,
                                 const shape *target) {
    if (is_part(target, dereference(schema)))
        return dereference(schema);
    schema_list all = conjuncts(&schema, 1);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->ref && has_shape(build, all.items[i]->ref, target))
            return all.items[i]->ref;
    return schema;
}

/* A type is named after where it is written, not after whoever happens to use it first: a base's
 * member after the base, and the target of a reference after its own key. */
static void find_origin(builder *build, shape *owner, const field *use, const char *step) {
    shape *target = use->shape;
    origin found = {.parent = owner, .step = step};
    bool written_here = false;
    for (size_t i = 0; i < use->schemas.count && has_own_type(target); i++) {
        const plw_schema *schema = use->schemas.items[i];
        if (!has_shape(build, schema, target))
            continue;
        const plw_schema *part = plw_map_get(build->declarers, PLW_KEY_OF(schema));
        const plw_schema *home = home_of(build, schema, target);
        written_here = home == schema;
        if (written_here && part)
            found.parent = plw_map_get(build->owners, PLW_KEY_OF(part));
        else if (!written_here && place_name(home).size)
            found = (origin){.step = snake_case(place_name(home))};
        break;
    }
    bool improves = written_here && !target->origin.parent && !descends_from(found.parent, target);
    if (!target->origin.entry && (!target->origin.step || improves))
        target->origin = found;
}

static field make_field(builder *build, shape *owner, field made, view subject, const char *step) {
    made.shape = shape_of(build, subject);
    find_origin(build, owner, &made, step);
    return made;
}

/* An envelope's own members have no other list of two types. */
static bool is_id(const field *use) {
    const plw_value *types = member(node_of(use->schemas.items[0])->value, "type");
    return types && types->kind == PLW_ARRAY && types->count == 2;
}

/* All ids have one type, so that an answer's can be assigned from its request's. A payload whose
 * file or definition is called like a message is named after its place in the envelope. */
static field make_envelope_field(builder *build, shape *owner, field made, view subject,
                                 const char *step) {
    if (is_id(&made)) {
        if (!build->envelope_id)
            build->envelope_id = shape_of(build, subject);
        made.shape = build->envelope_id;
        made.shape->origin.step = "envelope_id";
        return made;
    }
    made = make_field(build, owner, made, subject, step);
    origin *own = &made.shape->origin;
    if (own->parent || (own->entry && own->entry->kind != ENTRY_DEFINITION))
        return made;
    const char *stem = own->entry ? snake_case(own->entry->name) : own->step;
    if (plw_map_get(build->stems, plw_str_from(stem)))
        *own = (origin){.entry = own->entry, .parent = owner, .step = step};
    return made;
}

static void add_field(builder *build, shape *owner, field added, view subject) {
    /* A member's type is named like the member, so that no other member can change it. */
    const char *step =
        owner->kind == SHAPE_OBJECT ? member_name(added.label) : snake_case(added.label);
    schema_list parts = owner->view.parts;
    bool is_in_envelope = parts.count && node_of(parts.items[0])->is_implied && added.schemas.count;
    added = (is_in_envelope ? make_envelope_field : make_field)(build, owner, added, subject, step);
    PUSH(owner->fields, added);
}

static void add_element(builder *build, shape *owner, schema_list schemas, const char *step) {
    view subject = view_of(schemas);
    bool is_free_form = owner->kind == SHAPE_OBJECT && subject.parts.count == 0;
    owner->closed = subject.types == 0;
    if ((!owner->closed || owner->kind == SHAPE_ARRAY) && !is_free_form)
        owner->element = make_field(build, owner, (field){.schemas = schemas}, subject, step);
}

/* The one schema that every undeclared member of the part has, if there is one. */
static const plw_schema *schema_of_others(const plw_schema *part) {
    const plw_schema *common = part->additional;
    if (part->pattern_property_count == 0)
        return common;
    plw_str unmatched;
    const plw_pattern_property *first = part->pattern_properties;
    if ((common && !possible_types(common)) ||
        !pattern_example(first->pattern, false, 0, &unmatched))
        common = first->schema;
    for (size_t i = 0; common && i < part->pattern_property_count; i++)
        if (dereference(first[i].schema) != dereference(common))
            return NULL;
    return common;
}

static void expand_object(builder *build, shape *object) {
    member_list members = view_members(object->view);
    schema_list others = {0};
    for (const view_member *each = members.items; each < members.items + members.count; each++) {
        field added = {.label = each->name, .schemas = each->schemas, .required = each->required};
        add_field(build, object, added, view_of(added.schemas));
    }
    for (size_t i = 0; i < object->view.parts.count; i++) {
        const plw_schema *own = schema_of_others(object->view.parts.items[i]);
        if (own)
            PUSH(others, own);
    }
    add_element(build, object, others, "value");
}

static plw_str title_or(schema_list schemas, const char *otherwise) {
    const plw_value *title =
        schemas.count ? member(node_of(schemas.items[schemas.count - 1])->value, "title") : NULL;
    bool usable = title && title->kind == PLW_STRING;
    return plw_str_from(snake_case(usable ? title->text : plw_str_from(otherwise)));
}

static void expand_array(builder *build, shape *array) {
    size_t count = view_prefix_count(array->view);
    for (size_t i = 0; i < count; i++) {
        schema_list schemas = view_item_schemas(array->view, i);
        field added = {.label = title_or(schemas, format("item%zu", i)),
                       .schemas = schemas,
                       .required = i < array->rules.item_count.min};
        add_field(build, array, added, view_of(schemas));
    }
    add_element(build, array, view_item_schemas(array->view, count), "item");
}

/* A schema without `type` takes everything, so the types that it says nothing of share a branch. */
static void split_by_type(builder *build, shape *target) {
    view whole = target->view;
    unsigned others = whole.types == PLW_TYPE_ANY ? PLW_TYPE_ANY & ~described_types(whole) : 0;
    for (plw_kind kind = PLW_NULL; kind <= PLW_OBJECT; kind++) {
        unsigned types = whole.types & types_of_kind(kind) & ~others;
        if (types)
            add_field(build, target,
                      (field){.label = plw_str_from(type_names(types)), .types = types},
                      view_narrowed(whole, types, NULL));
    }
    if (others) {
        shape *raw = add_shape(build, (shape){.view = view_narrowed(whole, others, NULL),
                                              .origin = {.parent = target, .step = "other"}});
        classify_as_raw(raw, build->schemas);
        PUSH(target->fields, ((field){.label = PLW_STR("other"), .shape = raw, .types = others}));
    }
}

static const char *branch_word(const shape *target, const field *branch, size_t index) {
    const plw_schema *schema = branch->schemas.items[0];
    plw_str referred = schema->ref ? place_name(schema->ref) : PLW_STR("");
    if (target->kind == SHAPE_TYPE_UNION)
        return type_names(branch->types);
    if (branch->tags && (branch->tags->count == 1 || !referred.size))
        return branch->tags->items->kind == PLW_STRING ? value_name(branch->tags->items->text)
                                                       : compact(branch->tags->items);
    return referred.size ? printable(referred) : format("option%zu", index);
}

static void expand_choice(builder *build, shape *target) {
    const plw_choice *choice = target->choice;
    choice_list open = view_open_choices(target->view);
    view shared = target->view;
    schema_list live = {0};
    for (size_t i = 0; i < open.count; i++)
        shared = view_deciding(shared, open.items[i]);
    for (size_t i = 0; i < choice->count; i++) {
        field branch = {.schemas = only(choice->branches[i]),
                        .types = possible_types(choice->branches[i]) & shared.types,
                        .tags = target->kind == SHAPE_TAG_UNION ? &choice->tag_values[i] : NULL};
        if (!branch.types)
            continue;
        branch.label = title_or(branch.schemas, branch_word(target, &branch, i));
        add_field(build, target, branch, view_narrowed(shared, shared.types, choice->branches[i]));
        PUSH(live, choice->branches[i]);
    }
    if (target->kind == SHAPE_MATCH_UNION)
        target->branches = &graph_any_of(build->schemas, live.items, live.count)->schema;
}

static void expand_messages(builder *build, shape *messages) {
    const source *input = build->result->input;
    for (size_t i = 0; i < input->entries.count; i++) {
        const entry *message = &input->entries.items[i];
        field added = {.label = message->name, .schemas = only(message->schema)};
        if (message->kind == ENTRY_MESSAGE && message->sent_by[messages->sender])
            add_field(build, messages, added, view_of(added.schemas));
    }
    /* Only the caller knows which call a reply answers, so it stays text. */
    field reply = {.label = PLW_STR("reply")};
    if (input->replies[messages->sender])
        reply.shape = add_shape(build, (shape){.guard = input->replies[messages->sender],
                                               .origin = {.parent = messages, .step = "reply"}});
    PUSH(messages->fields, reply);
    add_field(build, messages, (field){.label = PLW_STR("unknown")}, view_of((schema_list){0}));
}

static void expand(builder *build, shape *target) {
    if (target->kind == SHAPE_ARRAY || target->kind == SHAPE_TUPLE)
        expand_array(build, target);
    else if (target->kind == SHAPE_OBJECT)
        expand_object(build, target);
    else if (target->kind == SHAPE_MESSAGES)
        expand_messages(build, target);
    else if (target->choice)
        expand_choice(build, target);
    else if (target->kind == SHAPE_TYPE_UNION)
        split_by_type(build, target);
}

/* An entry that only refers to another is an alias, even if it comes first. */
static void add_entry(builder *build, const entry *named) {
    shape *own = shape_of(build, view_of(only(named->schema)));
    const entry *rival = own->origin.entry;
    if (!rival || (is_part(own, named->schema) && !is_part(own, rival->schema)))
        own->origin.entry = named;
    PUSH(build->result->products, ((product){NULL, own, named}));
    if (named->kind != ENTRY_DEFINITION)
        pool_map_add(build->stems, plw_str_from(snake_case(named->name)));
}

model *model_build(const source *input) {
    model *result = NEW(model);
    result->input = input;
    result->budget = SHAPES_IN_ANY_CASE + SHAPES_PER_SCHEMA * input->schemas->nodes.count;
    builder build = {result, input->schemas, pool_map(), pool_map(), pool_map(), pool_map(), NULL};
    bool has_messages = input->entries.count > 0 && input->entries.items[0].kind == ENTRY_MESSAGE;
    for (role sender = 0; sender < ROLE_COUNT && has_messages; sender++) {
        shape *messages = add_shape(&build, (shape){.kind = SHAPE_MESSAGES, .sender = sender});
        messages->origin.step = format("%s_message", role_names[sender]);
        PUSH(result->products, ((product){NULL, messages, NULL}));
    }
    for (size_t i = 0; i < input->entries.count; i++)
        add_entry(&build, &input->entries.items[i]);
    if (input->failure.schema)
        add_entry(&build, &input->failure);
    for (size_t i = 0; i < result->shapes.count; i++)
        expand(&build, result->shapes.items[i]);
    return result;
}
