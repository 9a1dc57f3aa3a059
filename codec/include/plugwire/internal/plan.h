/* Plans: schemas as the compiler prepares them for one pass over a text.
 *
 * A plan stands for all the schemas that apply to one value, merged. The validator, the decoder and
 * the encoder run the same plans. The plan of a C type also says where each part of the value is
 * stored, which the validator ignores. */
#ifndef PLUGWIRE_INTERNAL_PLAN_H
#define PLUGWIRE_INTERNAL_PLAN_H

#include "plugwire/internal/layout.h"
#include "plugwire/types.h"

typedef struct plw_plan plw_plan;
struct plw_reader;
struct plw_writer;

typedef enum plw_form {
    PLW_FORM_RAW, /* Whatever `element` takes, if there is one. It is stored as text. */
    PLW_FORM_BOOL,
    PLW_FORM_INT,
    PLW_FORM_UINT,
    PLW_FORM_DOUBLE,
    PLW_FORM_STRING,
    PLW_FORM_CONST, /* The one entry. It is not stored. */
    PLW_FORM_ENUM,  /* One of the entries. Its index is stored. */
    PLW_FORM_ARRAY, /* An item for each entry, and then any number of `element`. */
    PLW_FORM_OBJECT,
    /* In the rest the entries are branches, and the index of one is stored as `kind`. */
    PLW_FORM_BY_TYPE,
    PLW_FORM_BY_TAG,
    PLW_FORM_ANY_OF,
    PLW_FORM_ONE_OF,
    PLW_FORM_MESSAGES,
    /* Only in an entry: the plan must be asked. */
    PLW_FORM_INDIRECT
} plw_form;

enum {
    PLW_ENTRY_REQUIRED = 1,
    PLW_ENTRY_BOXED = 2,     /* Stored by pointer. */
    PLW_ENTRY_EVALUATED = 4, /* It counts as such for `unevaluatedProperties`. */
    PLW_ENTRY_PLAIN = 8,     /* The name needs no escape. */
    PLW_ENTRY_PINNED = 16,   /* A message whose own plan writes its tag. */
    PLW_ENTRY_REPLY = 32,    /* The branch for messages without a name. */
    PLW_ENTRY_UNKNOWN = 64   /* The branch for messages with any other name. */
};

/* Three words cover a name of up to this size, with no branch on the size. */
#define PLW_SHORT_NAME 24
#define PLW_PADDED(name) name "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"

/* A member, an item of a tuple, a branch, or a listed value. */
typedef struct plw_entry {
    /* Of a member or a branch; or a listed string; or any other listed value as JSON. Behind it
     * are PLW_SHORT_NAME zeros and then, for a required member, the reason for its absence. */
    const char *name;
    const plw_plan *plan;
    uint32_t size;   /* Of the name. */
    uint32_t offset; /* Where it is stored. For a tag's value: what that selects. */
    /* The offset of an optional one's `has_`. For a tag's value: 1 more than the only branch that
     * it leaves, or else 0. */
    uint32_t presence;
    uint8_t flags;
    uint8_t types; /* Those that select a branch of PLW_FORM_BY_TYPE. */
    /* These two repeat the plan's, which saves a load on the way to most values. */
    uint8_t free;
    uint8_t form;
} plw_entry;

/* The place inside a value that says which branch or message it is. */
typedef struct plw_tag {
    const plw_str *path; /* Member names and array indices. */
    size_t path_count;
    /* What precedes it where it comes first: `{"name":` or `[`. Empty if it lies deeper, or is not
     * worth a look ahead. */
    plw_str lead;
    /* Each entry's offset is the index of its branch. In PLW_FORM_ANY_OF and PLW_FORM_ONE_OF it is
     * a mask of the branches that may match, with bit N for the branches N, N + 32 and so on. In an
     * object it is such a mask of the steps whose condition may hold. */
    const plw_plan *values;
    uint32_t unlisted;   /* That mask for any other value. */
    const char *missing; /* The reason to give when it is absent. */
    /* If there is one, its value picks the one step of `path` to take. */
    const struct plw_tag *selector;
} plw_tag;

/* For undeclared members. Those of one schema are followed by a rule without a pattern, which
 * applies if none of them did, and which may lack a plan. */
typedef struct plw_name_rule {
    const plw_pattern *pattern;
    const plw_plan *plan;
} plw_name_rule;

typedef enum plw_test {
    PLW_TEST_ALSO,
    PLW_TEST_NOT,
    PLW_TEST_IF, /* `then` and `otherwise` may be NULL. */
    PLW_TEST_NAMES,
    PLW_TEST_CONTAINS,
    PLW_TEST_CONTAINS_EVALUATING,
    PLW_TEST_UNIQUE,
    PLW_TEST_UNEVALUATED /* Always the last. */
} plw_test;

/* A keyword that needs a view of the whole value, and so cannot be checked along the way. */
typedef struct plw_step {
    plw_test test;
    const plw_plan *plan;
    const plw_plan *then;
    const plw_plan *otherwise;
    plw_count_rule matches;
} plw_step;

