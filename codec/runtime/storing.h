/* The C types of plans, as bytes. */
#ifndef PLUGWIRE_RUNTIME_STORING_H
#define PLUGWIRE_RUNTIME_STORING_H

#include "plugwire/internal/plan.h"

/* An array, the rest of a tuple, or an object's `extra`. */
typedef struct plw_list {
    char *items;
    size_t count;
} plw_list;

PLW_INLINE plw_list plw_list_of(const plw_plan *plan, const void *value) {
    plw_list list;
    memcpy(&list, (const char *)value + plan->list, sizeof list);
    return list;
}

PLW_INLINE void plw_set_list(const plw_plan *plan, void *value, plw_list list) {
    memcpy((char *)value + plan->list, &list, sizeof list);
}

/* The size of an item of `extra`. Each is a name, and right behind that its value. */
PLW_INLINE size_t plw_other_size(const plw_plan *object) {
    size_t unit = _Alignof(plw_str);
    return object->flags & PLW_PLAN_TYPED_OTHERS
               ? sizeof(plw_str) + (object->element->size + unit - 1) / unit * unit
               : sizeof(plw_member);
}

/* The value of an enum, or the `kind` of a union. A compiler may make an enum shorter than int. */
PLW_INLINE size_t plw_index_of(const plw_plan *plan, const void *value) {
    uint32_t wide;
    uint16_t narrow;
    if (plan->width == sizeof wide)
        return memcpy(&wide, value, sizeof wide), wide;
    if (plan->width == sizeof narrow)
        return memcpy(&narrow, value, sizeof narrow), narrow;
    return *(const uint8_t *)value;
}

PLW_INLINE void plw_set_index(const plw_plan *plan, void *value, const plw_entry *entry) {
    uint32_t wide = (uint32_t)(entry - plan->entries);
    uint16_t narrow = (uint16_t)wide;
    if (plan->width == sizeof wide)
        memcpy(value, &wide, sizeof wide);
    else if (plan->width == sizeof narrow)
        memcpy(value, &narrow, sizeof narrow);
    else
        *(uint8_t *)value = (uint8_t)wide;
}

PLW_INLINE bool plw_is_present(const plw_entry *entry, const void *owner) {
    return (entry->flags & PLW_ENTRY_REQUIRED) || ((const bool *)owner)[entry->presence];
}

/* Where a member, an item or a branch is stored. For a boxed one that may be NULL. */
PLW_INLINE const char *plw_place_of(const plw_entry *entry, const void *owner) {
    const char *place = (const char *)owner + entry->offset;
    if (entry->flags & PLW_ENTRY_BOXED)
        memcpy(&place, (const char *)owner + entry->offset, sizeof place);
    return place;
}

PLW_INLINE plw_str plw_name_of(const plw_entry *entry) {
    return (plw_str){entry->name, entry->size};
}

#endif
