/* The search through disjunctions.
 *
 * It solves the plain literals first, and splits only a disjunction that their solution breaks.
 * So most of a large schema is never taken apart, and witnesses come out small.
 *
 * A search that meets itself inside the value that it is building assumes that there is no
 * solution. That is sound because values are finite: the inner one would be a smaller solution. */
#include "diff/logic/theories.h"

typedef struct search_state {
    enum {
        UNTRIED,
        ASSUMED, /* Impossible, if a search that is still under way ends so. */
        DECIDED,
        GIVEN_UP /* For the question `serial`. */
    } stage;
    size_t serial;
    solution result;
    struct search_state *assumed_before;
} search_state;

static size_t question;
static size_t clock_ticks;
static search_state *assumptions;  /* The latest first. */
static size_t earliest_assumption; /* That the current search has relied on. */

static solution search(const formula *f, plw_kind kind);

static solution first_that_holds(const formula *f, value_list values) {
    for (size_t i = 0; i < values.count; i++)
        if (holds(f, values.items[i]))
            return (solution){values.items[i], NULL};
    return IMPOSSIBLE;
}

/* Whether no theory takes it. */
static bool is_open(const formula *f) {
    return f->op == F_ALL || f->op == F_INVALID || (f->op == F_LISTED && f->kind >= PLW_ARRAY);
}

static formula_list ways_to_meet(const formula *open) {
    return alternatives_of(open->op == F_LISTED ? for_kind(expansion_of(open), open->kind) : open);
}

static const formula *without(const formula *f, const formula *part) {
    formula_list parts = conjuncts_of(f);
    formula_list others = {NEW_ARRAY(const formula *, parts.count), 0};
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i] != part)
            others.items[others.count++] = parts.items[i];
    return f_all(others);
}

/* Searches for `f` and `way`, where `f` implies the literals. */
static solution try_way(const formula *f, const formula *literals, const formula *way,
                        plw_kind kind) {
    return asks_for_impossible_member(literals, way) ? IMPOSSIBLE : search(f_and(f, way), kind);
}

static solution split(const formula *f, const formula *literals, const formula *open,
                      plw_kind kind) {
    formula_list ways = ways_to_meet(open);
    const formula *rest = without(f, open);
    solution result = IMPOSSIBLE;
    /* "It has another tag" goes first. The other ways then have that tag, which decides much. */
    for (int about_tags = 1; about_tags >= 0; about_tags--) {
        for (size_t i = 0; i < ways.count; i++) {
            const formula *way = ways.items[i];
            if ((confinement(f_not(way)) != NULL) != about_tags)
                continue;
            if (settles(&result, try_way(rest, literals, way, kind)))
                return result;
            rest = about_tags ? f_unless(rest, way) : rest;
        }
    }
    open->notes->last_conflict = ++clock_ticks;
    return result;
}

/* Tries the ways to meet `open` beside the literals alone, until two prove possible. Returns the
 * only way, false for none, or else `open`. A value that happens to satisfy `f` goes to *lucky. */
static const formula *narrowed(const formula *f, const formula *literals, const formula *open,
                               plw_kind kind, solution *lucky) {
    formula_list ways = ways_to_meet(open);
    const formula *only = f_false();
    for (size_t i = 0; i < ways.count; i++) {
        solution tried = try_way(literals, literals, ways.items[i], kind);
        if (tried.value && holds(f, tried.value))
            *lucky = tried;
        if (is_impossible(tried))
            continue;
        if (only != f_false() || lucky->value)
            return open;
        only = ways.items[i];
    }
    open->notes->last_conflict = ++clock_ticks;
    return only;
}

/* What failed last is likely to fail again, and so spares the search the unrelated choices. */
static const formula *most_promising(formula_list broken) {
    const formula *best = broken.items[0];
    for (size_t i = 1; i < broken.count; i++)
        if (broken.items[i]->notes->last_conflict > best->notes->last_conflict)
            best = broken.items[i];
    return best;
}

static solution repair(const formula *f, const formula *literals, formula_list broken,
                       plw_kind kind) {
    const formula *forced = f;
    solution lucky = IMPOSSIBLE;
    for (size_t i = 0; broken.count > 1 && i < broken.count && !budget_obstacle(); i++) {
        const formula *way = narrowed(f, literals, broken.items[i], kind, &lucky);
        if (lucky.value || way == f_false())
            return lucky;
        if (way != broken.items[i])
            forced = f_and(without(forced, broken.items[i]), way);
    }
    return forced != f ? search(forced, kind) : split(f, literals, most_promising(broken), kind);
}

