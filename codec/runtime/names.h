/* Members' names: their hashes, their entries in a plan, and the search for one given twice. */
#ifndef PLUGWIRE_RUNTIME_NAMES_H
#define PLUGWIRE_RUNTIME_NAMES_H

#include "bits.h"
#include "scan.h"

/* Three words cover a name of up to this size, with no branch on the size. */
#define PLW_SHORT_NAME 24

/* The first, the middle and the last eight bytes, of which a shorter name has zeros for the rest.
 */
typedef struct plw_name_words {
    uint64_t first;
    uint64_t middle;
    uint64_t last;
} plw_name_words;

PLW_INLINE plw_name_words plw_words_of(const char *name, size_t size) {
    static const uint64_t masks[] = {0,          0xFF,         0xFFFF,         0xFFFFFF,
                                     0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF,
                                     UINT64_MAX};
    size_t inside = size < 8 ? size : 8;
    size_t last = size - inside;
    uint64_t mask = masks[inside];
    return (plw_name_words){plw_load_word(name) & mask, plw_load_word(name + last / 2) & mask,
                            plw_load_word(name + last) & mask};
}

PLW_INLINE uint64_t plw_mix(uint64_t a, uint64_t b) {
    plw_wide product =
        plw_multiply(a ^ UINT64_C(0x9E3779B97F4A7C15), b ^ UINT64_C(0xD6E8FEB86659FD93));
    return product.high ^ product.low;
}

PLW_INLINE uint64_t plw_hash_of(plw_str name) {
    plw_name_words words = plw_words_of(name.data, name.size);
    uint64_t hash =
        plw_mix(words.first + name.size, words.last + (words.middle << 29 | words.middle >> 35));
    if (PLW_RARELY(name.size > PLW_SHORT_NAME))
        for (size_t done = 8; done + 8 < name.size; done += 16)
            hash += plw_mix(plw_load_word(name.data + done) + done,
                            plw_load_word(name.data + (done + 16 < name.size ? done + 8 : 0)));
    return hash;
}

PLW_INLINE bool plw_is_named(const plw_entry *entry, plw_str name) {
    PLW_TRY(entry->size == name.size);
    plw_name_words given = plw_words_of(name.data, name.size);
    plw_name_words own = plw_words_of(entry->name, name.size);
    PLW_TRY(!((own.first ^ given.first) | (own.middle ^ given.middle) | (own.last ^ given.last)));
    return !PLW_RARELY(name.size > PLW_SHORT_NAME) ||
           memcmp(entry->name, name.data, name.size) == 0;
}

const plw_entry *plw_find_crowded(const plw_plan *plan, plw_str name, uint64_t hash);

/* NULL if the plan lacks the name. */
PLW_INLINE const plw_entry *plw_find_hashed(const plw_plan *plan, plw_str name, uint64_t hash) {
    if (plan->named == 0)
        return NULL;
    uint32_t slot = plan->slots[(hash >> plan->shift) & plan->mask];
    if ((uint8_t)slot == PLW_SLOT_SIGN(hash)) {
        const plw_entry *entry = &plan->entries[slot >> PLW_SLOT_INDEX_SHIFT];
        if (!PLW_RARELY(!plw_is_named(entry, name)))
            return entry;
    }
    return PLW_RARELY(slot & PLW_SLOT_CROWDED) ? plw_find_crowded(plan, name, hash) : NULL;
}

/* Here and above, eight bytes of the name can be read. */
PLW_INLINE const plw_entry *plw_find_name(const plw_plan *plan, plw_str name) {
    return plw_find_hashed(plan, name, plw_hash_of(name));
}

/* The same for any name. */
const plw_entry *plw_find_entry(const plw_plan *plan, plw_str name);

bool plw_enlarge_children(plw_reader *reader);

/* Room for one more child of the open containers; NULL after an error. */
PLW_INLINE plw_child *plw_push_child(plw_reader *reader) {
    if (PLW_RARELY(reader->child_count == reader->child_capacity) && !plw_enlarge_children(reader))
        return NULL;
    return &reader->children[reader->child_count++];
}

/* The first that has the name and the hash of an earlier one, or NULL. Without memory for a
 * table, it sorts them. */
const plw_child *plw_repeated_name(plw_arena *arena, plw_child *children, size_t count);

/* Records an error if a name is given twice among the children from `first` on. */
bool plw_names_differ(plw_reader *reader, size_t first);

/* The names that an object has had so far. Its first entries are marked here, and all its other
 * members become the reader's children. A plan with steps needs all members as children. */
#define PLW_MARKED_ENTRIES 256
typedef struct plw_seen {
    uint64_t entries[PLW_MARKED_ENTRIES / 64];
    uint64_t bits;   /* The plw_name_bit of each child. */
    uint64_t shared; /* Those that two children have. */
    size_t first_child;
} plw_seen;

PLW_INLINE size_t plw_marked_entries(const plw_plan *plan) {
    return plan->flags & PLW_PLAN_STEPS ? 0 : PLW_MARKED_ENTRIES;
}

PLW_INLINE plw_child *plw_see_other(plw_reader *reader, plw_seen *seen, plw_str name, uint64_t hash,
                                    char *quote) {
    plw_child *child = plw_push_child(reader);
    if (!child)
        return NULL;
    child->name = name;
    child->hash = hash;
    child->quote = quote;
    seen->shared |= seen->bits & plw_name_bit(hash);
    seen->bits |= plw_name_bit(hash);
    return child;
}

/* False after an error: the member was there already. */
PLW_INLINE bool plw_see_entry(plw_reader *reader, plw_seen *seen, size_t index, const char *quote) {
    uint64_t bit = UINT64_C(1) << index % 64;
    if (PLW_RARELY(seen->entries[index / 64] & bit))
        return plw_read_fail(reader, quote, PLW_ERR_SYNTAX, plw_reason_repeated);
    seen->entries[index / 64] |= bit;
    return true;
}

#endif
