/* The names of JSON's types, and the types that a schema may take. */
#include "load/steps.h"

static const struct {
    const char *name;
    unsigned bits;
} json_types[] = {
    {"object", PLW_TYPE_OBJECT},   {"array", PLW_TYPE_ARRAY},     {"string", PLW_TYPE_STRING},
    {"number", PLW_TYPE_NUMBER},   {"integer", PLW_TYPE_INTEGER}, {"number", PLW_TYPE_FRACTION},
    {"boolean", PLW_TYPE_BOOLEAN}, {"null", PLW_TYPE_NULL},
};

unsigned type_bits(plw_str name) {
    for (size_t i = 0; i < COUNT_OF(json_types); i++)
        if (is_word(name, json_types[i].name))
            return json_types[i].bits;
    return 0;
}

const char *type_names(unsigned types) {
    buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(json_types); i++) {
        if ((types & json_types[i].bits) == json_types[i].bits) {
            buffer_join(&names, " or ", json_types[i].name);
            types &= ~json_types[i].bits;
        }
    }
    return buffer_text(&names);
}

unsigned types_of_kind(plw_kind kind) {
    return kind == PLW_NUMBER ? PLW_TYPE_NUMBER : plw_type_of(&(plw_value){.kind = kind});
}

unsigned possible_types(const plw_schema *schema) {
    return node_of(schema)->types;
}

static unsigned infer_types(const plw_schema *schema, bool *known);

static unsigned choice_types(const plw_choice *choice, bool *known) {
    unsigned types = choice->count ? 0 : PLW_TYPE_ANY;
    for (size_t i = 0; i < choice->count; i++)
        types |= infer_types(choice->branches[i], known);
    return types;
}

static unsigned infer_types(const plw_schema *schema, bool *known) {
    node *own = (node *)node_of(schema);
    if (known[own->index])
        return own->types;
    unsigned types = PLW_TYPE_ANY & ~schema->refused_types;
    unsigned listed = schema->allowed ? 0 : PLW_TYPE_ANY;
    for (size_t i = 0; schema->allowed && i < schema->allowed->count; i++)
        listed |= plw_type_of(&schema->allowed->items[i]);
    if (schema->constant)
        types &= plw_type_of(schema->constant);
    if (schema->ref)
        types &= infer_types(schema->ref, known);
    for (size_t i = 0; i < schema->all_of_count; i++)
        types &= infer_types(schema->all_of[i], known);
    if (schema->negated && asserts_nothing(dereference(schema->negated), EXCEPT_TYPE))
        types &= dereference(schema->negated)->refused_types;
    if (schema->then && schema->otherwise)
        types &= infer_types(schema->then, known) | infer_types(schema->otherwise, known);
    known[own->index] = true;
    own->types = types & listed & choice_types(&schema->any_of, known) &
                 choice_types(&schema->one_of, known);
    return own->types;
}

void find_types(const graph *schemas) {
    bool *known = NEW_ARRAY(bool, schemas->nodes.count);
    for (size_t i = 0; i < schemas->nodes.count; i++)
        infer_types(&schemas->nodes.items[i]->schema, known);
}
