/* Objects and arrays into structs. */
#include "decoding.h"

#include "allocate.h"

#define FIRST_ITEMS 4
#define FIRST_STRINGS 64

/* `form` is that of an entry. The text's own byte is asked first, since that is known sooner. */
PLW_INLINE char *decode_child(plw_reader *reader, const plw_plan *plan, unsigned form, char *at,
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

PLW_NOINLINE static char *decode_boxed(plw_reader *reader, const plw_plan *plan, char *at,
                                       char *out) {
    reader->at = at;
    char *box = plw_read_box(reader, plan->size);
    memcpy(out, &box, sizeof box);
    return box ? plw_decode_value(reader, plan, at, box) : NULL;
}

PLW_INLINE char *decode_entry(plw_reader *reader, const plw_entry *entry, char *at, char *owner) {
    /* A required one has no `has_`. Changing nothing in the first byte is cheaper than a branch. */
    ((unsigned char *)owner)[entry->presence] |= ~entry->flags & PLW_ENTRY_REQUIRED;
    return PLW_RARELY(entry->flags & PLW_ENTRY_BOXED)
               ? decode_boxed(reader, entry->plan, at, owner + entry->offset)
               : decode_child(reader, entry->plan, entry->form, at, owner + entry->offset);
}

PLW_NOINLINE static char *fail(plw_reader *reader, const char *at, const plw_fault *fault) {
    plw_read_check(reader, at, fault);
    return NULL;
}

PLW_NOINLINE static char *refuse_entry(plw_reader *reader, char *at, char opening) {
    if (*at != opening)
        return plw_decode_refuse(reader, at, PLW_ERR_TYPE,
                                 opening == '{' ? "expected an object" : "expected an array");
    plw_read_fail(reader, at, PLW_ERR_LIMIT, plw_reason_too_deep);
    return NULL;
}

PLW_NOINLINE static char *refuse_end(plw_reader *reader, char *at, const char *expected) {
    reader->at = at;
    plw_scan_unexpected(reader, expected);
    return NULL;
}

static bool was_seen(const plw_reader *reader, const plw_plan *plan, const plw_seen *seen,
                     size_t index) {
    if (!(plan->flags & PLW_PLAN_LISTS))
        return seen->entries[index];
    for (size_t i = seen->first_child; i < reader->child_count; i++)
        if (plw_same_name(reader->children[i].name, plw_name_of(&plan->entries[index])))
            return true;
    return false;
}

PLW_NOINLINE static char *refuse_missing(plw_reader *reader, const plw_plan *plan,
                                         const plw_seen *seen, const char *start) {
    const plw_entry *entry = plan->entries;
    while (!(entry->flags & PLW_ENTRY_REQUIRED) ||
           was_seen(reader, plan, seen, (size_t)(entry - plan->entries)))
        entry++;
    plw_read_fail(reader, start, PLW_ERR_MISSING, entry->name + entry->size + PLW_SHORT_NAME);
    return NULL;
}

/* Fills a `plw_members` from the reader's children, with the names' copies behind it. The names in
 * the text stay as they were spelt. */
static bool keep_others(plw_reader *reader, const plw_plan *plan, size_t first, char *out) {
    const plw_child *children = reader->children + first;
    size_t count = reader->child_count - first;
    size_t others = 0;
    size_t size = PLW_SHORT_NAME;
    for (size_t i = 0; i < count; i++) {
        others += !children[i].is_declared;
        size += children[i].is_declared ? 0 : sizeof(plw_member) + children[i].name.size + 1;
    }
    if (others == 0)
        return true;
    char *memory = plw_arena_take(reader->arena, size);
    if (!memory && !(memory = plw_arena_alloc(reader->arena, size)))
        return plw_scan_out_of_memory(reader);
    plw_member *member = (plw_member *)memory;
    char *names = memory + others * sizeof(plw_member);
    for (const plw_child *child = children; child < children + count; child++) {
        if (PLW_RARELY(child->is_declared))
            continue;
        plw_str name = child->name;
        const char *spelt_end = child->at - 1;
        if (PLW_RARELY(name.data != child->quote + 1 || name.size > PLW_SHORT_NAME)) {
            memcpy(names, name.data, name.size);
            while (*--spelt_end != '"') {
            }
        } else {
            memcpy(names, name.data, PLW_SHORT_NAME);
            spelt_end = name.data + name.size;
        }
        names[name.size] = '\0';
        *member++ = (plw_member){{names, name.size},
                                 {child->at, (size_t)(child->end - child->at)},
                                 {child->quote, (size_t)(spelt_end + 1 - child->quote)}};
        names += name.size + 1;
    }
    plw_set_list(plan, out, (plw_list){memory, others});
    return true;
}

PLW_NOINLINE static char *decode_described_other(plw_reader *reader, const plw_plan *plan, char *at,
                                                 char *out) {
    plw_str name = reader->children[reader->child_count - 1].name;
    plw_ruling ruling = {0};
    if ((plan->flags & PLW_PLAN_NAME_RULES) && reader->guards == 0 &&
        !plw_check_by_name(reader, plan, name, at, &ruling))
        return NULL;
    if (!(plan->flags & PLW_PLAN_TYPED_OTHERS))
        return ruling.end ? ruling.end : plw_decode_free(reader, at);
    size_t size = plw_other_size(plan);
    plw_list list = plw_list_of(plan, out);
    if (!(list.items = plw_read_append(reader, list.items, list.count, size)))
        return NULL;
    char *added = list.items + list.count++ * size;
    plw_set_list(plan, out, list);
    ((char *)name.data)[name.size] = '\0';
    *(plw_str *)added = name;
    return decode_child(reader, plan->element, plw_direct_form(plan->element), at,
                        added + sizeof name);
}

/* The value of the reader's last child. */
PLW_INLINE char *decode_other(plw_reader *reader, const plw_plan *plan, char *at, char *out) {
    if (plan->flags & (PLW_PLAN_NAME_RULES | PLW_PLAN_TYPED_OTHERS))
        return decode_described_other(reader, plan, at, out);
    return plw_decode_free(reader, at);
}

static bool make_spare(plw_reader *reader) {
    size_t size = (size_t)(reader->text.end - reader->text.start);
    if (!(reader->spare = plw_arena_alloc(reader->arena, size + 1 + PLW_PADDING)))
        return plw_scan_out_of_memory(reader);
    memcpy(reader->spare, reader->text.original, size);
    memset(reader->spare + size, 0, 1 + PLW_PADDING);
    return true;
}

/* Decoding has changed the container's strings, so its steps look at the spare copy. */
PLW_NOINLINE static bool take_steps(plw_reader *reader, const plw_plan *plan, const char *start,
                                    const char *end, size_t first_child, uint64_t name_bits) {
    plw_copy text = reader->text;
    const char *guessed = reader->guessed;
    if (reader->guards > 0)
        return true;
    PLW_TRY(reader->spare || make_spare(reader));
    char *spare = reader->spare;
    plw_subject subject = plw_listed_subject(reader, spare + (start - text.start),
                                             spare + (end - text.start), first_child, name_bits);
    reader->text = (plw_copy){spare, spare + (text.end - text.start), text.original};
    reader->guessed = NULL;
    plw_aim_map(reader);
    for (plw_child *child = subject.children; child < subject.children + subject.count; child++) {
        child->at = spare + (child->at - text.start);
        child->end = spare + (child->end - text.start);
        child->quote = *start == '{' ? spare + (child->quote - text.start) : NULL;
        child->is_checked = true;
        unsigned types = plw_types_at(child->at);
        child->type = (uint8_t)(types & (PLW_TYPE_STRING | PLW_TYPE_NUMBER)
                                    ? plw_pass_scalar(reader, child->at, types).type
                                    : types);
    }
    bool holds = plw_steps_hold(reader, plan, &subject);
    reader->text = text;
    reader->guessed = guessed;
    plw_aim_map(reader);
    return holds;
}

/* `lists` is the plan's PLW_PLAN_LISTS, as a constant. */
PLW_INLINE char *decode_member(plw_reader *reader, const plw_plan *plan, bool lists, plw_key key,
                               char *out) {
    char *at = plw_pass_space(key.end);
    if (key.entry && !lists)
        return decode_entry(reader, key.entry, at, out);
    size_t index = reader->child_count - 1;
    if (!key.entry && !plan->element)
        return fail(reader, reader->children[index].quote, &plw_fault_closed);
    reader->children[index].at = at;
    reader->children[index].is_declared = key.entry != NULL;
    at = key.entry ? decode_entry(reader, key.entry, at, out) : decode_other(reader, plan, at, out);
    return reader->children[index].end = at;
}

PLW_INLINE char *end_object(plw_reader *reader, const plw_plan *plan, bool lists,
                            const plw_seen *seen, const char *start, char *at, char *out) {
    size_t first = seen->first_child;
    if (PLW_RARELY(*at != '}'))
        return refuse_end(reader, at, "expected ',' or '}'");
    if (!plw_seen_names_differ(reader, seen))
        return NULL;
    if (PLW_RARELY(seen->required != plan->required))
        return refuse_missing(reader, plan, seen, start);
    if (lists && (plan->flags & PLW_PLAN_COUNTED) &&
        !plw_read_check(reader, start,
                        plw_check_members(&plan->rules->count, reader->child_count - first)))
        return NULL;
    if (seen->bits && plan->element && !(plan->flags & PLW_PLAN_TYPED_OTHERS) &&
        !keep_others(reader, plan, first, out))
        return NULL;
    if (lists && (plan->flags & PLW_PLAN_STEPS) &&
        !take_steps(reader, plan, start, at + 1, first, seen->bits))
        return NULL;
    reader->child_count = first;
    reader->depth--;
    return at + 1;
}

PLW_INLINE char *decode_members(plw_reader *reader, const plw_plan *plan, bool lists, char *start,
                                char *out) {
    plw_seen seen;
    if (PLW_RARELY(*start != '{' || reader->depth >= reader->max_depth))
        return refuse_entry(reader, start, '{');
    reader->depth++;
    plw_start_seeing(reader, &seen);
    if (!lists)
        plw_start_marking(plan, &seen);
    char *at = plw_pass_space(start + 1);
    for (bool more = *at != '}'; more; more = plw_pass_comma(&at)) {
        plw_key key = plw_see_key(reader, plan, lists, &seen, at);
        if (PLW_RARELY(!key.end || !(at = decode_member(reader, plan, lists, key, out))))
            return NULL;
    }
    return end_object(reader, plan, lists, &seen, start, at, out);
}

PLW_NOINLINE static char *decode_listing(plw_reader *reader, const plw_plan *plan, char *at,
                                         char *out) {
    return decode_members(reader, plan, true, at, out);
}

PLW_NOINLINE static char *decode_marking(plw_reader *reader, const plw_plan *plan, char *at,
                                         char *out) {
    return decode_members(reader, plan, false, at, out);
}

char *plw_decode_object(plw_reader *reader, const plw_plan *plan, char *at, char *out) {
    return plan->flags & PLW_PLAN_LISTS ? decode_listing(reader, plan, at, out)
                                        : decode_marking(reader, plan, at, out);
}

/* Straight code has its own bits for the entries that it has seen. */
static char *decode_next_member(plw_reader *reader, const plw_plan *plan, uint64_t *bits,
                                char *quote, char *out) {
    plw_seen seen;
    plw_start_seeing(reader, &seen);
    plw_start_marking(plan, &seen);
    plw_key key = plw_see_key(reader, plan, false, &seen, quote);
    uint64_t bit = key.entry ? UINT64_C(1) << (key.entry - plan->entries) : 0;
    if (*bits & bit)
        plw_read_fail(reader, quote, PLW_ERR_SYNTAX, plw_reason_repeated);
    if (!key.end || (*bits & bit))
        return NULL;
    *bits |= bit;
    return decode_member(reader, plan, false, key, out);
}

bool plw_decode_next(plw_reader *reader, const plw_plan *plan, plw_object *object, char *at,
                     char *out, uint64_t required) {
    if (at == object->start ? *(at = plw_pass_space(at + 1)) != '}' : plw_pass_comma(&at))
        return (reader->at = decode_next_member(reader, plan, &object->seen, at, out)) != NULL;
    plw_seen seen;
    plw_start_seeing(reader, &seen);
    seen.first_child = object->first_child;
    for (size_t i = object->first_child; i < reader->child_count; i++)
        plw_see_hash(&seen, reader->children[i].hash);
    if ((object->seen & required) == required)
        seen.required = plan->required;
    for (size_t i = 0; seen.required != plan->required && i < plan->count; i++)
        seen.entries[i] = object->seen >> i & 1;
    reader->at = end_object(reader, plan, false, &seen, object->start, at, out);
    return false;
}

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
                               ? element->rules->read(reader, at, items + used)
                               : decode_child(reader, element, form, at, items + used));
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
        return refuse_entry(reader, start, '[');
    reader->depth++;
    char *at = plw_pass_space(start + 1);
    bool more = *at != ']';
    for (; more && count < prefix_count; more = plw_pass_comma(&at), count++) {
        if (PLW_RARELY(*at == ']'))
            return refuse_item(reader, at);
        if (!(at = list_item(reader, lists, at,
                             decode_entry(reader, &plan->entries[count], at, out))))
            return NULL;
    }
    if (more) {
        plw_list list;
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
        return refuse_end(reader, at, "expected ',' or ']'");
    if ((plan->flags & PLW_PLAN_COUNTED) &&
        !plw_read_check(reader, start, plw_check_items(&plan->rules->count, count)))
        return NULL;
    if (lists && (count > 1 || !(plan->flags & PLW_PLAN_ONLY_UNIQUE)) &&
        !take_steps(reader, plan, start, at + 1, first_child, 0))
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
