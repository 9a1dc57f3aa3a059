/* All that applies to one value, with references and allOf flattened. A C shape stands for one
 * view, and so does a sample. */
#ifndef PLUGWIREC_VIEW_H
#define PLUGWIREC_VIEW_H

#include "load/graph.h"

typedef LIST(const plw_choice *) choice_list;
typedef LIST(const plw_value *) valid_values;

typedef struct view {
    /* Bases first, and only those whose own keywords matter or that join several bases. If there
     * is none, it has the one that states the type, so that two bare objects stay two types. */
    schema_list parts;
    unsigned types;
    choice_list decided; /* Choices that someone else sees to. */
} view;

/* What satisfies all the schemas, of which there may be none. */
view view_of(schema_list schemas);
/* The same values, if they are of `types` and satisfy `more`, which may be NULL. */
view view_narrowed(view whole, unsigned types, const plw_schema *more);
/* The same, with one more choice decided. */
view view_deciding(view whole, const plw_choice *choice);
/* Equal for views that take the same values for the same reasons. */
plw_str view_key(view subject);

choice_list view_open_choices(view subject);
/* Whether the choice is a oneOf. */
bool view_is_exclusive(view subject, const plw_choice *choice);
/* Whether a required member alone tells the choice's branches apart. */
bool view_is_tagged(view subject, const plw_choice *choice);
/* Whether a part has a keyword that concerns values of every type. */
bool view_has_logic(view subject);
/* An array with at least all valid values, by the parts' own `const` and `enum`, or also by those
 * of their branches; or NULL. */
const plw_value *view_listed(view subject, bool branches_too);
/* Those of the listed values that are valid, each once. */
valid_values view_values(view subject, const plw_value *listed);
/* Whether the value satisfies every part. */
bool view_takes(view subject, const plw_value *value);
/* The tightest of the parts' types and bounds. Of steps, patterns and formats it has only the
 * first, and sets *lossy if there are others. */
plw_schema view_rules(view subject, bool *lossy);

/* Those in `properties`, and then those that are only required. */
name_list view_member_names(view object);
bool view_requires(view object, plw_str name);
schema_list view_member_schemas(view object, plw_str name);
/* All three at once, in linear time. */
typedef struct view_member {
    plw_str name;
    schema_list schemas;
    bool required;
} view_member;
typedef LIST(view_member) member_list;
member_list view_members(view object);
/* The `additionalProperties` of the parts that have no `patternProperties`. */
schema_list view_plain_additional(view object);
size_t view_prefix_count(view array);
schema_list view_item_schemas(view array, size_t index);

/* The reader tells types apart by their first character, so all numbers are one type to it. */
unsigned as_read(unsigned types);
bool is_one_type(unsigned types);

/* Whether the minimum is 0 or more, which makes an integer unsigned. */
bool is_never_negative(const plw_number_rule *rule);

#endif
