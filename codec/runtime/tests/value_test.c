#include "check.h"

#include "plugwire/internal/writer.h"
#include "plugwire/value.h"

#include <stdio.h>
#include <string.h>

static plw_value parse(const char *text) {
    plw_value value;
    CU_ASSERT_EQUAL(plw_value_decode(&value, plw_str_from(text), arena, NULL), PLW_OK);
    return value;
}

static plw_error refusal(plw_str text) {
    plw_value value;
    plw_error err = {.reason = "accepted"};
    CU_ASSERT_NOT_EQUAL(plw_value_decode(&value, text, arena, &err), PLW_OK);
    return err;
}

static void syntax_errors_are_located(void) {
    static const struct {
        const char *text;
        const char *pointer;
        size_t offset;
    } cases[] = {
        {"", "", 0},
        {"tru", "", 0},
        {"NaN", "", 0},
        {"1 1", "", 2},
        {"01", "", 0},
        {"-", "", 0},
        {"1.", "", 0},
        {"1e+", "", 0},
        {"+1", "", 0},
        {"\xEF\xBB\xBF{}", "", 0},
        {"[\"\\uZZ11\"]", "/0", 2},
        {"[\"\\x\"]", "/0", 2},
        {"[1,\"a\tb\"]", "/1", 5},
        {"[\"\xC0\x80\"]", "/0", 2},
        {"[\"\xED\xA0\x80\"]", "/0", 2},
        {"[\"\xF4\x90\x80\x80\"]", "/0", 2},
        {"[\"\xE2\x82\"]", "/0", 2},
        {"[1,]", "/0", 2},
        {"{\"a\":{\"b~/\":[0,oops]}}", "/a/b~0~1/1", 15},
        {"{\"a\" 1}", "/a", 5},
        {"{a:1}", "", 1},
        {"{\"a\":1,\"\\u0061\":2}", "/a", 7},
        {"{\"x\":{\"a\":1,\"b\":{\"a\":1},\"a\":2}}", "/x/a", 24},
        {"{\"a\\u0000b\":oops}", "", 12},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        plw_error err = refusal(plw_str_from(cases[i].text));
        CHECK_ERROR(err, PLW_ERR_SYNTAX, cases[i].pointer, cases[i].offset);
    }
    CU_ASSERT_EQUAL(refusal(PLW_STR("1\0")).code, PLW_ERR_SYNTAX);
}

static void habits_of_other_formats_are_named(void) {
    CU_ASSERT_STRING_EQUAL(refusal(PLW_STR("[1, // one\n2]")).reason, "JSON has no comments");
    CU_ASSERT_STRING_EQUAL(refusal(PLW_STR("{\"a\":1,\n}")).reason, "JSON has no trailing commas");
    CU_ASSERT_STRING_EQUAL(refusal(PLW_STR("[NaN]")).reason, "JSON has no infinity and no NaN");
    CU_ASSERT_STRING_EQUAL(refusal(PLW_STR("['a']")).reason, "JSON strings take double quotes");
}

static void every_truncation_is_refused(void) {
    plw_str text = PLW_STR("{\"a\":[1.5e3,true,null,\"\\ud83d\\udd0c\xC3\xA9\"],\"b\":{}}");
    for (size_t size = 0; size < text.size; size++)
        CU_ASSERT_EQUAL(refusal((plw_str){text.data, size}).code, PLW_ERR_SYNTAX);
}

static void strings_keep_nul_and_mend_surrogates(void) {
    CU_ASSERT(plw_str_equal(parse("\"a\\u0000b\"").text, PLW_STR("a\0b")));
    CHECK_TEXT(parse("\"\\ud83d\\udd0c\"").text, "\xF0\x9F\x94\x8C");
    CHECK_TEXT(parse("\"\\ud83dx\\udd0c\\ud83d\\u0041\"").text,
               "\xEF\xBF\xBDx\xEF\xBF\xBD\xEF\xBF\xBD\x41");
    plw_value object = parse("{\"type\\u0000x\":1,\"TYPE\":2}");
    CU_ASSERT_PTR_NULL(plw_value_member(&object, PLW_STR("type")));
}

