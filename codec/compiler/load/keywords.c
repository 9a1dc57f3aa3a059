/* Reads one schema's keywords into its node. A keyword is honoured, or refused by name. */
#include "load/graph.h"

#include "pattern/pattern.h"

#include "plugwire/internal/number.h"

#include <string.h>

static const char annotations[] =
    "$comment default examples readOnly writeOnly format contentEncoding contentMediaType";

/* JSON Schema's own, of any draft, that would change a verdict if they were passed over. */
static const char unsupported[] =
    "allOf not if then else multipleOf uniqueItems contains minContains maxContains "
    "patternProperties propertyNames dependentRequired dependentSchemas dependencies "
    "unevaluatedItems unevaluatedProperties additionalItems contentSchema $anchor $dynamicAnchor "
    "$dynamicRef $recursiveAnchor $recursiveRef $vocabulary";

typedef struct keyword {
    graph *schemas;
    node *target;
    const plw_value *value; /* Its name is the keyword. */
} keyword;

static bool refuse(const keyword *word, const plw_value *culprit, const char *expected) {
    error_at(word->target->document, culprit->offset, "%s must be %s", quoted(word->value->name),
             expected);
    return false;
}

static bool expect(const keyword *word, plw_kind kind, const char *expected) {
    return word->value->kind == kind || refuse(word, word->value, expected);
}

static const plw_schema *subschema(const keyword *word, const plw_value *value) {
    return &graph_node(word->schemas, word->target->document, value)->schema;
}

static const plw_schema *const *subschemas(const keyword *word, size_t *count) {
    const plw_value *list = word->value;
    if (list->kind != PLW_ARRAY || list->count == 0) {
        refuse(word, list, "an array of at least one schema");
        return NULL;
    }
    const plw_schema **schemas = NEW_ARRAY(const plw_schema *, list->count);
    for (size_t i = 0; i < list->count; i++)
        schemas[i] = subschema(word, &list->items[i]);
    *count = list->count;
    return schemas;
}

static void read_type(const keyword *word) {
    bool several = word->value->kind == PLW_ARRAY && word->value->count > 0;
    unsigned types = 0;
    for (size_t i = 0; i < (several ? word->value->count : 1); i++) {
        const plw_value *name = several ? &word->value->items[i] : word->value;
        unsigned bits = name->kind == PLW_STRING ? type_bits(name->text) : 0;
        if (!bits)
            refuse(word, name,
                   "null, boolean, integer, number, string, array or object, or a list of these");
        types |= bits;
    }
    word->target->schema.refused_types = PLW_TYPE_ANY & ~types;
}

static void read_properties(const keyword *word) {
    if (!expect(word, PLW_OBJECT, "an object of schemas"))
        return;
    plw_property *properties = NEW_ARRAY(plw_property, word->value->count);
    for (size_t i = 0; i < word->value->count; i++) {
        const plw_value *property = &word->value->items[i];
        properties[i] = (plw_property){property->name, subschema(word, property)};
    }
    word->target->schema.properties = properties;
    word->target->schema.property_count = word->value->count;
}

static void read_required(const keyword *word) {
    plw_schema *schema = &word->target->schema;
    if (!expect(word, PLW_ARRAY, "an array of names"))
        return;
    plw_str *names = NEW_ARRAY(plw_str, word->value->count);
    schema->required = names;
    for (size_t i = 0; i < word->value->count; i++) {
        const plw_value *name = &word->value->items[i];
        if (name->kind != PLW_STRING || is_required(schema, name->text))
            refuse(word, name, "an array of distinct names");
        else
            names[schema->required_count++] = name->text;
    }
}

static void read_pattern(const keyword *word) {
    const char *problem;
    if (!expect(word, PLW_STRING, "a string"))
        return;
    word->target->schema.string.pattern = pattern_compile(word->value->text, &problem);
    if (!word->target->schema.string.pattern)
        error_at(word->target->document, word->value->offset, "the pattern %s is refused: %s",
                 quoted(word->value->text), problem);
}

static bool read_bound(const keyword *word) {
    plw_number_rule *rule = &word->target->schema.number;
    plw_str name = word->value->name;
    plw_str *bound = is_word(name, "minimum")            ? &rule->minimum
                     : is_word(name, "maximum")          ? &rule->maximum
                     : is_word(name, "exclusiveMinimum") ? &rule->exclusive_minimum
                     : is_word(name, "exclusiveMaximum") ? &rule->exclusive_maximum
                                                         : NULL;
    if (bound && expect(word, PLW_NUMBER, "a number"))
        *bound = word->value->text;
    return bound;
}

