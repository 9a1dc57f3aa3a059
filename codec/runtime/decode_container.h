/* What the decoding of objects and of arrays has in common. */
#ifndef PLUGWIRE_RUNTIME_DECODE_CONTAINER_H
#define PLUGWIRE_RUNTIME_DECODE_CONTAINER_H

#include "decoding.h"

/* These record an error and return NULL. The first is for a wrong type, or too deep a value. */
char *plw_refuse_opening(plw_reader *reader, char *at, char opening);
char *plw_refuse_closing(plw_reader *reader, char *at, const char *expected);

/* Decoding has changed the container's strings, so its steps look at the spare copy. */
bool plw_take_decoded_steps(plw_reader *reader, const plw_plan *plan, const char *start,
                            const char *end, size_t first_child, uint64_t name_bits);

char *plw_decode_boxed(plw_reader *reader, const plw_plan *plan, char *at, char *out);

/* `form` is that of an entry. The text's own byte is asked first, since that is known sooner. */
PLW_INLINE char *plw_decode_child(plw_reader *reader, const plw_plan *plan, unsigned form, char *at,
                                  char *out) {
    const plw_entry *branch;
    if (form == PLW_FORM_BY_TYPE && (branch = plw_branch_of_type(plan, plw_types_at(at)))) {
        plw_set_index(plan, out, branch);
        out += branch->offset;
        plan = branch->plan;
        form = branch->form;
    }
    if (*at == '"') {
        if (form == PLW_FORM_STRING)
            return plw_take_string(reader, at, (plw_str *)out, NULL);
    } else if (*at == '{') {
        if (form == PLW_FORM_OBJECT)
            return plw_decode_object(reader, plan, at, out);
    } else if (*at == '[') {
        if (form == PLW_FORM_ARRAY)
            return plw_decode_array(reader, plan, at, out);
    } else if (form == PLW_FORM_BOOL) {
        char *end = plw_pass_bool(at, (bool *)out);
        if (end)
            return end;
    }
    if (form == PLW_FORM_RAW)
        return plw_decode_raw_to(reader, &plw_plan_any, at, (plw_raw *)out);
    return plw_decode_value(reader, plan, at, out);
}

PLW_INLINE char *plw_decode_entry(plw_reader *reader, const plw_entry *entry, char *at,
                                  char *owner) {
    /* A required one has no `has_`. Changing nothing in the first byte is cheaper than a branch. */
    ((unsigned char *)owner)[entry->presence] |= ~entry->flags & PLW_ENTRY_REQUIRED;
    return PLW_RARELY(entry->flags & PLW_ENTRY_BOXED)
               ? plw_decode_boxed(reader, entry->plan, at, owner + entry->offset)
               : plw_decode_child(reader, entry->plan, entry->form, at, owner + entry->offset);
}

#endif
