/* Varies one place of a simplest valid value at a time. */
#include "samples/samples.h"

#include <string.h>

#define MAX_DEPTH 48
#define MOST_ELEMENTS 1000
/* Minimum sizes multiply from level to level. */
#define LONGEST_FILLER 65536

/* Marks the place to vary in a text. JSON never holds this byte. */
#define HOLE "\x01"
#define NO_INDEX SIZE_MAX

typedef struct sampler {
    const char **simplest; /* By node. */
    bool *searching;
    LIST(size_t) searched;
    bool *varied;
    unsigned depth;
    sample_list found;
} sampler;

static const char *simplest(sampler *state, const plw_schema *schema);

/* Where no valid value is known, null stands in, and the validator sorts the result out. */
static const char *filler(sampler *state, const plw_schema *schema) {
    const char *text = simplest(state, schema);
    return text && strlen(text) <= LONGEST_FILLER ? text : "null";
}

static const char *array_of(sampler *state, const plw_schema *array, uint64_t count, size_t hole) {
    buffer items = {0};
    for (size_t i = 0; i < count && i < MOST_ELEMENTS; i++)
        buffer_join(&items, ",", i == hole ? HOLE : filler(state, item_schema(array, i)));
    return format("[%s]", buffer_text(&items));
}

/* Which members an object gets besides the required ones. */
typedef struct recipe {
    const plw_str *hole;
    const plw_str *omitted;
    uint64_t count;
    bool all_declared;
} recipe;

static bool names(const plw_str *chosen, plw_str name) {
    return chosen && plw_str_equal(*chosen, name);
}

static plw_str undeclared_name(const plw_schema *object, size_t serial) {
    plw_str name = plw_str_from(serial ? format("unknown%zu", serial) : "unknown");
    while (property_schema(object, name) || is_required(object, name))
        name = plw_str_from(format("%s_", name.data));
    return name;
}

static void add_member(sampler *state, buffer *members, const plw_schema *object, plw_str name,
                       const recipe *wanted) {
    const plw_schema *declared = property_schema(object, name);
    const char *value =
        names(wanted->hole, name) ? HOLE : filler(state, declared ? declared : object->additional);
    if (!names(wanted->omitted, name))
        buffer_join(members, ",", format("%s:%s", quoted(name), value));
}

static const char *object_of(sampler *state, const plw_schema *object, recipe wanted) {
    buffer members = {0};
    bool extra_hole = wanted.hole && !is_required(object, *wanted.hole);
    uint64_t count = object->required_count + extra_hole;
    for (size_t i = 0; i < object->property_count; i++) {
        plw_property property = object->properties[i];
        bool counted = is_required(object, property.name) || names(wanted.hole, property.name);
        if (counted ||
            ((wanted.all_declared || count < wanted.count) && simplest(state, property.schema))) {
            add_member(state, &members, object, property.name, &wanted);
            count += !counted;
        }
    }
    for (size_t i = 0; i < object->required_count; i++)
        if (!property_schema(object, object->required[i]))
            add_member(state, &members, object, object->required[i], &wanted);
    if (extra_hole && !property_schema(object, *wanted.hole))
        add_member(state, &members, object, *wanted.hole, &wanted);
    for (size_t i = 1; count < wanted.count && i <= MOST_ELEMENTS; i++, count++)
        add_member(state, &members, object, undeclared_name(object, i), &wanted);
    return format("{%s}", buffer_text(&members));
}

static void add_listed(sample_list *out, const plw_value *list) {
    for (size_t i = 0; list && list->kind == PLW_ARRAY && i < list->count; i++)
        PUSH(*out, compact(&list->items[i]));
}

/* The values that the schema's own keywords suggest, likeliest first. */
static sample_list plain_candidates(sampler *state, const plw_schema *schema) {
    sample_list out = {0};
    add_listed(&out, member(node_of(schema)->value, "examples"));
    add_listed(&out, schema->allowed);
    if (schema->constant)
        PUSH(out, compact(schema->constant));
    add_scalar_candidates(&out, schema);
    PUSH(out, object_of(state, schema, (recipe){.count = schema->member_count.min}));
    PUSH(out, array_of(state, schema, schema->item_count.min, NO_INDEX));
    return out;
}

static bool is_valid(const plw_schema *schema, const char *text) {
    plw_value value;
    return text && plw_value_decode(&value, plw_str_from(text), pool_arena(), NULL) == PLW_OK &&
           plw_validate(schema, &value, NULL, NULL);
}

/* Looks among the candidates of `source`, which applies to the same value as `schema`. */
static const char *first_valid(sampler *state, const plw_schema *schema, const plw_schema *source) {
    schema_list applied = applied_in_place(source);
    for (size_t i = 0; i < applied.count; i++) {
        const char *text = first_valid(state, schema, applied.items[i]);
        if (text)
            return text;
    }
    sample_list plain = plain_candidates(state, source);
    for (size_t i = 0; i < plain.count; i++)
        if (is_valid(schema, plain.items[i]))
            return plain.items[i];
    return NULL;
}

