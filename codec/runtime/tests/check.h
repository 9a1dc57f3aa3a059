/* The little that our tests add to CUnit. Each test program defines `tests`. */
#ifndef PLUGWIRE_CHECK_H
#define PLUGWIRE_CHECK_H

#include "plugwire/arena.h"

#include <CUnit/CUnit.h>

#define TEST(function)                                                                             \
    { #function, function }
#define COUNT(array) (sizeof(array) / sizeof *(array))

extern CU_TestInfo tests[];

/* Reset before each test. */
extern plw_arena *const arena;

/* Each shows both values when they differ. */
#define CHECK_TEXT(actual, expected) check_text(actual, plw_str_from(expected), __FILE__, __LINE__)
#define CHECK_ERROR(err, code, pointer, offset)                                                    \
    check_error(&(err), code, pointer, offset, __FILE__, __LINE__)
void check_text(plw_str actual, plw_str expected, const char *file, unsigned line);
void check_error(const plw_error *err, plw_status code, const char *pointer, size_t offset,
                 const char *file, unsigned line);

/* The same sequence in every test. */
uint64_t next_random(void);

/* `before` `times` times, then `middle`, then `after` as often. It lives in the arena. */
plw_str repeated(const char *before, const char *middle, const char *after, size_t times);

#endif
