/* The second layer of the model: the C shapes that follow from the schema graph. */
#ifndef PLUGWIREC_MODEL_H
#define PLUGWIREC_MODEL_H

#include "load/source.h"
#include "model/view.h"

typedef enum shape_kind {
    SHAPE_RAW,   /* JSON text. */
    SHAPE_CONST, /* One possible value, so nothing to store. */
    SHAPE_BOOL,
    SHAPE_INT,
    SHAPE_UINT,
    SHAPE_DOUBLE,
    SHAPE_STRING,
    /* Those from here on have a C type and functions of their own. */
    SHAPE_ENUM,
    SHAPE_ARRAY,
    SHAPE_TUPLE,
    SHAPE_OBJECT,
    /* Those from here on are unions. */
    SHAPE_TYPE_UNION,
    SHAPE_TAG_UNION,
    SHAPE_MATCH_UNION, /* Only the validator can tell its branches apart. */
    SHAPE_MESSAGES     /* All that one role sends. */
} shape_kind;

typedef struct shape shape;

/* A member, an item of a tuple, a branch, a message, or a value of an enum. */
typedef struct field {
    plw_str label; /* The JSON name or value that its C names come from. */
    const char *name;
    const char *constant; /* The C constant of a branch or an enum value. */
    shape *shape;
    schema_list schemas; /* As written for this place, so with its annotations. */
    bool required;
    bool boxed;            /* Held by pointer, because it may contain its owner or is large. */
    unsigned types;        /* Those that select this branch. */
    const plw_value *tags; /* An array of those that do. */
} field;

/* What a shape is named after. */
typedef struct origin {
    const entry *entry;
    shape *parent; /* NULL where `step` stands alone. */
    const char *step;
} origin;

struct shape {
    shape_kind kind;
    view view;
    plw_schema rules; /* The bounds that the reader and the writer check as they go. */
    /* For the validator, if there is more to check than shape and rules. It covers all that is
     * inside the value too, so the guards inside a guard are skipped. */
    const plw_schema *guard;
    size_t index; /* In model.shapes. */

    origin origin;
    const char *id;        /* In private names, which start plw_own_ since no prefix may. */
    const char *type;      /* In C. */
    const char *companion; /* The type of a union's `kind`, or of a map's members. */

    LIST(field) fields;
    field element; /* Of an array, a tuple's rest or an object's other members; may lack a shape. */
    bool closed;   /* No items or members besides the fields. */
    bool is_left_out;           /* By --only. */
    bool is_past_budget;        /* It is raw only because there are too many shapes. */
    valid_values values;        /* Those that it may have, if they are listed. */
    const plw_choice *choice;   /* Of a union, unless it only splits the view by type. */
    const plw_schema *branches; /* Of a match union: an anyOf of its fields. */
    role sender;
};

/* A type with public functions. */
typedef struct product {
    const char *name;
    shape *shape;
    const entry *entry; /* NULL for a role's messages. */
} product;

typedef struct model {
    const source *input;
    const char *prefix;
    LIST(shape *) shapes;
    LIST(shape *) definition_order; /* Each behind all that it holds by value. */
    LIST(product) products;
    plw_map *public_names;
    size_t budget; /* Of shapes. */
} model;

/* The shapes without their C names and their order, which model_name adds. */
model *model_build(const source *input);
void model_name(model *shapes, const char *prefix);
/* Then leaves only the marked products, and the shapes that they hold. */
void model_keep(model *shapes, const bool *products_kept);

/* Takes a name for a public constant. `place`, if given, is told when that was taken. */
const char *model_constant(const model *shapes, const char *owner, plw_str label,
                           const node *place);

/* What the C type of a shape would be called, without the prefix, if it had one. */
const char *stem_of(const shape *target);

/* A keyword of the last of the schemas that has it, which is the most specific. */
const plw_value *last_annotation(schema_list schemas, const char *name);

/* The steps of the two. classify fills in all but the fields of containers and unions. */
void classify(shape *target, graph *schemas);
void classify_as_raw(shape *target, graph *schemas);
/* Of arrays and objects, the types whose inside the view describes. */
unsigned described_types(view subject);
void arrange(model *shapes);

static inline bool has_own_type(const shape *target) {
    return target->kind >= SHAPE_ENUM;
}

static inline bool is_union(const shape *target) {
    return target->kind >= SHAPE_TYPE_UNION;
}

static inline bool is_map(const shape *target) {
    return target->kind == SHAPE_OBJECT && target->element.shape;
}

/* A role's messages end with these two fields. The first has no shape if it has no replies. */
static inline const field *reply_field(const shape *messages) {
    return &messages->fields.items[messages->fields.count - 2];
}

static inline const field *unknown_field(const shape *messages) {
    return &messages->fields.items[messages->fields.count - 1];
}

#endif
