#include "load/dialect.h"

#include <string.h>

#define SINCE(first) DRAFT_##first, DRAFT_2020
#define ALWAYS SINCE(4)

const keyword keywords[] = {
    {"$schema", ALWAYS, VOCABULARY_CORE, FORM_STRING},
    {"id", DRAFT_4, DRAFT_4, VOCABULARY_CORE, FORM_STRING},
    {"$id", DRAFT_6, DRAFT_7, VOCABULARY_CORE, FORM_STRING},
    {"$id", SINCE(2019), VOCABULARY_CORE, FORM_ID},
    {"$ref", ALWAYS, VOCABULARY_CORE, FORM_STRING},
    {"$anchor", SINCE(2019), VOCABULARY_CORE, FORM_ANCHOR},
    {"$recursiveRef", DRAFT_2019, DRAFT_2019, VOCABULARY_CORE, FORM_STRING},
    {"$recursiveAnchor", DRAFT_2019, DRAFT_2019, VOCABULARY_CORE, FORM_FLAG},
    {"$dynamicRef", SINCE(2020), VOCABULARY_CORE, FORM_STRING},
    {"$dynamicAnchor", SINCE(2020), VOCABULARY_CORE, FORM_ANCHOR},
    {"$vocabulary", SINCE(2019), VOCABULARY_CORE, FORM_NAMED_FLAGS},
    {"$comment", SINCE(7), VOCABULARY_CORE, FORM_STRING},
    {"$defs", SINCE(2019), VOCABULARY_CORE, FORM_NAMED_SCHEMAS},
    {"definitions", ALWAYS, VOCABULARY_LEGACY, FORM_NAMED_SCHEMAS},
    {"dependencies", ALWAYS, VOCABULARY_LEGACY, FORM_DEPENDENCIES},

    {"allOf", ALWAYS, VOCABULARY_APPLICATOR, FORM_SCHEMAS},
    {"anyOf", ALWAYS, VOCABULARY_APPLICATOR, FORM_SCHEMAS},
    {"oneOf", ALWAYS, VOCABULARY_APPLICATOR, FORM_SCHEMAS},
    {"not", ALWAYS, VOCABULARY_APPLICATOR, FORM_SCHEMA},
    {"if", SINCE(7), VOCABULARY_APPLICATOR, FORM_SCHEMA},
    {"then", SINCE(7), VOCABULARY_APPLICATOR, FORM_SCHEMA},
    {"else", SINCE(7), VOCABULARY_APPLICATOR, FORM_SCHEMA},
    {"prefixItems", SINCE(2020), VOCABULARY_APPLICATOR, FORM_SCHEMAS},
    {"items", DRAFT_4, DRAFT_2019, VOCABULARY_APPLICATOR, FORM_SCHEMA_OR_SCHEMAS},
    {"items", SINCE(2020), VOCABULARY_APPLICATOR, FORM_SCHEMA},
    {"additionalItems", DRAFT_4, DRAFT_2019, VOCABULARY_APPLICATOR, FORM_SCHEMA_OR_FLAG},
    {"contains", SINCE(6), VOCABULARY_APPLICATOR, FORM_SCHEMA},
    {"properties", ALWAYS, VOCABULARY_APPLICATOR, FORM_NAMED_SCHEMAS},
    {"patternProperties", ALWAYS, VOCABULARY_APPLICATOR, FORM_NAMED_SCHEMAS},
    {"additionalProperties", ALWAYS, VOCABULARY_APPLICATOR, FORM_SCHEMA_OR_FLAG},
    {"propertyNames", SINCE(6), VOCABULARY_APPLICATOR, FORM_SCHEMA},
    {"dependentSchemas", SINCE(2019), VOCABULARY_APPLICATOR, FORM_NAMED_SCHEMAS},
    {"unevaluatedItems", SINCE(2019), VOCABULARY_UNEVALUATED, FORM_SCHEMA},
    {"unevaluatedProperties", SINCE(2019), VOCABULARY_UNEVALUATED, FORM_SCHEMA},

    {"type", ALWAYS, VOCABULARY_VALIDATION, FORM_TYPES},
    {"const", SINCE(6), VOCABULARY_VALIDATION, FORM_ANY},
    {"enum", ALWAYS, VOCABULARY_VALIDATION, FORM_VALUES},
    {"multipleOf", ALWAYS, VOCABULARY_VALIDATION, FORM_POSITIVE},
    {"minimum", ALWAYS, VOCABULARY_VALIDATION, FORM_NUMBER},
    {"maximum", ALWAYS, VOCABULARY_VALIDATION, FORM_NUMBER},
    {"exclusiveMinimum", DRAFT_4, DRAFT_4, VOCABULARY_VALIDATION, FORM_FLAG},
    {"exclusiveMaximum", DRAFT_4, DRAFT_4, VOCABULARY_VALIDATION, FORM_FLAG},
    {"exclusiveMinimum", SINCE(6), VOCABULARY_VALIDATION, FORM_NUMBER},
    {"exclusiveMaximum", SINCE(6), VOCABULARY_VALIDATION, FORM_NUMBER},
    {"minLength", ALWAYS, VOCABULARY_VALIDATION, FORM_COUNT},
    {"maxLength", ALWAYS, VOCABULARY_VALIDATION, FORM_COUNT},
    {"pattern", ALWAYS, VOCABULARY_VALIDATION, FORM_STRING},
    {"minItems", ALWAYS, VOCABULARY_VALIDATION, FORM_COUNT},
    {"maxItems", ALWAYS, VOCABULARY_VALIDATION, FORM_COUNT},
    {"uniqueItems", ALWAYS, VOCABULARY_VALIDATION, FORM_FLAG},
    {"minContains", SINCE(2019), VOCABULARY_VALIDATION, FORM_COUNT},
    {"maxContains", SINCE(2019), VOCABULARY_VALIDATION, FORM_COUNT},
    {"minProperties", ALWAYS, VOCABULARY_VALIDATION, FORM_COUNT},
    {"maxProperties", ALWAYS, VOCABULARY_VALIDATION, FORM_COUNT},
    {"required", ALWAYS, VOCABULARY_VALIDATION, FORM_NAMES},
    {"dependentRequired", SINCE(2019), VOCABULARY_VALIDATION, FORM_NAMED_NAMES},

    {"title", ALWAYS, VOCABULARY_META_DATA, FORM_STRING},
    {"description", ALWAYS, VOCABULARY_META_DATA, FORM_STRING},
    {"default", ALWAYS, VOCABULARY_META_DATA, FORM_ANY},
    {"examples", SINCE(6), VOCABULARY_META_DATA, FORM_ARRAY},
    {"deprecated", SINCE(2019), VOCABULARY_META_DATA, FORM_FLAG},
    {"readOnly", SINCE(7), VOCABULARY_META_DATA, FORM_FLAG},
    {"writeOnly", SINCE(7), VOCABULARY_META_DATA, FORM_FLAG},
    {"format", ALWAYS, VOCABULARY_FORMAT, FORM_STRING},
    {"contentEncoding", SINCE(7), VOCABULARY_CONTENT, FORM_STRING},
    {"contentMediaType", SINCE(7), VOCABULARY_CONTENT, FORM_STRING},
    {"contentSchema", SINCE(2019), VOCABULARY_CONTENT, FORM_SCHEMA},
    {0},
};

