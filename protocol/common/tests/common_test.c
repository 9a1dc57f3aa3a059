#include "check.h"

#include "common/base64.h"
#include "common/target.h"
#include "common/timers.h"

#include "plugwire/path.h"
#include "plugwire/version.h"

static void check_paths(plw_path_style style, const char *const (*cases)[2], size_t count) {
    for (size_t i = 0; i < count; i++) {
        plw_str normal;
        plw_status status = plw_path_normalize(&normal, plw_str_from(cases[i][0]), style, arena);
        CU_ASSERT_EQUAL(status, cases[i][1][0] ? PLW_OK : PLW_ERR_VALUE);
        CHECK_TEXT(normal, cases[i][1]);
    }
}

static void posix_paths(void) {
    static const char *const cases[][2] = {{"/", "/"},
                                           {"//", "/"},
                                           {"/a//b/../c/./", "/a/c"},
                                           {"/../x", "/x"},
                                           {"/a/..", "/"},
                                           {"/UP/Case", "/UP/Case"},
                                           {"/a\\b", "/a\\b"},
                                           {"/a/.../..b", "/a/.../..b"},
                                           {"", ""},
                                           {"rel/x", ""},
                                           {"C:\\Users", ""},
                                           {"/\xFF", ""}};
    plw_str normal;
    check_paths(PLW_PATH_POSIX, cases, COUNT(cases));
    CU_ASSERT_EQUAL(plw_path_normalize(&normal, PLW_STR("/a\0b/"), PLW_PATH_POSIX, arena), PLW_OK);
    CU_ASSERT(plw_str_equal(normal, PLW_STR("/a\0b")));
}

static void windows_paths(void) {
    static const char *const cases[][2] = {{"C:\\Users\\X\\", "c:/users/x"},
                                           {"c:/a\\\\b/..\\.\\C", "c:/a/c"},
                                           {"C:\\", "c:/"},
                                           {"C:\\..\\..", "c:/"},
                                           {"C:\\\xC3\x84\xC8\xBA", "c:/\xC3\xA4\xE2\xB1\xA5"},
                                           {"\\\\Server\\Share\\..\\a", "//server/share/a"},
                                           {"//server/share", "//server/share/"},
                                           {"\\\\server", ""},
                                           {"C:", ""},
                                           {"C:a", ""},
                                           {"\\a", ""},
                                           {"a\\b", ""}};
    check_paths(PLW_PATH_WINDOWS, cases, COUNT(cases));
}

static void base64_both_ways(void) {
    static const char *const cases[][2] = {
        {"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}, {"\xFB\xFF\xFE!", "+//+IQ=="}};
    static const char *const malformed[] = {"Zg", "Z===", "Zg=a", "Zm9 ", "===="};
    plw_str text;
    for (size_t i = 0; i < COUNT(cases); i++) {
        CU_ASSERT_EQUAL(plw_base64_encode(&text, plw_str_from(cases[i][0]), arena), PLW_OK);
        CHECK_TEXT(text, cases[i][1]);
        CU_ASSERT_EQUAL(plw_base64_decode(&text, text, arena), PLW_OK);
        CHECK_TEXT(text, cases[i][0]);
    }
    for (size_t i = 0; i < COUNT(malformed); i++)
        CU_ASSERT_EQUAL(plw_base64_decode(&text, plw_str_from(malformed[i]), arena), PLW_ERR_VALUE);
}

static void targets_split(void) {
    plw_str target = PLW_STR("/a//b/../?xsid=1&&sid=a=b&sid=2&empty");
    CHECK_TEXT(plw_target_path(target), "/a//b/../");
    CHECK_TEXT(plw_target_parameter(target, "sid"), "a=b");
    CU_ASSERT_PTR_NOT_NULL(plw_target_parameter(target, "empty").data);
    CU_ASSERT_PTR_NULL(plw_target_parameter(target, "id").data);
}

static void note_firing(void *owner) {
    *(plw_ms *)owner = PLW_NEVER;
}

static void timers_agree_with_an_array(void) {
    plw_timers heap = {0};
    plw_timer timers[50];
    plw_ms due[COUNT(timers)];
    for (size_t i = 0; i < COUNT(timers); i++) {
        timers[i] = (plw_timer){.fire = note_firing, .owner = &due[i]};
        due[i] = PLW_NEVER;
    }
    for (plw_ms now = 0; now < 20000; now++) {
        size_t chosen = next_random() % COUNT(timers);
        due[chosen] = next_random() % 4 ? now + next_random() % 100 : PLW_NEVER;
        if (due[chosen] == PLW_NEVER)
            plw_timer_cancel(&heap, &timers[chosen]);
        else
            plw_timer_set(&heap, &timers[chosen], due[chosen]);
        plw_timers_fire(&heap, now);
        plw_ms earliest = PLW_NEVER;
        for (size_t i = 0; i < COUNT(timers); i++)
            earliest = due[i] < earliest ? due[i] : earliest;
        CU_ASSERT(earliest > now &&
                  earliest == (heap.earliest ? heap.earliest->deadline : PLW_NEVER));
    }
}

static void versions_are_compared_as_numbers(void) {
    static const char *const malformed[] = {"",       "1",    "1.",   ".1",    "1.2.3.4",
                                            "01.2",   "1.02", "v1.2", "1.2 ",  "1.-2",
                                            "1.2-rc", "1,2",  "1..2", "1.2.x", "4294967297.0"};
    plw_version own = {1, 9, 4};
    plw_version agreed = {0};
    CU_ASSERT(plw_version_agree(&agreed, own, PLW_STR("1.10")) == PLW_VERSION_AGREED);
    CU_ASSERT(agreed.major == 1 && agreed.minor == 9 && agreed.patch == 0);
    CU_ASSERT(plw_version_agree(&agreed, own, PLW_STR("1.0.77")) == PLW_VERSION_AGREED);
    CU_ASSERT(agreed.minor == 0);
    CU_ASSERT(plw_version_agree(&agreed, own, PLW_STR("10.9")) == PLW_VERSION_PEER_TOO_NEW);
    CU_ASSERT(plw_version_agree(&agreed, own, PLW_STR("0.99")) == PLW_VERSION_PEER_TOO_OLD);
    CU_ASSERT(plw_version_agree(&agreed, own, PLW_STR("1.2\0")) == PLW_VERSION_MALFORMED);
    for (size_t i = 0; i < COUNT(malformed); i++)
        CU_ASSERT(plw_version_agree(&agreed, own, plw_str_from(malformed[i])) ==
                  PLW_VERSION_MALFORMED);
}

CU_TestInfo tests[] = {TEST(versions_are_compared_as_numbers),
                       TEST(posix_paths),
                       TEST(windows_paths),
                       TEST(base64_both_ways),
                       TEST(targets_split),
                       TEST(timers_agree_with_an_array),
                       CU_TEST_INFO_NULL};
