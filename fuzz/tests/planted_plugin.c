/* A testee for the tests of the harness and of campaigns. The variable ACT says what it does. */
#include "plugwire/fuzz.h"
#include "plugwire/value.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t calls;
static size_t well_formed;

static void print_counts(void) {
    printf("%zu %zu\n", well_formed, calls);
}

static void measure(const plw_fuzz_call *call) {
    plw_arena arena;
    plw_value value;
    if (calls++ == 0)
        atexit(print_counts);
    plw_arena_init(&arena);
    well_formed +=
        plw_value_decode(&value, (plw_str){call->json, call->size}, &arena, NULL) == PLW_OK;
    plw_arena_free(&arena);
}

static void crash_here(void) {
    abort();
}

static void crash_there(void) {
    abort();
}

plw_fuzz_verdict plw_fuzz_testee(const plw_fuzz_call *call) {
    const char *act = getenv("ACT");
    if (!act)
        return PLW_FUZZ_NO_VERDICT;
    if (strcmp(act, "measure") == 0)
        measure(call);
    if (strcmp(act, "crash") == 0 && strstr(call->json, "crash here"))
        crash_here();
    if (strcmp(act, "crash") == 0 && strstr(call->json, "crash there"))
        crash_there();
    if (strcmp(act, "lose") == 0)
        call->encoded(call, "[]", 2);
    if (strcmp(act, "echo") == 0 && call->index == 1)
        call->sent(call, "plugin-message", call->json, call->size);
    if (strcmp(act, "accept") == 0)
        return PLW_FUZZ_ACCEPTED;
    return strcmp(act, "refuse") == 0 ? PLW_FUZZ_REFUSED : PLW_FUZZ_NO_VERDICT;
}
