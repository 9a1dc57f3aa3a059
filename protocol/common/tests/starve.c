/* `PROGRAM --starve N` runs each scripted test of PROGRAM again and again, and each time another
 * allocation fails, on the heap or in an arena: up to N of them, evenly spread. What the test then
 * asserts means nothing. The sanitizers judge: no crash, and no leak.
 *
 * A machine that has said PLW_ERR_MEMORY is fit only to be freed, so the test is left there. */
#include "scarcity.h"
#include "script.h"

#include "common/core.h"

#include "plugwire/internal/generated.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_TESTS 64
/* A test that makes more allocations is run fewer times. */
#define USUAL_COUNT 1000

static CU_TestFunc scripts[MOST_TESTS];
static size_t next_script;
static size_t most_failures;
static size_t first_failure;
static bool starving;
static jmp_buf way_out;

static void leave_if_spent(const plw_machine *core) {
    if (starving && (!core || core->exhausted))
        longjmp(way_out, 1);
}

/* Returns how many allocations it made. */
static size_t run_starved(CU_TestFunc script, size_t failing, bool for_good) {
    /* So that the test's own texts need no allocation. */
    static char texts[8 << 20];
    plw_arena_free(arena);
    plw_arena_init_buffer(arena, texts, sizeof texts);
    starving = true;
    first_failure = failing;
    scarcity_begin(failing, for_good);
    if (setjmp(way_out) == 0)
        script();
    starving = false;
    script_begin(NULL);
    size_t count = scarcity_count();
    scarcity_begin(0, false);
    return count;
}

static void starve_next(void) {
    CU_TestFunc script = scripts[next_script++];
    size_t count = run_starved(script, 0, false);
    size_t affordable = count > USUAL_COUNT ? most_failures * USUAL_COUNT / count : most_failures;
    size_t step = count / (affordable + 1) + 1;
    size_t runs = 0;
    for (size_t failing = 1 + step / 2; failing <= count; failing += step, runs++)
        for (int for_good = 0; for_good < 2; for_good++)
            CU_ASSERT(run_starved(script, failing, for_good) >= failing);
    printf("%zu of %zu allocations failed in %s\n", runs, count, CU_get_current_test()->pName);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(int, main, int count, char **words) {
    most_failures = count == 3 && !strcmp(words[1], "--starve") ? strtoul(words[2], NULL, 10) : 0;
    for (size_t i = 0; most_failures && tests[i].pName; i++) {
        if (i == MOST_TESTS)
            return 2;
        scripts[i] = tests[i].pTestFunc;
        tests[i].pTestFunc = starve_next;
    }
    return __real_main(count, words);
}

WRAP(CU_BOOL, CU_assertImplementation, CU_BOOL holds, unsigned line, const char *condition,
     const char *file, const char *function, CU_BOOL fatal) {
    if (starving && fatal && !holds)
        longjmp(way_out, 1);
    return starving ? holds
                    : __real_CU_assertImplementation(holds, line, condition, file, function, fatal);
}

WRAP(plw_status, plw_machine_receive, plw_machine *core, const plw_input *input, plw_ms time) {
    leave_if_spent(core);
    return __real_plw_machine_receive(core, input, time);
}

WRAP(plw_status, plw_machine_stop, plw_machine *core, plw_ms time) {
    leave_if_spent(core);
    return __real_plw_machine_stop(core, time);
}

WRAP(plw_status, plw_machine_advance, plw_machine *core, plw_ms time) {
    if (!core || !core->open_calls)
        leave_if_spent(core);
    return __real_plw_machine_advance(core, time);
}

WRAP(plw_ms, plw_machine_deadline, const plw_machine *core) {
    leave_if_spent(core);
    return __real_plw_machine_deadline(core);
}

WRAP(void, plw_core_enter, plw_machine *core, plw_ms time) {
    if (!core || !core->open_calls)
        leave_if_spent(core);
    __real_plw_core_enter(core, time);
}

WRAP(void, script_begin, plw_machine *next) {
    __real_script_begin(next);
    if (first_failure && scarcity_count() >= first_failure)
        leave_if_spent(next);
}

/* The test's own texts are not the machine's business. */
static bool is_short(const plw_arena *asked) {
    return starving && asked != arena && scarcity_strikes();
}

WRAP(void *, plw_arena_alloc, plw_arena *from, size_t size) {
    return is_short(from) ? NULL : __real_plw_arena_alloc(from, size);
}

WRAP(void *, plw_arena_grow, plw_arena *from, void *memory, size_t size, size_t new_size) {
    return is_short(from) ? NULL : __real_plw_arena_grow(from, memory, size, new_size);
}

WRAP(void *, plw_arena_append, plw_arena *from, void *items, size_t count, size_t item_size) {
    return is_short(from) ? NULL : __real_plw_arena_append(from, items, count, item_size);
}

WRAP(char *, plw_arena_copy, plw_arena *from, plw_str text) {
    return is_short(from) ? NULL : __real_plw_arena_copy(from, text);
}

/* A decoder and an encoder take their first memory inline. */
WRAP(bool, plw_read_begin, plw_reader *reader, plw_str json, plw_arena *from) {
    static plw_arena spent = {.max_size = SIZE_MAX};
    return __real_plw_read_begin(reader, json, is_short(from) ? &spent : from);
}

WRAP(plw_status, plw_write_finish, plw_writer *writer, plw_str *json, plw_error *err) {
    if (is_short(writer->arena))
        plw_write_fail(writer, PLW_ERR_MEMORY, "out of memory");
    return __real_plw_write_finish(writer, json, err);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
