/* The first layer of the model: the resolved schemas, keyword for keyword. The validator, the
 * samples and the C shapes all read this.
 *
 * Every draft is read into the tables of plugwire/internal/schema.h. Dynamic references are
 * resolved here: a schema has a node for each dynamic scope that reaches it, so one place in a
 * file may have several nodes. Every cycle of the graph descends into the value. */
#ifndef PLUGWIREC_GRAPH_H
#define PLUGWIREC_GRAPH_H

#include "load/resources.h"
#include "pattern/pattern.h"

#include "plugwire/internal/schema.h"

typedef struct node {
    plw_schema schema; /* First, so that the validator's tables lead back to their nodes. */
    const document *document;
    const plw_value *value; /* As written; its offset is the node's place in the document. */
    size_t index;           /* In graph.nodes. */
    unsigned types;         /* See possible_types. */
    bool is_implied;        /* It is what graph_implied returned: an envelope. */
    const struct scope *scope;
    LIST(const plw_value *) unchecked; /* Its members that other validators may check. */
} node;

typedef struct graph {
    library files;
    LIST(node *) nodes;

    /* Private. */
    registry *resources;
    plw_map *by_place; /* Nodes, by value and scope. */
    plw_map *scopes;
    plw_map *remarks;  /* What was warned about, to say it once. */
    plw_map *patterns; /* Those that are paid for. */
    pattern_cost pattern_total;
    bool has_too_many_patterns;
    LIST(struct open_reference) open_references;
    size_t loaded; /* How many nodes have had their keywords read. */
} graph;

static inline const node *node_of(const plw_schema *schema) {
    return (const node *)schema;
}

typedef LIST(const plw_schema *) schema_list;
typedef LIST(plw_str) name_list;

graph *graph_new(const load_options *options);
/* The node of the schema `value`. Its keywords are read by graph_complete. */
const node *graph_node(graph *schemas, const document *file, const plw_value *value);
/* The node that the string `reference` names in `file`, which need not be a schema. NULL after
 * an error. */
const node *graph_resolve(graph *schemas, const document *file, const plw_value *reference);
/* The node of a schema of draft 2020-12 that `file` implies, though it is not written there. */
const node *graph_implied(graph *schemas, const document *file, const plw_value *value);
/* Reads all that the nodes so far lead to. False after an error. */
bool graph_complete(graph *schemas);

/* One of the compiler's own schemas, in a graph of its own. */
const node *graph_built_in(plw_str uri, plw_str text);

/* Nodes that are written nowhere, and stand at the place of their first part. One takes what any
 * branch takes; the other what all parts take, if it is of `types`. */
const node *graph_any_of(graph *schemas, const plw_schema *const *branches, size_t count);
const node *graph_all_of(graph *schemas, const plw_schema *const *parts, size_t count,
                         unsigned types);

/* A node with the keywords of `made`, which has the place and the annotations of `value`. */
const node *graph_made(graph *schemas, const document *file, plw_value value, plw_schema made);

/* Questions about a complete graph. */

bool has_bounds(plw_count_rule rule);
bool has_number_rule(const plw_number_rule *rule);
bool has_string_rule(const plw_string_rule *rule);

/* Whether the schema takes every value, if the keywords in `except` are left aside. */
enum {
    EXCEPT_TYPE = 1,
    EXCEPT_REF = 2,
    EXCEPT_CHOICES = 4,
    EXCEPT_ALL_OF = 8
};
bool asserts_nothing(const plw_schema *schema, unsigned except);
/* The PLW_TYPE_ bits for which the schema has keywords of its own, such as `minimum`. */
unsigned constrained_types(const plw_schema *schema);
/* Follows references that have no assertion beside them. */
const plw_schema *dereference(const plw_schema *schema);
/* All that the schema may apply to the same value: by reference, as a branch, under `not`, as a
 * part of a conditional, or as a dependency. */
schema_list applied_in_place(const plw_schema *schema);
/* All that it may apply to the value's items, members and names. */
schema_list applied_inside(const plw_schema *schema);
/* The schemas, and all that `$ref` and `allOf` add to them. Each comes once, behind its bases. */
schema_list conjuncts(const plw_schema *const *schemas, size_t count);
/* Adds those of the object's `properties`, `patternProperties` and `additionalProperties` that
 * apply to the member `name`. */
void add_member_schemas(schema_list *out, const plw_schema *object, plw_str name);
/* The one of `prefixItems` and `items` that applies to that item, or NULL. */
const plw_schema *item_schema(const plw_schema *array, size_t index);
/* PLW_TYPE_ bits, at least those of every valid value. */
unsigned possible_types(const plw_schema *schema);
/* An array with at least all valid values, if `const` and `enum` list them; else NULL. */
const plw_value *listed_values(const plw_schema *schema);
/* False if the branch lists other values for the choice's tag. The choice must have a tag. */
bool may_have_tag(const plw_choice *choice, size_t branch, const plw_value *tag);
/* As plw_closest_branch. */
const plw_schema *closest_branch(const plw_choice *choice, const plw_value *value);
const plw_schema *property_schema(const plw_schema *schema, plw_str name);
bool is_required(const plw_schema *schema, plw_str name);

/* A keyword, such as `description`, of the schema or of what it refers to. NULL if absent. */
const plw_value *annotation(const plw_schema *schema, const char *name);
bool is_deprecated(const plw_schema *schema);

/* The PLW_TYPE_ bits of a JSON Schema type name, or 0. */
unsigned type_bits(plw_str name);
unsigned types_of_kind(plw_kind kind);
/* Such as "string or null". */
const char *type_names(unsigned types);

#endif
