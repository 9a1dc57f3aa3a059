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

/* A deterministic automaton over classes of code points. */
enum {
    PLW_PATTERN_DEAD,
    PLW_PATTERN_MATCHED,
    PLW_PATTERN_START
};
typedef struct plw_pattern {
    const uint32_t *class_starts; /* Ascending, from 0. */
    size_t class_count;
    const uint16_t *next;     /* [state * class_count + class] */
    const uint8_t *accepting; /* Whether the text may end in this state. */
    size_t state_count;
} plw_pattern;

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
} plw_number_rule;

typedef struct plw_string_rule {
    plw_count_rule length;
    const plw_pattern *pattern;
} plw_string_rule;

bool plw_pattern_matches(const plw_pattern *pattern, plw_str text);
const plw_fault *plw_check_number(const plw_number_rule *rule, plw_str number);
const plw_fault *plw_check_string(const plw_string_rule *rule, plw_str text);
const plw_fault *plw_check_items(const plw_count_rule *rule, size_t count);
const plw_fault *plw_check_members(const plw_count_rule *rule, size_t count);

typedef struct plw_schema plw_schema;

typedef struct plw_property {
    plw_str name;
    const plw_schema *schema;
} plw_property;

typedef struct plw_choice {
    const plw_schema *const *branches;
    size_t count;
    /* Set when every branch requires the member `tag` and pins it to a value of its own. */
    plw_str tag;
    const plw_value *tag_values;
} plw_choice;

struct plw_schema {
    unsigned refused_types; /* PLW_TYPE_ANY for the schema `false`. */
    const plw_schema *ref;
    const plw_value *constant;
    const plw_value *allowed; /* The array of `enum`. */
    plw_number_rule number;
    plw_string_rule string;

    plw_count_rule item_count;
    const plw_schema *const *prefix;
    size_t prefix_count;
    const plw_schema *items;

    plw_count_rule member_count;
    const plw_property *properties;
    size_t property_count;
    const plw_str *required;
    size_t required_count;
    const plw_schema *additional;

    plw_choice any_of;
    plw_choice one_of;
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
    plw_str missing; /* The member's name, for `required`. */
} plw_violation;

/* Returns whether to look for more violations. */
typedef bool plw_report(void *user, const plw_violation *violation);

/* Whether `value` is valid. Without `report` it stops at the first violation. */
bool plw_validate(const plw_schema *schema, const plw_value *value, plw_report *report, void *user);

/* The one PLW_TYPE_ bit that `value` has. */
unsigned plw_type_of(const plw_value *value);

#endif
