/* Finds texts by a breadth-first walk of the automaton. */
#include "pattern/pattern.h"
#include "pattern/syntax.h"

#define MAX_VISITS 200000

typedef struct visit {
    size_t from; /* The visit before this one. */
    size_t length;
    uint32_t character;
    uint16_t state;
} visit;

/* Readable characters are tried first. Surrogates are not characters. */
static const range preferred[] = {{'a', 'z'},
                                  {'0', '9'},
                                  {'A', 'Z'},
                                  {'!', '~'},
                                  {' ', ' '},
                                  {0xA1, 0xD7FF},
                                  {0xE000, LAST_CODE_POINT},
                                  {0, 0xA0}};

static plw_str spell(const visit *visits, size_t last) {
    size_t length = visits[last].length;
    uint32_t *characters = NEW_ARRAY(uint32_t, length);
    buffer text = {0};
    for (size_t at = last; at != 0; at = visits[at].from)
        characters[visits[at].length - 1] = visits[at].character;
    for (size_t i = 0; i < length; i++)
        buffer_code_point(&text, characters[i]);
    return buffer_str(&text);
}

typedef LIST(uint32_t) character_list;

/* One character of each class that has any, the most readable first. */
static character_list alphabet_of(const plw_pattern *pattern) {
    character_list alphabet = {0};
    bool *covered = NEW_ARRAY(bool, pattern->class_count);
    for (const range *wanted = preferred; wanted < preferred + COUNT_OF(preferred); wanted++) {
        for (size_t i = 0; i < pattern->range_count; i++) {
            uint32_t start = pattern->range_starts[i];
            uint32_t character = start > wanted->first ? start : wanted->first;
            bool inside = character <= wanted->last && (i + 1 == pattern->range_count ||
                                                        character < pattern->range_starts[i + 1]);
            if (inside && !covered[pattern->range_classes[i]]) {
                covered[pattern->range_classes[i]] = true;
                PUSH(alphabet, character);
            }
        }
    }
    return alphabet;
}

bool pattern_example(const plw_pattern *pattern, bool matching, size_t min_length, plw_str *out) {
    character_list alphabet = alphabet_of(pattern);
    LIST(visit) visits = {0};
    /* One more than the length at which a state was last reached, counted up to min_length. */
    size_t *reached = NEW_ARRAY(size_t, pattern->state_count);
    PUSH(visits, ((visit){.state = PLW_PATTERN_START}));
    for (size_t at = 0; at < visits.count && visits.count < MAX_VISITS; at++) {
        visit current = visits.items[at];
        if (current.length >= min_length && pattern->accepting[current.state] == matching) {
            *out = spell(visits.items, at);
            return true;
        }
        size_t mark = (current.length < min_length ? current.length + 1 : min_length) + 1;
        for (size_t i = 0; i < alphabet.count; i++) {
            size_t state = plw_pattern_step(pattern, current.state, alphabet.items[i]);
            if (reached[state] < mark) {
                reached[state] = mark;
                PUSH(visits, ((visit){at, current.length + 1, alphabet.items[i], (uint16_t)state}));
            }
        }
    }
    return false;
}