static const char *const draft_names[] = {"", "4", "6", "7", "2019-09", "2020-12"};

bool only_describes(const keyword *word) {
    return word->vocabulary == VOCABULARY_META_DATA || strcmp(word->name, "$comment") == 0 ||
           (word->vocabulary == VOCABULARY_CONTENT && word->form == FORM_STRING);
}

bool has_keyword(dialect language, const keyword *word) {
    return word->first <= language.draft && language.draft <= word->last &&
           (word->vocabulary & language.vocabularies);
}

const keyword *keyword_named(dialect language, plw_str name) {
    for (const keyword *word = keywords; word->name && name.size; word++)
        if (word->name[0] == name.data[0] && is_word(name, word->name) &&
            has_keyword(language, word))
            return word;
    /* What identifies a schema is not taken over, since that would change where references lead. */
    for (const keyword *word = keywords;
         (language.vocabularies & VOCABULARY_OF_LATER_DRAFTS) && word->name; word++)
        if (word->first > language.draft && word->vocabulary != VOCABULARY_CORE &&
            is_word(name, word->name))
            return word;
    return NULL;
}

const plw_value *api_version(const plw_value *root) {
    for (const plw_value *each = root->items; each < root->items + root->count; each++)
        if (is_among(each->name, "openapi swagger asyncapi openrpc") && each->text.size)
            return each;
    return NULL;
}

