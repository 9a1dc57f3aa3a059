/* The official meta-schemas, written out from the table of keywords. */
#include "load/dialect.h"

/* Other schemas point into the meta-schemas' definitions, so these have the official names. */
static const char *definitions(draft which, const char *itself) {
    bool old = which == DRAFT_4;
    const char *count = old ? "positiveInteger" : "nonNegativeInteger";
    return format("'%s':{'type':'integer','minimum':0},"
                  "'%sDefault0':{'type':'integer','minimum':0,'default':0},"
                  "'schemaArray':{'type':'array','items':%s,'minItems':1},"
                  "'stringArray':{'type':'array','items':{'type':'string'},'uniqueItems':true%s},"
                  "'simpleTypes':{'enum':['null','boolean','integer','number','string','array',"
                  "'object']},"
                  "'anchorString':{'type':'string','pattern':'^%s$'},"
                  "'uriString':{'type':'string','format':'uri'},"
                  "'uriReferenceString':{'type':'string','format':'uri-reference'}",
                  count, count, itself, old ? ",'minItems':1" : "",
                  which == DRAFT_2019 ? "[A-Za-z][\\\\w.:-]*" : "[A-Za-z_][\\\\w.-]*");
}

static const char *definition(draft which, const char *name) {
    return format("{'$ref':'#/%s/%s'}", which < DRAFT_2019 ? "definitions" : "$defs", name);
}

static const char *map_of(const char *schema) {
    return format("{'type':'object','additionalProperties':%s}", schema);
}

static const char *either(const char *one, const char *other) {
    return format("{'anyOf':[%s,%s]}", one, other);
}

static const char *set_of(const char *schema) {
    return format("{'type':'array','items':%s,'minItems':1,'uniqueItems':true}", schema);
}

static const char *schema_of_form(draft which, form wanted, const char *itself) {
    static const char flag[] = "{'type':'boolean'}";
    bool old = which == DRAFT_4;
    const char *names = definition(which, "stringArray");
    const char *type = definition(which, "simpleTypes");
    const char *const schemas[] = {
        [FORM_SCHEMA] = itself,
        [FORM_SCHEMA_OR_FLAG] = old ? either(flag, itself) : itself,
        [FORM_SCHEMAS] = definition(which, "schemaArray"),
        [FORM_SCHEMA_OR_SCHEMAS] = either(itself, definition(which, "schemaArray")),
        [FORM_NAMED_SCHEMAS] = map_of(itself),
        [FORM_DEPENDENCIES] = map_of(either(itself, names)),
        [FORM_ANY] = "{}",
        [FORM_FLAG] = flag,
        [FORM_NUMBER] = "{'type':'number'}",
        [FORM_POSITIVE] = old ? "{'type':'number','minimum':0,'exclusiveMinimum':true}"
                              : "{'type':'number','exclusiveMinimum':0}",
        [FORM_COUNT] = "{'type':'integer','minimum':0}",
        [FORM_STRING] = "{'type':'string'}",
        [FORM_ID] = "{'type':'string','not':{'pattern':'#[^]'}}",
        [FORM_ANCHOR] = definition(which, "anchorString"),
        [FORM_ARRAY] = "{'type':'array'}",
        [FORM_VALUES] = old ? set_of("{}") : "{'type':'array'}",
        [FORM_TYPES] = either(type, set_of(type)),
        [FORM_NAMES] = names,
        [FORM_NAMED_NAMES] = map_of(names),
        [FORM_NAMED_FLAGS] = map_of(flag),
    };
    return schemas[wanted];
}

static const char *meta_schema(dialect language, plw_str uri) {
    draft which = language.draft;
    const char *itself = which == DRAFT_2020   ? "{'$dynamicRef':'#meta'}"
                         : which == DRAFT_2019 ? "{'$recursiveRef':'#'}"
                                               : "{'$ref':'#'}";
    const char *special =
        which == DRAFT_2020   ? "'$dynamicAnchor':'meta',"
        : which == DRAFT_2019 ? "'$recursiveAnchor':true,"
        : which == DRAFT_4
            ? "'dependencies':{'exclusiveMinimum':['minimum'],'exclusiveMaximum':['maximum']},"
            : "";
    buffer properties = {0};
    for (const keyword *word = keywords; word->name; word++)
        if (has_keyword(language, word))
            buffer_join(&properties, ",\n",
                        format("'%s':%s", word->name, schema_of_form(which, word->form, itself)));
    char *text = (char *)format(
        "{'$schema':'https://json-schema.org/%s%s/schema','%s':'%.*s',%s'type':%s,\n"
        "'properties':{%s},\n'%s':{%s}}",
        which < DRAFT_2019 ? "draft-0" : "draft/", draft_name(which),
        which == DRAFT_4 ? "id" : "$id", SPAN(uri), special,
        which == DRAFT_4 ? "'object'" : "['object','boolean']", buffer_text(&properties),
        which < DRAFT_2019 ? "definitions" : "$defs", definitions(which, itself));
    for (char *at = text; *at; at++)
        if (*at == '\'')
            *at = '"';
    return text;
}

const char *meta_schema_text(plw_str uri) {
    draft whole = draft_of_uri(uri);
    if (whole != DRAFT_UNSTATED && uri.data[uri.size - sizeof "schema"] == '/')
        return meta_schema((dialect){whole, STANDARD_VOCABULARIES}, uri);
    for (draft which = DRAFT_2019; which <= DRAFT_2020; which++) {
        const char *folder = format("https://json-schema.org/draft/%s", draft_name(which));
        plw_str part = uri;
        if (!take_prefix(&part, format("%s/meta/", folder)))
            continue;
        unsigned bits =
            vocabulary_of_uri(plw_str_from(format("%s/vocab/%.*s", folder, SPAN(part))));
        return bits ? meta_schema((dialect){which, bits}, uri) : NULL;
    }
    return NULL;
}