/* What most plans lack. */
typedef struct plw_rules {
    const plw_bounds *bounds;
    const plw_string_rule *string;
    plw_count_rule count; /* Of items or members. */
    const plw_name_rule *names;
    size_t name_count;
    const plw_step *steps;
    size_t step_count;
    const plw_tag *tag;
    /* For each branch of PLW_FORM_ANY_OF that is stored, a list of the members that it declares. */
    const plw_plan *const *declared;
    /* A small codec's straight code. */
    char *(*read)(struct plw_reader *reader, char *at, void *out);
    bool (*write)(struct plw_writer *writer, const void *in);

    /* The rest serves to word errors. */
    const plw_schema *guard;    /* All that the plan checks, if that is more than its form. */
    const plw_schema *branches; /* An anyOf of the branches, if they have no tag. */
    const char *refusal;        /* For a type without a branch, or a message of the other role. */
} plw_rules;

enum {
    PLW_PLAN_COUNTED = 1,
    PLW_PLAN_NAME_RULES = 2,
    PLW_PLAN_STEPS = 4,
    PLW_PLAN_UNEVALUATED = 8,
    PLW_PLAN_EVALUATES_OTHERS = 16, /* `element` stands for a keyword, and not for its absence. */
    PLW_PLAN_GUARDED = 32,          /* It has a guard or `branches`. */
    PLW_PLAN_TYPED_OTHERS = 64,     /* An object's other members are stored as `element` says. */
    PLW_PLAN_HAS_CODE = 128,
    PLW_PLAN_ONLY_UNIQUE = 256, /* That is its one step. */
    /* An object needs all its members as children: for its steps, for a count, or because it has
     * more than PLW_MARKED_ENTRIES. */
    PLW_PLAN_LISTS = 512,
    /* It takes that type, but not freely, and its form says all about it. */
    PLW_PLAN_PLAIN_OBJECT = 1024,
    PLW_PLAN_PLAIN_ARRAY = 2048
};

#define PLW_MARKED_ENTRIES 256

/* A slot has an entry's index in its high bits. Below that it has seven bits of the hash and a mark
 * of being in use, so that one comparison refuses nearly all other names. */
#define PLW_SLOT_SIGN(hash) (((uint32_t)(hash)&0x7F) | 0x80)
#define PLW_SLOT_CROWDED 0x100 /* A name that belongs here is in a later slot. */
#define PLW_SLOT_INDEX_SHIFT 9

struct plw_plan {
    uint8_t form;
    uint8_t types; /* The PLW_TYPE_ bits that a valid value may have. */
    uint8_t free;  /* Those of which every value is valid. */
    uint16_t flags;
    uint8_t shift;  /* With `mask`, it leads from a name's hash to its slot. */
    uint8_t width;  /* The size of an enum or of a union's `kind`. */
    uint32_t size;  /* Of the C type. */
    uint32_t list;  /* The offset of the further items or of the other members. */
    uint32_t count; /* Of the entries. */
    /* How many of them have a slot. Listed strings come first, and then numbers from the least. */
    uint32_t named;
    uint32_t mask;          /* The number of slots, less one. */
    uint32_t required;      /* How many entries are. */
    uint32_t by_type;       /* For the Nth PLW_TYPE_ bit, its Nth four bits are a branch, from 1. */
    uint64_t required_bits; /* The plw_name_bit of each. */
    uint64_t name_bits;     /* The same for all that have a slot. */
    uint64_t needed_bits;   /* A valid object has one of these names at least; 0 if not known. */
    const plw_entry *entries;
    const uint32_t *slots;
    const plw_plan *element; /* For further items or other members; NULL if none is allowed. */
    const plw_rules *rules;
};

/* For an entry: a form that needs no look at the plan's rules or guard. */
PLW_INLINE uint8_t plw_direct_form(const plw_plan *plan) {
    bool asks = (plan->flags & (PLW_PLAN_GUARDED | PLW_PLAN_HAS_CODE)) ||
                (plan->form == PLW_FORM_STRING && plan->rules);
    return asks ? PLW_FORM_INDIRECT : plan->form;
}

extern const char plw_reason_not_from_host[];
extern const char plw_reason_not_from_plugin[];

/* It takes every value. */
extern const plw_plan plw_plan_any;

/* It is the same on every processor. */
uint64_t plw_hash_name(plw_str name);

/* One of 64 bits, so that a word can tell that an object lacks a name. */
PLW_INLINE uint64_t plw_name_bit(uint64_t hash) {
    return UINT64_C(1) << (hash >> 58);
}

/* PLW_OK if the text is JSON, within the arena's limits, and valid. PLW_ERR_MEMORY if the arena
 * runs out. Any other refusal is PLW_ERR_VALUE: plw_validate tells why. */
plw_status plw_plan_validate(const plw_plan *plan, plw_str json, plw_arena *arena);

#endif
