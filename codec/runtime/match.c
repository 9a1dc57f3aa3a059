/* Patterns and formats. */
#include "plugwire/internal/layout.h"
#include "plugwire/internal/text.h"

#define LONGEST_DOMAIN 253
#define MINUTES_A_DAY 1440

size_t plw_pattern_step(const plw_pattern *pattern, size_t state, uint32_t character) {
    size_t low = 0;
    size_t high = pattern->range_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (pattern->range_starts[middle] <= character)
            low = middle;
        else
            high = middle;
    }
    return pattern->next[state * pattern->class_count + pattern->range_classes[low]];
}

PLW_NOINLINE static bool matches_from(const plw_pattern *pattern, size_t state, const char *at,
                                      const char *end) {
    while (at < end && state >= PLW_PATTERN_START) {
        uint32_t character = (unsigned char)*at;
        size_t size = character < PLW_ASCII_COUNT ? 1 : plw_utf8_decode(at, end, &character);
        PLW_TRY(size);
        state =
            size == 1
                ? pattern->next[state * pattern->class_count + pattern->ascii_classes[character]]
                : plw_pattern_step(pattern, state, character);
        at += size;
    }
    return pattern->accepting[state];
}

/* Most characters leave the state as it is. A branch on that frees each from waiting for the last.
 */
bool plw_pattern_matches(const plw_pattern *pattern, plw_str text) {
    const uint16_t *classes = pattern->ascii_classes;
    const char *end = text.size ? text.data + text.size : text.data;
    size_t state = PLW_PATTERN_START;
    const uint16_t *row = pattern->next + state * pattern->class_count;
    for (const char *at = text.data; at != end;) {
        unsigned char byte = (unsigned char)*at++;
        if (PLW_RARELY(byte >= PLW_ASCII_COUNT))
            return matches_from(pattern, state, at - 1, end);
        size_t next = row[classes[byte]];
        if (next == state)
            continue;
        if ((state = next) < PLW_PATTERN_START)
            break;
        row = pattern->next + state * pattern->class_count;
    }
    return pattern->accepting[state];
}

static int two_digits(const char *at) {
    return (at[0] - '0') * 10 + (at[1] - '0');
}

/* Of YYYY-MM-DD. */
static bool day_exists(const char *date) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int year = two_digits(date + 2);
    int month = two_digits(date + 5);
    bool leap = (year ? year : two_digits(date)) % 4 == 0;
    return two_digits(date + 8) <= days[month - 1] + (month == 2 && leap);
}

/* Of HH:MM. */
static int minutes(const char *time) {
    return two_digits(time) * 60 + two_digits(time + 3);
}

/* Of HH:MM:SS, with Z or an offset before `end`. */
static bool second_exists(const char *time, const char *end) {
    if (two_digits(time + 6) < 60)
        return true;
    bool is_utc = end[-1] == 'Z' || end[-1] == 'z';
    int offset = is_utc ? 0 : end[-6] == '+' ? minutes(end - 5) : -minutes(end - 5);
    return (minutes(time) - offset + 1) % MINUTES_A_DAY == 0;
}

bool plw_format_matches(const plw_format *format, plw_str text) {
    bool dated = format->checks & PLW_FORMAT_DATE;
    PLW_TRY(plw_pattern_matches(format->pattern, text));
    PLW_TRY(!dated || day_exists(text.data));
    if (format->checks & PLW_FORMAT_TIME)
        return second_exists(text.data + (dated ? sizeof "YYYY-MM-DD" : 0), text.data + text.size);
    return !(format->checks & PLW_FORMAT_DOMAIN) || text.size <= LONGEST_DOMAIN;
}
