/* What follows from a conjunction without any choice. */
#include "diff/logic/theories.h"

#include <stdlib.h>

typedef struct facts {
    formula_list all;
    const formula *tags;   /* Those that list a member's values, with those that require it. */
    const formula *absent; /* The names that no member has. */
} facts;

static int by_id(const void *wanted, const void *item) {
    size_t a = ((const formula *)wanted)->id;
    size_t b = (*(const formula *const *)item)->id;
    return (a > b) - (a < b);
}

static bool is_stated(formula_list all, const formula *f) {
    return bsearch(f, all.items, all.count, sizeof *all.items, by_id) != NULL;
}

static facts facts_of(const formula *f) {
    formula_list all = conjuncts_of(f);
    formula_list tags = {0};
    const formula *absent = f_false();
    for (size_t i = 0; i < all.count; i++) {
        const formula *fact = all.items[i];
        if (confinement(fact)) {
            PUSH(tags, fact);
            if (is_stated(all, f_has(fact->name->text)))
                PUSH(tags, f_has(fact->name->text));
        }
        if (fact->op == F_MEMBERS && fact->negated && fact->inner == f_true())
            absent = f_or(absent, fact->names);
    }
    return (facts){all, f_all(tags), absent};
}

static bool is_refuted(facts known, const formula *f) {
    return is_stated(known.all, f_not(f)) || (known.tags != f_true() && tags_differ(f, known.tags));
}

/* The disjunction without what the facts beside it decide. */
static const formula *reduced(const formula *disjunction, facts known) {
    formula_list denied = disjunction->parts;
    formula_list open = {0};
    budget_spend(denied.count);
    for (size_t i = 0; i < denied.count; i++) {
        if (is_refuted(known, denied.items[i]))
            return f_true();
        if (!is_refuted(known, f_not(denied.items[i])))
            PUSH(open, denied.items[i]);
    }
    return open.count < denied.count ? f_not(f_all(open)) : disjunction;
}

const formula *simplified(const formula *f, plw_kind kind) {
    facts known = facts_of(f);
    formula_list simpler = {NEW_ARRAY(const formula *, known.all.count), known.all.count};
    bool changed = false;
    for (size_t i = 0; i < known.all.count; i++) {
        const formula *fact = known.all.items[i];
        simpler.items[i] = fact->op == F_LATER ? for_kind(expansion_of(fact), kind)
                           : fact->op == F_ALL ? reduced(fact, known)
                                               : fact;
        if (simpler.items[i] == f_false())
            return f_false();
        changed |= simpler.items[i] != fact;
    }
    if (changed)
        return f_all(simpler);
    /* After this, a receiver that only gained optional members is often the sender's very formula.
     */
    return known.absent == f_false() ? f : without_members(f, known.absent);
}
