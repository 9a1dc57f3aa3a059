/* Reads one schema's keywords, of any draft, into its node. */
#include "load/steps.h"

#include "pattern/pattern.h"

#include "plugwire/internal/number.h"

typedef struct reading {
    graph *schemas;
    node *target;
    dialect language;
    LIST(const plw_value *) accepted; /* The dialect's keywords that have sound values. */
} reading;

static const plw_value *get(const reading *in, const char *name) {
    for (size_t i = 0; i < in->accepted.count; i++)
        if (is_word(in->accepted.items[i]->name, name))
            return in->accepted.items[i];
    return NULL;
}

static size_t count_of(const plw_value *container) {
    return container ? container->count : 0;
}

static const plw_schema *subschema(const reading *in, const plw_value *value) {
    return value ? graph_child(in->schemas, in->target, value) : NULL;
}

/* With room for one more. */
static const plw_schema **subschemas(const reading *in, const plw_value *list, size_t *count) {
    const plw_schema **schemas = NEW_ARRAY(const plw_schema *, count_of(list) + 1);
    for (*count = 0; *count < count_of(list); ++*count)
        schemas[*count] = subschema(in, &list->items[*count]);
    return schemas;
}

static const plw_str *distinct_names(const plw_value *list, size_t *count) {
    plw_str *names = list ? NEW_ARRAY(plw_str, list->count) : NULL;
    plw_map *seen = list ? pool_map() : NULL;
    for (size_t i = 0; i < count_of(list); i++)
        if (pool_map_add(seen, list->items[i].text))
            names[(*count)++] = list->items[i].text;
    return names;
}

/* No text has 2^64 of anything, so a larger count means the same. */
static uint64_t count_value(const plw_value *number) {
    uint64_t count;
    return plw_number_to_uint(number->text, &count) ? count : UINT64_MAX;
}

static plw_count_rule count_rule(const reading *in, const char *lower, const char *upper) {
    const plw_value *min = get(in, lower);
    const plw_value *max = get(in, upper);
    return (plw_count_rule){min ? count_value(min) : 0, max != NULL, max ? count_value(max) : 0};
}

static const plw_pattern *compiled(const reading *in, plw_str source, size_t offset) {
    graph *schemas = in->schemas;
    if (schemas->has_too_many_patterns)
        return NULL;
    const char *limit = pool_map_add(schemas->patterns, source)
                            ? pattern_charge(&schemas->pattern_total, source)
                            : NULL;
    schemas->has_too_many_patterns = limit != NULL;
    if (limit)
        error_at(in->target->document, offset,
                 "with this one, the automata of all patterns together are too large (the limit is "
                 "%s); \"maxLength\" is cheaper than a counted repetition",
                 limit);
    const char *problem;
    const plw_pattern *pattern = pattern_compile(source, &problem);
    if (!pattern)
        error_at(in->target->document, offset, "the pattern %s is refused: %s", quoted(source),
                 problem);
    return pattern;
}

static void read_type(const reading *in, plw_schema *schema) {
    const plw_value *type = get(in, "type");
    unsigned types = !type ? PLW_TYPE_ANY : type->kind == PLW_STRING ? type_bits(type->text) : 0;
    for (size_t i = 0; i < count_of(type); i++)
        types |= type_bits(type->items[i].text);
    /* From OpenAPI 3.0. As there and in Ajv, it widens `type`, and `enum` must still list null. */
    const plw_value *nullable = member(in->target->value, "nullable");
    types |= nullable && nullable->boolean ? PLW_TYPE_NULL : 0;
    schema->refused_types = PLW_TYPE_ANY & ~types;
    schema->constant = get(in, "const");
    schema->allowed = get(in, "enum");
}

/* In draft 4 the exclusive keyword is a flag on the plain one. */
static void read_bound(const plw_value *plain, const plw_value *strict, plw_str *inclusive,
                       plw_str *exclusive) {
    if (plain)
        *(strict && strict->boolean ? exclusive : inclusive) = plain->text;
    if (strict && strict->kind == PLW_NUMBER)
        *exclusive = strict->text;
}

static void read_number(const reading *in, plw_number_rule *rule) {
    read_bound(get(in, "minimum"), get(in, "exclusiveMinimum"), &rule->minimum,
               &rule->exclusive_minimum);
    read_bound(get(in, "maximum"), get(in, "exclusiveMaximum"), &rule->maximum,
               &rule->exclusive_maximum);
    if (get(in, "multipleOf"))
        rule->multiple_of = get(in, "multipleOf")->text;
}

