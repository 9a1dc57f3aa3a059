/* Schemas as tables, and the validator that reads them. Headers in internal/ serve generated
 * code and Plugwire itself, and change with PLW_RUNTIME_VERSION.
 *
 * In every struct here, all zeros means "no constraint". */
#ifndef PLUGWIRE_INTERNAL_SCHEMA_H
#define PLUGWIRE_INTERNAL_SCHEMA_H

#include "plugwire/value.h"

enum {
    PLW_TYPE_NULL = 1,
    PLW_TYPE_BOOLEAN = 2,
    PLW_TYPE_INTEGER = 4,
    PLW_TYPE_FRACTION = 8,
    PLW_TYPE_NUMBER = PLW_TYPE_INTEGER | PLW_TYPE_FRACTION,
    PLW_TYPE_STRING = 16,
    PLW_TYPE_ARRAY = 32,
    PLW_TYPE_OBJECT = 64,
    PLW_TYPE_ANY = 127
};

/* A broken rule. The checks return NULL when there is none. */
typedef struct plw_fault {
    plw_status code;
    const char *keyword;
    const char *reason;
} plw_fault;

/* A deterministic automaton. It reads a whole text, one code point at a time, and is complete:
 * swapping its accepting states gives the texts that do not match. */
enum {
    PLW_PATTERN_DEAD,    /* Never left, and not accepting. */
    PLW_PATTERN_MATCHED, /* Never left, and accepting. */
    PLW_PATTERN_START
};
#define PLW_ASCII_COUNT 128
typedef struct plw_pattern {
    const uint32_t *range_starts;  /* Ascending, from 0. They split the code points into ranges. */
    const uint16_t *range_classes; /* Characters of one class are alike in every state. */
    size_t range_count;
    size_t class_count;
    const uint16_t *next;     /* [state * class_count + class] */
    const uint8_t *accepting; /* Whether the text may end in this state. */
    size_t state_count;
    const uint16_t *ascii_classes; /* A shortcut: the class of each ASCII character. */
} plw_pattern;

/* An asserted `format`: the automaton of its grammar, and then what no grammar says. */
typedef struct plw_format {
    const char *name;
    const plw_pattern *pattern;
    unsigned checks;
} plw_format;
enum {
    PLW_FORMAT_DATE = 1,  /* It starts with a day that exists. */
    PLW_FORMAT_TIME = 2,  /* It ends with a time whose leap second, if any, is at 23:59 UTC. */
    PLW_FORMAT_DOMAIN = 4 /* It has at most 253 characters. */
};

typedef struct plw_count_rule {
    uint64_t min;
    bool has_max;
    uint64_t max;
} plw_count_rule;

/* Bounds stay text, because validity is decided on exact decimals. */
typedef struct plw_number_rule {
    plw_str minimum;
    plw_str exclusive_minimum;
    plw_str maximum;
    plw_str exclusive_maximum;
    plw_str multiple_of;
} plw_number_rule;

typedef struct plw_string_rule {
    plw_count_rule length;
    const plw_pattern *pattern;
    const plw_format *format;
} plw_string_rule;

/* The state that `character` leads to. */
size_t plw_pattern_step(const plw_pattern *pattern, size_t state, uint32_t character);
bool plw_pattern_matches(const plw_pattern *pattern, plw_str text);
bool plw_format_matches(const plw_format *format, plw_str text);
const plw_fault *plw_check_number(const plw_number_rule *rule, plw_str number);
const plw_fault *plw_check_string(const plw_string_rule *rule, plw_str text);
const plw_fault *plw_check_items(const plw_count_rule *rule, size_t count);
const plw_fault *plw_check_members(const plw_count_rule *rule, size_t count);

typedef struct plw_schema plw_schema;

typedef struct plw_property {
    plw_str name;
    const plw_schema *schema;
} plw_property;

typedef struct plw_pattern_property {
    const plw_pattern *pattern;
    const plw_schema *schema;
} plw_pattern_property;

/* What an object that has the member `name` must also satisfy. */
typedef struct plw_dependency {
    plw_str name;
    const plw_str *required;
    size_t required_count;
    const plw_schema *schema;
} plw_dependency;

