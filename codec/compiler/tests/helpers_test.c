/* The macros of types.h and the functions of raw.h, on generated types. */
#include "check.h"

#include "notes_v1.h"

#include <stdlib.h>
#include <string.h>

#define S PLW_STR

static const char whole[] =
    "{\"type\":\"save\",\"path\":\"a\\u0000b\",\"state\":\"busy\",\"note\":\"n\","
    "\"span\":[-1,2,true],\"tags\":[\"x\"],\"counts\":{\"a\":1,\"b\":2},"
    "\"outline\":{\"kind\":\"fork\",\"left\":{\"kind\":\"leaf\",\"weight\":0.5}},"
    "\"anything\":{ \"a\\\"}\" : [ 1.0, \"],\", {} ] , \"\\u00e9\":true },\"n\\u0065w\":\"\\n\"}";

static notes_v1_save decoded(const char *text, plw_arena *into) {
    notes_v1_save save;
    CU_ASSERT_EQUAL_FATAL(notes_v1_save_decode(&save, plw_str_from(text), into, NULL), PLW_OK);
    return save;
}

static void free_form_members_are_found_and_read(void) {
    notes_v1_save save = decoded(whole, arena);
    plw_raw list = plw_raw_member(save.anything, S("a\"}"));
    int64_t whole_number = 0;
    double number = 0;
    bool flag = false;
    plw_str text;
    CHECK_TEXT(list, "[ 1.0, \"],\", {} ]");
    CHECK_TEXT(plw_raw_item(list, 2), "{}");
    CU_ASSERT(!plw_raw_to_int(&whole_number, plw_raw_item(list, 0)) && whole_number == 1);
    CU_ASSERT(!plw_raw_to_double(&number, plw_raw_item(list, 0)) && number == 1);
    CU_ASSERT(!plw_raw_to_bool(&flag, plw_raw_member(save.anything, S("\xC3\xA9"))) && flag);
    CU_ASSERT(!plw_raw_to_string(&text, plw_members_get(save.extra, S("new")), arena));
    CHECK_TEXT(text, "\n");
    CU_ASSERT_EQUAL(PLW_INDEX(save.counts.extra, S("b")), 1);
    CU_ASSERT_EQUAL(PLW_INDEX(save.counts.extra, S("c")), 2);
}

static void what_is_absent_or_of_another_type_says_so(void) {
    int64_t number = 1;
    plw_raw absent[] = {plw_members_get((plw_members){0}, S("a")),
                        plw_raw_member(S("{}"), S("")),
                        plw_raw_member(S("[\"a\",1]"), S("a")),
                        plw_raw_member(S("{\"b\":{\"a\":1}}"), S("a")),
                        plw_raw_member((plw_raw){0}, S("a")),
                        plw_raw_item(S("[ ]"), 0),
                        plw_raw_item(S("[[1,2]]"), 1),
                        plw_raw_item(S("{\"a\":1}"), 0)};
    for (size_t i = 0; i < COUNT(absent); i++)
        CU_ASSERT(plw_raw_to_int(&number, absent[i]) == PLW_ERR_MISSING && number == 0);
    CU_ASSERT_EQUAL(plw_raw_to_int(&number, S("1.5")), PLW_ERR_TYPE);
    CU_ASSERT_EQUAL(plw_raw_to_int(&number, S("\"1\"")), PLW_ERR_TYPE);
    CU_ASSERT_EQUAL(plw_raw_to_int(&number, S("1e30")), PLW_ERR_LIMIT);
    CU_ASSERT_EQUAL(plw_raw_to_int(&number, S("01")), PLW_ERR_SYNTAX);
    CU_ASSERT(!plw_raw_to_int(&number, repeated(" ", "7", " ", 1000)) && number == 7);
}

static void a_lookup_stays_inside_a_text_that_is_cut_short(void) {
    for (size_t size = 1; size < sizeof whole; size++) {
        char *text = memcpy(malloc(size), whole, size);
        plw_raw found = plw_raw_member((plw_raw){text, size}, S("new"));
        CU_ASSERT(!found.data || found.data + found.size <= text + size);
        free(text);
    }
}

static void a_typed_value_goes_into_a_free_form_member(void) {
    notes_v1_save save = decoded("{\"type\":\"save\",\"path\":\"a\",\"x\":1}", arena);
    notes_v1_tree leaf = {.kind = NOTES_V1_TREE_LEAF, .as.leaf.weight = 2};
    plw_raw tree;
    plw_raw word;
    plw_str json;
    CU_ASSERT(!PLW_ENCODE(notes_v1_tree, &tree, &leaf, arena, NULL));
    CU_ASSERT(!PLW_ENCODE(plw_str, &word, &S("a\"b"), arena, NULL));
    CU_ASSERT(!plw_members_set(&save.extra, S("y"), tree, arena));
    CU_ASSERT(!plw_members_set(&save.extra, S("x"), word, arena));
    save.has_anything = true;
    CU_ASSERT(!plw_raw_set_member(&save.anything, S("a"), S("1"), arena));
    CU_ASSERT(!plw_raw_set_member(&save.anything, S("\""), S("2"), arena));
    CU_ASSERT(!plw_raw_set_member(&save.anything, S("a"), word, arena));
    CU_ASSERT_EQUAL(plw_raw_set_member(&save.anything, S("a"), S("1,\"b\":2"), arena),
                    PLW_ERR_SYNTAX);
    CU_ASSERT_EQUAL(plw_raw_set_member(&word, S("a"), S("1"), arena), PLW_ERR_TYPE);
    CU_ASSERT(!notes_v1_save_encode(&json, &save, arena, NULL));
    CHECK_TEXT(json, "{\"type\":\"save\",\"path\":\"a\",\"anything\":{\"a\":\"a\\\"b\",\"\\\"\":2},"
                     "\"x\":\"a\\\"b\",\"y\":{\"kind\":\"leaf\",\"weight\":2}}");

    plw_raw spaced = S(" { } ");
    CU_ASSERT(!plw_raw_set_member(&spaced, S("a"), S("1"), arena));
    CHECK_TEXT(spaced, "{\"a\":1 }");
    CU_ASSERT(!PLW_DECODE(notes_v1_tree, &leaf, plw_members_get(save.extra, S("y")), arena, NULL));
}