static void a_repeated_name_is_found_among_many(void) {
    char text[4096] = "{";
    size_t size = 1;
    for (int i = 0; i < 300; i++)
        size += (size_t)snprintf(text + size, sizeof text - size, "\"k%d\":0,", i);
    snprintf(text + size, sizeof text - size, "\"last\":0}");
    CU_ASSERT_EQUAL(parse(text).count, 301);
    snprintf(text + size, sizeof text - size, "\"k17\":0}");
    plw_error err = refusal(plw_str_from(text));
    CHECK_ERROR(err, PLW_ERR_SYNTAX, "/k17", size);
}

static void limits_hold_exactly(void) {
    CU_ASSERT_EQUAL(parse(repeated("[", "", "]", 128).data).kind, PLW_ARRAY);
    plw_error err = refusal(repeated("[", "", "]", 129));
    CHECK_ERROR(err, PLW_ERR_LIMIT, repeated("/0", "", "", 63).data, 128);
    CU_ASSERT_EQUAL(refusal(repeated("{\"a\":", "", "", 1000000)).code, PLW_ERR_LIMIT);
    arena->max_size = 4;
    CU_ASSERT_EQUAL(parse("1234").kind, PLW_NUMBER);
    CU_ASSERT_EQUAL(refusal(PLW_STR("12345")).code, PLW_ERR_LIMIT);
}

static void encoding_is_compact_and_exact(void) {
    plw_str json;
    plw_value value =
        parse(" { \"id\" : 9007199254740993, \"\\n\\u0001\\/\" : [ 1.50 , false , null ] } ");
    CU_ASSERT_EQUAL(plw_value_encode(&json, &value, arena, NULL), PLW_OK);
    CHECK_TEXT(json, "{\"id\":9007199254740993,\"\\n\\u0001/\":[1.50,false,null]}");
}

static void a_spelling_is_kept_only_if_it_spells_the_name(void) {
    static const char *const wrong[] = {"\"\\u0062\"", "\"\\u0061b\"",       "\"\\u0061",
                                        "\"\\u006\"",  "\"\\u0061\":1,\"\"", "\"\\\""};
    for (size_t i = 0; i <= COUNT(wrong); i++) {
        plw_str json = {0};
        plw_writer writer;
        plw_member member = {PLW_STR("a"), PLW_STR("1"),
                             i < COUNT(wrong) ? plw_str_from(wrong[i]) : PLW_STR("\"\\u0061\"")};
        plw_write_begin(&writer, arena);
        CU_ASSERT(plw_write_object(&writer, 1, NULL) &&
                  plw_write_extra(&writer, NULL, (plw_members){&member, 1}) &&
                  plw_write_object_end(&writer) && !plw_write_finish(&writer, &json, NULL));
        CHECK_TEXT(json, i < COUNT(wrong) ? "{\"a\":1}" : "{\"\\u0061\":1}");
    }
}

static void equality_is_that_of_json_schema(void) {
    plw_value values[] = {parse("{\"a\":[1.0],\"b\":\"x\"}"),
                          parse("{\"b\":\"\\u0078\",\"a\":[1]}"),
                          parse("{\"a\":[true],\"b\":\"x\"}"), parse("{\"a\":[1],\"c\":\"x\"}")};
    CU_ASSERT(plw_value_equal(&values[0], &values[1]));
    CU_ASSERT_FALSE(plw_value_equal(&values[0], &values[2]));
    CU_ASSERT_FALSE(plw_value_equal(&values[0], &values[3]));
}

CU_TestInfo tests[] = {TEST(syntax_errors_are_located),
                       TEST(habits_of_other_formats_are_named),
                       TEST(every_truncation_is_refused),
                       TEST(strings_keep_nul_and_mend_surrogates),
                       TEST(a_repeated_name_is_found_among_many),
                       TEST(limits_hold_exactly),
                       TEST(encoding_is_compact_and_exact),
                       TEST(equality_is_that_of_json_schema),
                       TEST(a_spelling_is_kept_only_if_it_spells_the_name),
                       CU_TEST_INFO_NULL};
