#include "check.h"

#include "plugwire/cjson.h"

#include <cJSON.h>
#include <math.h>

static void what_cjson_would_lose_comes_back(void) {
    static const char text[] = "{\"id\":9007199254740993,\"huge\":1e400,\"path\":\"a\\u0000b\","
                               "\"list\":[0.1,true,null,{}]}";
    cJSON *tree;
    plw_raw back;
    CU_ASSERT_EQUAL_FATAL(plw_raw_to_cjson(&tree, plw_str_from(text), arena, NULL), PLW_OK);
    CU_ASSERT(cJSON_IsRaw(cJSON_GetObjectItemCaseSensitive(tree, "id")));
    CU_ASSERT(cJSON_GetObjectItemCaseSensitive(tree, "list")->child->valuedouble == 0.1);
    CU_ASSERT_EQUAL(plw_raw_from_cjson(&back, tree, arena, NULL), PLW_OK);
    CHECK_TEXT(back, text);
    cJSON_Delete(tree);
}

static void text_that_it_cannot_hold_is_refused(void) {
    cJSON *tree;
    plw_error err;
    CU_ASSERT(plw_raw_to_cjson(&tree, PLW_STR("[1,{\"a\\u0000\":1}]"), arena, &err) && !tree);
    CHECK_ERROR(err, PLW_ERR_LIMIT, "/1", 4);
    CU_ASSERT(plw_raw_to_cjson(&tree, PLW_STR("[01]"), arena, &err) && !tree);
    CHECK_ERROR(err, PLW_ERR_SYNTAX, "/0", 1);
}

static void check_refused(const char *name, cJSON *item, plw_status code, const char *pointer) {
    cJSON *tree = cJSON_CreateObject();
    plw_raw raw;
    plw_error err = {0};
    cJSON_AddNullToObject(tree, "a");
    cJSON_AddItemToObject(tree, name, item);
    CU_ASSERT_EQUAL(plw_raw_from_cjson(&raw, tree, arena, &err), code);
    CHECK_ERROR(err, code, pointer, PLW_NO_OFFSET);
    cJSON_Delete(tree);
}

static void a_tree_that_is_no_json_is_refused(void) {
    check_refused("a", cJSON_CreateTrue(), PLW_ERR_SYNTAX, "/a");
    check_refused("b", cJSON_CreateString("\xFF"), PLW_ERR_SYNTAX, "/b");
    check_refused("b", cJSON_CreateRaw("1 2"), PLW_ERR_SYNTAX, "/b");
    check_refused("b", cJSON_CreateNumber(INFINITY), PLW_ERR_RANGE, "/b");
}

CU_TestInfo tests[] = {TEST(what_cjson_would_lose_comes_back),
                       TEST(text_that_it_cannot_hold_is_refused),
                       TEST(a_tree_that_is_no_json_is_refused), CU_TEST_INFO_NULL};
