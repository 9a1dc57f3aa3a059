/* The decoder's two passes, and the values that are not containers. */
#include "decoding.h"

#include "allocate.h"

char *plw_decode_refuse(plw_reader *reader, char *at, plw_status code, const char *reason) {
    reader->at = at;
    plw_read_refuse(reader, code, reason);
    return NULL;
}

char *plw_decode_raw(plw_reader *reader, const plw_plan *plan, char *at) {
    plw_raw ignored;
    if (PLW_RARELY(reader->is_explaining)) {
        reader->at = at;
        return plw_read_raw(reader, &ignored) ? reader->at : NULL;
    }
    char *end = plw_check_child(reader, plan, plan->free, at);
    reader->is_in_doubt |= !end;
    return end;
}

PLW_NOINLINE char *plw_decode_raw_to(plw_reader *reader, const plw_plan *plan, char *at,
                                     plw_raw *out) {
    char *end = plw_decode_raw(reader, plan, at);
    *out = (plw_raw){at, end ? (size_t)(end - at) : 0};
    return end;
}

PLW_NOINLINE static char *refuse_unlisted(plw_reader *reader, const plw_plan *plan, char *at) {
    if (plan->form == PLW_FORM_CONST)
        return plw_decode_refuse(reader, at, plw_fault_const.code, plw_fault_const.reason);
    return *at == '"' ? plw_decode_refuse(reader, at, plw_fault_enum.code, plw_fault_enum.reason)
                      : plw_decode_refuse(reader, at, PLW_ERR_TYPE, "expected a string");
}

PLW_NOINLINE static char *decode_listed(plw_reader *reader, const plw_plan *plan, char *at,
                                        char *out) {
    unsigned types = plw_types_at(at);
    plw_token token = types & PLW_TYPE_CONTAINER
                          ? (plw_token){plw_decode_raw(reader, &plw_plan_any, at), types}
                          : plw_pass_scalar(reader, at, types);
    const plw_entry *found =
        token.type == PLW_TYPE_STRING
            ? plw_find_name(plan, (plw_str){at + 1, (size_t)(token.end - at) - 2})
        : token.end ? plw_find_value(reader, plan, at, token)
                    : NULL;
    if (!found)
        return refuse_unlisted(reader, plan, at);
    if (plan->form == PLW_FORM_ENUM)
        plw_set_index(plan, out, found);
    return token.end;
}

PLW_NOINLINE static char *decode_string(plw_reader *reader, const plw_rules *rules, char *at,
                                        plw_str *out) {
    return *at == '"' ? plw_take_string(reader, at, out, rules ? rules->string : NULL)
                      : plw_decode_refuse(reader, at, PLW_ERR_TYPE, "expected a string");
}

PLW_NOINLINE static char *decode_bool_or_double(plw_reader *reader, const plw_plan *plan,
                                                char *out) {
    const plw_bounds *bounds = plan->rules ? plan->rules->bounds : NULL;
    bool is_read = plan->form == PLW_FORM_BOOL ? plw_read_bool(reader, (bool *)out)
                                               : plw_read_double(reader, (double *)out, bounds);
    return is_read ? reader->at : NULL;
}

/* Each case is a jump, so that none pays for the registers of another. */
PLW_INLINE char *decode_form(plw_reader *reader, const plw_plan *plan, char *at, char *out) {
    const plw_rules *rules = plan->rules;
    reader->at = at;
    switch (plan->form) {
    case PLW_FORM_RAW:
        return plw_decode_raw_to(reader, plan->element ? plan->element : plan, at, (plw_raw *)out);
    case PLW_FORM_BOOL:
    case PLW_FORM_DOUBLE:
        return decode_bool_or_double(reader, plan, out);
    case PLW_FORM_INT:
        return plw_take_int(reader, at, (int64_t *)out, rules ? rules->bounds : NULL);
    case PLW_FORM_UINT:
        return plw_take_uint(reader, at, (uint64_t *)out, rules ? rules->bounds : NULL);
    case PLW_FORM_STRING:
        return decode_string(reader, rules, at, (plw_str *)out);
    case PLW_FORM_CONST:
    case PLW_FORM_ENUM:
        return decode_listed(reader, plan, at, out);
    case PLW_FORM_ARRAY:
        return plw_decode_array(reader, plan, at, out);
    case PLW_FORM_OBJECT:
        return plw_decode_object(reader, plan, at, out);
    default:
        return plw_decode_union(reader, plan, at, out);
    }
}

