/* The entries of plans: names, listed values and tags, and the slots that find them. */
#include "plan/planner.h"

#include "plugwire/internal/number.h"

#include <stdlib.h>
#include <string.h>

/* With a third of the slots in use, one of the hash's many shifts has few collisions or none. */
#define SLOTS_FOR_EACH 3
#define MOST_NAMES_TUNED 4096
#define FIRST_SHIFT 7 /* The bits below are the sign. */

const char *missing_reason(plw_str name) {
    return format("the required member %s is missing", quoted(name));
}

static bool needs_no_escape(plw_str name) {
    for (size_t i = 0; i < name.size; i++)
        PLW_TRY((unsigned char)name.data[i] >= ' ' && name.data[i] != '"' && name.data[i] != '\\');
    return true;
}

plw_entry named_entry(plw_str name, const char *reason) {
    size_t more = reason ? strlen(reason) : 0;
    char *text = pool_alloc(name.size + PLW_SHORT_NAME + more + 1);
    if (name.size)
        memcpy(text, name.data, name.size);
    if (reason)
        memcpy(text + name.size + PLW_SHORT_NAME, reason, more + 1);
    return (plw_entry){.name = text,
                       .size = (uint32_t)name.size,
                       .flags = needs_no_escape(name) ? PLW_ENTRY_PLAIN : 0};
}

void add_member(sketch *object, plw_str name, const plw_plan *plan, unsigned flags) {
    bool says_why = object->shape && (flags & PLW_ENTRY_REQUIRED);
    plw_entry added = named_entry(name, says_why ? missing_reason(name) : NULL);
    added.plan = plan;
    added.flags |= (uint8_t)flags;
    PUSH(object->entries, added);
    object->plan.named++;
}

static int by_number(const void *left, const void *right) {
    const plw_entry *a = left;
    const plw_entry *b = right;
    return plw_number_compare((plw_str){a->name, a->size}, (plw_str){b->name, b->size});
}

static void add_values_of(sketch *listed, unsigned types, valid_values values,
                          const plw_entry *targets) {
    for (size_t i = 0; i < values.count; i++) {
        const plw_value *value = values.items[i];
        if (!(plw_type_of(value) & types))
            continue;
        plw_entry added = named_entry(
            value->kind == PLW_STRING ? value->text : plw_str_from(compact(value)), NULL);
        added.offset = targets ? targets[i].offset : 0;
        added.presence = targets ? targets[i].presence : 0;
        PUSH(listed->entries, added);
        listed->plan.types |= (uint8_t)plw_type_of(value);
    }
}

void add_values(sketch *listed, valid_values values, const plw_entry *targets) {
    listed->plan.types = 0;
    add_values_of(listed, PLW_TYPE_STRING, values, targets);
    size_t named = listed->entries.count;
    listed->plan.named = (uint32_t)named;
    add_values_of(listed, PLW_TYPE_NUMBER, values, targets);
    if (listed->entries.count > named)
        qsort(listed->entries.items + named, listed->entries.count - named, sizeof(plw_entry),
              by_number);
    add_values_of(listed, PLW_TYPE_ANY & ~(PLW_TYPE_STRING | PLW_TYPE_NUMBER), values, targets);
}

/* Returns how many steps the collisions cost. */
static size_t fill_slots(uint32_t *slots, size_t mask, const uint64_t *hashes, size_t count,
                         unsigned shift) {
    size_t cost = 0;
    memset(slots, 0, (mask + 1) * sizeof *slots);
    for (size_t i = 0; i < count; i++) {
        size_t slot = (size_t)(hashes[i] >> shift);
        for (; slots[slot & mask]; slot++, cost++)
            slots[slot & mask] |= PLW_SLOT_CROWDED;
        slots[slot & mask] = (uint32_t)i << PLW_SLOT_INDEX_SHIFT | PLW_SLOT_SIGN(hashes[i]);
    }
    return cost;
}

void add_slots(sketch *made) {
    plw_plan *plan = &made->plan;
    size_t count = plan->named;
    if (count == 0 && plan->form != PLW_FORM_OBJECT)
        return;
    uint64_t *hashes = NEW_ARRAY(uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        const plw_entry *own = &made->entries.items[i];
        hashes[i] = plw_hash_name((plw_str){own->name, own->size});
        plan->name_bits |= plw_name_bit(hashes[i]);
        plan->required += own->flags & PLW_ENTRY_REQUIRED;
        plan->required_bits |= own->flags & PLW_ENTRY_REQUIRED ? plw_name_bit(hashes[i]) : 0;
    }
    unsigned bits = 2;
    while (((size_t)1 << bits) < SLOTS_FOR_EACH * count)
        bits++;
    plan->mask = (UINT32_C(1) << bits) - 1;
    uint32_t *slots = NEW_ARRAY(uint32_t, plan->mask + 1);
    size_t least = count <= MOST_NAMES_TUNED ? SIZE_MAX : 0;
    plan->shift = FIRST_SHIFT;
    for (unsigned shift = FIRST_SHIFT; least > 0 && shift + bits <= 64; shift++) {
        size_t cost = fill_slots(slots, plan->mask, hashes, count, shift);
        plan->shift = cost < least ? (uint8_t)shift : plan->shift;
        least = cost < least ? cost : least;
    }
    fill_slots(slots, plan->mask, hashes, count, plan->shift);
    plan->slots = slots;
}

plw_str lead_of(plw_str name) {
    return plw_str_from(format("{%s:", compact(&(plw_value){.kind = PLW_STRING, .text = name})));
}