static solution solve_literals(const formula *literals, plw_kind kind) {
    return kind == PLW_NUMBER   ? solve_number(literals)
           : kind == PLW_STRING ? solve_string(literals)
           : kind == PLW_ARRAY  ? solve_array(literals)
                                : solve_object(literals);
}

static solution explore(const formula *f, plw_kind kind) {
    const formula *simpler = simplified(f, kind);
    if (simpler != f)
        return search(simpler, kind);
    formula_list parts = conjuncts_of(f);
    formula_list plain = {0};
    budget_spend(2 * parts.count);
    for (size_t i = 0; i < parts.count; i++) {
        if (parts.items[i]->op == F_LISTED && !parts.items[i]->negated)
            return first_that_holds(f, parts.items[i]->values);
        if (!is_open(parts.items[i]))
            PUSH(plain, parts.items[i]);
    }
    if (plain.count == parts.count)
        return solve_literals(f, kind);

    const formula *literals = f_all(plain);
    solution guess = search(literals, kind);
    if (is_impossible(guess) || (guess.value && holds(f, guess.value)))
        return guess;
    formula_list broken = {0};
    for (size_t i = 0; i < parts.count; i++) {
        const formula *part = parts.items[i];
        if (is_open(part) && part->op != F_INVALID && !(guess.value && holds(part, guess.value)))
            PUSH(broken, part);
    }
    if (broken.count)
        return repair(f, literals, broken, kind);
    return (solution){.obstacle = guess.obstacle ? guess.obstacle
                                                 : "an \"unevaluated\" keyword depends on too many "
                                                   "conditions"};
}

/* Ends the assumptions from the latest down to `last`. */
static void resolve_assumptions(const search_state *last, bool confirmed) {
    for (search_state *state = NULL; state != last;) {
        state = assumptions;
        assumptions = state->assumed_before;
        state->stage = confirmed ? DECIDED : UNTRIED;
    }
}

static solution search_anew(const formula *f, plw_kind kind, search_state *state) {
    size_t outer = earliest_assumption;
    *state = (search_state){ASSUMED, ++clock_ticks, IMPOSSIBLE, assumptions};
    assumptions = state;
    earliest_assumption = state->serial;
    budget_descend();
    solution result = explore(f, kind);
    budget_ascend();

    bool still_assumed = is_impossible(result) && earliest_assumption < state->serial;
    if (!still_assumed || outer < earliest_assumption)
        earliest_assumption = outer;
    if (!still_assumed) {
        resolve_assumptions(state, is_impossible(result));
        *state = (search_state){result.obstacle ? GIVEN_UP : DECIDED, question, result, NULL};
    }
    return result;
}

/* `f` has only atoms of that kind. */
static solution search(const formula *f, plw_kind kind) {
    budget_spend(1);
    if (f == f_false())
        return IMPOSSIBLE;
    if (!f->notes->searches[kind])
        f->notes->searches[kind] = NEW(search_state);
    search_state *state = f->notes->searches[kind];
    if (state->stage == ASSUMED && state->serial < earliest_assumption)
        earliest_assumption = state->serial;
    if (state->stage == GIVEN_UP ? state->serial == question : state->stage != UNTRIED)
        return state->result;
    if (budget_obstacle())
        return (solution){.obstacle = budget_obstacle()};
    return search_anew(f, kind, state);
}

solution solve_part(const formula *f) {
    static const plw_value simplest[] = {
        {.kind = PLW_NULL}, {.kind = PLW_BOOLEAN}, {.kind = PLW_BOOLEAN, .boolean = true}};
    for (size_t i = 0; i < COUNT_OF(simplest); i++)
        if (holds(f, &simplest[i]))
            return (solution){&simplest[i], NULL};
    solution result = IMPOSSIBLE;
    for (plw_kind kind = PLW_NUMBER; kind < KIND_COUNT && !result.value; kind++) {
        solution next = search(for_kind(f, kind), kind);
        if (!is_impossible(next))
            result = next;
    }
    return result;
}

solution solve(const formula *f) {
    question++;
    budget_renew();
    return solve_part(f);
}
