/* The stages between a parsed pattern and its deterministic automaton. */
#ifndef PLUGWIREC_PATTERN_AUTOMATON_H
#define PLUGWIREC_PATTERN_AUTOMATON_H

#include "pattern/syntax.h"

#include "plugwire/internal/schema.h"

#define MAX_STATES 65000
#define MAX_TRANSITIONS 2000000

/* A list that keeps its room when it shrinks. */
typedef struct numbers {
    uint32_t *items;
    size_t count;
    size_t capacity;
} numbers;

void numbers_push(numbers *list, uint32_t number);
/* Sorts those from `first` on, and drops repeats among them. */
void numbers_sort(numbers *list, size_t first);

/* Gives equal sequences the same number, counting from 0. */
typedef struct catalogue {
    plw_map *known;
    LIST(numbers) entries;
} catalogue;

uint32_t catalogue_number(catalogue *all, const uint32_t *items, size_t count);

/* A step of a nondeterministic automaton. Step 0 is where every match is complete. */
typedef struct step {
    enum {
        STEP_ACCEPT,
        STEP_FORK,
        STEP_START,
        STEP_SET,
        STEP_LOOK
    } kind;
    uint32_t next;
    uint32_t other; /* A fork's second way, or an index into `sets` or `looks`. */
    /* Among the optional copies of x{0,n}: this step in the last copy, else 0. Of the steps of
     * one family, the highest has the most copies left, so it matches all that the others do. */
    uint32_t family;
} step;

typedef struct look {
    const term *term;
    uint32_t entry;
} look;

typedef struct machine {
    LIST(step) steps;
    LIST(const term *) sets;
    LIST(look) looks;
    uint32_t entry;
} machine;

/* Characters of one class are in the same sets of a machine. */
typedef struct alphabet {
    numbers range_starts;
    uint16_t *range_classes;
    size_t class_count;
    bool *in_set; /* [class * the number of sets + set] */
} alphabet;

/* Each is false or NULL past a limit. */
bool machine_build(machine *out, const term *whole, pattern_cost *cost);
bool alphabet_build(alphabet *out, const machine *steps, pattern_cost *cost);
const plw_pattern *determinise(const machine *steps, const alphabet *classes, pattern_cost *cost);

/* The same texts with the fewest states. */
const plw_pattern *minimise(const plw_pattern *pattern);

#endif
