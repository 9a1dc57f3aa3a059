/* Objects and arrays into structs. */
#include "decoding.h"

#include "allocate.h"

/* `form` is that of an entry. The text's own byte is asked first, since that is known sooner. */
PLW_INLINE char *decode_child(plw_reader *reader, const plw_plan *plan, unsigned form, char *at,
                              char *out) {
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
    /* A required one has no `has_`, and a store is cheaper than a branch. */
    bool ignored;
    *(entry->flags & PLW_ENTRY_REQUIRED ? &ignored : (bool *)owner + entry->presence) = true;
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
    if (index < plw_marked_entries(plan))
        return seen->entries[index / 64] >> index % 64 & 1;
    for (size_t i = seen->first_child; i < reader->child_count; i++)
        if (plw_same_name(reader->children[i].name, plw_name_of(&plan->entries[index])))
            return true;
    return false;
}

PLW_NOINLINE static char *refuse_missing(plw_reader *reader, const plw_plan *plan, plw_seen seen,
                                         const char *start) {
    const plw_entry *entry = plan->entries;
    while (!(entry->flags & PLW_ENTRY_REQUIRED) ||
           was_seen(reader, plan, &seen, (size_t)(entry - plan->entries)))
        entry++;
    plw_read_fail(reader, start, PLW_ERR_MISSING, entry->name + entry->size + 1);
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

static char *decode_typed_other(plw_reader *reader, const plw_plan *plan, plw_str name, char *at,
                                char *out) {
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

PLW_INLINE char *decode_other(plw_reader *reader, const plw_plan *plan, plw_str name, char *at,
                              char *out) {
    plw_ruling ruling = {0};
    if ((plan->flags & PLW_PLAN_NAME_RULES) && reader->guards == 0 &&
        !plw_check_by_name(reader, plan, name, at, &ruling))
        return NULL;
    if (plan->flags & PLW_PLAN_TYPED_OTHERS)
        return decode_typed_other(reader, plan, name, at, out);
    return ruling.end ? ruling.end : plw_decode_raw(reader, &plw_plan_any, at);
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
    return holds;
}

/* What is known of an object so far. */
typedef struct progress {
    plw_seen seen;
    size_t required;
    size_t count;
} progress;

PLW_INLINE char *decode_member(plw_reader *reader, const plw_plan *plan, progress *done,
                               char *quote, char *out) {
    plw_str name;
    char *at = plw_pass_name(reader, quote, &name);
    if (!at)
        return NULL;
    uint64_t hash = plw_hash_of(name);
    const plw_entry *entry = plw_find_hashed(plan, name, hash);
    done->count++;
    if (entry && !PLW_RARELY((size_t)(entry - plan->entries) >= plw_marked_entries(plan))) {
        done->required += entry->flags & PLW_ENTRY_REQUIRED;
        return plw_see_entry(reader, &done->seen, (size_t)(entry - plan->entries), quote)
                   ? decode_entry(reader, entry, at, out)
                   : NULL;
    }
    size_t index = reader->child_count;
    if (!entry && !plan->element)
        return fail(reader, quote, &plw_fault_closed);
    if (!plw_see_other(reader, &done->seen, name, hash, quote))
        return NULL;
    done->required += entry && (entry->flags & PLW_ENTRY_REQUIRED);
    char *end =
        entry ? decode_entry(reader, entry, at, out) : decode_other(reader, plan, name, at, out);
    reader->children[index].at = at;
    reader->children[index].end = end;
    reader->children[index].is_declared = entry != NULL;
    return end;
}

PLW_INLINE char *end_object(plw_reader *reader, const plw_plan *plan, const progress *done,
                            const char *start, char *at, char *out) {
    size_t first = done->seen.first_child;
    if (PLW_RARELY(*at != '}'))
        return refuse_end(reader, at, "expected ',' or '}'");
    if (done->seen.shared && !plw_names_differ(reader, first))
        return NULL;
    if (PLW_RARELY(done->required != plan->required))
        return refuse_missing(reader, plan, done->seen, start);
    if ((plan->flags & PLW_PLAN_COUNTED) &&
        !plw_read_check(reader, start, plw_check_members(&plan->rules->count, done->count)))
        return NULL;
    if (reader->child_count > first && plan->element && !(plan->flags & PLW_PLAN_TYPED_OTHERS) &&
        !keep_others(reader, plan, first, out))
        return NULL;
    if ((plan->flags & PLW_PLAN_STEPS) &&
        !take_steps(reader, plan, start, at + 1, first, done->seen.bits))
        return NULL;
    reader->child_count = first;
    reader->depth--;
    return at + 1;
}

char *plw_decode_object(plw_reader *reader, const plw_plan *plan, char *at, char *out) {
    progress done = {.seen.first_child = reader->child_count};
    const char *start = at;
    if (PLW_RARELY(*at != '{' || reader->depth >= reader->max_depth))
        return refuse_entry(reader, at, '{');
    reader->depth++;
    at = plw_pass_space(at + 1);
    for (bool more = *at != '}'; more; more = plw_pass_comma(&at))
        if (!(at = decode_member(reader, plan, &done, at, out)))
            return NULL;
    return end_object(reader, plan, &done, start, at, out);
}

bool plw_decode_next(plw_reader *reader, const plw_plan *plan, plw_object *object, char *at,
                     char *out, uint64_t required) {
    progress done = {.seen = {.entries = {object->seen}, .first_child = object->first_child}};
    if (at == object->start ? *(at = plw_pass_space(at + 1)) != '}' : plw_pass_comma(&at)) {
        at = decode_member(reader, plan, &done, at, out);
        object->seen = done.seen.entries[0];
        return (reader->at = at) != NULL;
    }
    done.seen.shared = reader->child_count - object->first_child > 1;
    done.required = (object->seen & required) == required ? plan->required : 0;
    reader->at = end_object(reader, plan, &done, object->start, at, out);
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
PLW_INLINE char *list_item(plw_reader *reader, const plw_plan *plan, char *at, char *end) {
    if (!(plan->flags & PLW_PLAN_STEPS) || !end)
        return end;
    plw_child *child = plw_push_child(reader);
    if (!child)
        return NULL;
    child->at = at;
    return child->end = end;
}

char *plw_decode_array(plw_reader *reader, const plw_plan *plan, char *at, char *out) {
    const plw_plan *element = plan->element;
    const char *start = at;
    size_t first_child = reader->child_count;
    size_t count = 0;
    if (PLW_RARELY(*at != '[' || reader->depth >= reader->max_depth))
        return refuse_entry(reader, at, '[');
    reader->depth++;
    at = plw_pass_space(at + 1);
    bool more = *at != ']';
    for (; more && count < plan->count; more = plw_pass_comma(&at), count++) {
        if (PLW_RARELY(*at == ']'))
            return refuse_item(reader, at);
        if (!(at = list_item(reader, plan, at,
                             decode_entry(reader, &plan->entries[count], at, out))))
            return NULL;
    }
    if (more) {
        if (!element)
            return refuse_item(reader, at);
        unsigned form = plw_direct_form(element);
        size_t size = element->size;
        plw_list list = {0};
        for (; more; more = plw_pass_comma(&at), list.count++) {
            if (PLW_RARELY(*at == ']'))
                return refuse_item(reader, at);
            if (!(list.items = plw_read_append(reader, list.items, list.count, size)))
                return NULL;
            char *item = list.items + list.count * size;
            char *end = element->flags & PLW_PLAN_HAS_CODE
                            ? element->rules->read(reader, at, item)
                            : decode_child(reader, element, form, at, item);
            if (!(at = list_item(reader, plan, at, end)))
                return NULL;
        }
        plw_set_list(plan, out, list);
        count += list.count;
    }
    if (PLW_RARELY(*at != ']'))
        return refuse_end(reader, at, "expected ',' or ']'");
    if ((plan->flags & PLW_PLAN_COUNTED) &&
        !plw_read_check(reader, start, plw_check_items(&plan->rules->count, count)))
        return NULL;
    if ((plan->flags & PLW_PLAN_STEPS) && !take_steps(reader, plan, start, at + 1, first_child, 0))
        return NULL;
    reader->child_count = first_child;
    reader->depth--;
    return at + 1;
}
