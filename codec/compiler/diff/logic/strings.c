/* Strings: the patterns become one automaton, whose texts are tried against the other literals. */
#include "diff/logic/language.h"
#include "diff/logic/theories.h"
#include "pattern/pattern.h"

/* Which days and leap seconds exist is not in the automaton, so there the tries may be endless. */
#define TRIES_FOR_A_FORMAT 2000

typedef struct trial {
    const formula *literals;
    size_t tries_left;
} trial;

static solution try_text(void *user, plw_str text) {
    trial *state = user;
    solution tried = scalar_solution(PLW_STRING, text);
    if (holds(state->literals, tried.value))
        return tried;
    if (state->tries_left-- == 0)
        return (solution){.obstacle = "it depends on which days and leap seconds a format has"};
    return (solution){.obstacle = budget_obstacle()};
}

solution solve_string(const formula *literals) {
    formula_list parts = conjuncts_of(literals);
    size_range lengths = size_range_of(literals);
    const plw_pattern *texts = language_of_all_texts();
    trial state = {literals, TRIES_FOR_A_FORMAT};
    for (size_t i = 0; i < parts.count && lengths.least <= lengths.most; i++) {
        const formula *part = parts.items[i];
        if (part->op == F_LISTED)
            state.tries_left += part->values.count;
        if (part->op == F_FORMAT && !part->negated) {
            const plw_value *example = name_value(plw_str_from(format_example(part->format)));
            if (holds(literals, example))
                return (solution){example, NULL};
        }
        if (part->op == F_PATTERN)
            texts = language_narrowed(texts, part->pattern, !part->negated);
        if (!texts)
            return (solution){.obstacle = "the automaton of its patterns together is too large"};
    }
    return language_search(texts, lengths.least, lengths.most, try_text, &state);
}