static const char *simplest(sampler *state, const plw_schema *schema) {
    if (!schema)
        return "1";
    size_t index = node_of(schema)->index;
    if (!state->simplest[index] && !state->searching[index] && state->depth < MAX_DEPTH) {
        state->searching[index] = true;
        state->depth++;
        state->simplest[index] = first_valid(state, schema, schema);
        state->depth--;
        PUSH(state->searched, index);
        /* A failure may be due to the schemas being searched above, so it holds only so long. */
        while (state->depth == 0 && state->searched.count)
            state->searching[state->searched.items[--state->searched.count]] = false;
    }
    return state->simplest[index];
}

static const char *fill(const char *frame, const char *text) {
    const char *hole = strchr(frame, HOLE[0]);
    return format("%.*s%s%s", (int)(hole - frame), frame, text, hole + 1);
}

static void offer(sampler *state, const char *frame, const char *text) {
    PUSH(state->found, fill(frame, text));
}

static void vary(sampler *state, const plw_schema *schema, const char *frame, unsigned depth);

static void vary_array(sampler *state, const plw_schema *array, const char *frame, unsigned depth) {
    plw_count_rule rule = array->item_count;
    if (rule.min > 0)
        offer(state, frame, array_of(state, array, rule.min - 1, NO_INDEX));
    if (rule.has_max && rule.max < MOST_ELEMENTS) {
        offer(state, frame, array_of(state, array, rule.max, NO_INDEX));
        offer(state, frame, array_of(state, array, rule.max + 1, NO_INDEX));
    }
    for (size_t i = 0; i <= array->prefix_count && i < MOST_ELEMENTS; i++) {
        const char *holed = array_of(state, array, i < rule.min ? rule.min : i + 1, i);
        vary(state, item_schema(array, i), fill(frame, holed), depth + 1);
    }
}

static void vary_object(sampler *state, const plw_schema *object, const char *frame,
                        unsigned depth) {
    plw_count_rule rule = object->member_count;
    offer(state, frame,
          object_of(state, object, (recipe){.count = rule.min, .all_declared = true}));
    for (size_t i = 0; i < object->required_count; i++)
        offer(
            state, frame,
            object_of(state, object, (recipe){.omitted = &object->required[i], .count = rule.min}));
    if (rule.min > 0)
        offer(state, frame, object_of(state, object, (recipe){.count = rule.min - 1}));
    if (rule.has_max && rule.max < MOST_ELEMENTS)
        offer(state, frame, object_of(state, object, (recipe){.count = rule.max + 1}));
    for (size_t i = 0; i <= object->property_count; i++) {
        plw_property place = i < object->property_count
                                 ? object->properties[i]
                                 : (plw_property){undeclared_name(object, 0), object->additional};
        const char *holed =
            object_of(state, object, (recipe){.hole = &place.name, .count = rule.min});
        vary(state, place.schema, fill(frame, holed), depth + 1);
    }
}

static void vary(sampler *state, const plw_schema *schema, const char *frame, unsigned depth) {
    if (!schema || asserts_nothing(schema, 0)) {
        offer(state, frame, "{\"any\":[1.5,\"text\",null]}");
        if (schema)
            offer(state, frame, "null");
        return;
    }
    offer(state, frame, filler(state, schema));
    if (state->varied[node_of(schema)->index] || depth >= MAX_DEPTH ||
        schema->refused_types == PLW_TYPE_ANY)
        return;
    state->varied[node_of(schema)->index] = true;

    schema_list applied = applied_in_place(schema);
    for (size_t i = 0; i < applied.count; i++)
        vary(state, applied.items[i], frame, depth + 1);
    if (applied.count && asserts_nothing(schema, EXCEPT_REF | EXCEPT_CHOICES))
        return;
    sample_list plain = plain_candidates(state, schema);
    for (size_t i = 0; i < plain.count; i++)
        offer(state, frame, plain.items[i]);
    if (possible_types(schema) & PLW_TYPE_ARRAY)
        vary_array(state, schema, frame, depth);
    if (possible_types(schema) & PLW_TYPE_OBJECT)
        vary_object(state, schema, frame, depth);
}

sample_list sample_candidates(const graph *schemas, const plw_schema *schema) {
    size_t count = schemas->nodes.count;
    sampler state = {.simplest = NEW_ARRAY(const char *, count),
                     .searching = NEW_ARRAY(bool, count),
                     .varied = NEW_ARRAY(bool, count)};
    vary(&state, schema, HOLE, 0);
    return state.found;
}
