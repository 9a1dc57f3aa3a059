/* Finds the member that tells the branches of a union apart. */
#include "load/steps.h"

/* Unions inside unions are looked into only so far. */
#define MAX_NESTING 3
#define MAX_CANDIDATES 16

typedef LIST(plw_value) value_list;

/* What a schema says of one member of the objects that it takes. */
typedef struct pin {
    bool listed; /* `values` has all that the member may be. */
    bool required;
    value_list values;
} pin;

static pin pin_of(const plw_schema *schema, plw_str name, int nesting);

static pin pin_of_choice(const plw_choice *choice, plw_str name, int nesting) {
    bool usable = choice->count > 0 && nesting < MAX_NESTING;
    pin all = {usable, usable, {0}};
    for (size_t i = 0; i < choice->count && (all.listed || all.required); i++) {
        pin own = pin_of(choice->branches[i], name, nesting + 1);
        all.listed &= own.listed;
        all.required &= own.required;
        for (size_t k = 0; all.listed && k < own.values.count; k++)
            PUSH(all.values, own.values.items[k]);
    }
    return all;
}

static void narrow(pin *known, pin more) {
    known->required |= more.required;
    if (more.listed && (!known->listed || more.values.count < known->values.count))
        *known = (pin){true, known->required, more.values};
}

static pin pin_of(const plw_schema *schema, plw_str name, int nesting) {
    if (!(possible_types(schema) & PLW_TYPE_OBJECT))
        return (pin){true, true, {0}};
    schema_list parts = conjuncts(&schema, 1);
    pin known = {0};
    for (size_t i = 0; i < parts.count; i++) {
        const plw_schema *part = parts.items[i];
        const plw_schema *property = property_schema(part, name);
        const plw_value *listed = property ? listed_values(property) : NULL;
        known.required |= is_required(part, name);
        if (listed)
            narrow(&known, (pin){true, false, {(plw_value *)listed->items, listed->count}});
        narrow(&known, pin_of_choice(&part->any_of, name, nesting));
        narrow(&known, pin_of_choice(&part->one_of, name, nesting));
    }
    return known;
}

/* The members whose values the schema lists, the required ones first. */
static void add_candidates(name_list *names, plw_map *seen, const plw_schema *schema, int nesting) {
    schema_list parts = conjuncts(&schema, 1);
    for (const plw_schema **part = parts.items; part < parts.items + parts.count; part++) {
        size_t required = (*part)->required_count;
        for (size_t i = 0; i < required + (*part)->property_count; i++) {
            plw_str name =
                i < required ? (*part)->required[i] : (*part)->properties[i - required].name;
            const plw_schema *property = i < required ? property_schema(*part, name)
                                                      : (*part)->properties[i - required].schema;
            if (names->count < MAX_CANDIDATES && property && listed_values(property) &&
                pool_map_add(seen, name))
                PUSH(*names, name);
        }
        const plw_choice *inner = (*part)->one_of.count ? &(*part)->one_of : &(*part)->any_of;
        if (inner->count && nesting < MAX_NESTING)
            add_candidates(names, seen, inner->branches[0], nesting + 1);
    }
}

/* Gives the choice this tag, and returns how good a one it is. */
static size_t try_tag(plw_choice *choice, schema_list beside, plw_str name) {
    plw_value *values = NEW_ARRAY(plw_value, choice->count);
    plw_map *seen = pool_map();
    size_t told_apart = 0;
    choice->tag = name;
    choice->tag_values = values;
    choice->tag_required = true;
    for (size_t i = 0; i < choice->count; i++) {
        pin own = pin_of(choice->branches[i], name, 0);
        bool is_new = own.listed && own.values.count > 0;
        choice->tag_required &= own.required;
        if (own.listed)
            values[i] = (plw_value){
                .kind = PLW_ARRAY, .items = own.values.items, .count = own.values.count};
        for (size_t k = 0; k < values[i].count; k++) {
            plw_str text = plw_str_from(compact(&own.values.items[k]));
            const plw_value *holder = plw_map_get(seen, text);
            is_new &= !holder || holder == &values[i];
            pool_map_put(seen, text, &values[i]);
        }
        told_apart += is_new;
    }
    for (size_t i = 0; i < beside.count; i++)
        choice->tag_required |= is_required(beside.items[i], name);
    return told_apart ? 2 * told_apart + choice->tag_required : 0;
}

static void find_tag(const plw_schema *owner, plw_choice *choice) {
    if (choice->count == 0)
        return;
    name_list names = {0};
    plw_map *seen = pool_map();
    schema_list beside = conjuncts(&owner, 1);
    size_t best = 0;
    for (size_t i = 0; i < choice->count && names.count < MAX_CANDIDATES; i++)
        add_candidates(&names, seen, choice->branches[i], 0);
    for (size_t i = 0; i < names.count && best <= 2 * choice->count; i++) {
        plw_choice tried = *choice;
        size_t score = try_tag(&tried, beside, names.items[i]);
        if (score > best) {
            best = score;
            *choice = tried;
        }
    }
}

void find_tags(node *target) {
    find_tag(&target->schema, &target->schema.any_of);
    find_tag(&target->schema, &target->schema.one_of);
}

bool may_have_tag(const plw_choice *choice, size_t branch, const plw_value *tag) {
    const plw_value *listed = &choice->tag_values[branch];
    for (size_t i = 0; i < listed->count; i++)
        if (plw_value_equal(tag, &listed->items[i]))
            return true;
    return listed->kind != PLW_ARRAY;
}
