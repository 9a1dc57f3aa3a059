/* The first layer of the model: the resolved schemas, keyword for keyword. The validator, the
 * samples and the C shapes all read this. */
#ifndef PLUGWIREC_GRAPH_H
#define PLUGWIREC_GRAPH_H

#include "load/document.h"

#include "plugwire/internal/schema.h"

typedef struct node {
    plw_schema schema; /* First, so that the validator's tables lead back to their nodes. */
    const document *document;
    const plw_value *value;
    size_t index; /* In graph.nodes. */
} node;

typedef struct graph {
    library files;
    LIST(node *) nodes;
    plw_map *by_value;
    size_t loaded; /* How many nodes have had their keywords read. */
} graph;

static inline const node *node_of(const plw_schema *schema) {
    return (const node *)schema;
}

graph *graph_new(void);
/* The node of the schema `value`. Its keywords are read by graph_complete. */
const node *graph_node(graph *schemas, const document *file, const plw_value *value);
/* The node that the string `reference` in `file` names, or NULL after an error. */
const node *graph_resolve(graph *schemas, const document *file, const plw_value *reference);
/* A node that stands in no file, and takes what any of the branches takes. */
const node *graph_any_of(graph *schemas, const plw_schema *const *branches, size_t count);
/* Reads all that the nodes so far lead to. False after an error. */
bool graph_complete(graph *schemas);

/* The steps of graph_complete. */
void read_keywords(graph *schemas, node *target);
void refuse_endless_references(const graph *schemas);
void find_tags(node *target);

bool has_bounds(plw_count_rule rule);

/* Whether the schema takes every value, if the keywords in `except` are left aside. */
enum {
    EXCEPT_TYPE = 1,
    EXCEPT_REF = 2,
    EXCEPT_CHOICES = 4
};
bool asserts_nothing(const plw_schema *schema, unsigned except);
/* Follows references that have no assertion beside them. */
const plw_schema *dereference(const plw_schema *schema);
/* Those that apply to the same value: its reference and its branches. */
typedef LIST(const plw_schema *) schema_list;
schema_list applied_in_place(const plw_schema *schema);
/* PLW_TYPE_ bits, at least those of every valid value. */
unsigned possible_types(const plw_schema *schema);
const plw_schema *property_schema(const plw_schema *schema, plw_str name);
bool is_required(const plw_schema *schema, plw_str name);
/* A keyword of the schema, or of what it refers to. */
const plw_value *annotation(const plw_schema *schema, const char *keyword);

/* The PLW_TYPE_ bits of a JSON Schema type name, or 0. */
unsigned type_bits(plw_str name);
/* Such as "string or null". */
const char *type_names(unsigned types);

#endif
