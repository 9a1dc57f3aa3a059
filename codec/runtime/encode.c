/* Running a plan to write its C type as JSON. */
#include "plugwire/internal/writer.h"

#include "names.h"
#include "storing.h"

static bool write_form(plw_writer *writer, const plw_plan *plan, const char *in);

/* Only the outermost guard is checked, since it covers all that is inside. */
PLW_NOINLINE static bool write_guarded(plw_writer *writer, const plw_plan *plan, const char *in) {
    size_t start = (size_t)(writer->at - writer->text);
    writer->guards++;
    PLW_TRY(write_form(writer, plan, in));
    return --writer->guards > 0 || plw_write_read_back(writer, start, plan);
}

PLW_INLINE bool write_any(plw_writer *writer, const plw_plan *plan, const void *in) {
    if (plan->flags & PLW_PLAN_HAS_CODE)
        return plan->rules->write(writer, in);
    bool is_guarded =
        (plan->flags & PLW_PLAN_GUARDED) && plan->rules->guard && plan->form != PLW_FORM_RAW;
    return is_guarded ? write_guarded(writer, plan, in) : write_form(writer, plan, in);
}

bool plw_write_value(plw_writer *writer, const plw_plan *plan, const void *in) {
    return write_any(writer, plan, in);
}

PLW_INLINE bool write_child(plw_writer *writer, const plw_plan *plan, unsigned form,
                            const char *in) {
    return form == PLW_FORM_STRING ? plw_write_str(writer, *(const plw_str *)in, NULL)
                                   : write_any(writer, plan, in);
}

PLW_INLINE bool write_entry(plw_writer *writer, const plw_entry *entry, const char *owner) {
    const char *place = plw_place_of(entry, owner);
    return plw_write_needs(writer, place) && write_child(writer, entry->plan, entry->form, place);
}

/* `lead` is the comma or the brace before a name, or 0 before a value. */
PLW_INLINE bool write_plain(plw_writer *writer, const plw_entry *entry, char lead) {
    size_t size = entry->size + (lead ? sizeof ",\"\":" : sizeof "\"\"") - 1;
    if (PLW_RARELY(size > (size_t)(writer->limit - writer->at)))
        PLW_TRY(plw_write_enlarge(writer, size));
    char *at = writer->at;
    size_t last = entry->size > 8 ? entry->size - 8 : 0;
    writer->at += size;
    if (lead)
        *at++ = lead;
    *at++ = '"';
    if (PLW_RARELY(entry->size > PLW_SHORT_NAME))
        memcpy(at, entry->name, entry->size);
    memcpy(at, entry->name, 8);
    memcpy(at + last / 2, entry->name + last / 2, 8);
    memcpy(at + last, entry->name + last, 8);
    at[entry->size] = '"';
    at[entry->size + 1] = ':';
    return true;
}

static bool write_listed(plw_writer *writer, const plw_plan *plan, size_t index) {
    if (index >= plan->count)
        return plw_write_fail(writer, plw_fault_enum.code, plw_fault_enum.reason);
    const plw_entry *value = &plan->entries[index];
    if (index < plan->named)
        return value->flags & PLW_ENTRY_PLAIN ? write_plain(writer, value, 0)
                                              : plw_write_string(writer, plw_name_of(value), NULL);
    /* A container is read back, since it counts against the limit of depth. */
    return value->name[0] == '[' || value->name[0] == '{'
               ? plw_write_raw(writer, plw_name_of(value), NULL)
               : plw_write_text(writer, plw_name_of(value));
}

static size_t count_present(const plw_plan *plan, const char *in) {
    size_t count = plan->element ? plw_list_of(plan, in).count : 0;
    for (size_t i = 0; i < plan->count; i++)
        count += plw_is_present(&plan->entries[i], in);
    return count;
}

static const plw_count_rule *count_rule_of(const plw_plan *plan) {
    return plan->flags & PLW_PLAN_COUNTED ? &plan->rules->count : NULL;
}

static bool write_array(plw_writer *writer, const plw_plan *plan, const char *in) {
    size_t count = count_present(plan, in);
    for (size_t i = 0; i < plan->count && i < count; i++)
        if (!plw_is_present(&plan->entries[i], in))
            return plw_write_fail(writer, PLW_ERR_MISSING, "an item follows one that is absent");
    PLW_TRY(plw_write_array(writer, count, count_rule_of(plan)));
    for (size_t i = 0; i < plan->count && i < count; i++)
        PLW_TRY(plw_write_item(writer) && write_entry(writer, &plan->entries[i], in));
    if (count > plan->count) {
        plw_list list = plw_list_of(plan, in);
        unsigned form = plw_direct_form(plan->element);
        PLW_TRY(plw_write_needs(writer, list.items));
        for (size_t i = 0; i < list.count; i++)
            PLW_TRY(plw_write_item(writer) &&
                    write_child(writer, plan->element, form, list.items + i * plan->element->size));
    }
    return plw_write_array_end(writer);
}

