#include "diff/behaviour/values.h"

#include "diff/meaning/meaning.h"

#include <stdlib.h>

const formula *formula_at(plw_str pointer, const formula *inner) {
    if (pointer.size == 0)
        return inner;
    plw_str name = take_pointer_step(&pointer);
    size_t index = strtoul(printable(name), NULL, 10);
    bool is_index = index < UINT32_MAX && is_word(name, format("%zu", index));
    inner = formula_at(pointer, inner);
    return f_or(is_index ? f_item(index, inner) : f_false(), f_member(name, inner));
}

static const formula *f_flag(bool value) {
    static const plw_value flags[] = {{.kind = PLW_BOOLEAN},
                                      {.kind = PLW_BOOLEAN, .boolean = true}};
    return f_equals(&flags[value]);
}

const formula *granting(const plw_value *need) {
    plw_str pointer;
    split_place(need->text, &pointer);
    return formula_at(pointer, f_not(f_or(f_kind(PLW_NULL), f_flag(false))));
}

const formula *using_need(const plw_value *need) {
    return formula_at(member_behind(need), f_true());
}

static const formula *saying(const char *name, plw_str text) {
    return f_member(plw_str_from(name), f_equals(name_value(text)));
}

static const formula *lacking(const char *name) {
    return f_not(f_has(plw_str_from(name)));
}

static bool has_own_failures(const source *input) {
    return has_envelope(input, "jsonrpc") || has_envelope(input, "dap");
}

static const formula *jsonrpc_form(const step *taken) {
    const formula *version = saying("jsonrpc", PLW_STR("2.0"));
    if (taken->name.data)
        return f_and(version, saying("method", taken->name));
    static const plw_value code = {.kind = PLW_NUMBER, .text = {"1", 1}};
    const formula *error =
        f_and(f_member(PLW_STR("code"), f_equals(&code)), saying("message", PLW_STR("failed")));
    return f_and(f_and(version, lacking("method")),
                 taken->fails ? f_and(f_member(PLW_STR("error"), error), lacking("result"))
                              : f_and(f_has(PLW_STR("result")), lacking("error")));
}

static const formula *dap_form(const step *taken) {
    if (!taken->name.data)
        return f_and(f_and(saying("type", PLW_STR("response")),
                           saying("command", taken->request[taken->sender]->name)),
                     f_member(PLW_STR("success"), f_flag(!taken->fails)));
    return taken->message[taken->sender]->reply
               ? f_and(saying("type", PLW_STR("request")), saying("command", taken->name))
               : f_and(saying("type", PLW_STR("event")), saying("event", taken->name));
}

static const formula *form_of(const source *input, const step *taken) {
    plw_str tag = input->protocol.tag.text;
    if (has_envelope(input, "jsonrpc"))
        return jsonrpc_form(taken);
    if (has_envelope(input, "dap"))
        return dap_form(taken);
    bool is_array = has_envelope(input, "socketio");
    const formula *whole = is_array ? f_kind(PLW_ARRAY) : f_true();
    if (taken->name.data)
        return f_and(whole, formula_at(tag, f_equals(name_value(taken->name))));
    return is_array ? whole : f_not(formula_at(tag, f_kind(PLW_STRING)));
}

/* That `failures` has the answer. */
static const formula *failing(const source *input, const step *taken) {
    const plw_value *failures = member(input->protocol.members, "failures");
    const formula *any = f_false();
    for (size_t i = 0; failures && i < failures->count; i++) {
        const plw_value *places = &failures->items[i];
        const formula *all = places->kind == PLW_OBJECT ? f_true() : f_false();
        for (size_t k = 0; k < places->count; k++)
            all = f_and(all, formula_at(places->items[k].name, f_equals(&places->items[k])));
        any = f_or(any, all);
    }
    return taken->name.data && is_listed_failure(input, taken->name) ? f_true() : any;
}

const plw_schema *schema_of_step(const meeting *pair, role side, const step *taken) {
    if (taken->name.data)
        return taken->message[side] ? taken->message[side]->schema : NULL;
    return taken->fails && has_own_failures(pair->side[side]) ? NULL
                                                              : taken->request[side]->reply->schema;
}

const formula *formula_of(const meeting *pair, const step *taken) {
    const formula *all = f_true();
    for (role side = 0; side < ROLE_COUNT; side++) {
        const source *input = pair->side[side];
        const plw_schema *schema = schema_of_step(pair, side, taken);
        all = f_and(all, form_of(input, taken));
        if (schema)
            all = f_and(all, meaning_of(schema));
        if (schema && taken->outcome.data)
            all = f_and(all, taken->fails ? failing(input, taken) : f_not(failing(input, taken)));
    }
    return all;
}
