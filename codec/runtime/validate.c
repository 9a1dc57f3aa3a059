#include "scan.h"

#include "plugwire/internal/number.h"

static const plw_fault wrong_type = {PLW_ERR_TYPE, "type", "a value of the wrong type"};
static const plw_fault nothing_allowed = {PLW_ERR_UNEXPECTED, "false", "no value is allowed here"};
static const plw_fault missing = {PLW_ERR_MISSING, "required", "a required member is missing"};
static const plw_fault surplus_item = {PLW_ERR_UNEXPECTED, "items", "this item is not allowed"};
static const plw_fault no_any_of = {PLW_ERR_VALUE, "anyOf", "matches none of the alternatives"};
static const plw_fault no_one_of = {PLW_ERR_VALUE, "oneOf", "matches none of the alternatives"};
static const plw_fault several = {PLW_ERR_VALUE, "oneOf", "matches more than one alternative"};

typedef struct validation {
    plw_report *report;
    void *user;
    bool valid;
} validation;

/* Every function below returns whether to go on. */
static bool visit(validation *run, const plw_schema *schema, const plw_place *place);

static bool violate(validation *run, plw_violation violation) {
    run->valid = false;
    return run->report && run->report(run->user, &violation);
}

static bool check(validation *run, const plw_schema *schema, const plw_place *place,
                  const plw_fault *fault) {
    return !fault || violate(run, (plw_violation){fault, schema, place, place->value->offset, {0}});
}

static bool require(validation *run, const plw_schema *schema, const plw_place *place,
                    plw_str name) {
    return plw_value_member(place->value, name) ||
           violate(run, (plw_violation){&missing, schema, place, place->value->offset, name});
}

unsigned plw_type_of(const plw_value *value) {
    static const unsigned types[] = {PLW_TYPE_NULL,   PLW_TYPE_BOOLEAN, PLW_TYPE_FRACTION,
                                     PLW_TYPE_STRING, PLW_TYPE_ARRAY,   PLW_TYPE_OBJECT};
    bool integer = value->kind == PLW_NUMBER && plw_number_is_integer(value->text);
    return integer ? PLW_TYPE_INTEGER : types[value->kind];
}

static size_t index_of(const plw_value *value, const plw_value *values, size_t count) {
    size_t index = 0;
    while (index < count && !plw_value_equal(value, &values[index]))
        index++;
    return index;
}

static bool visit_array(validation *run, const plw_schema *schema, const plw_place *place) {
    const plw_value *array = place->value;
    PLW_TRY(check(run, schema, place, plw_check_items(&schema->item_count, array->count)));
    for (size_t i = 0; i < array->count; i++) {
        plw_place item = {place, &array->items[i]};
        if (i < schema->prefix_count)
            PLW_TRY(visit(run, schema->prefix[i], &item));
        else if (schema->items && schema->items->refused_types == PLW_TYPE_ANY)
            PLW_TRY(check(run, schema, &item, &surplus_item));
        else if (schema->items)
            PLW_TRY(visit(run, schema->items, &item));
    }
    return true;
}

static bool visit_member(validation *run, const plw_schema *schema, const plw_place *member) {
    for (size_t i = 0; i < schema->property_count; i++)
        if (plw_str_equal(schema->properties[i].name, member->value->name))
            return visit(run, schema->properties[i].schema, member);
    if (schema->additional && schema->additional->refused_types == PLW_TYPE_ANY)
        return violate(
            run,
            (plw_violation){&plw_fault_closed, schema, member, member->value->name_offset, {0}});
    return !schema->additional || visit(run, schema->additional, member);
}

static bool visit_object(validation *run, const plw_schema *schema, const plw_place *place) {
    const plw_value *object = place->value;
    PLW_TRY(check(run, schema, place, plw_check_members(&schema->member_count, object->count)));
    for (size_t i = 0; i < schema->required_count; i++)
        PLW_TRY(require(run, schema, place, schema->required[i]));
    for (size_t i = 0; i < object->count; i++)
        PLW_TRY(visit_member(run, schema, &(plw_place){place, &object->items[i]}));
    return true;
}

