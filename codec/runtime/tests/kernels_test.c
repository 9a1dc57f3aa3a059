#include "check.h"
#include "kernels_agree.h"

#include "plugwire/value.h"

#include <stdio.h>
#include <string.h>

#define ROUNDS 10000

static void each_tells_utf8(void) {
    for (size_t i = 0; plw_kernels_available(i); i++)
        CU_ASSERT_PTR_NULL(utf8_agrees(plw_kernels_available(i)));
}

static void each_reads_and_writes_strings(void) {
    for (size_t i = 0; plw_kernels_available(i); i++)
        CU_ASSERT_PTR_NULL(strings_agree(plw_kernels_available(i), ROUNDS));
}

static void each_finds_members(void) {
    for (size_t i = 0; plw_kernels_available(i); i++)
        CU_ASSERT_PTR_NULL(members_agree(plw_kernels_available(i), ROUNDS));
}

static void the_last_is_in_use(void) {
    size_t last = 0;
    while (plw_kernels_available(last + 1))
        last++;
    CU_ASSERT_PTR_EQUAL(plw_kernels_in_use, plw_kernels_available(last));
}

static void a_fault_behind_many_escapes_keeps_its_offset(void) {
    static const char *const faults[] = {"\\x\"]", "\x01\"]", "\xFF\"]", "\\u12\"]", ""};
    for (size_t i = 0; plw_kernels_available(i); i++) {
        plw_kernels_in_use = plw_kernels_available(i);
        for (size_t k = 0; k < COUNT(faults); k++) {
            plw_value value;
            plw_error err = {0};
            plw_str text = repeated("a\\n\\\"", faults[k], "", 40);
            memcpy((char *)text.data, "[12,\"", sizeof "[12,\"" - 1);
            CU_ASSERT(plw_value_decode(&value, text, arena, &err));
            CHECK_ERROR(err, PLW_ERR_SYNTAX, "/1", 200);
        }
    }
}

static bool reads_two_strings(size_t before, size_t size, const char *ending, char meaning) {
    char text[700];
    plw_value value;
    int length =
        snprintf(text, sizeof text, "[\"%0*d\",\"%0*d%s\"]", (int)before, 0, (int)size, 0, ending);
    plw_arena_reset(arena);
    if (plw_value_decode(&value, (plw_str){text, (size_t)length}, arena, NULL) != PLW_OK)
        return false;
    plw_str second = value.items[1].text;
    return value.items[0].text.size == before && second.size == size + (meaning != 0) &&
           second.data[size] == meaning;
}

/* Across the map's words, its reach from one place, and its longest text. */
static void a_string_ends_rightly_at_each_place(void) {
    size_t wrong = 0;
    for (size_t i = 0; plw_kernels_available(i); i++) {
        plw_kernels_in_use = plw_kernels_available(i);
        for (size_t before = 1; before < 66; before++) {
            for (size_t size = 1; size < 520; size += size == 130 ? 300 : 1) {
                wrong += !reads_two_strings(before, size, "", 0);
                wrong += !reads_two_strings(before, size, "\\\"", '"');
                wrong += reads_two_strings(before, size, "\t", '\t');
                wrong += reads_two_strings(before, size, "\xFF", '\xFF');
            }
        }
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

static void a_long_string_is_written_up_to_the_limit(void) {
    plw_str json;
    plw_value back;
    plw_value value = {.kind = PLW_STRING, .text = repeated("\xF0\x9F\x94\x8C\x01", "", "", 5000)};
    arena->max_size = 5000 * 10 + 2;
    CU_ASSERT_EQUAL_FATAL(plw_value_encode(&json, &value, arena, NULL), PLW_OK);
    CU_ASSERT(!plw_value_decode(&back, json, arena, NULL) && plw_value_equal(&back, &value));
    arena->max_size--;
    CU_ASSERT_EQUAL(plw_value_encode(&json, &value, arena, NULL), PLW_ERR_LIMIT);
    arena->max_size = PLW_DEFAULT_MAX_SIZE;
    value.text.size -= 2;
    CU_ASSERT_EQUAL(plw_value_encode(&json, &value, arena, NULL), PLW_ERR_SYNTAX);
}

CU_TestInfo tests[] = {TEST(each_tells_utf8),
                       TEST(each_reads_and_writes_strings),
                       TEST(each_finds_members),
                       TEST(the_last_is_in_use),
                       TEST(a_fault_behind_many_escapes_keeps_its_offset),
                       TEST(a_string_ends_rightly_at_each_place),
                       TEST(a_long_string_is_written_up_to_the_limit),
                       CU_TEST_INFO_NULL};
