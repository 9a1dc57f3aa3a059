#include "check.h"

#include <CUnit/Basic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static plw_arena test_arena;
plw_arena *const arena = &test_arena;
static uint64_t random_state;

void check_text(plw_str actual, plw_str expected, const char *file, unsigned line) {
    char message[600];
    snprintf(message, sizeof message, "expected %.250s, got %.*s", expected.data,
             actual.size > 250 ? 250 : (int)actual.size, actual.data ? actual.data : "");
    CU_assertImplementation(plw_str_equal(actual, expected), line, message, file, "", CU_FALSE);
}

void check_error(const plw_error *err, plw_status code, const char *pointer, size_t offset,
                 const char *file, unsigned line) {
    char message[600];
    snprintf(message, sizeof message,
             "expected %d at \"%s\" byte %zd, got %d at \"%s\" byte %zd: %s", code, pointer, offset,
             err->code, err->pointer, err->offset, err->reason);
    CU_assertImplementation(err->code == code && !strcmp(err->pointer, pointer) &&
                                err->offset == offset,
                            line, message, file, "", CU_FALSE);
}

uint64_t next_random(void) {
    random_state ^= random_state << 13;
    random_state ^= random_state >> 7;
    return random_state ^= random_state << 17;
}

plw_str repeated(const char *before, const char *middle, const char *after, size_t times) {
    char *text =
        plw_arena_alloc(arena, (strlen(before) + strlen(after)) * times + strlen(middle) + 1);
    size_t size = 0;
    if (!text)
        abort();
    for (size_t i = 0; i <= 2 * times; i++) {
        const char *part = i < times ? before : i == times ? middle : after;
        memcpy(text + size, part, strlen(part) + 1);
        size += strlen(part);
    }
    return (plw_str){text, size};
}

static void set_up(void) {
    plw_arena_init(arena);
    random_state = 88172645463325252u;
}

static void tear_down(void) {
    plw_arena_free(arena);
}

int main(int count, char **words) {
    CU_SuiteInfo suites[] = {{count ? words[0] : "", NULL, NULL, set_up, tear_down, tests},
                             CU_SUITE_INFO_NULL};
    if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
        return 2;
    CU_basic_set_mode(CU_BRM_NORMAL);
    CU_basic_run_tests();
    bool passed = CU_get_number_of_failures() == 0 && CU_get_number_of_asserts() > 0;
    CU_cleanup_registry();
    return passed ? 0 : 1;
}
