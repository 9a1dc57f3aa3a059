#include "check.h"

#include "roo/json_syntax.h"

#include "plugwire/value.h"

#include <stdio.h>

static plw_str verdict(plw_str text) {
    static char line[128];
    syntax_fault fault;
    CU_ASSERT(plw_roo_find_syntax_fault(&fault, text, arena));
    snprintf(line, sizeof line, "%d:%d-%d:%d %s", (int)fault.range.startLine,
             (int)fault.range.startCharacter, (int)fault.range.endLine,
             (int)fault.range.endCharacter, fault.reason ? fault.reason : "");
    return plw_str_from(fault.reason ? line : "fine");
}

static void ranges_are_exact(void) {
    static const char *const rows[][2] = {
        {"{\"a\":1,\"a\":[-0.5e+3,true,null,{}]} ", "fine"},
        {"", "1:0-1:0 expected a value"},
        {"[1,\r\n 2, ]", "2:2-2:3 JSON has no trailing commas"},
        {"[\"\xC3\xA9\xF0\x9F\x94\x8C\",tru]", "1:7-1:10 expected a value"},
        {"[\r01]", "2:0-2:2 the number is malformed"},
        {"{a:1}", "1:1-1:2 expected a name in double quotes"},
        {"{\"a\" \"bc\"}", "1:5-1:9 expected a colon"},
        {"[\"ab\n]", "1:1-1:4 the string is not closed"},
        {"\"\\uZZ11\"", "1:1-1:3 \\u needs four hexadecimal digits"},
        {"[/* a\n*/1]", "1:1-2:2 JSON has no comments"},
        {"[1}", "1:2-1:3 expected a comma or ]"},
        {"{\"a\":[", "1:6-1:6 the text ends too early"},
        {"1 2", "1:2-1:3 expected the end of the text"}};
    for (size_t i = 0; i < COUNT(rows); i++)
        CHECK_TEXT(verdict(plw_str_from(rows[i][0])), rows[i][1]);
    CHECK_TEXT(verdict(repeated("[", "1", "]", 100000)), "fine");
}

/* No text this short can repeat a name, which only the codec refuses. */
static void it_agrees_with_the_codec(void) {
    static const char alphabet[] = "[]{}\"\":,01-.e\\ /";
    for (int round = 0; round < 50000; round++) {
        char text[8];
        plw_str sample = {text, next_random() % (sizeof text + 1)};
        plw_value value;
        syntax_fault fault;
        for (size_t i = 0; i < sample.size; i++)
            text[i] = alphabet[next_random() % (sizeof alphabet - 1)];
        plw_arena_reset(arena);
        CU_ASSERT(plw_roo_find_syntax_fault(&fault, sample, arena));
        CU_ASSERT_EQUAL(!fault.reason, plw_value_decode(&value, sample, arena, NULL) == PLW_OK);
    }
}

CU_TestInfo tests[] = {TEST(ranges_are_exact), TEST(it_agrees_with_the_codec), CU_TEST_INFO_NULL};
