/* The schema loader, all that is derived from its graph, and the validator on any schema. */
#include "emit/emit.h"
#include "plan/planner.h"
#include "plugwire/internal/map.h"
#include "samples/samples.h"
#include "support/loading.h"
#include "support/scratch.h"

#define MOST_NODES_CHECKED 24
#define MOST_SAMPLES_CHECKED 24

typedef struct tally {
    size_t violations;
    bool is_past_limit;
} tally;

static bool count_violation(void *user, const plw_violation *violation) {
    tally *counted = user;
    plw_status status = violation->fault->code;
    counted->is_past_limit |= status == PLW_ERR_LIMIT || status == PLW_ERR_MEMORY;
    return ++counted->violations < 1000;
}

static size_t matching_branches(const plw_choice *choice, const plw_value *value) {
    size_t count = 0;
    for (size_t i = 0; i < choice->count; i++)
        count += plw_validate(choice->branches[i], value, NULL, NULL);
    return count;
}

static bool is_listed(const plw_value *listed, const plw_value *value) {
    for (size_t i = 0; i < listed->count; i++)
        if (plw_value_equal(&listed->items[i], value))
            return true;
    return false;
}

/* The shortcuts that the loader works out for the validator and the C shapes. */
static void check_shortcuts(const plw_schema *schema, const plw_value *value, bool valid,
                            plw_str input) {
    const plw_value *listed = listed_values(schema);
    bool choices_hold = (!schema->any_of.count || matching_branches(&schema->any_of, value) > 0) &&
                        (!schema->one_of.count || matching_branches(&schema->one_of, value) == 1);
    PLW_REQUIRE(asserts_nothing(schema, EXCEPT_CHOICES) ? valid == choices_hold
                                                        : !valid || choices_hold,
                "a choice is what its branches say, tag or no tag", input);
    PLW_REQUIRE(!valid || (possible_types(schema) & plw_type_of(value)),
                "a valid value has one of the possible types", input);
    PLW_REQUIRE(!valid || !listed || is_listed(listed, value),
                "a valid value is among the listed ones", input);
}

static void check_plan(const plw_plan *plan, const plw_value *value, bool valid, plw_str input) {
    plw_arena arena;
    plw_str text;
    plw_arena_init(&arena);
    if (plw_value_encode(&text, value, &arena, NULL) == PLW_OK)
        PLW_REQUIRE(valid == (plw_plan_validate(plan, text, &arena) == PLW_OK),
                    "a plan gives the verdict of its schema", input);
    plw_arena_free(&arena);
}

static void check_value(const plw_schema *schema, const plw_plan *plan, const plw_value *value,
                        plw_str input) {
    _Alignas(8) char memory[512];
    plw_arena small;
    tally roomy = {0};
    tally cramped = {0};
    bool valid = plw_validate(schema, value, count_violation, &roomy);
    PLW_REQUIRE(valid == !roomy.violations, "a value is invalid exactly if there is a violation",
                input);
    if (roomy.is_past_limit)
        return;
    PLW_REQUIRE(valid == plw_validate(schema, value, NULL, NULL),
                "the verdict is the same with a report and without", input);
    plw_arena_init_buffer(&small, memory, plw_hash(input) % sizeof memory);
    PLW_REQUIRE(valid == plw_validate_in(&small, schema, value, count_violation, &cramped) ||
                    cramped.is_past_limit,
                "a small arena gives the same verdict, or says that it is exhausted", input);
    check_shortcuts(schema, value, valid, input);
    check_plan(plan, value, valid, input);
}

static void check_samples(const plw_schema *schema, const plw_plan *plan, plw_str input) {
    bool cut_short;
    plw_value value;
    sample_list samples = sample_candidates(schema, NULL, &cut_short);
    for (size_t i = 0; i < samples.count; i += 1 + samples.count / MOST_SAMPLES_CHECKED) {
        plw_str text = plw_str_from(samples.items[i]);
        plw_status status = plw_value_decode(&value, text, pool_arena(), NULL);
        PLW_REQUIRE(status != PLW_ERR_SYNTAX, "a sample is JSON", text);
        if (status == PLW_OK)
            check_value(schema, plan, &value, input);
    }
}

static void check_generation(const source *loaded, plw_str input) {
    output_list files = {0};
    capture_begin();
    model *shapes = model_build(loaded);
    model_name(shapes, "fuzzed_");
    PUSH(files, ((output){"fuzzed.c", emit_source(shapes, "fuzzed"), OUTPUT_CODE}));
    PUSH(files, ((output){"fuzzed.h", emit_header(shapes, "fuzzed"), OUTPUT_CODE}));
    capture_end();
    for (size_t i = 0; i < files.count; i++)
        for (size_t k = 0; k < files.items[i].text.size; k++)
            PLW_REQUIRE((unsigned char)files.items[i].text.data[k] >= ' ' ||
                            files.items[i].text.data[k] == '\n',
                        "generated code has no control characters", input);
}

/* Samples and generation take far longer than the rest, so an input has to ask for them. */
static void check_schemas(const source *loaded, plw_str input) {
    node *const *nodes = loaded->schemas->nodes.items;
    const plw_schema *root = loaded->entries.count ? loaded->entries.items[0].schema : NULL;
    const plw_plan *of_nodes[MOST_NODES_CHECKED];
    planner *plans = planner_new(loaded);
    size_t count = 0;
    for (; count < loaded->schemas->nodes.count && count < MOST_NODES_CHECKED; count++)
        of_nodes[count] = plan_of_schema(plans, &nodes[count]->schema);
    const plw_plan *of_root = root ? plan_of_schema(plans, root) : NULL;
    planner_complete(plans);
    plw_value value;
    for (plw_str rest = input; next_value(&rest, &value);)
        for (size_t i = 0; i < count; i++)
            check_value(&nodes[i]->schema, of_nodes[i], &value, input);
    if (root && line_of(input, "samples", false).data)
        check_samples(root, of_root, input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    plw_str input = PLW_FUZZ_INPUT(data, size);
    const source *loaded = load_from(input, false);
    if (loaded)
        check_schemas(loaded, input);
    if (loaded && line_of(input, "generate", false).data)
        check_generation(loaded, input);
    pool_release();
    return 0;
}

PLW_FUZZ_MUTATOR(6, &plw_fuzz_codec_of_lines)