static void read_string(const reading *in, plw_schema *schema) {
    const plw_value *pattern = get(in, "pattern");
    const plw_value *name = get(in, "format");
    schema->string.length = count_rule(in, "minLength", "maxLength");
    schema->string.pattern = pattern ? compiled(in, pattern->text, pattern->offset) : NULL;
    bool assumed = in->schemas->resources->options->formats == FORMATS_ASSUMED;
    bool asserted = in->schemas->resources->options->formats != FORMATS_ANNOTATE ||
                    (in->language.vocabularies & VOCABULARY_FORMAT_ASSERTION);
    if (!name || !asserted)
        return;
    bool applies = !(schema->refused_types & PLW_TYPE_STRING);
    schema->string.format = applies ? format_named(name->text) : NULL;
    if (!schema->string.format)
        PUSH(in->target->unchecked, name);
    if (applies && assumed && !schema->string.format)
        schema->string.format = format_outline(name->text);
    if (applies && !assumed && !schema->string.format &&
        is_new_remark(in->schemas, format("format %s", quoted(name->text))))
        warning_at(in->target->document, name->offset, "the format %s is not checked",
                   quoted(name->text));
}

static void read_array(const reading *in, plw_schema *schema) {
    const plw_value *items = get(in, "items");
    const plw_value *unique = get(in, "uniqueItems");
    const plw_value *prefix = items && items->kind == PLW_ARRAY ? items : get(in, "prefixItems");
    const plw_schema *additional = subschema(in, get(in, "additionalItems"));
    schema->item_count = count_rule(in, "minItems", "maxItems");
    schema->prefix = prefix ? subschemas(in, prefix, &schema->prefix_count) : NULL;
    schema->items = items && items == prefix ? additional : subschema(in, items);
    schema->unique_items = unique && unique->boolean;
    schema->unevaluated_items = subschema(in, get(in, "unevaluatedItems"));
    schema->contains = subschema(in, get(in, "contains"));
    if (schema->contains) {
        schema->contains_count = count_rule(in, "minContains", "maxContains");
        schema->contains_count.min += !get(in, "minContains");
        schema->contains_evaluates = in->language.draft == DRAFT_2020;
    }
}

static void read_dependencies(const reading *in, plw_schema *schema) {
    static const char *const words[] = {"dependencies", "dependentRequired", "dependentSchemas"};
    LIST(plw_dependency) all = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const plw_value *listed = get(in, words[i]);
        for (size_t k = 0; k < count_of(listed); k++) {
            const plw_value *needs = &listed->items[k];
            plw_dependency added = {.name = needs->name};
            if (needs->kind == PLW_ARRAY)
                added.required = distinct_names(needs, &added.required_count);
            else
                added.schema = subschema(in, needs);
            PUSH(all, added);
        }
    }
    schema->dependencies = all.items;
    schema->dependency_count = all.count;
}

static void read_object(const reading *in, plw_schema *schema) {
    const plw_value *named = get(in, "properties");
    const plw_value *matched = get(in, "patternProperties");
    plw_property *properties = NEW_ARRAY(plw_property, count_of(named));
    plw_pattern_property *patterns = NEW_ARRAY(plw_pattern_property, count_of(matched));
    for (size_t i = 0; i < count_of(named); i++)
        properties[i] = (plw_property){named->items[i].name, subschema(in, &named->items[i])};
    for (size_t i = 0; i < count_of(matched); i++) {
        const plw_value *each = &matched->items[i];
        patterns[i].pattern = compiled(in, each->name, each->name_offset);
        patterns[i].schema = subschema(in, each);
    }
    schema->properties = properties;
    schema->property_count = count_of(named);
    schema->pattern_properties = patterns;
    schema->pattern_property_count = count_of(matched);
    schema->additional = subschema(in, get(in, "additionalProperties"));
    schema->member_count = count_rule(in, "minProperties", "maxProperties");
    schema->required = distinct_names(get(in, "required"), &schema->required_count);
    schema->property_names = subschema(in, get(in, "propertyNames"));
    schema->unevaluated_properties = subschema(in, get(in, "unevaluatedProperties"));
    read_dependencies(in, schema);
}

