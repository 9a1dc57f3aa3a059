/* A schema that applies to the same value again would never finish validating. */
#include "load/graph.h"

/* Bounds the validator's stack: it recurses along such a chain at every level of a value. */
#define MAX_CHAIN 32

enum {
    UNSEEN = 0,
    OPEN = -1
};

/* The length of the longest chain from `schema`; 0 after an error. */
static int chain_length(const plw_schema *schema, int *lengths, int above) {
    const node *self = node_of(schema);
    int *known = &lengths[self->index];
    if (*known == OPEN) {
        const plw_value *reference = member(self->value, "$ref");
        error_at(self->document, (reference ? reference : self->value)->offset,
                 "a cycle of \"$ref\" comes back here without descending into the value");
        return 0;
    }
    if (above + (*known == UNSEEN ? 1 : *known) > MAX_CHAIN) {
        error_at(self->document, self->value->offset,
                 "more than %d schemas in a row apply to one value", MAX_CHAIN);
        return 0;
    }
    if (*known != UNSEEN)
        return *known;

    *known = OPEN;
    int longest = 0;
    size_t any = schema->any_of.count;
    size_t branches = any + schema->one_of.count;
    for (size_t i = 0; i < branches + (schema->ref != NULL); i++) {
        const plw_schema *next = i < any        ? schema->any_of.branches[i]
                                 : i < branches ? schema->one_of.branches[i - any]
                                                : schema->ref;
        int length = chain_length(next, lengths, above + 1);
        if (length == 0)
            return 0;
        longest = length > longest ? length : longest;
    }
    return *known = longest + 1;
}

void refuse_endless_references(const graph *schemas) {
    int *lengths = NEW_ARRAY(int, schemas->nodes.count);
    for (size_t i = 0; i < schemas->nodes.count; i++)
        if (chain_length(&schemas->nodes.items[i]->schema, lengths, 0) == 0)
            return;
}
