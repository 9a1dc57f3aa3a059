/* The inside of the samples: finding values that satisfy several schemas at once. */
#ifndef PLUGWIREC_SAMPLES_SEARCH_H
#define PLUGWIREC_SAMPLES_SEARCH_H

#include "model/view.h"
#include "samples/samples.h"

#define MAX_DEPTH 48
#define MOST_ELEMENTS 1000
/* Minimum sizes multiply from level to level. */
#define LONGEST_TEXT 65536

/* A value must satisfy all the schemas. For each decided choice, a branch is among them. */
typedef struct goal {
    schema_list schemas;
    choice_list decided;
} goal;

/* `more` may be NULL. */
goal goal_with(goal base, const plw_schema *more);
goal goal_choosing(goal base, const plw_choice *choice, const plw_schema *branch);
view goal_view(goal wanted);

/* Schemas that say one thing each. */
const plw_schema *wanting(plw_schema rules);
const plw_schema *wanting_not(const plw_schema *schema);
const plw_schema *wanting_member(plw_str name);

bool meets(goal wanted, const char *text);
/* How many steps all searches so far have taken. */
size_t search_effort(void);
/* A simple valid text, or NULL. The goal is left with all its choices decided, as they were for
 * that text. */
const char *reach(goal *wanted);
/* The same, remembered. */
const char *simplest(schema_list schemas);
/* Up to `count` valid texts, no two of one value. */
sample_list several(schema_list schemas, size_t count);

/* Each builds a container for a view that has no open choice; NULL if a part of it was not found.
 * `count` may lie outside the view's bounds. */
const char *build_array(view array, uint64_t count);
const char *build_object(view object, uint64_t count);
/* Up to `count` names that the object does not declare, the likeliest to be allowed first. */
name_list other_names(view object, size_t count);

/* The container `text` with that child replaced or added, or for a NULL `child` without it. */
const char *with_member(const char *text, plw_str name, const char *child);
const char *with_item(const char *text, size_t index, const char *child);
/* `text` must be well-formed. */
const plw_value *parsed(const char *text);

/* Those that lie further and further from the first scalar candidates. */
void add_scalar_series(sample_list *out, const plw_schema *rules, size_t count);

#endif