static void read_in_place(const reading *in, plw_schema *schema) {
    const plw_value *plain = get(in, "$ref");
    const plw_value *dynamic =
        get(in, in->language.draft == DRAFT_2020 ? "$dynamicRef" : "$recursiveRef");
    const plw_schema **all_of = subschemas(in, get(in, "allOf"), &schema->all_of_count);
    schema->all_of = all_of;
    if (plain)
        graph_refer(in->schemas, in->target, plain, &schema->ref);
    if (dynamic)
        graph_refer(in->schemas, in->target, dynamic,
                    plain ? &all_of[schema->all_of_count++] : &schema->ref);
    schema->any_of.branches = subschemas(in, get(in, "anyOf"), &schema->any_of.count);
    schema->one_of.branches = subschemas(in, get(in, "oneOf"), &schema->one_of.count);
    schema->negated = subschema(in, get(in, "not"));
    schema->condition = subschema(in, get(in, "if"));
    const plw_schema *then = subschema(in, get(in, "then"));
    const plw_schema *otherwise = subschema(in, get(in, "else"));
    schema->then = schema->condition ? then : NULL;
    schema->otherwise = schema->condition ? otherwise : NULL;
}

/* Definitions get nodes, used or not, so that their faults are found. Files of every draft use both
 * words, but only under the draft's own must everything be a schema. */
static void read_definitions(const reading *in, const keyword *word, const plw_value *definitions) {
    if (word && !check_form(in->target->document, word, definitions))
        return;
    for (size_t i = 0; definitions->kind == PLW_OBJECT && i < definitions->count; i++)
        if (is_schema(&definitions->items[i]))
            graph_node(in->schemas, in->target->document, &definitions->items[i]);
}

static void ignore_nullable(const reading *in, const plw_value *value) {
    PUSH(in->target->unchecked, value);
    if (is_new_remark(in->schemas, "nullable"))
        warning_at(in->target->document, value->name_offset,
                   "\"nullable\" allows null only beside a \"type\" that counts");
}

static void accept(reading *in, const plw_value *value, bool hidden) {
    const document *file = in->target->document;
    const keyword *word = keyword_named(in->language, value->name);
    unsigned asserting = VOCABULARY_APPLICATOR | VOCABULARY_VALIDATION | VOCABULARY_LEGACY;
    if (is_among(value->name, "$defs definitions")) {
        read_definitions(in, word, value);
    } else if (is_word(value->name, "nullable") && value->kind == PLW_BOOLEAN) {
        if (value->boolean && (hidden || !member(in->target->value, "type")))
            ignore_nullable(in, value);
    } else if (!word) {
        if (!is_harmless(value->name))
            PUSH(in->target->unchecked, value);
        remark_on_unknown(in->schemas, in->target, in->language, value);
    } else if (!hidden || is_word(value->name, "$ref")) {
        /* Documents mix both forms, whatever their version, and neither can mean anything else. */
        bool is_bound = is_among(value->name, "exclusiveMinimum exclusiveMaximum") &&
                        (value->kind == PLW_NUMBER || value->kind == PLW_BOOLEAN);
        if ((is_bound && api_version(&file->root)) || check_form(file, word, value))
            PUSH(in->accepted, value);
    } else if (word->vocabulary & asserting) {
        PUSH(in->target->unchecked, value);
        if (is_new_remark(in->schemas, format("hidden %s", word->name)))
            warning_at(file, value->name_offset,
                       "in draft %s, \"%s\" checks nothing beside \"$ref\"",
                       draft_name(in->language.draft), word->name);
    }
}

void read_keywords(graph *schemas, node *target) {
    const plw_value *value = target->value;
    plw_schema *schema = &target->schema;
    if (value->kind == PLW_BOOLEAN) {
        schema->refused_types = value->boolean ? 0 : PLW_TYPE_ANY;
        return;
    }
    if (value->kind != PLW_OBJECT) {
        error_at(target->document, value->offset, "a schema must be an object, true or false");
        return;
    }
    reading in = {schemas, target, registry_owner(schemas->resources, value)->dialect, {0}};
    bool hidden = in.language.draft <= DRAFT_7 && member(value, "$ref");
    for (size_t i = 0; i < value->count; i++)
        accept(&in, &value->items[i], hidden);
    read_type(&in, schema);
    read_number(&in, &schema->number);
    read_string(&in, schema);
    read_array(&in, schema);
    read_object(&in, schema);
    read_in_place(&in, schema);
}