static void a_copy_outlives_its_original_at_every_arena_size(void) {
    plw_status status = PLW_ERR_MEMORY;
    for (size_t size = 1; status == PLW_ERR_MEMORY; size++) {
        plw_arena first;
        plw_arena second;
        plw_str json;
        void *buffer = malloc(size);
        plw_arena_init(&first);
        plw_arena_init_buffer(&second, buffer, size);
        notes_v1_save save = decoded(whole, &first);
        status = PLW_COPY(notes_v1_save, &save, &save, &second);
        plw_arena_free(&first);
        if (status == PLW_OK && !notes_v1_save_encode(&json, &save, arena, NULL))
            CHECK_TEXT(json, whole);
        else
            CU_ASSERT(status == PLW_ERR_MEMORY && !save.path.data);
        free(buffer);
    }
    CU_ASSERT_EQUAL(status, PLW_OK);
}

static void a_broken_value_is_not_copied(void) {
    notes_v1_tree copy;
    notes_v1_tree fork = {.kind = NOTES_V1_TREE_FORK};
    CU_ASSERT_EQUAL(PLW_COPY(notes_v1_tree, &copy, &fork, arena), PLW_ERR_MISSING);
    fork.as.fork.left = &fork;
    CU_ASSERT_EQUAL(PLW_COPY(notes_v1_tree, &copy, &fork, arena), PLW_ERR_LIMIT);
    fork.kind = 2;
    CU_ASSERT_EQUAL(PLW_COPY(notes_v1_tree, &copy, &fork, arena), PLW_ERR_VALUE);
}

static void equality_is_that_of_json(void) {
    notes_v1_save a = decoded("{\"type\":\"save\",\"path\":\"a\",\"x\":[1],\"y\":\"a\"}", arena);
    notes_v1_save b =
        decoded("{\"y\":\"\\u0061\",\"x\":[ 1.0 ],\"type\":\"save\",\"path\":\"a\"}", arena);
    bool equal = false;
    CU_ASSERT(!PLW_EQUAL(notes_v1_save, &equal, &a, &b, arena) && equal);
    b.has_class_ = true;
    CU_ASSERT(!PLW_EQUAL(notes_v1_save, &equal, &a, &b, arena) && !equal);
    b.has_line = true;
    CU_ASSERT(PLW_EQUAL(notes_v1_save, &equal, &b, &b, arena) == PLW_ERR_RANGE && !equal);
}

static void values_and_kinds_have_names(void) {
    CHECK_TEXT(PLW_NAME(notes_v1_save_state, NOTES_V1_SAVE_STATE_BUSY), "busy");
    CHECK_TEXT(PLW_NAME(notes_v1_host_message, NOTES_V1_HOST_MESSAGE_SAVED), "saved");
    CU_ASSERT_PTR_NULL(PLW_NAME(notes_v1_save_state, 2).data);
    CU_ASSERT_PTR_NULL(PLW_NAME(notes_v1_save_state, -1).data);
}

static void a_member_is_read_in_whichever_branch(void) {
    notes_v1_host_message message;
    notes_v1_tree left;
    plw_str type;
    int64_t id;
    CU_ASSERT(
        !notes_v1_host_message_decode(&message, S("{\"type\":\"saved\",\"id\":7}"), arena, NULL));
    CU_ASSERT(!PLW_GET(notes_v1_host_message, &message, S("id"), int64_t, &id) && id == 7);
    CU_ASSERT(!PLW_GET(notes_v1_host_message, &message, S("type"), plw_str, &type));
    CHECK_TEXT(type, "saved");
    CU_ASSERT_EQUAL(PLW_GET(notes_v1_host_message, &message, S("id"), plw_str, &type),
                    PLW_ERR_TYPE);
    CU_ASSERT(!notes_v1_host_message_decode(&message, S("{\"type\":\"ping\"}"), arena, NULL));
    CU_ASSERT(!PLW_GET(notes_v1_host_message, &message, S("type"), plw_str, &type));
    CHECK_TEXT(type, "ping");
    CU_ASSERT_EQUAL(PLW_GET(notes_v1_host_message, &message, S("id"), int64_t, &id),
                    PLW_ERR_MISSING);

    notes_v1_save save = decoded(whole, arena);
    CU_ASSERT(!PLW_GET(notes_v1_tree, &save.outline, S("left"), notes_v1_tree, &left) &&
              left.as.leaf.weight == 0.5);
    CU_ASSERT_EQUAL(PLW_GET(notes_v1_tree, &save.outline, S("right"), notes_v1_tree, &left),
                    PLW_ERR_MISSING);
}

CU_TestInfo tests[] = {TEST(free_form_members_are_found_and_read),
                       TEST(what_is_absent_or_of_another_type_says_so),
                       TEST(a_lookup_stays_inside_a_text_that_is_cut_short),
                       TEST(a_typed_value_goes_into_a_free_form_member),
                       TEST(a_copy_outlives_its_original_at_every_arena_size),
                       TEST(a_broken_value_is_not_copied),
                       TEST(equality_is_that_of_json),
                       TEST(values_and_kinds_have_names),
                       TEST(a_member_is_read_in_whichever_branch),
                       CU_TEST_INFO_NULL};
