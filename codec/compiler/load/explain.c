#include "load/explain.h"

#define MOST_LISTED 12

static const char *listed(const plw_value *values, size_t count) {
    buffer list = {0};
    for (size_t i = 0; i < count && i < MOST_LISTED; i++)
        buffer_join(&list, ", ", compact(&values[i]));
    if (count > MOST_LISTED)
        buffer_puts(&list, format(" and %zu more", count - MOST_LISTED));
    return buffer_text(&list);
}

static const char *allowed_values(const plw_violation *violation) {
    const plw_choice *choice = violation->choice;
    if (!choice)
        return listed(violation->schema->allowed->items, violation->schema->allowed->count);
    LIST(plw_value) tags = {0};
    plw_map *seen = pool_map();
    for (const plw_value *own = choice->tag_values; own < choice->tag_values + choice->count; own++)
        for (size_t i = 0; i < own->count; i++)
            if (pool_map_add(seen, plw_str_from(compact(&own->items[i]))))
                PUSH(tags, own->items[i]);
    return listed(tags.items, tags.count);
}

const char *violation_keyword(const plw_violation *violation) {
    const plw_value *written = node_of(violation->schema)->value;
    const char *name = violation->fault->keyword;
    const plw_value *own = member(written, name);
    if (is_word(plw_str_from(name), "items") && own && own->kind == PLW_ARRAY)
        return "additionalItems";
    bool older = violation->needed_by.data && !plw_value_member(own, violation->needed_by);
    return older ? "dependencies" : name;
}

/* The value of the keyword that was broken. In draft 4 an exclusive bound has another's. */
static const char *broken_bound(const plw_violation *violation) {
    const plw_value *written = node_of(violation->schema)->value;
    plw_str name = plw_str_from(violation->fault->keyword);
    const plw_value *bound = plw_value_member(written, name);
    if (bound->kind == PLW_BOOLEAN)
        bound = member(written, is_word(name, "exclusiveMinimum") ? "minimum" : "maximum");
    return compact(bound);
}

const char *violation_reason(const plw_violation *violation) {
    const plw_fault *fault = violation->fault;
    const plw_schema *schema = violation->schema;
    const plw_value *value = violation->place->value;
    plw_str name = plw_str_from(fault->keyword);
    if (is_word(name, "type"))
        return format("expected %s, found %s", type_names(PLW_TYPE_ANY & ~schema->refused_types),
                      type_names(plw_type_of(value)));
    if (is_word(name, "required"))
        return format("the required member %s is missing", quoted(violation->missing));
    if (is_word(name, "dependentRequired"))
        return format("the member %s is missing, which %s needs", quoted(violation->missing),
                      quoted(violation->needed_by));
    if (is_among(name, "additionalProperties unevaluatedProperties"))
        return format("the member %s is not allowed", quoted(value->name));
    if (is_word(name, "propertyNames"))
        return format("the name %s is not allowed", quoted(value->name));
    if (is_word(name, "const"))
        return format("expected %s", compact(schema->constant));
    if (is_word(name, "enum"))
        return format("expected one of %s", allowed_values(violation));
    if (is_word(name, "multipleOf"))
        return format("not a multiple of %s", broken_bound(violation));
    if (fault->code == PLW_ERR_RANGE || is_among(name, "pattern format"))
        return format("%s %s", fault->reason, broken_bound(violation));
    return fault->reason;
}

static void add_steps(buffer *pointer, const plw_place *place) {
    if (!place->parent)
        return;
    add_steps(pointer, place->parent);
    const plw_value *parent = place->parent->value;
    buffer_pointer_step(pointer, step_name(parent, (size_t)(place->value - parent->items)));
}

plw_str violation_pointer(const plw_violation *violation) {
    buffer pointer = {0};
    add_steps(&pointer, violation->place);
    return buffer_str(&pointer);
}

/* The way down through closest alternatives. */
typedef struct descent {
    complaint_list *out;
    plw_map *entered; /* By choice and value, since `allOf` may lead to one in many ways. */
    plw_str pointer;
    const char *remark; /* Behind each reason. */
} descent;

static void add(const descent *way, const plw_violation *violation, const char *word,
                const char *reason) {
    buffer pointer = {0};
    buffer_add(&pointer, way->pointer);
    add_steps(&pointer, violation->place);
    PUSH(*way->out, ((complaint){violation->offset, buffer_str(&pointer), word,
                                 way->remark ? format("%s%s", reason, way->remark) : reason}));
}

/* Lists the values that branches for that type list. False if some such branch lists none. */
static bool list_alternatives(const plw_choice *choice, unsigned type, const char **out) {
    LIST(plw_value) all = {0};
    bool is_complete = true;
    for (size_t i = 0; i < choice->count; i++) {
        if (!(possible_types(choice->branches[i]) & type))
            continue;
        const plw_value *own = listed_values(choice->branches[i]);
        is_complete &= own != NULL;
        for (size_t k = 0; own && k < own->count; k++)
            PUSH(all, own->items[k]);
    }
    *out = listed(all.items, all.count);
    return is_complete;
}

static bool complain(void *user, const plw_violation *violation);

static void complain_of_choice(const descent *way, const plw_violation *violation) {
    const plw_choice *choice = violation->unmatched;
    const plw_value *value = violation->place->value;
    unsigned types = 0;
    size_t candidates = 0;
    const char *values = "";
    for (size_t i = 0; i < choice->count; i++) {
        types |= possible_types(choice->branches[i]);
        candidates += (possible_types(choice->branches[i]) & plw_type_of(value)) != 0;
    }
    if (candidates == 0 && types) {
        add(way, violation, "type",
            format("expected %s, found %s", type_names(types), type_names(plw_type_of(value))));
        return;
    }
    if (candidates > 1 && list_alternatives(choice, plw_type_of(value), &values)) {
        add(way, violation, "enum", format("expected one of %s", values));
        return;
    }
    const plw_schema *branch = closest_branch(choice, value);
    buffer pointer = {0};
    buffer_add(&pointer, way->pointer);
    add_steps(&pointer, violation->place);
    const char *remark = candidates == 1 ? way->remark
                         : values[0]     ? format(", and is not one of %s", values)
                                         : " (in the closest alternative)";
    descent inner = {way->out, way->entered, buffer_str(&pointer), remark};
    if (!branch || validate_value(branch, value, complain, &inner))
        add(way, violation, violation_keyword(violation), violation_reason(violation));
}

static bool complain(void *user, const plw_violation *violation) {
    descent *way = user;
    const void *key[] = {violation->unmatched, violation->place->value};
    if (violation->unmatched && !way->entered)
        way->entered = pool_map();
    if (!violation->unmatched)
        add(way, violation, violation_keyword(violation), violation_reason(violation));
    else if (pool_map_add(way->entered, PLW_KEY_OF(key)))
        complain_of_choice(way, violation);
    return true;
}

void add_complaints(complaint_list *out, const plw_violation *violation) {
    complain(&(descent){.out = out}, violation);
}
