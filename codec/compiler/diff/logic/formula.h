/* Statements about one JSON value: conjunctions, negations, and a few atoms for each kind of
 * value. An atom is false for the other kinds. Equal formulas are one pointer. */
#ifndef PLUGWIREC_DIFF_FORMULA_H
#define PLUGWIREC_DIFF_FORMULA_H

#include "support/text.h"

#include "plugwire/internal/schema.h"

#define KIND_COUNT (PLW_OBJECT + 1)

typedef struct formula formula;
typedef LIST(const formula *) formula_list;
typedef LIST(const plw_value *) value_list;

typedef enum operation {
    F_ALL,      /* All `parts` hold. */
    F_LATER,    /* What `expand` gives. This closes cycles, and puts off what may be large. */
    F_KIND,     /* The value is of that kind. */
    F_LISTED,   /* It is among `values`: sorted scalars, or one container. */
    F_AT_LEAST, /* The number is at least `number`. */
    F_ABOVE,
    F_MULTIPLE,
    F_SIZE, /* It has at least `least` characters, items or members. */
    F_PATTERN,
    F_FORMAT,
    F_ITEM,    /* It has an item at `index`, for which `inner` holds. */
    F_ITEMS,   /* `inner` holds for at least `least` of the items from `index` on. */
    F_REPEATS, /* Two items are equal. */
    F_MEMBER,  /* It has the member `name`, and `inner` holds for that. */
    F_MEMBERS, /* It has a member with `names` for its name and `inner` for its value. */
    F_INVALID  /* The validator refuses it under `schema`. The solver cannot see into this. */
} operation;

/* What is known of a formula so far. */
typedef struct formula_notes {
    const formula *for_kind[KIND_COUNT];
    struct search_state *searches[KIND_COUNT];
    const formula *expansion;
    const plw_value *last_value;
    bool last_held;
    const formula *last_absent;
    const formula *last_without;
    size_t last_conflict;
} formula_notes;

struct formula {
    operation op;
    bool negated; /* The fields describe the formula that this one denies. */
    plw_kind kind;
    size_t id;
    const formula *negation;
    formula_notes *notes;

    uint64_t index;
    uint64_t least;
    const formula *inner;
    union {
        formula_list parts; /* By ascending id. */
        value_list values;
        plw_str number;
        const plw_pattern *pattern;
        const plw_format *format;
        const plw_value *name; /* From name_value. */
        const formula *names;
        const plw_schema *schema;
        struct {
            const formula *(*expand)(void *context);
            void *context;
        };
    };
};

const formula *f_true(void);
const formula *f_false(void);
const formula *f_not(const formula *f);
const formula *f_all(formula_list parts);
const formula *f_any(formula_list parts);
const formula *f_and(const formula *a, const formula *b);
const formula *f_or(const formula *a, const formula *b);
const formula *f_unless(const formula *a, const formula *exception);
const formula *f_implies(const formula *condition, const formula *consequence);
const formula *f_later(const formula *(*expand)(void *context), void *context);

const formula *f_kind(plw_kind kind);
const formula *f_among(value_list values);
const formula *f_equals(const plw_value *value);
/* `op` is F_AT_LEAST, F_ABOVE or F_MULTIPLE. */
const formula *f_number(operation op, plw_str number);
const formula *f_size(plw_kind kind, uint64_t least);
const formula *f_pattern(const plw_pattern *pattern);
const formula *f_format(const plw_format *known);
const formula *f_item(uint64_t index, const formula *inner);
const formula *f_items(uint64_t from, const formula *inner, uint64_t least);
const formula *f_repeats(void);
const formula *f_member(plw_str name, const formula *inner);
const formula *f_has(plw_str name);
const formula *f_members(const formula *names, const formula *inner);
const formula *f_invalid(plw_kind kind, const plw_schema *schema);

/* The string `name` as a value. Equal names are one pointer. */
const plw_value *name_value(plw_str name);
int scalar_order(const plw_value *a, const plw_value *b);

/* The formulas whose conjunction is `f`, and those whose disjunction it is. */
formula_list conjuncts_of(const formula *f);
formula_list alternatives_of(const formula *f);
/* What an F_LATER stands for, or what an F_LISTED says of a container's inside. */
const formula *expansion_of(const formula *f);

/* `value` must stay where it is, and as it is, for the rest of the run. */
bool holds(const formula *f, const plw_value *value);
/* The same statement for values of one kind, without the atoms of the others. */
const formula *for_kind(const formula *f, plw_kind kind);
/* The same statement for objects that have no member whose name satisfies `absent`. */
const formula *without_members(const formula *f, const formula *absent);
/* The F_LISTED to which the literal confines its member, or NULL. */
const formula *confinement(const formula *literal);
/* True only if no object satisfies both, because they ask for different values of one member. */
bool tags_differ(const formula *a, const formula *b);

#endif
