/* The second layer of the model: the C shapes that follow from the schema graph. */
#ifndef PLUGWIREC_MODEL_H
#define PLUGWIREC_MODEL_H

#include "load/source.h"

typedef enum shape_kind {
    SHAPE_RAW,   /* JSON text, which the validator checks unless the schema is empty. */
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
    SHAPE_TYPE_UNION,
    SHAPE_TAG_UNION,
    SHAPE_MESSAGES /* All that one role sends. */
} shape_kind;

typedef struct shape shape;

/* A member, an item of a tuple, a branch, a message, or a value of an enum. */
typedef struct field {
    plw_str label; /* The JSON name or value that its C names come from. */
    const char *name;
    const char *constant; /* The C constant of a branch or an enum value. */
    shape *shape;
    const plw_schema *schema;
    bool required;
    bool boxed;     /* Held by pointer, because it may contain its owner. */
    unsigned types; /* Those that select this branch. */
    const plw_value *tag;
} field;

struct shape {
    shape_kind kind;
    const plw_schema *schema;
    unsigned types;        /* The schema's types that this shape stands for. */
    const char *id;        /* In the names of private functions and tables. */
    const char *type;      /* In C. */
    const char *companion; /* The type of a union's `kind`, or of a map's members. */
    size_t index;          /* In model.shapes. */

    LIST(field) fields;
    shape *element; /* Of an array, of a tuple's rest, or of an object's other members. */
    bool closed;    /* No items or members besides the fields. */
    bool checked;   /* A raw shape that needs the validator. */
    bool is_boxed_somewhere;
    const char *constant; /* As JSON text. */
    plw_str tag;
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
} model;

model *model_build(const source *input, const char *prefix);

/* Takes a name for a public constant. */
const char *model_constant(const model *shapes, const char *owner, plw_str label);

/* The steps of model_build. classify fills kind, and what a scalar needs. */
void classify(shape *target);
const plw_choice *only_choice(const plw_schema *schema);
void arrange(model *shapes);

static inline bool has_own_type(const shape *target) {
    return target->kind >= SHAPE_ENUM;
}

/* A role's messages end with these two fields. The first has no shape if it has no replies. */
static inline const field *reply_field(const shape *messages) {
    return &messages->fields.items[messages->fields.count - 2];
}

static inline const field *unknown_field(const shape *messages) {
    return &messages->fields.items[messages->fields.count - 1];
}

#endif
