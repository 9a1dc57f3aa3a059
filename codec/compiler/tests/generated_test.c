/* Generated code as a C programmer meets it. */
#include "check.h"

#include "notes_v1.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char whole[] =
    "{\"type\":\"save\",\"path\":\"a\\u0000b\",\"line\":18446744073709551615,\"state\":\"busy\","
    "\"note\":null,\"span\":[-1,9007199254740993,true],\"tags\":[\"x\"],\"counts\":{\"a\":1},"
    "\"outline\":{\"kind\":\"fork\",\"left\":{\"kind\":\"leaf\",\"weight\":0.1}},\"either\":10,"
    "\"anything\":[ 1.50, \"\\u00e9\" ],\"class\":false,\"n\\u0065w\":{ \"x\" : 1e400 }}";

static plw_str save_with(const char *members) {
    static char text[512];
    snprintf(text, sizeof text, "{\"type\":\"save\",\"path\":\"a\",%s}", members);
    return plw_str_from(text);
}

static void members_land_in_the_struct(void) {
    notes_v1_save save;
    char *input = (char *)repeated("", whole, "", 0).data;
    CU_ASSERT_EQUAL_FATAL(notes_v1_save_decode(&save, plw_str_from(input), arena, NULL), PLW_OK);
    memset(input, '!', strlen(whole));
    CU_ASSERT(plw_str_equal(save.path, PLW_STR("a\0b")) && save.path.data[3] == '\0');
    CU_ASSERT(save.has_line && save.line == UINT64_MAX);
    CU_ASSERT_EQUAL(save.state, NOTES_V1_SAVE_STATE_BUSY);
    CU_ASSERT(save.has_note && save.note.kind == NOTES_V1_SAVE_NOTE_NULL);
    CU_ASSERT(save.span.item0 == -1 && save.span.item1 == 9007199254740993 &&
              save.span.rest.items[0]);
    CHECK_TEXT(save.tags.items[0], "x");
    CU_ASSERT(save.counts.extra.count == 1 && save.counts.extra.items[0].value == 1);
    CU_ASSERT(save.outline.as.fork.left->as.leaf.weight == 0.1 && !save.outline.as.fork.has_right);
    CHECK_TEXT(save.anything, "[ 1.50, \"\\u00e9\" ]");
    CU_ASSERT(save.has_class_ && !save.class_);
    CHECK_TEXT(save.extra.items[0].name, "new");
}

static void defaults_are_constants_and_never_filled_in(void) {
    notes_v1_save save;
    CU_ASSERT_EQUAL(notes_v1_save_decode(&save, save_with("\"x\":1"), arena, NULL), PLW_OK);
    CU_ASSERT(!save.has_line && save.line == 0 && !save.has_note);
    CU_ASSERT_EQUAL(NOTES_V1_SAVE_LINE_DEFAULT, 1);
    CU_ASSERT_EQUAL(NOTES_V1_SAVE_STATE_DEFAULT, NOTES_V1_SAVE_STATE_BUSY);
    CU_ASSERT(NOTES_V1_REPLY_TIMEOUT_MS == 5000 && NOTES_V1_DEFAULT_PORT == 4100 &&
              NOTES_V1_RATIO == 0.5);
}

static void errors_say_what_and_where(void) {
    static const struct {
        const char *members;
        plw_status code;
        const char *pointer;
        size_t offset; /* Within `members`. */
    } cases[] = {
        {"\"line\":0", PLW_ERR_RANGE, "/line", 7},
        {"\"line\":1.5", PLW_ERR_TYPE, "/line", 7},
        {"\"line\":null", PLW_ERR_TYPE, "/line", 7},
        {"\"line\":1e20", PLW_ERR_LIMIT, "/line", 7},
        {"\"line\":tru", PLW_ERR_SYNTAX, "/line", 7},
        {"\"state\":\"gone\"", PLW_ERR_VALUE, "/state", 8},
        {"\"p\\u0061th\":\"b\"", PLW_ERR_SYNTAX, "/path", 0},
        {"\"x\":1,\"x\":2", PLW_ERR_SYNTAX, "/x", 6},
        {"\"counts\":{\"a\":1,\"a\":2}", PLW_ERR_SYNTAX, "/counts/a", 16},
        {"\"tags\":[\"a\",\"b\",\"c\"]", PLW_ERR_RANGE, "/tags", 7},
        {"\"span\":[1,2,true,3]", PLW_ERR_TYPE, "/span/3", 17},
        {"\"either\":5", PLW_ERR_VALUE, "/either", 9},
        {"\"outline\":{\"weight\":1}", PLW_ERR_MISSING, "/outline", 10},
        {"\"outline\":{\"kind\":\"bud\"}", PLW_ERR_VALUE, "/outline/kind", 18},
        {"\"outline\":{\"weight\":0,\"kind\":\"leaf\"}", PLW_ERR_RANGE, "/outline/weight", 20},
    };
    size_t before = save_with("").size - 1;
    for (size_t i = 0; i < COUNT(cases); i++) {
        notes_v1_save save;
        plw_error err = {0};
        CU_ASSERT_EQUAL(notes_v1_save_decode(&save, save_with(cases[i].members), arena, &err),
                        cases[i].code);
        CHECK_ERROR(err, cases[i].code, cases[i].pointer, before + cases[i].offset);
        CU_ASSERT_PTR_NULL(save.path.data);
    }
}

static void check_refused(notes_v1_save save, plw_status code, const char *pointer) {
    plw_str json;
    plw_error err = {0};
    if (!save.path.data)
        save.path = PLW_STR("a");
    CU_ASSERT_EQUAL(notes_v1_save_encode(&json, &save, arena, &err), code);
    CHECK_ERROR(err, code, pointer, PLW_NO_OFFSET);
    CU_ASSERT_EQUAL(json.size, 0);
}

