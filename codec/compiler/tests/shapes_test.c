/* The shapes of merged schemas, of unions, and of schemas that say more than a struct can. */
#include "check.h"

#include "shapes.h"

#include <stdlib.h>

static void all_of_is_one_struct_with_the_tightest_bounds(void) {
    shapes_edit edit;
    plw_error err;
    plw_str text = PLW_STR("{\"id\":18446744073709551615,\"note\":\"a\\nb\",\"lines\":[10,20]}");
    CU_ASSERT_EQUAL_FATAL(shapes_edit_decode(&edit, text, arena, NULL), PLW_OK);
    CU_ASSERT(edit.id == UINT64_MAX && edit.has_lines && edit.lines.items[1] == 20);
    CHECK_TEXT(edit.note, "a\nb");
    CU_ASSERT(shapes_edit_decode(&edit, PLW_STR("{\"id\":0}"), arena, &err));
    CHECK_ERROR(err, PLW_ERR_RANGE, "/id", 6);
}

static void what_a_struct_cannot_say_is_checked_both_ways(void) {
    int64_t lines[] = {10, 10};
    shapes_edit edit = {.id = 1, .has_lines = true, .lines = {lines, 1}};
    plw_str json;
    plw_error err;
    CU_ASSERT(shapes_edit_encode(&json, &edit, arena, &err));
    CHECK_ERROR(err, PLW_ERR_MISSING, "", PLW_NO_OFFSET);
    edit.has_note = true;
    CU_ASSERT_EQUAL(shapes_edit_encode(&json, &edit, arena, NULL), PLW_OK);
    edit.lines.count = 2;
    CU_ASSERT(shapes_edit_encode(&json, &edit, arena, &err));
    CHECK_ERROR(err, PLW_ERR_VALUE, "/lines/1", PLW_NO_OFFSET);
    CU_ASSERT(shapes_lines_decode(&edit.lines, PLW_STR(" [10, 1e1]"), arena, &err));
    CHECK_ERROR(err, PLW_ERR_VALUE, "/1", 6);
}

static void members_beside_one_of_are_in_every_branch(void) {
    shapes_figure figure;
    plw_str text = PLW_STR("{\"colour\":\"blue\",\"kind\":\"triangle\"}");
    CU_ASSERT_EQUAL_FATAL(shapes_figure_decode(&figure, text, arena, NULL), PLW_OK);
    CU_ASSERT_EQUAL(figure.kind, SHAPES_FIGURE_POLYGON);
    CU_ASSERT_EQUAL(figure.as.polygon.kind, SHAPES_FIGURE_POLYGON_KIND_TRIANGLE);
    CU_ASSERT_EQUAL(figure.as.polygon.colour, SHAPES_FIGURE_COLOUR_BLUE);
    figure = (shapes_figure){SHAPES_FIGURE_CIRCLE, .as.circle.colour = SHAPES_FIGURE_COLOUR_RED};
    CU_ASSERT_EQUAL(shapes_figure_encode(&text, &figure, arena, NULL), PLW_OK);
    CHECK_TEXT(text, "{\"colour\":\"red\",\"kind\":\"circle\"}");
}

static void of_overlapping_branches_the_one_that_declares_most_is_taken(void) {
    shapes_answer answer;
    plw_error err;
    CU_ASSERT(!shapes_answer_decode(&answer, PLW_STR("{\"id\":1}"), arena, NULL));
    CU_ASSERT_EQUAL(answer.as.object.kind, SHAPES_ANSWER_OBJECT_NUMBERED);
    CU_ASSERT(!shapes_answer_decode(&answer, PLW_STR("{\"id\":1,\"note\":\"\",\"lines\":[]}"),
                                    arena, NULL));
    CU_ASSERT(answer.as.object.kind == SHAPES_ANSWER_OBJECT_EDIT &&
              answer.as.object.as.edit.has_lines);
    CU_ASSERT(shapes_answer_decode(&answer, PLW_STR("{\"id\":\"\"}"), arena, &err));
    CHECK_ERROR(err, PLW_ERR_VALUE, "/id", 6);
}

