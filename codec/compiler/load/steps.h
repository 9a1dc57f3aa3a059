/* The steps of graph_complete, and what they ask of the graph. */
#ifndef PLUGWIREC_LOAD_STEPS_H
#define PLUGWIREC_LOAD_STEPS_H

#include "load/graph.h"

void read_keywords(graph *schemas, node *target);
void refuse_endless_references(const graph *schemas);
void find_types(const graph *schemas);
void find_tags(node *target);

/* The node of a subschema of `parent`. */
const plw_schema *graph_child(graph *schemas, const node *parent, const plw_value *value);
/* Has *slot filled with what `$ref`, `$dynamicRef` or `$recursiveRef` leads to. */
void graph_refer(graph *schemas, const node *from, const plw_value *reference,
                 const plw_schema **slot);

/* Whether the value suits the keyword; false after a message. */
bool check_form(const document *file, const keyword *word, const plw_value *value);
/* Whether a word that is not a keyword is known to check nothing anywhere. */
bool is_harmless(plw_str name);
/* Warns about a member of a schema that is not a keyword of its dialect, unless it looks meant. */
void remark_on_unknown(graph *schemas, const node *owner, dialect language, const plw_value *value);
/* Whether `subject` was not yet warned about. */
bool is_new_remark(graph *schemas, const char *subject);

#endif
