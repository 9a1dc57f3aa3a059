/* The gate, on an input's first schema or protocol and its last. The validator is the judge. */
#include "diff/logic/budget.h"
#include "diff/report/report.h"
#include "samples/samples.h"
#include "support/loading.h"
#include "support/scratch.h"
#include "support/text.h"

#define BUDGET 20000

static bool takes(const source *side, const plw_value *value) {
    return plw_validate(side->entries.items[0].schema, value, NULL, NULL);
}

static bool breaks(const comparison *both, const plw_value *value) {
    return takes(both->old, value) && !takes(both->new, value);
}

/* Plain inclusion, where a break has a witness and a proof has no exception. */
static void check_inclusion(const comparison *both, plw_str input) {
    plw_value value;
    bool is_proven = true;
    for (size_t i = 0; i < both->findings.count; i++) {
        const finding *found = &both->findings.items[i];
        is_proven &= found->rule->kind == KIND_NOTE;
        if (found->rule->kind == KIND_NOTE || found->rule->kind == KIND_UNDECIDED)
            continue;
        PLW_REQUIRE(found->witness, "a strict break has a witness", input);
        plw_str witness = plw_str_from(found->witness);
        PLW_REQUIRE(plw_value_decode(&value, witness, pool_arena(), NULL) == PLW_OK &&
                        breaks(both, &value),
                    "the old schema takes a witness, and the new one refuses it", witness);
    }
    if (!is_proven)
        return;
    for (plw_str rest = input; next_value(&rest, &value);)
        PLW_REQUIRE(!breaks(both, &value), "no value breaks a compatible change",
                    plw_str_from(compact(&value)));
    bool cut_short;
    sample_list samples = sample_candidates(both->old->entries.items[0].schema, NULL, &cut_short);
    for (size_t i = 0; i < samples.count; i++)
        PLW_REQUIRE(plw_value_decode(&value, plw_str_from(samples.items[i]), pool_arena(), NULL) ||
                        !breaks(both, &value),
                    "no value breaks a compatible change", plw_str_from(samples.items[i]));
}

static void check_reports(comparison *both) {
    comparison_list all = {both, 1};
    plw_arena deep;
    plw_value report;
    capture_begin();
    print_text(all);
    print_github(all);
    print_markdown(all);
    plw_str said = capture_end();
    for (size_t i = 0; i < said.size; i++)
        PLW_REQUIRE((unsigned char)said.data[i] >= ' ' || said.data[i] == '\n',
                    "a report has no control characters", said);
    capture_begin();
    print_json(all);
    said = capture_end();
    plw_arena_init(&deep);
    deep.max_depth *= 2;
    PLW_REQUIRE(plw_value_decode(&report, said, &deep, NULL) == PLW_OK, "the JSON report is JSON",
                said);
    plw_arena_free(&deep);
}

static bool is_unchanged(plw_str input) {
    static const char *const files[] = {"schema", "other", "protocol"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!plw_str_equal(line_of(input, files[i], false), line_of(input, files[i], true)))
            return false;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    plw_str input = PLW_FUZZ_INPUT(data, size);
    comparison both = {.label = "new", .old = load_from(input, false)};
    both.new = both.old ? load_from(input, true) : NULL;
    if (both.new) {
        bool is_strict = !both.old->is_protocol && !line_of(input, "lenient", false).data;
        both.settings =
            (gate_settings){.directions = is_strict ? BACKWARD : ANY_ORDER, .strict = is_strict};
        budget_set(BUDGET);
        capture_begin();
        compare_sources(&both);
        join_findings((comparison_list){&both, 1});
        capture_end();
        PLW_REQUIRE(!is_unchanged(input) || !tally_of(&both, 1).breaking,
                    "what has not changed breaks nothing", input);
        if (is_strict)
            check_inclusion(&both, input);
        check_reports(&both);
    }
    pool_release();
    return 0;
}

PLW_FUZZ_MUTATOR(6, &plw_fuzz_codec_of_lines)