typedef struct plw_choice {
    const plw_schema *const *branches;
    size_t count;
    /* A shortcut that follows from the branches. For each, `tag_values` has an array of all the
     * values that it may allow for the member `tag`, or null if it does not list them. */
    plw_str tag;
    const plw_value *tag_values;
    bool tag_required; /* No object without the tag satisfies the schema that has this choice. */
} plw_choice;

/* The keywords of 2020-12. Those of older drafts are translated, and every kind of reference is
 * resolved to `ref` or to an item of `all_of`. */
struct plw_schema {
    unsigned refused_types; /* PLW_TYPE_ANY for the schema `false`. */
    const plw_value *constant;
    const plw_value *allowed; /* The array of `enum`. */
    plw_number_rule number;
    plw_string_rule string;

    plw_count_rule item_count;
    const plw_schema *const *prefix;
    size_t prefix_count;
    const plw_schema *items;
    const plw_schema *contains;
    plw_count_rule contains_count; /* Its minimum is 1 unless the schema says otherwise. */
    bool contains_evaluates;       /* Its matches count for unevaluatedItems, as since 2020-12. */
    bool unique_items;
    const plw_schema *unevaluated_items;

    plw_count_rule member_count;
    const plw_property *properties;
    size_t property_count;
    const plw_pattern_property *pattern_properties;
    size_t pattern_property_count;
    const plw_schema *additional;
    const plw_str *required;
    size_t required_count;
    const plw_dependency *dependencies;
    size_t dependency_count;
    const plw_schema *property_names;
    const plw_schema *unevaluated_properties;

    const plw_schema *ref;
    const plw_schema *const *all_of;
    size_t all_of_count;
    plw_choice any_of;
    plw_choice one_of;
    const plw_schema *negated;   /* `not` */
    const plw_schema *condition; /* `if`. The next two are NULL without it. */
    const plw_schema *then;
    const plw_schema *otherwise;
};

/* The way from the root to a value. The root has no parent. */
typedef struct plw_place {
    const struct plw_place *parent;
    const plw_value *value;
} plw_place;

typedef struct plw_violation {
    const plw_fault *fault;
    const plw_schema *schema;
    const plw_place *place; /* Valid during the report only. */
    size_t offset;
    plw_str missing;             /* The member's name, for `required` and `dependentRequired`. */
    plw_str needed_by;           /* For `dependentRequired`. */
    const plw_choice *choice;    /* For a tag that names no branch. */
    const plw_choice *unmatched; /* For a value that matches none of the alternatives. */
} plw_violation;

/* Returns whether to look for more violations. One may be reported more than once. */
typedef bool plw_report(void *user, const plw_violation *violation);

/* Schemas inside one another while a value is validated. Each takes C stack. */
#define PLW_MAX_NESTED_SCHEMAS 3000

/* Whether `value` is valid. Without `report` it stops at the first violation. If it runs out of
 * memory or passes the limit above, the answer is false and the last report has the code
 * PLW_ERR_MEMORY or PLW_ERR_LIMIT. Its time is polynomial in the sizes of schema and value. */
bool plw_validate(const plw_schema *schema, const plw_value *value, plw_report *report, void *user);
/* The same with working memory from `arena`, not from the heap. `report` must not use that. */
bool plw_validate_in(plw_arena *arena, const plw_schema *schema, const plw_value *value,
                     plw_report *report, void *user);

/* Verdicts that were costly to find. */
typedef struct plw_memo {
    struct plw_verdict *slots;
    size_t capacity;
    size_t count;
} plw_memo;

/* Without a report, for many questions about the parts of one tree. `memo` starts as zeros, and
 * lives in `arena`. */
bool plw_validate_part(plw_arena *arena, plw_memo *memo, const plw_schema *schema,
                       const plw_value *value);

/* The branch that a value was most likely meant for, though it matches none. NULL if none takes
 * its type. Working memory comes from `arena`. */
const plw_schema *plw_closest_branch(plw_arena *arena, const plw_choice *choice,
                                     const plw_value *value);

/* The one PLW_TYPE_ bit that `value` has. */
unsigned plw_type_of(const plw_value *value);

#endif
