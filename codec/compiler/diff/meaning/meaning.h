/* What a schema means, as a formula.
 *
 * A view is a schema as seen along one way from a receiver's root, with the checks waived that
 * were already found to refuse something. Asking again with that formula gives the next break, and
 * at last the proof that there is no other. Where a view is NULL, nothing is waived. */
#ifndef PLUGWIREC_DIFF_MEANING_H
#define PLUGWIREC_DIFF_MEANING_H

#include "diff/logic/formula.h"
#include "load/graph.h"

/* One thing that a schema asks. Its formula is the conjunction of these. */
typedef struct check {
    const char *keyword;
    plw_str name; /* Tells the checks of one word apart; the member, if it is about one. */
    const formula *holds;

    const plw_choice *choice;
    const plw_schema *subschema; /* It applies to... */
    enum {
        TO_THE_VALUE,
        TO_MEMBERS,    /* those with `names` */
        TO_ITEMS,      /* those from `first` to `last` */
        TO_UNEVALUATED /* members or items */
    } target;
    const formula *names;
    size_t first;
    size_t last;
} check;

typedef LIST(check) check_list;

typedef struct waiver {
    const char *keyword;
    plw_str name;
    bool for_one_member; /* The check stays, but leaves the member `name` alone. */
} waiver;

typedef struct view_family {
    size_t revision; /* Raise it after any change to a view. */
    /* Once set, all ways to a schema lead to the first view of it. */
    bool shares_views;
    plw_map *first_views;
} view_family;

typedef struct view {
    const plw_schema *schema;
    view_family *family;
    struct view *parent;
    LIST(struct view *) children;
    LIST(waiver) waivers;
    formula_list exemptions; /* Values that pass, whatever the checks say. */

    size_t revision;
    const formula *meaning; /* An F_LATER while it is being worked out. */
} view;

const formula *meaning_of(const plw_schema *schema);
/* `seen` is NULL or a view of that schema. */
const formula *meaning_in(view *seen, const plw_schema *schema);
/* The same for a subschema of the schema that `parent` is of. */
const formula *submeaning(view *parent, const plw_schema *subschema);

view *view_new(const plw_schema *root);
/* NULL if there is none yet, as always when `parent` is NULL. */
view *view_below(view *parent, const plw_schema *subschema);
view *view_add_below(view *parent, const plw_schema *subschema);

/* Those that are not waived. */
check_list checks_of(view *seen, const plw_schema *schema);
const formula *type_formula(unsigned types);
/* The names that the keyword no longer checks. */
const formula *waived_names(const view *seen, const char *word);

/* A schema that applies to a value, when a condition on that value holds. */
typedef struct application {
    const plw_schema *schema;
    const formula *when;
} application;

typedef LIST(application) application_list;

/* The schema, and all that it leads to in place and that a valid value may satisfy. */
application_list applications_of(view *seen, const plw_schema *schema);

/* What `unevaluatedItems` or `unevaluatedProperties` asks. */
const formula *unevaluated_formula(view *seen, const plw_schema *schema, plw_kind kind);
/* Whether other keywords take that item or member from it. */
bool is_evaluated(view *seen, const plw_schema *schema, const plw_value *container, size_t index);

#endif