PLW_NOINLINE static char *decode_unguarded(plw_reader *reader, const plw_plan *plan, char *at,
                                           char *out) {
    return decode_form(reader, plan, at, out);
}

static char *decode_explaining(plw_reader *reader, const plw_plan *plan, char *at, char *out) {
    const plw_entry *branch = NULL;
    if (!plw_check_or_explain(reader, plan, at, &branch))
        return branch ? plw_decode_branch(reader, plan, branch, at, out) : NULL;
    reader->guards++;
    at = decode_unguarded(reader, plan, at, out);
    reader->guards--;
    return at;
}

/* A guarded scalar has its whole schema as its one step. */
static bool steps_hold(plw_reader *reader, const plw_plan *plan, char *at) {
    const plw_step *first = plan->rules->steps;
    plw_subject subject;
    if (plan->form < PLW_FORM_ARRAY && plan->rules->step_count == 1 && first->test == PLW_TEST_ALSO)
        return plw_check_value(reader, first->plan, at) != NULL;
    PLW_TRY(plw_survey(reader, &subject, at) && plw_steps_hold(reader, plan, &subject));
    plw_survey_end(reader, &subject);
    return true;
}

/* Objects and arrays take their steps afterwards, on the children that they have listed. */
PLW_NOINLINE static char *decode_guarded(plw_reader *reader, const plw_plan *plan, char *at,
                                         char *out) {
    reader->is_in_doubt = true;
    if (reader->is_explaining && reader->guards == 0)
        return decode_explaining(reader, plan, at, out);
    if (plan->form == PLW_FORM_ARRAY)
        return plw_decode_array(reader, plan, at, out);
    if (plan->form == PLW_FORM_OBJECT)
        return plw_decode_object(reader, plan, at, out);
    bool has_steps = (plan->flags & PLW_PLAN_STEPS) && reader->guards == 0;
    return !has_steps || steps_hold(reader, plan, at) ? decode_unguarded(reader, plan, at, out)
                                                      : NULL;
}

char *plw_decode_value(plw_reader *reader, const plw_plan *plan, char *at, char *out) {
    if (plan->flags & PLW_PLAN_HAS_CODE)
        return plan->rules->read(reader, at, out);
    return plan->flags & PLW_PLAN_GUARDED ? decode_guarded(reader, plan, at, out)
                                          : decode_form(reader, plan, at, out);
}

/* Whether the value that was read up to `end` is all there is. */
static bool ends_well(plw_reader *reader, char *end) {
    PLW_TRY(end && reader->code == PLW_OK);
    reader->at = end;
    return plw_read_end(reader);
}

PLW_NOINLINE static plw_status finish(plw_reader *reader, char *end, void *out, plw_error *err,
                                      const plw_plan *plan) {
    plw_str json = {reader->text.original, (size_t)(reader->text.end - reader->text.start)};
    if (ends_well(reader, end))
        return PLW_OK;
    if (reader->is_in_doubt && reader->code != PLW_ERR_MEMORY) {
        plw_arena_release(reader->arena, reader->text.start);
        memset(out, 0, plan->size);
        if (plw_read_begin(reader, json, reader->arena)) {
            reader->is_explaining = true;
            end = plw_decode_value(reader, plan, plw_pass_layout(reader->at), out);
            /* Only its limit makes a plan fail without a reason. */
            if (!ends_well(reader, end))
                plw_read_check(reader, reader->text.start, &plw_fault_too_nested);
        }
    }
    return plw_read_finish(reader, json, out, plan->size, err);
}

plw_status plw_plan_decode(void *out, plw_str json, plw_arena *arena, plw_error *err,
                           const plw_plan *plan) {
    plw_reader reader;
    plw_zero(out, plan->size);
    if (PLW_RARELY(!plw_read_begin(&reader, json, arena)))
        return plw_read_finish(&reader, json, out, plan->size, err);
    char *at = plw_pass_space(reader.at);
    char *end = plan->flags & PLW_PLAN_HAS_CODE ? plan->rules->read(&reader, at, out)
                                                : plw_decode_value(&reader, plan, at, out);
    return PLW_RARELY(end != reader.text.end || reader.code != PLW_OK)
               ? finish(&reader, end, out, err, plan)
               : PLW_OK;
}