static bool read_count(const keyword *word) {
    plw_schema *schema = &word->target->schema;
    plw_str name = word->value->name;
    plw_count_rule *rule = is_among(name, "minLength maxLength")           ? &schema->string.length
                           : is_among(name, "minItems maxItems")           ? &schema->item_count
                           : is_among(name, "minProperties maxProperties") ? &schema->member_count
                                                                           : NULL;
    uint64_t count = 0;
    if (!rule)
        return false;
    if (word->value->kind != PLW_NUMBER || !plw_number_to_uint(word->value->text, &count))
        refuse(word, word->value, "an integer from 0 to 2^64 - 1");
    if (strncmp(name.data, "min", 3) == 0) {
        rule->min = count;
    } else {
        rule->has_max = true;
        rule->max = count;
    }
    return true;
}

static bool read_assertion(const keyword *word) {
    plw_schema *schema = &word->target->schema;
    plw_str name = word->value->name;
    if (is_word(name, "type"))
        read_type(word);
    else if (is_word(name, "const"))
        schema->constant = word->value;
    else if (is_word(name, "enum"))
        schema->allowed = expect(word, PLW_ARRAY, "an array") ? word->value : NULL;
    else if (is_word(name, "pattern"))
        read_pattern(word);
    else if (is_word(name, "required"))
        read_required(word);
    else
        return read_bound(word) || read_count(word);
    return true;
}

static bool read_applicator(const keyword *word) {
    plw_schema *schema = &word->target->schema;
    plw_str name = word->value->name;
    if (is_word(name, "properties"))
        read_properties(word);
    else if (is_word(name, "additionalProperties"))
        schema->additional = subschema(word, word->value);
    else if (is_word(name, "prefixItems"))
        schema->prefix = subschemas(word, &schema->prefix_count);
    else if (is_word(name, "items") && word->value->kind == PLW_ARRAY)
        refuse(word, word->value, "one schema; a tuple is written with \"prefixItems\"");
    else if (is_word(name, "items"))
        schema->items = subschema(word, word->value);
    else if (is_word(name, "anyOf"))
        schema->any_of.branches = subschemas(word, &schema->any_of.count);
    else if (is_word(name, "oneOf"))
        schema->one_of.branches = subschemas(word, &schema->one_of.count);
    else
        return false;
    return true;
}

static bool read_core(const keyword *word) {
    const document *file = word->target->document;
    const plw_value *value = word->value;
    if (is_word(value->name, "$ref")) {
        const node *target =
            expect(word, PLW_STRING, "a string") ? graph_resolve(word->schemas, file, value) : NULL;
        word->target->schema.ref = target ? &target->schema : NULL;
    } else if (is_among(value->name, "$defs definitions")) {
        for (size_t i = 0; expect(word, PLW_OBJECT, "an object of schemas") && i < value->count;
             i++)
            subschema(word, &value->items[i]);
    } else if (is_word(value->name, "$schema")) {
        if (!is_among(value->text, "https://json-schema.org/draft/2020-12/schema "
                                   "https://json-schema.org/draft/2020-12/schema#"))
            refuse(word, value,
                   "https://json-schema.org/draft/2020-12/schema, the supported draft");
    } else if (is_word(value->name, "$id")) {
        if (expect(word, PLW_STRING, "a string") && word->target->value != &file->root)
            error_at(file, value->name_offset, "\"$id\" is supported only at the top of a file");
    } else {
        return false;
    }
    return true;
}

static bool read_annotation(const keyword *word) {
    plw_str name = word->value->name;
    if (is_among(name, "title description since"))
        expect(word, PLW_STRING, "a string");
    else if (is_word(name, "deprecated"))
        expect(word, PLW_BOOLEAN, "true or false");
    else
        return is_among(name, annotations) || strncmp(name.data, "x-", 2) == 0;
    return true;
}

void read_keywords(graph *schemas, node *target) {
    const plw_value *value = target->value;
    if (value->kind == PLW_BOOLEAN) {
        target->schema.refused_types = value->boolean ? 0 : PLW_TYPE_ANY;
        return;
    }
    if (value->kind != PLW_OBJECT) {
        error_at(target->document, value->offset, "a schema must be an object, true or false");
        return;
    }
    for (size_t i = 0; i < value->count; i++) {
        keyword word = {schemas, target, &value->items[i]};
        if (read_assertion(&word) || read_applicator(&word) || read_core(&word) ||
            read_annotation(&word))
            continue;
        if (is_among(word.value->name, unsupported))
            error_at(target->document, word.value->name_offset, "the keyword %s is not supported",
                     quoted(word.value->name));
        else
            warning_at(target->document, word.value->name_offset,
                       "%s is no JSON Schema keyword, so it checks nothing",
                       quoted(word.value->name));
    }
}
