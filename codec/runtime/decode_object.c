/* Objects into structs. */
#include "decode_container.h"

#include "allocate.h"

PLW_NOINLINE static char *fail(plw_reader *reader, const char *at, const plw_fault *fault) {
    plw_read_check(reader, at, fault);
    return NULL;
}

static bool was_seen(const plw_reader *reader, const plw_plan *plan, const plw_seen *seen,
                     size_t index) {
    if (!(plan->flags & PLW_PLAN_LISTS))
        /* NOLINTNEXTLINE(*UndefReturn): each entry is marked if one of them is missing. */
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
    return plw_decode_child(reader, plan->element, plw_direct_form(plan->element), at,
                            added + sizeof name);
}

/* The value of the reader's last child. */
PLW_INLINE char *decode_other(plw_reader *reader, const plw_plan *plan, char *at, char *out) {
    if (plan->flags & (PLW_PLAN_NAME_RULES | PLW_PLAN_TYPED_OTHERS))
        return decode_described_other(reader, plan, at, out);
    return plw_decode_free(reader, at);
}

/* `lists` is the plan's PLW_PLAN_LISTS, as a constant. */
PLW_INLINE char *decode_member(plw_reader *reader, const plw_plan *plan, bool lists, plw_key key,
                               char *out) {
    char *at = plw_pass_space(key.end);
    if (key.entry && !lists)
        return plw_decode_entry(reader, key.entry, at, out);
    size_t index = reader->child_count - 1;
    if (!key.entry && !plan->element)
        return fail(reader, reader->children[index].quote, &plw_fault_closed);
    reader->children[index].at = at;
    reader->children[index].is_declared = key.entry != NULL;
    at = key.entry ? plw_decode_entry(reader, key.entry, at, out)
                   : decode_other(reader, plan, at, out);
    return reader->children[index].end = at;
}

PLW_INLINE char *end_object(plw_reader *reader, const plw_plan *plan, bool lists,
                            const plw_seen *seen, const char *start, char *at, char *out) {
    size_t first = seen->first_child;
    if (PLW_RARELY(*at != '}'))
        return plw_refuse_closing(reader, at, "expected ',' or '}'");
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
        !plw_take_decoded_steps(reader, plan, start, at + 1, first, seen->bits))
        return NULL;
    reader->child_count = first;
    reader->depth--;
    return at + 1;
}

PLW_INLINE char *decode_members(plw_reader *reader, const plw_plan *plan, bool lists, char *start,
                                char *out) {
    plw_seen seen;
    if (PLW_RARELY(*start != '{' || reader->depth >= reader->max_depth))
        return plw_refuse_opening(reader, start, '{');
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