static void the_encoder_refuses_what_the_decoder_would(void) {
    plw_member twice[] = {{PLW_STR("x"), PLW_STR("1"), {0}}, {PLW_STR("x"), PLW_STR("2"), {0}}};
    plw_member declared = {PLW_STR("line"), PLW_STR("0"), {0}};
    notes_v1_tree fork = {.kind = NOTES_V1_TREE_FORK};
    check_refused((notes_v1_save){.path = PLW_STR("/a")}, PLW_ERR_VALUE, "/path");
    check_refused((notes_v1_save){.path = PLW_STR("\xFF")}, PLW_ERR_SYNTAX, "/path");
    check_refused((notes_v1_save){.has_line = true}, PLW_ERR_RANGE, "/line");
    check_refused((notes_v1_save){.has_state = true, .state = 2}, PLW_ERR_VALUE, "/state");
    check_refused((notes_v1_save){.has_span = true, .span.has_item1 = true}, PLW_ERR_MISSING,
                  "/span");
    check_refused((notes_v1_save){.has_tags = true, .tags.count = 1}, PLW_ERR_MISSING, "/tags/0");
    check_refused((notes_v1_save){.has_either = true, .either = 5}, PLW_ERR_VALUE, "/either");
    check_refused((notes_v1_save){.has_anything = true, .anything = PLW_STR("1,\"line\":0")},
                  PLW_ERR_SYNTAX, "/anything");
    check_refused((notes_v1_save){.extra = {twice, 2}}, PLW_ERR_SYNTAX, "/x");
    check_refused((notes_v1_save){.extra = {&declared, 1}}, PLW_ERR_SYNTAX, "/line");
    check_refused((notes_v1_save){.has_outline = true, .outline.as.leaf.weight = NAN},
                  PLW_ERR_RANGE, "/outline/weight");
    check_refused((notes_v1_save){.has_outline = true, .outline = fork}, PLW_ERR_MISSING,
                  "/outline/left");

    plw_str json;
    fork.as.fork.left = &fork;
    CU_ASSERT_EQUAL(notes_v1_tree_encode(&json, &fork, arena, NULL), PLW_ERR_LIMIT);
}

static void every_arena_size_fails_cleanly_or_gives_the_same_bytes(void) {
    plw_status status = PLW_ERR_MEMORY;
    for (size_t size = 1; status == PLW_ERR_MEMORY; size++) {
        notes_v1_save save;
        plw_str json;
        plw_arena tight;
        void *buffer = malloc(size);
        plw_arena_init_buffer(&tight, buffer, size);
        status = notes_v1_save_decode(&save, plw_str_from(whole), &tight, NULL);
        if (status == PLW_OK)
            status = notes_v1_save_encode(&json, &save, &tight, NULL);
        if (status == PLW_OK)
            CHECK_TEXT(json, whole);
        free(buffer);
    }
    CU_ASSERT_EQUAL(status, PLW_OK);
}

static void a_role_has_one_decoder(void) {
    notes_v1_host_message message;
    plw_error err;
    CU_ASSERT(!notes_v1_host_message_decode(
        &message, PLW_STR("{\"id\":0,\"type\":\"s\\u0061ved\"}"), arena, NULL));
    CU_ASSERT_EQUAL(message.kind, NOTES_V1_HOST_MESSAGE_SAVED);
    CU_ASSERT(!notes_v1_host_message_decode(&message, PLW_STR("{\"type\":\"new\"}"), arena, NULL));
    CU_ASSERT_EQUAL(message.kind, NOTES_V1_HOST_MESSAGE_UNKNOWN);
    CHECK_TEXT(message.as.unknown, "{\"type\":\"new\"}");

    CU_ASSERT(notes_v1_host_message_decode(&message, PLW_STR("{\"TYPE\":\"ping\"}"), arena, &err));
    CHECK_ERROR(err, PLW_ERR_MISSING, "", 0);
    CU_ASSERT(notes_v1_host_message_decode(&message, PLW_STR("{\"type\":\"new\",]"), arena, &err));
    CHECK_ERROR(err, PLW_ERR_SYNTAX, "", 14);
    CU_ASSERT(notes_v1_host_message_decode(&message, save_with("\"x\":1"), arena, &err));
    CHECK_ERROR(err, PLW_ERR_VALUE, "/type", 8);
}

static void a_message_cannot_pass_for_another(void) {
    plw_str json;
    notes_v1_host_message ping = {.kind = NOTES_V1_HOST_MESSAGE_PING,
                                  .as.ping.type = PLW_STR("ping")};
    notes_v1_host_message unknown = {.kind = NOTES_V1_HOST_MESSAGE_UNKNOWN,
                                     .as.unknown = PLW_STR("{\"type\":\"saved\"}")};
    CU_ASSERT_EQUAL(notes_v1_host_message_encode(&json, &ping, arena, NULL), PLW_OK);
    ping.as.ping.type = PLW_STR("saved");
    CU_ASSERT_EQUAL(notes_v1_host_message_encode(&json, &ping, arena, NULL), PLW_ERR_VALUE);
    CU_ASSERT_EQUAL(notes_v1_host_message_encode(&json, &unknown, arena, NULL), PLW_ERR_VALUE);
}

CU_TestInfo tests[] = {TEST(members_land_in_the_struct),
                       TEST(defaults_are_constants_and_never_filled_in),
                       TEST(errors_say_what_and_where),
                       TEST(the_encoder_refuses_what_the_decoder_would),
                       TEST(every_arena_size_fails_cleanly_or_gives_the_same_bytes),
                       TEST(a_role_has_one_decoder),
                       TEST(a_message_cannot_pass_for_another),
                       CU_TEST_INFO_NULL};
