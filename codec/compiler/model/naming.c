/* Gives the shapes and their fields their C names. */
#include "model/model.h"

#include "model/names.h"

#include <stdlib.h>
#include <string.h>

/* A longer name is shortened, or a deep schema's names would grow with its depth. */
#define LONGEST_STEM 160

static const char *const itself[] = {"", NULL};
static const char *const type_suffixes[] = {"", "_decode", "_encode", NULL};

const char *model_constant(const model *shapes, const char *owner, plw_str label,
                           const node *place) {
    const char *wanted = upper_case(format("%s%s", owner, value_name(label)));
    const char *name = claim_name(shapes->public_names, wanted, label, itself);
    if (place && name != wanted)
        warning_at(place->document, place->value->offset,
                   "the C name %s is taken, so the constant for %s is %s; check that code which "
                   "uses the first still means the same",
                   wanted, quoted(label), name);
    return name;
}

/* `place`, if given, is told when it does not get the name that it would have had alone. */
static const char *claim_type(model *shapes, const char *stem, plw_str spelling,
                              const node *place) {
    const char *wanted = format("%s%s", shapes->prefix, stem);
    const char *name = claim_name(shapes->public_names, wanted, spelling, type_suffixes);
    if (place && name != wanted)
        warning_at(place->document, place->value->offset,
                   "the C name %s is taken, so this type is %s; a definition with another name "
                   "avoids that",
                   wanted, name);
    return name;
}

static const node *place_of(const shape *target) {
    schema_list parts = target->view.parts;
    return parts.count ? node_of(parts.items[parts.count - 1]) : NULL;
}

const char *stem_of(const shape *target) {
    const shape *parent = target->origin.parent;
    const char *stem =
        parent ? format("%s_%s", parent->id, target->origin.step) : target->origin.step;
    size_t size = strlen(stem);
    return size <= LONGEST_STEM
               ? stem
               : with_hash(snake_case(plw_str_from(stem + size - LONGEST_STEM / 2)),
                           plw_str_from(stem));
}

static void give_type(const model *shapes, shape *target, const char *type) {
    target->type = type;
    target->id = type + strlen(shapes->prefix);
}

/* Before any field's type is named, since a member may well be called `kind`. */
static void name_companion(model *shapes, shape *target) {
    if (is_union(target) || is_map(target))
        target->companion = claim_name(
            shapes->public_names, format("%s_%s", target->type, is_map(target) ? "member" : "kind"),
            PLW_STR(""), itself);
}

static void name_product(model *shapes, product *made) {
    const entry *named = made->entry;
    shape *own = made->shape;
    bool is_payload = named && own->origin.entry == named && own->origin.parent;
    const char *stem = !named || is_payload        ? stem_of(own)
                       : named->kind == ENTRY_ROOT ? "root"
                                                   : snake_case(named->name);
    /* A definition that a message names in full is the same type, so nobody misses its name. */
    bool is_missed =
        named && own->origin.entry == named && !only_holds_definitions(shapes->input, named);
    made->name = claim_type(shapes, stem, named ? named->name : plw_str_from(stem),
                            is_missed ? node_of(named->schema) : NULL);
    if (own->origin.entry == named && has_own_type(own))
        give_type(shapes, own, made->name);
    else if (own->origin.entry == named)
        own->origin = (origin){.step = stem};
}

/* Entries are named before any inner type, so that an inner type never takes their names. A root
 * that is not a type in its own right yields to a definition called Root. */
static void name_products(model *shapes) {
    product *all = shapes->products.items;
    size_t count = shapes->products.count;
    size_t first = count && all->entry && only_holds_definitions(shapes->input, all->entry);
    for (size_t i = 0; i < count; i++)
        name_product(shapes, &all[(first + i) % count]);
    for (product *made = all; made < all + shapes->products.count; made++)
        if (made->shape->type == made->name)
            name_companion(shapes, made->shape);
}