bool plw_write_others(plw_writer *writer, const plw_plan *plan, const void *in) {
    plw_list list = plw_list_of(plan, in);
    size_t size = plw_other_size(plan);
    if (!(plan->flags & PLW_PLAN_TYPED_OTHERS))
        return plw_write_extra(writer, plan, (plw_members){(plw_member *)list.items, list.count});
    PLW_TRY(plw_write_check_names(writer, plan, list.items, list.count, size));
    for (size_t i = 0; i < list.count; i++) {
        const char *member = list.items + i * size;
        PLW_TRY(plw_write_name(writer, *(const plw_str *)member) &&
                plw_write_value(writer, plan->element, member + sizeof(plw_str)));
    }
    return true;
}

static bool write_object(plw_writer *writer, const plw_plan *plan, const char *in) {
    PLW_TRY(plan->flags & PLW_PLAN_COUNTED
                ? plw_write_object(writer, count_present(plan, in), count_rule_of(plan))
                : plw_write_open(writer, PLW_STR("{")));
    char lead = '{';
    for (size_t i = 0; i < plan->count; i++) {
        const plw_entry *entry = &plan->entries[i];
        if (!plw_is_present(entry, in))
            continue;
        if (entry->flags & PLW_ENTRY_PLAIN) {
            writer->at -= lead == '{';
            PLW_TRY(write_plain(writer, entry, lead));
        } else {
            PLW_TRY(plw_write_name(writer, plw_name_of(entry)));
        }
        PLW_TRY(write_entry(writer, entry, in));
        lead = ',';
    }
    PLW_TRY(!plan->element || plw_list_of(plan, in).count == 0 ||
            plw_write_others(writer, plan, in));
    return plw_write_object_end(writer);
}

/* A message's schema need not pin its tag, and raw text can hold any, so the tag is read back. */
bool plw_write_union(plw_writer *writer, const plw_plan *plan, const void *in) {
    size_t index = plw_index_of(plan, in);
    if (index >= plan->count)
        return plw_write_fail(writer, PLW_ERR_VALUE, "the union's kind is not valid");
    const plw_entry *branch = &plan->entries[index];
    PLW_TRY(write_entry(writer, branch, in));
    if (plan->form != PLW_FORM_MESSAGES || (branch->flags & PLW_ENTRY_PINNED))
        return true;
    return plw_message_branch(plan, plw_write_tag_written(writer, plan->rules->tag)) == branch ||
           plw_write_fail(writer, PLW_ERR_VALUE, "the message's name does not fit its kind");
}

static bool write_form(plw_writer *writer, const plw_plan *plan, const char *in) {
    const plw_rules *rules = plan->rules;
    switch (plan->form) {
    case PLW_FORM_RAW:
        return plw_write_raw(writer, *(const plw_raw *)in, plan);
    case PLW_FORM_BOOL:
        return plw_write_bool(writer, *(const bool *)in);
    case PLW_FORM_INT:
        return plw_write_int(writer, *(const int64_t *)in, rules ? rules->bounds : NULL);
    case PLW_FORM_UINT:
        return plw_write_uint(writer, *(const uint64_t *)in, rules ? rules->bounds : NULL);
    case PLW_FORM_DOUBLE:
        return plw_write_double(writer, *(const double *)in, rules ? rules->bounds : NULL);
    case PLW_FORM_STRING:
        return plw_write_str(writer, *(const plw_str *)in, rules ? rules->string : NULL);
    case PLW_FORM_CONST:
        return write_listed(writer, plan, 0);
    case PLW_FORM_ENUM:
        return write_listed(writer, plan, plw_index_of(plan, in));
    case PLW_FORM_ARRAY:
        return write_array(writer, plan, in);
    case PLW_FORM_OBJECT:
        return write_object(writer, plan, in);
    default:
        return plw_write_union(writer, plan, in);
    }
}

plw_status plw_plan_encode(plw_str *json, const void *in, plw_arena *arena, plw_error *err,
                           const plw_plan *plan) {
    plw_writer writer;
    plw_write_begin(&writer, arena);
    if (plw_write_needs(&writer, in))
        write_any(&writer, plan, in);
    return plw_write_finish(&writer, json, err);
}