draft draft_of_api(const plw_value *root) {
    const plw_value *stated = api_version(root);
    if (!stated || is_among(stated->name, "asyncapi openrpc"))
        return stated ? DRAFT_7 : DRAFT_UNSTATED;
    plw_str version = stated->text;
    return is_word(stated->name, "swagger") || take_prefix(&version, "3.0") ? DRAFT_4 : DRAFT_2020;
}

bool has_schema_extension(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && is_among(plw_str_from(extension), ".json .JSON .schema .jsonc .yaml .yml");
}

bool has_foreign_words(const plw_value *root) {
    for (size_t i = 0; i < root->count; i++) {
        const keyword *word = keywords;
        while (word->name && !is_word(root->items[i].name, word->name))
            word++;
        if (!word->name)
            return true;
    }
    return false;
}

bool looks_like_a_schema(const plw_value *root) {
    const plw_value *stated = member(root, "$schema");
    if (api_version(root))
        return true;
    if (stated && stated->kind == PLW_STRING && strstr(stated->text.data, "json-schema.org/"))
        return true;
    for (size_t i = 0; root->kind == PLW_OBJECT && i < root->count; i++) {
        const plw_value *each = &root->items[i];
        const plw_value *first = each->count ? &each->items[0] : each;
        if (is_among(each->name, "$ref enum const") ||
            (is_among(each->name,
                      "properties patternProperties $defs definitions allOf anyOf oneOf") &&
             each->count && is_schema(first) && !(stated && has_foreign_words(first))) ||
            (is_among(each->name, "items additionalProperties not") && each->count &&
             looks_like_a_schema(each)) ||
            (is_word(each->name, "type") && !stated && first->kind == PLW_STRING &&
             is_among(first->text, "null boolean integer number string array object")))
            return true;
    }
    return false;
}

draft draft_named(plw_str name) {
    for (draft which = DRAFT_4; which <= DRAFT_2020; which++)
        if (is_word(name, draft_names[which]))
            return which;
    return DRAFT_UNSTATED;
}

const char *draft_name(draft which) {
    return draft_names[which];
}

draft draft_of_uri(plw_str uri) {
    if (!take_prefix(&uri, "http://json-schema.org/") &&
        !take_prefix(&uri, "https://json-schema.org/"))
        return DRAFT_UNSTATED;
    for (draft which = DRAFT_4; which <= DRAFT_2020; which++) {
        plw_str rest = uri;
        if (take_prefix(&rest, which < DRAFT_2019 ? "draft-0" : "draft/") &&
            take_prefix(&rest, draft_names[which]) &&
            is_among(rest, "/schema /schema# /hyper-schema /hyper-schema#"))
            return which;
    }
    return DRAFT_UNSTATED;
}

unsigned vocabulary_of_uri(plw_str uri) {
    static const struct {
        const char *names;
        unsigned bits;
    } official[] = {
        {"2019-09/vocab/core 2020-12/vocab/core", VOCABULARY_CORE},
        {"2019-09/vocab/applicator", VOCABULARY_APPLICATOR | VOCABULARY_UNEVALUATED},
        {"2020-12/vocab/applicator", VOCABULARY_APPLICATOR},
        {"2020-12/vocab/unevaluated", VOCABULARY_UNEVALUATED},
        {"2019-09/vocab/validation 2020-12/vocab/validation", VOCABULARY_VALIDATION},
        {"2019-09/vocab/meta-data 2020-12/vocab/meta-data", VOCABULARY_META_DATA},
        {"2019-09/vocab/format 2020-12/vocab/format-annotation", VOCABULARY_FORMAT},
        {"2020-12/vocab/format-assertion", VOCABULARY_FORMAT | VOCABULARY_FORMAT_ASSERTION},
        {"2019-09/vocab/content 2020-12/vocab/content", VOCABULARY_CONTENT},
    };
    bool is_official = take_prefix(&uri, "https://json-schema.org/draft/");
    for (size_t i = 0; is_official && i < COUNT_OF(official); i++)
        if (is_among(uri, official[i].names))
            return official[i].bits;
    return 0;
}
