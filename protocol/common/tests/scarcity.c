#include "scarcity.h"

#include <errno.h>
#include <stdatomic.h>

static atomic_size_t count;
static size_t first_failure;
static bool lasts;

void scarcity_begin(size_t first, bool for_good) {
    count = 0;
    first_failure = first;
    lasts = for_good;
}

bool scarcity_strikes(void) {
    size_t number = ++count;
    bool fails = first_failure && (lasts ? number >= first_failure : number == first_failure);
    if (fails)
        errno = ENOMEM;
    return fails;
}

size_t scarcity_count(void) {
    return count;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
#define WRAP(name, parameters, arguments)                                                          \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        return scarcity_strikes() ? NULL : __real_##name arguments;                                \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t items, size_t size), (items, size))
WRAP(realloc, (void *memory, size_t size), (memory, size))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
