/* Writes a node's tables as the keywords of draft 2020-12, whatever draft they were read from. */
#include "bundle/bundle.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char annotations[] =
    "title description default examples deprecated readOnly writeOnly format contentEncoding "
    "contentMediaType $comment since markdownDescription enumDescriptions _enum";

static void bundle_name(bundle *out, const char *name) {
    if (out->depth)
        printf("%s\n%*s", out->is_empty ? "" : ",", (int)(2 * out->depth), "");
    if (name)
        printf(name[0] == '"' ? "%s: " : "\"%s\": ", name);
    out->is_empty = false;
}

void bundle_open(bundle *out, const char *name, char bracket) {
    bundle_name(out, name);
    putchar(bracket);
    out->depth++;
    out->is_empty = true;
}

void bundle_close(bundle *out, char bracket) {
    out->depth--;
    if (!out->is_empty)
        printf("\n%*s", (int)(2 * out->depth), "");
    putchar(bracket);
    out->is_empty = false;
}

void bundle_json(bundle *out, const char *name, const char *json) {
    bundle_name(out, name);
    fputs(json, stdout);
}

static void print_value(bundle *out, const char *name, const plw_value *value) {
    if (value)
        bundle_json(out, name, compact(value));
}

static void print_number(bundle *out, const char *name, plw_str text) {
    if (text.size)
        bundle_json(out, name, format("%.*s", SPAN(text)));
}

static void print_counts(bundle *out, const char *what, plw_count_rule rule, uint64_t usual) {
    if (rule.min != usual)
        bundle_json(out, format("min%s", what), format("%" PRIu64, rule.min));
    if (rule.has_max)
        bundle_json(out, format("max%s", what), format("%" PRIu64, rule.max));
}

static void print_names(bundle *out, const char *name, const plw_str *names, size_t count) {
    buffer list = {0};
    for (size_t i = 0; i < count; i++)
        buffer_join(&list, ", ", quoted(names[i]));
    bundle_json(out, name, format("[%s]", buffer_text(&list)));
}

static void print_schemas(bundle *out, const char *name, const plw_schema *const *schemas,
                          size_t count) {
    if (count == 0)
        return;
    bundle_open(out, name, '[');
    for (size_t i = 0; i < count; i++)
        bundle_schema(out, NULL, schemas[i]);
    bundle_close(out, ']');
}

bool is_wrapper(const plw_schema *schema) {
    const plw_value *written = node_of(schema)->value;
    return schema->ref && !member(written, "$ref") && !member(written, "$dynamicRef") &&
           !member(written, "$recursiveRef");
}

/* Older drafts allowed other kinds of value for some, and the loader lets a wrong one pass. */
static bool has_its_form(const plw_value *value) {
    if (is_among(value->name, "deprecated readOnly writeOnly"))
        return value->kind == PLW_BOOLEAN;
    if (is_among(value->name, "examples enumDescriptions _enum"))
        return value->kind == PLW_ARRAY;
    return value->kind == PLW_STRING || is_word(value->name, "default");
}

/* Without those that `outer` has. An extension's reference would lead nowhere in the bundle. */
static void print_annotations(bundle *out, const plw_value *own, const plw_value *outer) {
    for (size_t i = 0; own->kind == PLW_OBJECT && i < own->count; i++) {
        const plw_value *each = &own->items[i];
        plw_str name = each->name;
        bool is_kept = take_prefix(&name, "x-") ? !strstr(compact(each), "\"$ref\"")
                                                : is_among(name, annotations) && has_its_form(each);
        if (is_kept && !plw_value_member(outer, each->name))
            print_value(out, quoted(each->name), each);
    }
    if (member(own, "example") && !member(own, "examples") && !member(outer, "examples") &&
        !member(outer, "example"))
        bundle_json(out, "examples", format("[%s]", compact(member(own, "example"))));
}

static void print_type(bundle *out, unsigned types) {
    static const char *const all[] = {"object",  "array",   "string", "number",
                                      "integer", "boolean", "null"};
    plw_str names[COUNT_OF(all)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        unsigned bits = type_bits(plw_str_from(all[i]));
        if ((types & bits) == bits) {
            names[count++] = plw_str_from(all[i]);
            types &= ~bits;
        }
    }
    if (count == 1)
        bundle_json(out, "type", quoted(names[0]));
    else if (count)
        print_names(out, "type", names, count);
}

/* The generators for Rust and Go pass over `const`, and would take one message for another. */
static void print_values(bundle *out, const plw_schema *schema) {
    unsigned types = PLW_TYPE_ANY & ~schema->refused_types;
    const plw_value *constant = schema->constant;
    if (constant && constant->kind == PLW_STRING && (types & PLW_TYPE_STRING) && !schema->allowed) {
        print_type(out, PLW_TYPE_STRING);
        bundle_json(out, "enum", format("[%s]", compact(constant)));
        return;
    }
    if (schema->refused_types)
        print_type(out, types);
    print_value(out, "const", constant);
    print_value(out, "enum", schema->allowed);
}

static void print_scalars(bundle *out, const plw_schema *schema) {
    print_values(out, schema);
    print_number(out, "minimum", schema->number.minimum);
    print_number(out, "exclusiveMinimum", schema->number.exclusive_minimum);
    print_number(out, "maximum", schema->number.maximum);
    print_number(out, "exclusiveMaximum", schema->number.exclusive_maximum);
    print_number(out, "multipleOf", schema->number.multiple_of);
    print_counts(out, "Length", schema->string.length, 0);
    if (schema->string.pattern)
        print_value(out, "pattern", member(node_of(schema)->value, "pattern"));
}

static void print_contains(bundle *out, const plw_schema *schema) {
    bundle_schema(out, "contains", schema->contains);
    print_counts(out, "Contains", schema->contains_count, 1);
}

