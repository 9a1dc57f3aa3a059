/* Finds the member that tells the branches of a union apart. */
#include "load/graph.h"

/* The only value that the branch allows for its required member `name`, or NULL. */
static const plw_value *pinned_value(const plw_schema *branch, plw_str name) {
    const plw_schema *property = is_required(branch, name) ? property_schema(branch, name) : NULL;
    if (!property)
        return NULL;
    property = dereference(property);
    bool single = property->allowed && property->allowed->count == 1;
    return property->constant ? property->constant : single ? property->allowed->items : NULL;
}

static bool is_tag(const plw_choice *choice, plw_str name, plw_value *values) {
    for (size_t i = 0; i < choice->count; i++) {
        const plw_value *value = pinned_value(dereference(choice->branches[i]), name);
        if (!value)
            return false;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (plw_value_equal(value, &values[earlier]))
                return false;
        values[i] = *value;
    }
    return true;
}

static void find_tag(plw_choice *choice) {
    if (choice->count == 0)
        return;
    const plw_schema *first = dereference(choice->branches[0]);
    plw_value *values = NEW_ARRAY(plw_value, choice->count);
    for (size_t i = 0; i < first->required_count; i++) {
        if (is_tag(choice, first->required[i], values)) {
            choice->tag = first->required[i];
            choice->tag_values = values;
            return;
        }
    }
}

void find_tags(node *target) {
    find_tag(&target->schema.any_of);
    find_tag(&target->schema.one_of);
}
