#include "check.h"
#include "patch/splice.h"

#include <string.h>

#define BOM "\xEF\xBB\xBF"
#define PLUG "\xF0\x9F\x94\x8C"
#define MOST 6

/* The new text, or the reason. */
static plw_str spliced(plw_str text, const hivesync_v1_change *changes, size_t count) {
    static plw_bytes out;
    const hivesync_v1_change *order[MOST];
    for (size_t i = 0; i < count; i++)
        order[i] = &changes[i];
    out.size = 0;
    const char *fault = splice_text(&out, text, order, count);
    return fault ? plw_str_from(fault) : plw_bytes_str(&out);
}

#define SPAN(from, to, text)                                                                       \
    { .range = {.start = (from), .end = (to)}, .replacement = PLW_STR_INIT(text) }
#define CHECK_SPLICE(text, expected, ...)                                                          \
    do {                                                                                           \
        const hivesync_v1_change changes[] = {__VA_ARGS__};                                        \
        CHECK_TEXT(spliced(PLW_STR(text), changes, COUNT(changes)), expected);                     \
    } while (0)

static void units_are_utf16_with_cr_and_without_the_mark(void) {
    CHECK_SPLICE(BOM "a\r\nb", BOM "X\r\nY", SPAN(0, 1, "X"), SPAN(3, 4, "Y"));
    CHECK_SPLICE(PLUG "\xC3\xA9z", PLUG "-z", SPAN(2, 3, "-"));
    CHECK_SPLICE(BOM, BOM "x", SPAN(0, 0, "x"));
    CHECK_SPLICE("", "x", SPAN(0, 0, "x"));
    CHECK_SPLICE("a" BOM "b", "ab", SPAN(1, 2, ""));
}

static void insertions_at_one_place_keep_their_order(void) {
    CHECK_SPLICE("ab", "a12X3", SPAN(2, 2, "3"), SPAN(1, 2, "X"), SPAN(1, 1, "1"), SPAN(1, 1, "2"));
}

static void each_bad_span_has_its_reason(void) {
    CHECK_SPLICE("abc", "Two spans overlap.", SPAN(0, 2, ""), SPAN(1, 1, "x"));
    CHECK_SPLICE("abc", "A span ends before it starts.", SPAN(2, 1, ""));
    CHECK_SPLICE(BOM "abc", "A span lies beyond the end of the file.", SPAN(0, 4, ""));
    CHECK_SPLICE("abc", "A span lies beyond the end of the file.", SPAN(0, UINT64_MAX, ""));
    CHECK_SPLICE(PLUG, "A span splits a character.", SPAN(0, 1, ""));
    CHECK_SPLICE("caf\xE9", "The file is not UTF-8.", SPAN(0, 1, ""));
}

/* The model has a cell for each UTF-16 unit; a character's second one is NULL. */
typedef struct model {
    const char *cells[32];
    size_t size;
} model;

static bool model_allows(const model *text, const hivesync_v1_change *changes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t start = changes[i].range.start;
        uint64_t end = changes[i].range.end;
        if (start > end || end > text->size || (start < text->size && !text->cells[start]) ||
            (end < text->size && !text->cells[end]))
            return false;
        for (size_t j = 0; j < count; j++)
            if (j != i && start < changes[j].range.end && changes[j].range.start < end)
                return false;
    }
    return true;
}

static void add(plw_bytes *text, const char *more) {
    CU_ASSERT(plw_bytes_add(text, plw_str_from(more)));
}

static void model_apply(plw_bytes *out, const model *text, const hivesync_v1_change *changes,
                        size_t count) {
    for (size_t unit = 0; unit <= text->size; unit++) {
        bool removed = false;
        for (int wide = 0; wide < 2; wide++)
            for (size_t i = 0; i < count; i++)
                if (changes[i].range.start == unit && (changes[i].range.end > unit) == wide)
                    add(out, changes[i].replacement.data);
        for (size_t i = 0; i < count; i++)
            removed |= changes[i].range.start <= unit && unit < changes[i].range.end;
        if (unit < text->size && !removed && text->cells[unit])
            add(out, text->cells[unit]);
    }
}

static const char *const characters[] = {"a",  "b", "\r", "\n", "\xC3\xA9", "\xE4\xB8\xAD",
                                         PLUG, ""};

static void make_text(model *cells, plw_bytes *text) {
    for (uint64_t left = next_random() % 14; left > 0; left--) {
        const char *each = characters[next_random() % (COUNT(characters) - 1)];
        add(text, each);
        cells->cells[cells->size] = each;
        cells->size += strlen(each) == 4 ? 2 : 1;
    }
}

static void it_agrees_with_a_model(void) {
    size_t allowed = 0;
    for (int round = 0; round < 20000; round++) {
        model cells = {0};
        plw_bytes text = {0};
        plw_bytes expected = {0};
        hivesync_v1_change changes[MOST] = {0};
        size_t count = 1 + next_random() % 4;
        add(&text, round % 2 ? BOM : "");
        add(&expected, round % 2 ? BOM : "");
        make_text(&cells, &text);
        for (size_t i = 0; i < count; i++) {
            changes[i].range.start = next_random() % (cells.size + 1);
            changes[i].range.end = changes[i].range.start + next_random() % 3 - (round % 50 == 0);
            changes[i].replacement = plw_str_from(characters[next_random() % COUNT(characters)]);
        }
        plw_str actual = spliced(plw_bytes_str(&text), changes, count);
        if (model_allows(&cells, changes, count)) {
            allowed++;
            model_apply(&expected, &cells, changes, count);
            CU_ASSERT(plw_str_equal(actual, plw_bytes_str(&expected)));
        } else {
            CU_ASSERT(actual.size && actual.data[actual.size - 1] == '.');
        }
        plw_bytes_clear(&text);
        plw_bytes_clear(&expected);
    }
    CU_ASSERT(allowed > 4000 && allowed < 16000);
}

CU_TestInfo tests[] = {TEST(units_are_utf16_with_cr_and_without_the_mark),
                       TEST(insertions_at_one_place_keep_their_order),
                       TEST(each_bad_span_has_its_reason), TEST(it_agrees_with_a_model),
                       CU_TEST_INFO_NULL};
