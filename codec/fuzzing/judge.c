/* The general validator's verdict on a text. It uses no generated reader. */
#include "plugwire/internal/fuzzing.h"
#include "plugwire/internal/number.h"

const plw_fuzz_type *plw_fuzz_type_named(const plw_fuzz_codec *codec, plw_str name) {
    for (size_t i = 0; i < codec->type_count; i++)
        if (plw_str_equal(codec->types[i].name, name))
            return &codec->types[i];
    return NULL;
}

static const plw_value *step_into(const plw_value *parent, plw_str step) {
    if (!parent || parent->kind != PLW_ARRAY)
        return plw_value_member(parent, step);
    for (size_t i = 0; i < parent->count; i++) {
        char digits[PLW_NUMBER_BUFFER];
        if (plw_str_equal(plw_number_from_uint(digits, i), step))
            return &parent->items[i];
    }
    return NULL;
}

static const plw_value *tag_of(const plw_fuzz_codec *codec, const plw_value *value) {
    if (codec->tag_type_count == 0) {
        for (size_t i = 0; i < codec->tag_count; i++)
            value = step_into(value, codec->tag[i]);
        return value;
    }
    const plw_value *type = plw_value_member(value, PLW_STR("type"));
    for (size_t i = 0; type && type->kind == PLW_STRING && i < codec->tag_type_count; i++)
        if (plw_str_equal(type->text, codec->tag_types[i]))
            return plw_value_member(value, codec->tag[i]);
    return NULL;
}

const plw_schema *plw_fuzz_schema_for(const plw_fuzz_codec *codec, const plw_fuzz_type *type,
                                      const plw_value *value) {
    static const plw_schema anything;
    static const plw_schema nothing = {.refused_types = PLW_TYPE_ANY};
    if (type->kind != PLW_FUZZ_ROLE)
        return type->schema;
    const plw_value *tag = tag_of(codec, value);
    bool is_named = tag && tag->kind == PLW_STRING;
    const plw_fuzz_type *named = is_named ? plw_fuzz_type_named(codec, tag->text) : NULL;
    if (named && named->kind == PLW_FUZZ_MESSAGE)
        return named->senders & type->senders ? named->schema : &nothing;
    if (!is_named && type->schema)
        return type->schema;
    return tag && !(codec->rejects_unknown_from & type->senders) ? &anything : &nothing;
}

static void note_numbers(plw_fuzz_judgement *judged, const plw_value *value) {
    for (size_t i = 0; i < value->count; i++)
        note_numbers(judged, &value->items[i]);
    if (value->kind != PLW_NUMBER)
        return;
    judged->has_fractions |= !plw_number_is_integer(value->text);
    judged->needs_exact_numbers |=
        !plw_number_survives_double(value->text) ||
        plw_number_compare(value->text, PLW_STR("9007199254740991")) > 0 ||
        plw_number_compare(value->text, PLW_STR("-9007199254740991")) < 0;
}

static bool note_fault(void *user, const plw_violation *violation) {
    plw_fuzz_judgement *judged = user;
    judged->fault = violation->fault->keyword;
    judged->is_past_limit |=
        violation->fault->code == PLW_ERR_LIMIT || violation->fault->code == PLW_ERR_MEMORY;
    return false;
}

plw_fuzz_judgement plw_fuzz_judge(const plw_fuzz_codec *codec, const plw_fuzz_type *type,
                                  plw_str json, plw_arena *arena) {
    plw_fuzz_judgement judged = {0};
    plw_error err;
    if (plw_value_decode(&judged.value, json, arena, &err) != PLW_OK)
        return (plw_fuzz_judgement){
            .syntax = err, .fault = "syntax", .is_past_limit = err.code != PLW_ERR_SYNTAX};
    plw_validate(plw_fuzz_schema_for(codec, type, &judged.value), &judged.value, note_fault,
                 &judged);
    note_numbers(&judged, &judged.value);
    return judged;
}
