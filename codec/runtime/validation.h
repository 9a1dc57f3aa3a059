/* The inside of the validator. */
#ifndef PLUGWIRE_RUNTIME_VALIDATION_H
#define PLUGWIRE_RUNTIME_VALIDATION_H

#include "scan.h"

/* The verdict of a schema or a plan on a container. Without these, schemas that reach one value in
 * two ways at every level would take exponential time. */
typedef struct plw_verdict {
    const void *rule;
    const void *value;
    /* Of a schema, what it evaluated, if anybody asked. Of a plan, where a valid value ends. */
    const void *found;
    bool valid;
    bool reported;
} plw_verdict;

const plw_verdict *plw_memo_find(const plw_memo *memo, const void *rule, const void *value);
/* Adds or replaces. False when memory runs out. */
bool plw_memo_put(plw_memo *memo, plw_arena *arena, plw_verdict verdict);

typedef struct plw_validation {
    plw_arena *arena;
    plw_memo memo;
    size_t steps;
    unsigned nesting;
    const plw_fault *failure; /* Why there is no verdict. No `not` can turn this round. */
} plw_validation;

/* One question: the caller's, or a silent one about a branch or a condition. */
typedef struct plw_pass {
    plw_validation *run;
    plw_report *report;
    void *user;
    size_t violations;
} plw_pass;

/* One schema applied to one value. */
typedef struct plw_visit {
    plw_pass *pass;
    const plw_schema *schema;
    const plw_place *place;
    bool *evaluated; /* One for each item or member; NULL if no `unevaluated` keyword asks. */
} plw_visit;

PLW_INLINE bool plw_is_listed(const plw_value *value, const plw_value *array) {
    for (size_t i = 0; i < array->count; i++) {
        const plw_value *item = &array->items[i];
        if (item->kind == value->kind &&
            (value->kind == PLW_STRING ? plw_same_name(value->text, item->text)
                                       : plw_value_equal(value, item)))
            return true;
    }
    return false;
}

/* Each of these returns whether to go on. */
bool plw_visit_value(plw_visit visit);
bool plw_visit_array(const plw_visit *visit);
bool plw_visit_object(const plw_visit *visit);
bool plw_visit_unevaluated(const plw_visit *visit, const plw_schema *schema);
bool plw_visit_choice(const plw_visit *visit, const plw_choice *choice);
/* Applies another schema to the same value. */
bool plw_visit_also(const plw_visit *visit, const plw_schema *schema);
/* Fills in the schema and, if it has none, the place and its offset. */
bool plw_visit_violate(const plw_visit *visit, plw_violation violation);
/* The same for a fault of the value itself; nothing happens for NULL. */
bool plw_visit_check(const plw_visit *visit, const plw_fault *fault);
bool plw_visit_require(const plw_visit *visit, plw_str name);
bool plw_visit_out_of_memory(const plw_visit *visit);

/* Whether the value satisfies `schema`, without a report. If so, what that evaluated is added to
 * `evaluated`, which may be NULL. */
bool plw_visit_probe(const plw_visit *visit, const plw_schema *schema, const plw_value *value,
                     bool *evaluated);

/* Finds the first item that equals an earlier one; *repeated is NULL if there is none. False when
 * memory runs out. */
bool plw_find_repeated_item(plw_arena *arena, const plw_value *array, const plw_value **repeated);

#endif
