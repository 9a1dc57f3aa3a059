/* Free-form containers, which need only be well-formed. Much of a real text lies in them. */
#include "checking.h"

PLW_INLINE char *pass_value(plw_reader *reader, char *at) {
    if (*at == '"')
        return plw_pass_string(reader, at).end;
    if (!plw_is_container(at))
        return plw_pass_scalar(reader, at, plw_types_at(at) & ~(unsigned)PLW_TYPE_STRING).end;
    if (PLW_RARELY(reader->credit < 0 || reader->depth >= reader->max_depth))
        return plw_check_container(reader, &plw_plan_any, at);
    return *at == '{' ? plw_pass_object(reader, at) : plw_pass_array(reader, at);
}

/* Nothing is looked up, so a few bytes of each name serve until two names agree in those. */
PLW_INLINE uint64_t rough_hash(plw_str name) {
    uint16_t head;
    uint16_t tail;
    if (PLW_RARELY(name.size < sizeof head))
        return plw_hash_of(name);
    memcpy(&head, name.data, sizeof head);
    memcpy(&tail, name.data + name.size - sizeof tail, sizeof tail);
    return (((uint64_t)tail << 24) + (uint64_t)head * 256 + name.size) *
           UINT64_C(0x9E3779B97F4A7C15);
}

PLW_NOINLINE static bool names_differ(plw_reader *reader, size_t first, uint64_t shared) {
    if (plw_hashes_differ(reader->children + first, reader->child_count - first, shared))
        return true;
    for (size_t i = first; reader->child_count - first > PLW_FEW_NAMES && i < reader->child_count;
         i++)
        reader->children[i].hash = plw_hash_of(reader->children[i].name);
    return plw_names_differ(reader, first);
}

char *plw_pass_object(plw_reader *reader, char *at) {
    plw_seen seen;
    plw_start_seeing(reader, &seen);
    reader->depth++;
    at = plw_pass_space(at + 1);
    for (bool more = *at != '}'; more; more = plw_pass_comma(&at)) {
        char *quote = at;
        plw_str name;
        if (!(at = plw_pass_key(reader, at, &name)) ||
            !plw_see_other(reader, &seen, name, rough_hash(name), quote) ||
            !(at = pass_value(reader, plw_pass_space(at))))
            return NULL;
    }
    if (*at != '}' || (seen.shared && !names_differ(reader, seen.first_child, seen.shared)))
        return NULL;
    reader->child_count = seen.first_child;
    reader->depth--;
    return at + 1;
}

char *plw_pass_array(plw_reader *reader, char *at) {
    reader->depth++;
    at = plw_pass_space(at + 1);
    for (bool more = *at != ']'; more; more = plw_pass_comma(&at))
        if (!(at = pass_value(reader, at)))
            return NULL;
    reader->depth--;
    return *at == ']' ? at + 1 : NULL;
}
