#include "patch/splice.h"

#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct cursor {
    plw_str text;
    size_t byte;
    uint64_t unit;
} cursor;

static int by_place(const void *left, const void *right) {
    const hivesync_v1_change *a = *(const hivesync_v1_change *const *)left;
    const hivesync_v1_change *b = *(const hivesync_v1_change *const *)right;
    if (a->range.start != b->range.start)
        return a->range.start < b->range.start ? -1 : 1;
    if (a->range.end != b->range.end)
        return a->range.end < b->range.end ? -1 : 1;
    return (a > b) - (a < b);
}

static const char *advance(cursor *at, uint64_t unit) {
    while (at->unit < unit && at->byte < at->text.size) {
        uint32_t code_point;
        at->byte +=
            plw_utf8_decode(at->text.data + at->byte, at->text.data + at->text.size, &code_point);
        at->unit += code_point > 0xFFFF ? 2 : 1;
    }
    if (at->unit == unit)
        return NULL;
    return at->unit < unit ? "A span lies beyond the end of the file."
                           : "A span splits a character.";
}

const char *splice_text(plw_bytes *out, plw_str text, const hivesync_v1_change **changes,
                        size_t count) {
    static const char no_memory[] = "There is not enough memory.";
    size_t mark = sizeof BYTE_ORDER_MARK - 1;
    cursor at = {.text = text};
    size_t copied = 0;
    if (!plw_utf8_valid(text))
        return "The file is not UTF-8.";
    if (text.size >= mark && memcmp(text.data, BYTE_ORDER_MARK, mark) == 0)
        at.byte = mark;
    qsort((void *)changes, count, sizeof(const hivesync_v1_change *), by_place);
    for (size_t i = 0; i < count; i++) {
        const hivesync_v1_change *change = changes[i];
        if (change->range.end < change->range.start)
            return "A span ends before it starts.";
        if (change->range.start < at.unit)
            return "Two spans overlap.";
        const char *fault = advance(&at, change->range.start);
        plw_str kept = {text.data + copied, at.byte - copied};
        fault = fault ? fault : advance(&at, change->range.end);
        if (fault)
            return fault;
        if (!plw_bytes_add(out, kept) || !plw_bytes_add(out, change->replacement))
            return no_memory;
        copied = at.byte;
    }
    return plw_bytes_add(out, (plw_str){text.data + copied, text.size - copied}) ? NULL : no_memory;
}