/* Before 2020-12, what `contains` matched still counted as unevaluated. */
static bool hides_contains(const bundle *out, const plw_schema *schema) {
    return schema->contains && !schema->contains_evaluates && out->has_unevaluated_items;
}

static void print_array(bundle *out, const plw_schema *schema) {
    print_schemas(out, "prefixItems", schema->prefix, schema->prefix_count);
    bundle_schema(out, "items", schema->items);
    print_counts(out, "Items", schema->item_count, 0);
    if (schema->unique_items)
        bundle_json(out, "uniqueItems", "true");
    if (schema->contains && !hides_contains(out, schema))
        print_contains(out, schema);
    bundle_schema(out, "unevaluatedItems", schema->unevaluated_items);
}

/* `dependencies` and one of its two successors may both speak of a member. */
static void print_dependencies(bundle *out, const plw_schema *schema, size_t from, size_t to) {
    for (int of_schemas = 0; of_schemas < 2; of_schemas++) {
        bool is_open = false;
        for (const plw_dependency *each = schema->dependencies + from;
             each < schema->dependencies + to; each++) {
            if ((each->schema != NULL) != of_schemas)
                continue;
            if (!is_open)
                bundle_open(out, of_schemas ? "dependentSchemas" : "dependentRequired", '{');
            is_open = true;
            if (of_schemas)
                bundle_schema(out, quoted(each->name), each->schema);
            else
                print_names(out, quoted(each->name), each->required, each->required_count);
        }
        if (is_open)
            bundle_close(out, '}');
    }
}

/* How many come from `dependencies`, if the schema also has its successors. They are the first. */
static size_t mixed_dependencies(const plw_schema *schema) {
    const plw_value *old = member(node_of(schema)->value, "dependencies");
    return old && old->count < schema->dependency_count ? old->count : 0;
}

static void print_object(bundle *out, const plw_schema *schema) {
    if (schema->property_count) {
        bundle_open(out, "properties", '{');
        for (size_t i = 0; i < schema->property_count; i++)
            bundle_schema(out, quoted(schema->properties[i].name), schema->properties[i].schema);
        bundle_close(out, '}');
    }
    if (schema->pattern_property_count) {
        const plw_value *written = member(node_of(schema)->value, "patternProperties");
        bundle_open(out, "patternProperties", '{');
        for (size_t i = 0; i < schema->pattern_property_count; i++)
            bundle_schema(out, quoted(written->items[i].name),
                          schema->pattern_properties[i].schema);
        bundle_close(out, '}');
    }
    if (schema->required_count)
        print_names(out, "required", schema->required, schema->required_count);
    bundle_schema(out, "additionalProperties", schema->additional);
    bundle_schema(out, "propertyNames", schema->property_names);
    print_counts(out, "Properties", schema->member_count, 0);
    print_dependencies(out, schema, mixed_dependencies(schema), schema->dependency_count);
    bundle_schema(out, "unevaluatedProperties", schema->unevaluated_properties);
}

/* It also takes what has no room beside the other keywords. */
static void print_all_of(bundle *out, const plw_schema *schema) {
    if (!schema->all_of_count && !hides_contains(out, schema) && !mixed_dependencies(schema))
        return;
    bundle_open(out, "allOf", '[');
    for (size_t i = 0; i < schema->all_of_count; i++)
        bundle_schema(out, NULL, schema->all_of[i]);
    if (mixed_dependencies(schema)) {
        bundle_open(out, NULL, '{');
        print_dependencies(out, schema, 0, mixed_dependencies(schema));
        bundle_close(out, '}');
    }
    if (hides_contains(out, schema)) {
        bundle_open(out, NULL, '{');
        bundle_open(out, "not", '{');
        bundle_open(out, "not", '{');
        print_contains(out, schema);
        for (int i = 0; i < 3; i++)
            bundle_close(out, '}');
    }
    bundle_close(out, ']');
}

static void print_reference(bundle *out, const plw_schema *target) {
    bundle_json(out, "$ref", format("\"#/$defs/%s\"", out->names[node_of(target)->index]));
}

void bundle_keywords(bundle *out, const plw_schema *schema) {
    const plw_value *written = node_of(schema)->value;
    print_annotations(out, written, NULL);
    if (schema->ref && !out->names[node_of(schema->ref)->index]) {
        schema = schema->ref;
        print_annotations(out, node_of(schema)->value, written);
    }
    if (schema->refused_types == PLW_TYPE_ANY) {
        bundle_json(out, "not", "{}");
        return;
    }
    if (schema->ref)
        print_reference(out, schema->ref);
    print_scalars(out, schema);
    print_array(out, schema);
    print_object(out, schema);
    print_all_of(out, schema);
    print_schemas(out, "anyOf", schema->any_of.branches, schema->any_of.count);
    print_schemas(out, "oneOf", schema->one_of.branches, schema->one_of.count);
    bundle_schema(out, "not", schema->negated);
    bundle_schema(out, "if", schema->condition);
    bundle_schema(out, "then", schema->then);
    bundle_schema(out, "else", schema->otherwise);
}

void bundle_definition(bundle *out, const char *name, const plw_schema *schema) {
    if (node_of(schema)->value->kind == PLW_BOOLEAN) {
        print_value(out, name, node_of(schema)->value);
        return;
    }
    bundle_open(out, name, '{');
    bundle_keywords(out, schema);
    bundle_close(out, '}');
}

void bundle_schema(bundle *out, const char *name, const plw_schema *schema) {
    if (schema && out->names[node_of(schema)->index])
        bundle_json(out, name,
                    format("{\"$ref\": \"#/$defs/%s\"}", out->names[node_of(schema)->index]));
    else if (schema)
        bundle_definition(out, name, schema);
}