/* Only the branch that the tag names can match, so only its violations are of interest. */
static bool visit_tagged(validation *run, const plw_schema *schema, const plw_choice *choice,
                         const plw_place *place) {
    const plw_value *tag = plw_value_member(place->value, choice->tag);
    if (!tag)
        return require(run, schema, place, choice->tag);
    size_t branch = index_of(tag, choice->tag_values, choice->count);
    return branch < choice->count ? visit(run, choice->branches[branch], place)
                                  : check(run, schema, &(plw_place){place, tag}, &plw_fault_enum);
}

static bool takes_type(const plw_schema *schema, unsigned type) {
    for (; schema; schema = schema->ref)
        PLW_TRY(!(schema->refused_types & type));
    return true;
}

static bool visit_choice(validation *run, const plw_schema *schema, const plw_choice *choice,
                         const plw_place *place) {
    if (choice->count == 0)
        return true;
    if (choice->tag_values && place->value->kind == PLW_OBJECT)
        return visit_tagged(run, schema, choice, place);

    /* The same goes for the only branch that takes the value's type. */
    unsigned type = plw_type_of(place->value);
    const plw_schema *candidate = NULL;
    size_t candidates = 0;
    for (size_t i = 0; i < choice->count; i++) {
        if (takes_type(choice->branches[i], type)) {
            candidate = choice->branches[i];
            candidates++;
        }
    }
    if (candidates == 1)
        return visit(run, candidate, place);

    bool exclusive = choice == &schema->one_of;
    size_t matches = 0;
    for (size_t i = 0; i < choice->count && matches < (exclusive ? 2u : 1u); i++)
        matches += plw_validate(choice->branches[i], place->value, NULL, NULL);
    const plw_fault *none = exclusive ? &no_one_of : &no_any_of;
    return check(run, schema, place, matches == 0 ? none : matches > 1 ? &several : NULL);
}

static bool visit_by_kind(validation *run, const plw_schema *schema, const plw_place *place) {
    const plw_value *value = place->value;
    switch (value->kind) {
    case PLW_NUMBER:
        return check(run, schema, place, plw_check_number(&schema->number, value->text));
    case PLW_STRING:
        /* Apart, so that a string that breaks both rules gets both reports. */
        return check(run, schema, place,
                     plw_check_string(&(plw_string_rule){.length = schema->string.length},
                                      value->text)) &&
               check(run, schema, place,
                     plw_check_string(&(plw_string_rule){.pattern = schema->string.pattern},
                                      value->text));
    case PLW_ARRAY:
        return visit_array(run, schema, place);
    case PLW_OBJECT:
        return visit_object(run, schema, place);
    default:
        return true;
    }
}

static bool visit(validation *run, const plw_schema *schema, const plw_place *place) {
    const plw_value *value = place->value;
    const plw_value *allowed = schema->allowed;
    if (schema->refused_types & plw_type_of(value))
        return check(run, schema, place,
                     schema->refused_types == PLW_TYPE_ANY ? &nothing_allowed : &wrong_type);
    if (schema->constant && !plw_value_equal(value, schema->constant))
        return check(run, schema, place, &plw_fault_const);
    if (allowed && index_of(value, allowed->items, allowed->count) == allowed->count)
        return check(run, schema, place, &plw_fault_enum);
    return visit_by_kind(run, schema, place) && (!schema->ref || visit(run, schema->ref, place)) &&
           visit_choice(run, schema, &schema->any_of, place) &&
           visit_choice(run, schema, &schema->one_of, place);
}

bool plw_validate(const plw_schema *schema, const plw_value *value, plw_report *report,
                  void *user) {
    validation run = {report, user, true};
    visit(&run, schema, &(plw_place){NULL, value});
    return run.valid;
}
