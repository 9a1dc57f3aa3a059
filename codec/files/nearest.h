/* Finds the name that a person meant to type. */
#ifndef PLUGWIRE_NEAREST_H
#define PLUGWIRE_NEAREST_H

#include "plugwire/base.h"

#include <stdio.h>

enum {
    PLW_NEAREST_LONGEST = 64
};

/* Start with {.typed = ...}. */
typedef struct plw_nearest {
    plw_str typed;
    size_t distance;
    char hint[PLW_NEAREST_LONGEST + 32]; /* "; did you mean NAME?", or empty. */
} plw_nearest;

/* In insertions, deletions and replacements. */
static inline size_t plw_edit_distance(plw_str left, plw_str right) {
    size_t row[PLW_NEAREST_LONGEST + 1];
    for (size_t j = 0; j <= right.size; j++)
        row[j] = j;
    for (size_t i = 0; i < left.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < right.size; j++) {
            size_t replaced = diagonal + (left.data[i] != right.data[j]);
            size_t shifted = 1 + (row[j] < row[j + 1] ? row[j] : row[j + 1]);
            diagonal = row[j + 1];
            row[j + 1] = replaced < shifted ? replaced : shifted;
        }
    }
    return row[right.size];
}

static inline void plw_nearest_offer(plw_nearest *search, plw_str name) {
    if (name.size > PLW_NEAREST_LONGEST || search->typed.size > PLW_NEAREST_LONGEST)
        return;
    size_t distance = plw_edit_distance(search->typed, name);
    if (2 * distance < name.size + 1 && (!search->hint[0] || distance < search->distance)) {
        search->distance = distance;
        snprintf(search->hint, sizeof search->hint, "; did you mean %.*s?", (int)name.size,
                 name.data);
    }
}

#endif
