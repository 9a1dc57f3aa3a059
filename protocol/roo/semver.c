#include "roo/semver.h"

#include <string.h>

#define MOST_DIGITS 15

typedef struct cursor {
    const char *at;
    const char *end;
    bool malformed;
} cursor;

/* A version of which only the first `count` parts are given. */
typedef struct partial {
    uint64_t parts[3];
    size_t count;
    bool is_prerelease;
} partial;

static bool sees(const cursor *from, const char *characters) {
    return from->at < from->end && *from->at && strchr(characters, *from->at);
}

static bool take(cursor *from, const char *text) {
    size_t size = strlen(text);
    bool found = (size_t)(from->end - from->at) >= size && memcmp(from->at, text, size) == 0;
    from->at += found ? size : 0;
    return found;
}

static size_t skip(cursor *from, const char *characters) {
    const char *start = from->at;
    while (sees(from, characters))
        from->at++;
    return (size_t)(from->at - start);
}

static size_t skip_space(cursor *from) {
    return skip(from, " \t\r\n");
}

static bool take_label(cursor *from, const char *mark) {
    if (!take(from, mark))
        return false;
    do
        from->malformed |=
            !skip(from, "0123456789-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    while (take(from, "."));
    return true;
}

static partial take_partial(cursor *from) {
    partial found = {0};
    size_t given = 0;
    take(from, "v");
    do {
        const char *start = from->at;
        size_t digits = skip(from, "0123456789");
        if (digits > MOST_DIGITS || (digits > 1 && *start == '0'))
            from->malformed = true;
        else if (!digits)
            from->malformed |= skip(from, "xX*") != 1;
        else if (found.count == given)
            for (found.count++; start < from->at; start++)
                found.parts[given] = 10 * found.parts[given] + (uint64_t)(*start - '0');
    } while (++given < 3 && take(from, "."));
    if (given == 3) {
        found.is_prerelease = take_label(from, "-") && found.count == 3;
        take_label(from, "+");
    }
    from->malformed |= from->at < from->end && !sees(from, " \t\r\n|");
    return found;
}

static int compare_start(const partial *version, const partial *bound, size_t count) {
    for (size_t i = 0; i < count && i < bound->count; i++)
        if (version->parts[i] != bound->parts[i])
            return version->parts[i] < bound->parts[i] ? -1 : 1;
    return 0;
}

static int compare(const partial *version, const partial *bound) {
    int order = compare_start(version, bound, 3);
    return order ? order : bound->is_prerelease;
}

static bool meets_comparator(cursor *from, const partial *version) {
    bool tilde = take(from, "~>") || take(from, "~");
    bool caret = !tilde && take(from, "^");
    bool below = !tilde && !caret && take(from, "<");
    bool above = !tilde && !caret && !below && take(from, ">");
    bool equal = take(from, "=") || !(below || above);
    skip_space(from);
    partial bound = take_partial(from);
    int order = compare(version, &bound);
    size_t fixed = tilde ? 2 : 1;
    while (caret && fixed < 3 && bound.parts[fixed - 1] == 0)
        fixed++;
    if (tilde || caret)
        return order >= 0 && compare_start(version, &bound, fixed) == 0;
    return order < 0 ? below : order > 0 ? above : equal;
}

static bool meets_alternative(cursor *from, const partial *version) {
    skip_space(from);
    cursor ahead = *from;
    partial least = take_partial(&ahead);
    if (!ahead.malformed && skip_space(&ahead) && take(&ahead, "-") && skip_space(&ahead)) {
        partial most = take_partial(&ahead);
        skip_space(&ahead);
        *from = ahead;
        return compare(version, &least) >= 0 && compare(version, &most) <= 0;
    }
    bool met = true;
    for (; !from->malformed && from->at < from->end && !sees(from, "|"); skip_space(from))
        met &= meets_comparator(from, version);
    return met;
}

range_verdict plw_roo_judge_range(plw_str range, const char *version) {
    partial own = take_partial(&(cursor){.at = version, .end = version + strlen(version)});
    cursor from = {.at = range.data, .end = range.data + range.size};
    bool met = false;
    do
        met |= meets_alternative(&from, &own);
    while (!from.malformed && take(&from, "||"));
    if (from.malformed || from.at < from.end)
        return RANGE_MALFORMED;
    return met ? RANGE_INCLUDES : RANGE_EXCLUDES;
}
