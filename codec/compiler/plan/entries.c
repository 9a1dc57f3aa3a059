/* The entries of plans: names, listed values and tags, and the slots that find them. */
#include "plan/planner.h"

#include <string.h>

/* With a third of the slots in use, one of the hash's many shifts has few collisions or none. */
#define SLOTS_FOR_EACH 3
#define MOST_NAMES_TUNED 4096
#define FIRST_SHIFT 7 /* The bits below are the sign. */
#define READ_AT_ONCE 8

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
    char *text = pool_alloc(name.size + 1 + more + READ_AT_ONCE);
    if (name.size)
        memcpy(text, name.data, name.size);
    if (reason)
        memcpy(text + name.size + 1, reason, more + 1);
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

void add_values(sketch *listed, valid_values values, const uint32_t *targets) {
    listed->plan.types = 0;
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < values.count; i++) {
            const plw_value *value = values.items[i];
            bool is_string = value->kind == PLW_STRING;
            if (is_string != (round == 0))
                continue;
            plw_entry added =
                named_entry(is_string ? value->text : plw_str_from(compact(value)), NULL);
            added.offset = targets ? targets[i] : 0;
            PUSH(listed->entries, added);
            listed->plan.named += is_string;
            listed->plan.types |= (uint8_t)plw_type_of(value);
        }
    }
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
    if (count == 0)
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

typedef struct tag_values {
    valid_values values;
    LIST(uint32_t) targets;
    plw_map *strings;
} tag_values;

/* Strings are looked up; the rare other tags have many spellings, and are compared in pairs. */
static uint32_t *target_of(tag_values *known, const plw_value *value) {
    const size_t *found =
        value->kind == PLW_STRING ? plw_map_get(known->strings, value->text) : NULL;
    if (found)
        return &known->targets.items[*found];
    for (size_t i = 0; value->kind != PLW_STRING && i < known->values.count; i++)
        if (plw_value_equal(value, known->values.items[i]))
            return &known->targets.items[i];
    size_t *index = NEW(size_t);
    *index = known->values.count;
    if (value->kind == PLW_STRING)
        map_put(known->strings, value->text, index);
    PUSH(known->values, value);
    PUSH(known->targets, 0);
    return &known->targets.items[*index];
}

void add_tag(planner *plans, sketch *made, const plw_choice *choice, index_list live) {
    if (!choice->tag_values || !(made->plan.types & PLW_TYPE_OBJECT))
        return;
    bool decides = made->plan.form == PLW_FORM_BY_TAG;
    tag_values known = {.strings = pool_map()};
    uint32_t unlisted = 0;
    for (size_t i = 0; i < live.count; i++) {
        const plw_value *own = &choice->tag_values[live.items[i]];
        uint32_t bit = UINT32_C(1) << i % 32;
        unlisted |= own->kind != PLW_ARRAY ? bit : 0;
        for (size_t k = 0; k < own->count; k++)
            *target_of(&known, &own->items[k]) |= decides ? (uint32_t)i : bit;
    }
    for (size_t i = 0; i < known.targets.count; i++)
        known.targets.items[i] |= unlisted;
    sketch *values = add_sketch(plans, PLW_FORM_ENUM, 0);
    add_values(values, known.values, known.targets.items);
    plw_tag *tag = NEW(plw_tag);
    *tag = (plw_tag){.path = &choice->tag,
                     .path_count = 1,
                     .lead = lead_of(choice->tag),
                     .values = &values->plan,
                     .unlisted = unlisted,
                     .missing = decides && made->shape ? missing_reason(choice->tag) : NULL};
    made->rules.tag = tag;
}
