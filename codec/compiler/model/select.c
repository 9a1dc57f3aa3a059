/* Narrows a named model to some of its types, so that no name depends on the choice. */
#include "model/model.h"

typedef LIST(shape *) reached;

static void keep(reached *kept, shape *target) {
    if (target && target->is_left_out) {
        target->is_left_out = false;
        PUSH(*kept, target);
    }
}

void model_keep(model *shapes, const bool *products_kept) {
    reached kept = {0};
    size_t count = 0;
    for (size_t i = 0; i < shapes->shapes.count; i++)
        shapes->shapes.items[i]->is_left_out = true;
    for (size_t i = 0; i < shapes->products.count; i++)
        keep(&kept, products_kept[i] ? shapes->products.items[i].shape : NULL);
    for (size_t i = 0; i < kept.count; i++) {
        const shape *owner = kept.items[i];
        keep(&kept, owner->element.shape);
        for (size_t k = 0; k < owner->fields.count; k++)
            keep(&kept, owner->fields.items[k].shape);
    }
    for (size_t i = 0; i < shapes->products.count; i++)
        if (products_kept[i])
            shapes->products.items[count++] = shapes->products.items[i];
    shapes->products.count = count;
    count = 0;
    for (size_t i = 0; i < shapes->definition_order.count; i++)
        if (!shapes->definition_order.items[i]->is_left_out)
            shapes->definition_order.items[count++] = shapes->definition_order.items[i];
    shapes->definition_order.count = count;
}
