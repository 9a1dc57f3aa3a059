/* Decides which fields are pointers, and orders the structs so that C can define them. */
#include "model/model.h"

typedef struct mark {
    size_t order; /* 0 until it is visited. */
    size_t lowest;
    size_t component; /* 0 while it is on the stack. */
    bool defined;
} mark;

typedef struct search {
    mark *marks;
    const shape **stack;
    size_t height;
    size_t visited;
} search;

/* Tarjan's algorithm: shapes of one component contain each other. */
static void find_components(search *state, const shape *from) {
    mark *own = &state->marks[from->index];
    own->order = own->lowest = ++state->visited;
    state->stack[state->height++] = from;
    for (size_t i = 0; i < from->fields.count; i++) {
        const shape *inner = from->fields.items[i].shape;
        if (!inner)
            continue;
        const mark *other = &state->marks[inner->index];
        if (!other->order)
            find_components(state, inner);
        if (!other->component && other->lowest < own->lowest)
            own->lowest = other->lowest;
    }
    while (own->lowest == own->order && !own->component)
        state->marks[state->stack[--state->height]->index].component = own->order;
}

/* Every cycle passes through an object or a tuple, so unions can hold their branches by value. */
static void box_cycles(const mark *marks, shape *owner) {
    if (owner->kind != SHAPE_OBJECT && owner->kind != SHAPE_TUPLE)
        return;
    for (size_t i = 0; i < owner->fields.count; i++) {
        field *inner = &owner->fields.items[i];
        inner->boxed = marks[inner->shape->index].component == marks[owner->index].component;
        inner->shape->is_boxed_somewhere |= inner->boxed;
    }
}

static void define(model *shapes, mark *marks, shape *target) {
    if (!target || marks[target->index].defined)
        return;
    marks[target->index].defined = true;
    for (size_t i = 0; i < target->fields.count; i++)
        if (!target->fields.items[i].boxed)
            define(shapes, marks, target->fields.items[i].shape);
    PUSH(shapes->definition_order, target);
}

void arrange(model *shapes) {
    size_t count = shapes->shapes.count;
    search state = {NEW_ARRAY(mark, count), NEW_ARRAY(const shape *, count), 0, 0};
    for (size_t i = 0; i < count; i++)
        if (!state.marks[i].order)
            find_components(&state, shapes->shapes.items[i]);
    for (size_t i = 0; i < count; i++)
        box_cycles(state.marks, shapes->shapes.items[i]);
    for (size_t i = 0; i < count; i++)
        define(shapes, state.marks, shapes->shapes.items[i]);
}
