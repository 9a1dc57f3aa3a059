/* Arrays into lists and tuples. */
#include "decode_container.h"

#include "allocate.h"

#define FIRST_ITEMS 4
#define FIRST_STRINGS 64

PLW_NOINLINE static char *refuse_item(plw_reader *reader, char *at) {
    reader->at = at;
    if (*at != ']')
        return plw_decode_refuse(reader, at, PLW_ERR_UNEXPECTED, "this item is not allowed");
    plw_scan_trailing_comma(reader);
    return NULL;
}

/* For the steps of its array. NULL passes. */
PLW_INLINE char *list_item(plw_reader *reader, bool lists, char *at, char *end) {
    if (!lists || !end)
        return end;
    reader->children[reader->child_count].at = at;
    reader->children[reader->child_count].end = end;
    return plw_keep_child(reader) ? end : NULL;
}

PLW_NOINLINE static char *enlarge(plw_reader *reader, char *items, size_t size) {
    items = size <= SIZE_MAX / 2
                ? plw_arena_grow(reader->arena, items, items ? size : 0, items ? 2 * size : size)
                : NULL;
    if (!items)
        plw_scan_out_of_memory(reader);
    return items;
}

/* Strings allocate nothing, so their list can take much room and give back the rest. */
PLW_INLINE char *decode_list(plw_reader *reader, const plw_plan *element, unsigned form, bool lists,
                             char *at, plw_list *out) {
    size_t size = form == PLW_FORM_STRING ? sizeof(plw_str) : element->size;
    size_t room = size * (form == PLW_FORM_STRING && !lists ? FIRST_STRINGS : FIRST_ITEMS);
    char *items = plw_arena_take(reader->arena, room);
    if (PLW_RARELY(!items) && !(items = enlarge(reader, NULL, room = size * FIRST_ITEMS)))
        return NULL;
    size_t used = 0;
    size_t count = 0;
    for (bool more = true; more; more = plw_pass_comma(&at), used += size, count++) {
        if (PLW_RARELY(used == room)) {
            if (!(items = enlarge(reader, items, room)))
                return NULL;
            room *= 2;
        }
        if (form == PLW_FORM_STRING && *at == '"') {
            at = list_item(reader, lists, at,
                           plw_take_string(reader, at, (plw_str *)(items + used), NULL));
        } else if (PLW_RARELY(*at == ']')) {
            return refuse_item(reader, at);
        } else {
            plw_zero(items + used, size);
            at = list_item(reader, lists, at,
                           element->flags & PLW_PLAN_HAS_CODE
                               /* NOLINTNEXTLINE(*NullDereference): code comes with rules. */
                               ? element->rules->read(reader, at, items + used)
                               : plw_decode_child(reader, element, form, at, items + used));
        }
        if (!at)
            return NULL;
    }
    plw_arena_shorten(reader->arena, items + room, items + used);
    *out = (plw_list){items, count};
    return at;
}

/* Decoded strings can be compared as they are, with no look at the text. */
PLW_NOINLINE static bool strings_differ(plw_reader *reader, plw_list list) {
    size_t first = reader->child_count;
    plw_seen seen;
    plw_start_seeing(reader, &seen);
    for (plw_str *item = (plw_str *)list.items; item < (plw_str *)list.items + list.count; item++)
        PLW_TRY(plw_see_other(reader, &seen, *item, plw_hash_of(*item), (char *)item));
    reader->child_count = first;
    return !seen.shared || plw_hashes_differ(reader->children + first, list.count, seen.shared) ||
           !plw_repeated_name(reader->arena, reader->children + first, list.count);
}

/* The last three are constants for the commonest plans. `form` is that of the element. */
PLW_INLINE char *decode_items(plw_reader *reader, const plw_plan *plan, char *start, char *out,
                              unsigned form, size_t prefix_count, bool lists) {
    size_t first_child = reader->child_count;
    size_t count = 0;
    if (PLW_RARELY(*start != '[' || reader->depth >= reader->max_depth))
        return plw_refuse_opening(reader, start, '[');
    reader->depth++;
    char *at = plw_pass_space(start + 1);
    bool more = *at != ']';
    for (; more && count < prefix_count; more = plw_pass_comma(&at), count++) {
        if (PLW_RARELY(*at == ']'))
            return refuse_item(reader, at);
        if (!(at = list_item(reader, lists, at,
                             plw_decode_entry(reader, &plan->entries[count], at, out))))
            return NULL;
    }
    if (more) {
        plw_list list = {0};
        if (!plan->element)
            return refuse_item(reader, at);
        if (!(at = decode_list(reader, plan->element, form, lists, at, &list)) ||
            (!lists && (plan->flags & PLW_PLAN_ONLY_UNIQUE) && list.count > 1 &&
             !strings_differ(reader, list)))
            return NULL;
        plw_set_list(plan, out, list);
        count += list.count;
    }
    if (PLW_RARELY(*at != ']'))
        return plw_refuse_closing(reader, at, "expected ',' or ']'");
    if ((plan->flags & PLW_PLAN_COUNTED) &&
        !plw_read_check(reader, start, plw_check_items(&plan->rules->count, count)))
        return NULL;
    if (lists && (count > 1 || !(plan->flags & PLW_PLAN_ONLY_UNIQUE)) &&
        !plw_take_decoded_steps(reader, plan, start, at + 1, first_child, 0))
        return NULL;
    if (lists)
        reader->child_count = first_child;
    reader->depth--;
    return at + 1;
}

PLW_NOINLINE static char *decode_strings(plw_reader *reader, const plw_plan *plan, char *at,
                                         char *out) {
    return decode_items(reader, plan, at, out, PLW_FORM_STRING, 0, false);
}

PLW_NOINLINE static char *decode_plain_list(plw_reader *reader, const plw_plan *plan, char *at,
                                            char *out) {
    return decode_items(reader, plan, at, out, plw_direct_form(plan->element), 0, false);
}

PLW_NOINLINE static char *decode_any_array(plw_reader *reader, const plw_plan *plan, char *at,
                                           char *out) {
    unsigned form = plan->element ? plw_direct_form(plan->element) : PLW_FORM_INDIRECT;
    return decode_items(reader, plan, at, out, form, plan->count, plan->flags & PLW_PLAN_STEPS);
}

PLW_NOINLINE char *plw_decode_array(plw_reader *reader, const plw_plan *plan, char *at, char *out) {
    const plw_plan *element = plan->element;
    bool has_strings = element && element->form == PLW_FORM_STRING;
    unsigned steps = plan->flags & (PLW_PLAN_STEPS | PLW_PLAN_ONLY_UNIQUE);
    if (plan->count || !element || steps == PLW_PLAN_STEPS || (steps && !has_strings))
        return decode_any_array(reader, plan, at, out);
    return has_strings && !element->rules ? decode_strings(reader, plan, at, out)
                                          : decode_plain_list(reader, plan, at, out);
}
