/* Decides which fields are pointers, and orders the structs so that C can define them. */
#include "model/model.h"

/* Without a limit, a struct of two structs of two structs would double at every level. The unit
 * is a word of 8 bytes, counted alike on every platform. */
#define LARGEST_EMBEDDED 512

typedef struct mark {
    size_t order; /* 0 until it is visited. */
    size_t lowest;
    size_t next_field;
    size_t component; /* 0 while it is on the stack. */
    size_t words;     /* 0 until it is defined. */
} mark;

typedef struct search {
    model *shapes;
    mark *marks;
    shape **stack;
    size_t height;
    shape **path; /* Kept by hand, since a chain of definitions may be longer than C's stack. */
    size_t visited;
} search;

static void define(search *state, shape *target);

/* Every cycle passes through an object or a tuple, so unions can hold their branches by value. */
static size_t place_field(search *state, const shape *owner, field *inner) {
    const mark *other = &state->marks[inner->shape->index];
    inner->boxed = !is_union(owner) && (other->component == state->marks[owner->index].component ||
                                        other->words > LARGEST_EMBEDDED);
    if (!inner->boxed)
        define(state, inner->shape);
    return inner->boxed ? 1 : other->words;
}

static void define(search *state, shape *target) {
    size_t words = 0;
    if (state->marks[target->index].words)
        return;
    for (size_t i = 0; i < target->fields.count && target->kind != SHAPE_ENUM; i++) {
        field *inner = &target->fields.items[i];
        size_t own = inner->shape ? place_field(state, target, inner) : 0;
        words = !is_union(target) ? words + own + !inner->required : own > words ? own : words;
    }
    state->marks[target->index].words = words + 2;
    PUSH(state->shapes->definition_order, target);
}

static void close_component(search *state, const shape *first) {
    size_t end = state->height;
    while (!state->marks[first->index].component)
        state->marks[state->stack[--state->height]->index].component = first->index + 1;
    for (size_t i = state->height; i < end; i++)
        define(state, state->stack[i]);
}

/* Tarjan's algorithm: shapes of one component contain each other. A component is complete only
 * after all that it contains. */
static void find_components(search *state, shape *start) {
    size_t depth = 0;
    for (state->path[depth++] = start; depth > 0;) {
        shape *current = state->path[depth - 1];
        mark *own = &state->marks[current->index];
        if (!own->order) {
            own->order = own->lowest = ++state->visited;
            state->stack[state->height++] = current;
        }
        if (own->next_field == current->fields.count) {
            if (own->lowest == own->order)
                close_component(state, current);
            depth--;
            continue;
        }
        shape *inner = current->fields.items[own->next_field].shape;
        const mark *other = inner ? &state->marks[inner->index] : NULL;
        if (other && !other->order) {
            state->path[depth++] = inner;
            continue;
        }
        if (other && !other->component && other->lowest < own->lowest)
            own->lowest = other->lowest;
        own->next_field++;
    }
}

void arrange(model *shapes) {
    size_t count = shapes->shapes.count;
    search state = {.shapes = shapes,
                    .marks = NEW_ARRAY(mark, count),
                    .stack = NEW_ARRAY(shape *, count),
                    .path = NEW_ARRAY(shape *, count)};
    for (size_t i = 0; i < count; i++)
        if (!state.marks[i].order)
            find_components(&state, shapes->shapes.items[i]);
}
