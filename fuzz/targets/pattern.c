/* The pattern compiler. The first line is a pattern, and the others are texts. The automaton must
 * agree with a matcher that follows the parsed pattern directly. */
#include "pattern/pattern.h"
#include "pattern/syntax.h"
#include "plugwire/internal/fuzzing.h"
#include "plugwire/internal/text.h"

#define LONGEST_PATTERN 96
#define LONGEST_TEXT 24
#define MOST_TEXTS 4
#define MOST_WORK 20000
#define MOST_STEPS 80
#define SMALL_AUTOMATON 200

/* Places between the characters of a text, one bit for each. */
typedef uint32_t places;

typedef struct subject {
    uint32_t characters[LONGEST_TEXT];
    size_t count;
    size_t work;
} subject;

static places ends_of(subject *text, const term *pattern, places starts);

static bool has(const term *set, uint32_t character) {
    for (size_t i = 0; i < set->set.count; i++)
        if (set->set.items[i].first <= character && character <= set->set.items[i].last)
            return true;
    return false;
}

static places ends_of_parts(subject *text, const term *pattern, places starts) {
    for (size_t i = 0; i < pattern->parts.count; i++)
        starts = ends_of(text, pattern->parts.items[i], starts);
    return starts;
}

/* Past the text's length, another round reaches nothing that the one before did not. */
static places ends_of_repeat(subject *text, const term *pattern, places starts) {
    places ends = 0;
    for (uint64_t round = 0; round < pattern->min && round <= text->count; round++)
        starts = ends_of_parts(text, pattern, starts);
    for (uint64_t round = pattern->min; round <= pattern->max && (starts & ~ends); round++) {
        ends |= starts;
        starts = ends_of_parts(text, pattern, starts);
    }
    return ends;
}

static places ends_of(subject *text, const term *pattern, places starts) {
    places everywhere = ((places)2 << text->count) - 1;
    places ends = 0;
    if (!starts || ++text->work > MOST_WORK)
        return 0;
    switch (pattern->kind) {
    case TERM_SET:
        for (size_t i = 0; i < text->count; i++)
            ends |= (places)((starts >> i & 1) && has(pattern, text->characters[i])) << (i + 1);
        return ends;
    case TERM_START:
        return starts & 1;
    case TERM_AHEAD:
        for (size_t i = 0; i <= text->count; i++)
            ends |= (places)(ends_of_parts(text, pattern, starts & (places)1 << i) != 0) << i;
        return starts & (pattern->negated ? ~ends : ends);
    case TERM_BEHIND:
        ends = ends_of_parts(text, pattern, everywhere);
        return starts & (pattern->negated ? ~ends : ends);
    case TERM_SEQUENCE:
        return ends_of_parts(text, pattern, starts);
    case TERM_EITHER:
        for (size_t i = 0; i < pattern->parts.count; i++)
            ends |= ends_of(text, pattern->parts.items[i], starts);
        return ends;
    default:
        return ends_of_repeat(text, pattern, starts);
    }
}

static void check_text(const plw_pattern *automaton, const term *parsed, plw_str text,
                       plw_str input) {
    subject read = {0};
    if (!plw_utf8_valid(text) || plw_utf8_length(text) > LONGEST_TEXT)
        return;
    for (size_t at = 0; at < text.size;)
        at +=
            plw_utf8_decode(text.data + at, text.data + text.size, &read.characters[read.count++]);
    bool expected = ends_of(&read, parsed, ((places)2 << read.count) - 1) != 0;
    PLW_REQUIRE(read.work > MOST_WORK || plw_pattern_matches(automaton, text) == expected,
                "the automaton agrees with its pattern", input);
}

static void check_examples(const plw_pattern *automaton, const term *parsed, plw_str input) {
    const plw_pattern *inverse = pattern_inverse(automaton);
    plw_str example;
    for (size_t round = 0; round < 4; round++) {
        bool matching = round % 2;
        size_t least = round < 2 ? 0 : 5;
        if (!pattern_example(automaton, matching, least, &example))
            continue;
        PLW_REQUIRE(plw_utf8_valid(example) && plw_utf8_length(example) >= least &&
                        plw_pattern_matches(automaton, example) == matching,
                    "an example is what was asked for", input);
        PLW_REQUIRE(plw_pattern_matches(inverse, example) != matching,
                    "the inverse takes the other texts", input);
        check_text(automaton, parsed, example, input);
    }
    const plw_pattern *neither =
        automaton->state_count <= SMALL_AUTOMATON ? pattern_both(automaton, inverse) : NULL;
    PLW_REQUIRE(!neither || !pattern_example(neither, true, 0, &example),
                "no text matches a pattern and its inverse", input);
}

/* With its repetitions written out. An automaton near the compiler's limit takes seconds. */
static uint64_t size_of(const term *pattern) {
    uint64_t size = pattern->kind == TERM_SET;
    for (size_t i = 0; i < pattern->parts.count; i++)
        size += size_of(pattern->parts.items[i]);
    if (pattern->kind == TERM_REPEAT)
        size = (size + 1) * (pattern->max == UNBOUNDED ? (uint64_t)pattern->min + 1 : pattern->max);
    return size > MOST_STEPS ? MOST_STEPS + 1 : size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    plw_str input = PLW_FUZZ_INPUT(data, size);
    plw_str rest = input;
    plw_str source = plw_take_until(&rest, '\n');
    const char *problem = NULL;
    if (source.size > LONGEST_PATTERN || !plw_utf8_valid(source))
        return 0;
    /* As in a schema, where a NUL follows every string. */
    char *terminated = NEW_ARRAY(char, source.size + 1);
    for (size_t i = 0; i < source.size; i++)
        terminated[i] = source.data[i];
    source.data = terminated;

    const term *parsed = pattern_parse(source, &problem, &(pattern_cost){0});
    PLW_REQUIRE(parsed || (problem && problem[0]), "a refused pattern gets a reason", input);
    const plw_pattern *automaton =
        parsed && size_of(parsed) <= MOST_STEPS ? pattern_compile(source, &problem) : NULL;
    if (automaton) {
        for (int count = 0; rest.size && count < MOST_TEXTS; count++)
            check_text(automaton, parsed, plw_take_until(&rest, '\n'), input);
        check_examples(automaton, parsed, input);
    }
    pool_release();
    return 0;
}
