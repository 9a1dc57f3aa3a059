/* The keywords of arrays and of objects. */
#include "validation.h"

static const plw_fault surplus_item = {PLW_ERR_UNEXPECTED, "items", "this item is not allowed"};
static const plw_fault unevaluated_item = {PLW_ERR_UNEXPECTED, "unevaluatedItems",
                                           "this item is not allowed"};
static const plw_fault repeated_item = {PLW_ERR_VALUE, "uniqueItems", "equals an earlier item"};
static const plw_fault no_match = {PLW_ERR_VALUE, "contains", "no item is of the required kind"};
static const plw_fault few_matches = {PLW_ERR_RANGE, "minContains",
                                      "fewer items of the required kind than the minimum"};
static const plw_fault many_matches = {PLW_ERR_RANGE, "maxContains",
                                       "more items of the required kind than the maximum"};
static const plw_fault missing = {PLW_ERR_MISSING, "required", "a required member is missing"};
static const plw_fault missing_dependent = {PLW_ERR_MISSING, "dependentRequired",
                                            "a member that another one needs is missing"};
static const plw_fault bad_name = {PLW_ERR_VALUE, "propertyNames", "this name is not allowed"};
static const plw_fault unevaluated_member = {PLW_ERR_UNEXPECTED, "unevaluatedProperties",
                                             "this member is not allowed"};

/* Blames an item, or the name of a member. */
static bool refuse_child(const plw_visit *visit, const plw_value *child, const plw_fault *fault) {
    bool is_member = visit->place->value->kind == PLW_OBJECT;
    return plw_visit_violate(
        visit, (plw_violation){.fault = fault,
                               .place = &(plw_place){visit->place, child},
                               .offset = is_member ? child->name_offset : child->offset});
}

/* `refusal`, if given, is the fault where `schema` is false. */
PLW_INLINE bool visit_child(const plw_visit *visit, size_t index, const plw_schema *schema,
                            const plw_fault *refusal) {
    const plw_value *child = &visit->place->value->items[index];
    if (!schema)
        return true;
    if (visit->evaluated)
        visit->evaluated[index] = true;
    if (refusal && schema->refused_types == PLW_TYPE_ANY)
        return refuse_child(visit, child, refusal);
    return plw_visit_value(
        (plw_visit){visit->pass, schema, &(plw_place){visit->place, child}, NULL});
}

static bool visit_contains(const plw_visit *visit) {
    const plw_schema *schema = visit->schema;
    const plw_value *array = visit->place->value;
    plw_count_rule rule = schema->contains_count;
    bool *evaluated = schema->contains_evaluates ? visit->evaluated : NULL;
    size_t matches = 0;
    for (size_t i = 0; i < array->count && (matches < rule.min || rule.has_max || evaluated); i++) {
        bool matched = plw_visit_probe(visit, schema->contains, &array->items[i], NULL);
        matches += matched;
        if (evaluated)
            evaluated[i] |= matched;
    }
    if (matches < rule.min)
        return plw_visit_check(visit, rule.min == 1 ? &no_match : &few_matches);
    return plw_visit_check(visit, rule.has_max && matches > rule.max ? &many_matches : NULL);
}

bool plw_visit_array(const plw_visit *visit) {
    const plw_schema *schema = visit->schema;
    const plw_value *array = visit->place->value;
    const plw_value *repeated = NULL;
    PLW_TRY(plw_visit_check(visit, plw_check_items(&schema->item_count, array->count)));
    for (size_t i = 0; i < array->count; i++)
        PLW_TRY(i < schema->prefix_count ? visit_child(visit, i, schema->prefix[i], NULL)
                                         : visit_child(visit, i, schema->items, &surplus_item));
    if (schema->unique_items && !plw_find_repeated_item(visit->pass->run->arena, array, &repeated))
        return plw_visit_out_of_memory(visit);
    PLW_TRY(!repeated || refuse_child(visit, repeated, &repeated_item));
    return !schema->contains || visit_contains(visit);
}

bool plw_visit_require(const plw_visit *visit, plw_str name) {
    return plw_value_member(visit->place->value, name) ||
           plw_visit_violate(visit, (plw_violation){.fault = &missing, .missing = name});
}

/* Members mostly come in the schema's order, so each search goes on where the last one ended. */
static const plw_schema *declared_schema(const plw_schema *object, plw_str name, size_t *next) {
    for (size_t tried = 0; tried < object->property_count; tried++) {
        const plw_property *property = &object->properties[*next];
        *next = *next + 1 < object->property_count ? *next + 1 : 0;
        if (plw_same_name(property->name, name))
            return property->schema;
    }
    return NULL;
}

static bool has_member(const plw_value *object, plw_str name, size_t *next) {
    for (size_t tried = 0; tried < object->count; tried++) {
        const plw_value *member = &object->items[*next];
        *next = *next + 1 < object->count ? *next + 1 : 0;
        if (plw_same_name(member->name, name))
            return true;
    }
    return false;
}

static bool visit_member(const plw_visit *visit, size_t index, const plw_schema *own) {
    const plw_schema *schema = visit->schema;
    const plw_value *member = &visit->place->value->items[index];
    if (schema->property_names) {
        plw_value name = {.kind = PLW_STRING, .text = member->name};
        PLW_TRY(plw_visit_probe(visit, schema->property_names, &name, NULL) ||
                refuse_child(visit, member, &bad_name));
    }
    bool declared = own != NULL;
    PLW_TRY(visit_child(visit, index, own, NULL));
    for (size_t i = 0; i < schema->pattern_property_count; i++) {
        if (plw_pattern_matches(schema->pattern_properties[i].pattern, member->name)) {
            declared = true;
            PLW_TRY(visit_child(visit, index, schema->pattern_properties[i].schema, NULL));
        }
    }
    return declared || visit_child(visit, index, schema->additional, &plw_fault_closed);
}

static bool visit_dependency(const plw_visit *visit, const plw_dependency *dependency) {
    const plw_value *object = visit->place->value;
    if (!plw_value_member(object, dependency->name))
        return true;
    for (size_t i = 0; i < dependency->required_count; i++)
        PLW_TRY(plw_value_member(object, dependency->required[i]) ||
                plw_visit_violate(visit, (plw_violation){.fault = &missing_dependent,
                                                         .missing = dependency->required[i],
                                                         .needed_by = dependency->name}));
    return plw_visit_also(visit, dependency->schema);
}

bool plw_visit_object(const plw_visit *visit) {
    const plw_schema *schema = visit->schema;
    const plw_value *object = visit->place->value;
    if (schema->member_count.min || schema->member_count.has_max)
        PLW_TRY(plw_visit_check(visit, plw_check_members(&schema->member_count, object->count)));
    for (size_t i = 0, next = 0; i < schema->required_count; i++)
        PLW_TRY(has_member(object, schema->required[i], &next) ||
                plw_visit_require(visit, schema->required[i]));
    for (size_t i = 0, next = 0; i < object->count; i++)
        PLW_TRY(visit_member(visit, i, declared_schema(schema, object->items[i].name, &next)));
    for (size_t i = 0; i < schema->dependency_count; i++)
        PLW_TRY(visit_dependency(visit, &schema->dependencies[i]));
    return true;
}

bool plw_visit_unevaluated(const plw_visit *visit, const plw_schema *schema) {
    const plw_value *value = visit->place->value;
    const plw_fault *refusal = value->kind == PLW_ARRAY ? &unevaluated_item : &unevaluated_member;
    for (size_t i = 0; i < value->count; i++)
        PLW_TRY(visit->evaluated[i] || visit_child(visit, i, schema, refusal));
    return true;
}