static void the_encoder_refuses_a_value_that_two_branches_of_one_of_take(void) {
    shapes_exclusive value = {SHAPES_EXCLUSIVE_NUMBERED, .as.numbered = {.has_id = true, .id = 0}};
    plw_str json;
    CU_ASSERT_EQUAL(shapes_exclusive_encode(&json, &value, arena, NULL), PLW_OK);
    value.as.numbered.id = 1;
    CU_ASSERT_EQUAL(shapes_exclusive_encode(&json, &value, arena, NULL), PLW_ERR_VALUE);
}

static void a_schema_without_a_type_keeps_other_values_as_text(void) {
    shapes_loose loose;
    plw_str json;
    CU_ASSERT(!shapes_loose_decode(&loose, PLW_STR("{\"level\":2}"), arena, NULL));
    CU_ASSERT(loose.kind == SHAPES_LOOSE_OBJECT && loose.as.object.level == 2);
    loose.as.object.level = 4;
    CU_ASSERT_EQUAL(shapes_loose_encode(&json, &loose, arena, NULL), PLW_ERR_VALUE);
    CU_ASSERT(!shapes_loose_decode(&loose, PLW_STR("[1]"), arena, NULL));
    CHECK_TEXT(loose.as.other, "[1]");
    loose.as.other = PLW_STR("{\"level\":4}");
    CU_ASSERT_EQUAL(shapes_loose_encode(&json, &loose, arena, NULL), PLW_ERR_TYPE);
}

static void pattern_properties_make_a_map(void) {
    shapes_ports ports;
    CU_ASSERT_EQUAL_FATAL(shapes_ports_decode(&ports, PLW_STR("{\"web\":80}"), arena, NULL),
                          PLW_OK);
    CU_ASSERT(ports.extra.count == 1 && ports.extra.items[0].value == 80);
    CU_ASSERT_EQUAL(shapes_ports_decode(&ports, PLW_STR("{\"Web\":80}"), arena, NULL),
                    PLW_ERR_UNEXPECTED);
}

static void a_name_without_its_text_is_refused(void) {
    shapes_ports_member members[] = {{PLW_STR("web"), 80}, {{NULL, 3}, 81}};
    shapes_ports ports = {{members, 2}};
    plw_str json;
    CU_ASSERT_EQUAL(shapes_ports_encode(&json, &ports, arena, NULL), PLW_ERR_MISSING);
}

static void a_full_arena_is_never_taken_for_a_verdict(void) {
    plw_str text = PLW_STR("{\"id\":1,\"note\":\"\",\"lines\":[10,20]}");
    plw_status status = PLW_ERR_MEMORY;
    for (size_t size = 1; status == PLW_ERR_MEMORY; size++) {
        shapes_answer answer;
        plw_str json;
        plw_arena tight;
        void *buffer = malloc(size);
        plw_arena_init_buffer(&tight, buffer, size);
        status = shapes_answer_decode(&answer, text, &tight, NULL);
        CU_ASSERT(status != PLW_OK || answer.as.object.kind == SHAPES_ANSWER_OBJECT_EDIT);
        if (status == PLW_OK)
            status = shapes_answer_encode(&json, &answer, &tight, NULL);
        free(buffer);
    }
    CU_ASSERT_EQUAL(status, PLW_OK);
}

CU_TestInfo tests[] = {TEST(all_of_is_one_struct_with_the_tightest_bounds),
                       TEST(what_a_struct_cannot_say_is_checked_both_ways),
                       TEST(members_beside_one_of_are_in_every_branch),
                       TEST(of_overlapping_branches_the_one_that_declares_most_is_taken),
                       TEST(the_encoder_refuses_a_value_that_two_branches_of_one_of_take),
                       TEST(a_schema_without_a_type_keeps_other_values_as_text),
                       TEST(pattern_properties_make_a_map),
                       TEST(a_name_without_its_text_is_refused),
                       TEST(a_full_arena_is_never_taken_for_a_verdict),
                       CU_TEST_INFO_NULL};
