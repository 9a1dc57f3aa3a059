/* The inside of the solver. search.c takes the disjunctions apart, and a theory for each kind of
 * value decides the conjunctions of atoms and negated atoms that are left. */
#ifndef PLUGWIREC_DIFF_THEORIES_H
#define PLUGWIREC_DIFF_THEORIES_H

#include "diff/logic/budget.h"
#include "diff/logic/solver.h"

/* Characters and values, together. */
#define MAX_WITNESS_SIZE 2000000

#define IMPOSSIBLE ((solution){0})
#define TOO_LARGE ((solution){.obstacle = "a witness would be too large or too deeply nested"})

/* No literal is a positive F_LISTED: search.c tries those values itself. */
solution solve_number(const formula *literals);
solution solve_string(const formula *literals);
solution solve_array(const formula *literals);
solution solve_object(const formula *literals);

/* A formula that means the same for values of that kind; `f` itself if there is no simpler. */
const formula *simplified(const formula *f, plw_kind kind);
/* A quick look at whether `way` asks for a member that the literals allow no such value. */
bool asks_for_impossible_member(const formula *literals, const formula *way);

/* A part of the current question. */
solution solve_part(const formula *f);

/* Adds the outcome of one more alternative to *so_far. True when there is no need for more. */
bool settles(solution *so_far, solution next);

/* What the F_SIZE literals allow. */
typedef struct size_range {
    uint64_t least;
    uint64_t most;
} size_range;

size_range size_range_of(const formula *literals);

solution scalar_solution(plw_kind kind, plw_str text);
solution container_solution(plw_kind kind, const plw_value *items, size_t count);
/* The values "x", "x2", "x3" and so on, for 0, 1, 2. */
const plw_value *plain_name(size_t serial);

/* An array with an item for each rule. In the first no two are equal, and in the last two are. */
solution distinct_items(formula_list rules);
solution any_items(formula_list rules);
solution repeating_items(formula_list rules);

#endif
