/* A schema that applies to the same value again would never finish validating, and one that fans
 * out at every step would take nearly as long. */
#include "load/steps.h"

#define MAX_CHAIN 256
#define MAX_APPLIED 100000

/* Of the schemas that apply to one value by way of this one. */
typedef struct reach {
    bool open;
    size_t chain; /* 0 until it is known. */
    size_t applied;
} reach;

/* NULL after an error. */
static const reach *measure(const plw_schema *schema, reach *known, size_t above) {
    const node *self = node_of(schema);
    reach *own = &known[self->index];
    if (own->open) {
        const plw_value *reference = member(self->value, "$ref");
        error_at(self->document, (reference ? reference : self->value)->offset,
                 "a cycle of \"$ref\" comes back here without descending into the value");
        return NULL;
    }
    if (above + (own->chain ? own->chain : 1) > MAX_CHAIN) {
        error_at(self->document, self->value->offset,
                 "more than %d schemas in a row apply to one value", MAX_CHAIN);
        return NULL;
    }
    if (own->chain)
        return own;

    *own = (reach){.open = true, .chain = 1, .applied = 1};
    schema_list applied = applied_in_place(schema);
    for (size_t i = 0; i < applied.count; i++) {
        const reach *inner = measure(applied.items[i], known, above + 1);
        if (!inner)
            return NULL;
        own->chain = inner->chain < own->chain ? own->chain : inner->chain + 1;
        own->applied += inner->applied;
        if (own->applied > MAX_APPLIED) {
            error_at(self->document, self->value->offset, "more than %d schemas apply to one value",
                     MAX_APPLIED);
            return NULL;
        }
    }
    own->open = false;
    return own;
}

void refuse_endless_references(const graph *schemas) {
    reach *known = NEW_ARRAY(reach, schemas->nodes.count);
    for (size_t i = 0; i < schemas->nodes.count; i++)
        if (!measure(&schemas->nodes.items[i]->schema, known, 0))
            return;
}