static void name_with_ancestors(model *shapes, shape *target) {
    LIST(shape *) unnamed = {0};
    for (; target && !target->type; target = target->origin.parent)
        PUSH(unnamed, target);
    while (unnamed.count) {
        target = unnamed.items[--unnamed.count];
        const char *stem = stem_of(target);
        give_type(shapes, target, claim_type(shapes, stem, plw_str_from(stem), place_of(target)));
        name_companion(shapes, target);
    }
}

static int compare_places(const void *left, const void *right) {
    const shape *a = *(const shape *const *)left;
    const shape *b = *(const shape *const *)right;
    int order = strcmp(place_of(a)->document->path, place_of(b)->document->path);
    size_t first = place_of(a)->value->offset;
    size_t second = place_of(b)->value->offset;
    if (order || first != second)
        return order ? order : first < second ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

typedef LIST(shape *) shape_list;

/* Names are given in this order, so that what is added at the end of a file renames nothing. */
static shape_list types_in_file_order(const model *shapes) {
    shape_list types = {0};
    size_t roles = 0; /* These come first, and are written nowhere. */
    for (size_t i = 0; i < shapes->shapes.count; i++) {
        if (has_own_type(shapes->shapes.items[i]))
            PUSH(types, shapes->shapes.items[i]);
        roles += shapes->shapes.items[i]->kind == SHAPE_MESSAGES;
    }
    if (types.count > roles)
        qsort(types.items + roles, types.count - roles, sizeof *types.items, compare_places);
    return types;
}

static void name_scalars(model *shapes) {
    static const char *const types[] = {
        [SHAPE_RAW] = "plw_raw",   [SHAPE_CONST] = "char",    [SHAPE_BOOL] = "bool",
        [SHAPE_INT] = "int64_t",   [SHAPE_UINT] = "uint64_t", [SHAPE_DOUBLE] = "double",
        [SHAPE_STRING] = "plw_str"};
    for (size_t i = 0; i < shapes->shapes.count; i++) {
        shape *target = shapes->shapes.items[i];
        if (!has_own_type(target))
            target->type = types[target->kind];
    }
}

static void name_field(const model *shapes, const shape *owner, plw_map *scope, field *target) {
    plw_str label = target->label;
    plw_str spelling = owner->kind == SHAPE_OBJECT ? label : plw_str_from(value_name(label));
    const node *place = target->schemas.count ? node_of(target->schemas.items[0]) : place_of(owner);
    const char *wanted = member_name(spelling);
    target->name = claim_name(scope, wanted, label, itself);
    if (owner->kind != SHAPE_OBJECT && owner->kind != SHAPE_TUPLE)
        target->constant = model_constant(shapes, format("%s_", owner->type), label, place);
    else if (place && target->name != wanted)
        warning_at(place->document, place->value->offset,
                   "the C name %s is taken, so this member is %s", wanted, target->name);
}

static void name_fields(const model *shapes, shape *owner) {
    plw_map *scope = pool_map();
    size_t fixed = owner->kind == SHAPE_MESSAGES ? 2 : 0;
    size_t count = owner->fields.count;
    if (owner->kind == SHAPE_TUPLE)
        pool_map_add(scope, PLW_STR("rest"));
    /* `reply` and `unknown` keep their names, whatever the messages are called. */
    for (size_t i = 0; i < count; i++)
        name_field(shapes, owner, scope, &owner->fields.items[(i + count - fixed) % count]);
}

void model_name(model *shapes, const char *prefix) {
    shapes->prefix = prefix;
    shapes->public_names = pool_map();
    name_products(shapes);
    shape_list types = types_in_file_order(shapes);
    for (size_t i = 0; i < types.count; i++)
        name_with_ancestors(shapes, types.items[i]);
    name_scalars(shapes);
    for (size_t i = 0; i < types.count; i++)
        name_fields(shapes, types.items[i]);
    arrange(shapes);
}
