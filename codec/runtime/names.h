/* Members' names: their hashes, their entries in a plan, and the search for one given twice. */
#ifndef PLUGWIRE_RUNTIME_NAMES_H
#define PLUGWIRE_RUNTIME_NAMES_H

#include "bits.h"
#include "scan.h"

/* Each function here reads PLW_SHORT_NAME bytes of a name, however short it is. These are those
 * bytes, with zeros in place of what follows the name. */
typedef struct plw_name_words {
    uint64_t first;
    uint64_t second;
    uint64_t third;
} plw_name_words;

PLW_INLINE plw_name_words plw_words_of(const char *name, size_t short_size) {
    static const uint64_t ones_then_zeros[6] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const char *mask = (const char *)ones_then_zeros + PLW_SHORT_NAME - short_size;
    return (plw_name_words){plw_load_word(name) & plw_load_word(mask),
                            plw_load_word(name + 8) & plw_load_word(mask + 8),
                            plw_load_word(name + 16) & plw_load_word(mask + 16)};
}

PLW_INLINE uint64_t plw_mix(uint64_t a, uint64_t b) {
    plw_wide product =
        plw_multiply(a ^ UINT64_C(0x9E3779B97F4A7C15), b ^ UINT64_C(0xD6E8FEB86659FD93));
    return product.high ^ product.low;
}

PLW_INLINE uint64_t plw_hash_of_words(plw_name_words words) {
    plw_wide product = plw_multiply(words.first + (words.third << 21 | words.third >> 43),
                                    words.second ^ UINT64_C(0xD6E8FEB86659FD93));
    return product.high ^ product.low;
}

PLW_INLINE uint64_t plw_hash_of(plw_str name) {
    if (!PLW_RARELY(name.size > PLW_SHORT_NAME))
        return plw_hash_of_words(plw_words_of(name.data, name.size));
    uint64_t hash = plw_hash_of_words(plw_words_of(name.data, PLW_SHORT_NAME));
    for (size_t end = name.size; end > PLW_SHORT_NAME; end -= 16)
        hash = plw_mix(hash + plw_load_word(name.data + end - 16),
                       plw_load_word(name.data + end - 8) + end);
    return hash;
}

PLW_INLINE bool plw_has_short_name(const plw_entry *entry, size_t size, plw_name_words words) {
    const char *own = entry->name;
    return entry->size == size &&
           !((plw_load_word(own) ^ words.first) | (plw_load_word(own + 8) ^ words.second) |
             (plw_load_word(own + 16) ^ words.third));
}

PLW_INLINE bool plw_same_long_name(const char *own, plw_str name) {
    uint64_t differences = plw_load_word(own) ^ plw_load_word(name.data);
    for (size_t end = name.size; end > 8; end -= 8)
        differences |= plw_load_word(own + end - 8) ^ plw_load_word(name.data + end - 8);
    return !differences;
}

/* The plan has slots, as that of an object always has. */
PLW_INLINE size_t plw_first_slot(const plw_plan *plan, uint64_t hash) {
    return plan->slots[(hash >> plan->shift) & plan->mask];
}

PLW_INLINE bool plw_has_sign(size_t slot, uint64_t hash) {
    return (uint8_t)slot == (uint8_t)PLW_SLOT_SIGN(hash);
}

/* NULL if the plan lacks the name. */
PLW_INLINE const plw_entry *plw_find_hashed(const plw_plan *plan, plw_str name, uint64_t hash) {
    if (plan->named == 0)
        return NULL;
    for (size_t place = (size_t)(hash >> plan->shift);; place++) {
        size_t slot = plan->slots[place & plan->mask];
        const plw_entry *entry = &plan->entries[slot >> PLW_SLOT_INDEX_SHIFT];
        if (plw_has_sign(slot, hash) &&
            (PLW_RARELY(name.size > PLW_SHORT_NAME)
                 ? entry->size == name.size && plw_same_long_name(entry->name, name)
                 : plw_has_short_name(entry, name.size, plw_words_of(name.data, name.size))))
            return entry;
        if (!PLW_RARELY(slot & PLW_SLOT_CROWDED))
            return NULL;
    }
}

const plw_entry *plw_find_name(const plw_plan *plan, plw_str name);

/* The same for a name behind which nothing may be read. */
const plw_entry *plw_find_entry(const plw_plan *plan, plw_str name);

bool plw_enlarge_children(plw_reader *reader);

/* Adds a child to those of the open containers. There is always room for it, so it may be filled in
 * before. False after an error. */
PLW_INLINE bool plw_keep_child(plw_reader *reader) {
    return !PLW_RARELY(++reader->child_count == reader->child_capacity) ||
           plw_enlarge_children(reader);
}

/* Up to this many names, comparing all pairs beats a table. */
#define PLW_FEW_NAMES 12

/* The first that has the name and the hash of an earlier one, or NULL. Without memory for a
 * table, it sorts them. */
const plw_child *plw_repeated_name(plw_arena *arena, plw_child *children, size_t count);

/* Records an error if a name is given twice among the children from `first` on. */
bool plw_names_differ(plw_reader *reader, size_t first);

/* True if it is quick to see that the children's hashes all differ. Only those can be equal whose
 * plw_name_bit is in `shared`. */
bool plw_hashes_differ(const plw_child *children, size_t count, uint64_t shared);

/* The names that an object has had so far. Its entries are marked here, unless its plan has
 * PLW_PLAN_LISTS. All other members become the reader's children. */
typedef struct plw_seen {
    uint64_t bits;   /* The plw_name_bit of each child. */
    uint64_t shared; /* Those that two children have. */
    size_t first_child;
    uint32_t required; /* How many required entries there were. */
    bool entries[PLW_MARKED_ENTRIES];
} plw_seen;

PLW_INLINE void plw_start_seeing(const plw_reader *reader, plw_seen *seen) {
    seen->bits = seen->shared = 0;
    seen->required = 0;
    seen->first_child = reader->child_count;
}

/* In pieces of a constant size, each of which is a few stores. */
PLW_INLINE void plw_start_marking(const plw_plan *plan, plw_seen *seen) {
    memset(seen->entries, 0, 32);
    if (!PLW_RARELY(plan->count > 32))
        return;
    memset(seen->entries + 32, 0, 32);
    memset(seen->entries + 64, 0, 64);
    if (plan->count > 128) {
        memset(seen->entries + 128, 0, 64);
        memset(seen->entries + 192, 0, 64);
    }
}

PLW_INLINE void plw_see_hash(plw_seen *seen, uint64_t hash) {
    seen->shared |= seen->bits & plw_name_bit(hash);
    seen->bits |= plw_name_bit(hash);
}

PLW_INLINE bool plw_see_other(plw_reader *reader, plw_seen *seen, plw_str name, uint64_t hash,
                              char *quote) {
    plw_child *child = &reader->children[reader->child_count];
    child->name = name;
    child->hash = hash;
    child->quote = quote;
    plw_see_hash(seen, hash);
    return plw_keep_child(reader);
}

/* False after an error. */
PLW_INLINE bool plw_seen_names_differ(plw_reader *reader, const plw_seen *seen) {
    return !seen->shared ||
           plw_hashes_differ(reader->children + seen->first_child,
                             reader->child_count - seen->first_child, seen->shared) ||
           plw_names_differ(reader, seen->first_child);
}

#endif
