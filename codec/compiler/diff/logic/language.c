#include "diff/logic/language.h"

#include "diff/logic/theories.h"
#include "pattern/pattern.h"

#define TRANSITIONS_A_STEP 8

/* Characters that the automaton treats alike. */
typedef struct letters {
    uint32_t first;
    uint32_t last;
    size_t column; /* Their class. */
} letters;

typedef struct language {
    const plw_pattern *pattern;
    LIST(letters) alphabet;
    bool *has_letters; /* For each class. One of surrogates alone has none. */
    /* finishing[n][state]: whether n more characters can lead from there to a match. From some n
     * on these rows repeat, and then `period` is set. */
    LIST(const uint8_t *) finishing;
    plw_map *row_numbers;
    size_t period;
} language;

/* Every character, the readable ones first. */
static const uint32_t by_readability[][2] = {
    {'a', 'z'}, {'0', '9'}, {'A', 'Z'},     {'!', '/'},         {':', '@'}, {'[', '`'},
    {'{', '~'}, {' ', ' '}, {0xA1, 0xD7FF}, {0xE000, 0x10FFFF}, {0, 0x1F},  {0x7F, 0xA0}};

const plw_pattern *language_of_all_texts(void) {
    const char *problem;
    return pattern_compile(PLW_STR(""), &problem);
}

const plw_pattern *language_narrowed(const plw_pattern *within, const plw_pattern *pattern,
                                     bool matching) {
    static const plw_pattern too_large;
    static plw_map *known;
    uintptr_t key[] = {(uintptr_t)within, (uintptr_t)pattern, matching};
    pool_cache(&known);
    const plw_pattern *both = plw_map_get(known, PLW_KEY_OF(key));
    if (!both) {
        both = matching ? pattern : pattern_inverse(pattern);
        if (within != language_of_all_texts())
            both = pattern_both(within, both);
        budget_spend(both ? 2 * both->state_count * both->class_count : DEFAULT_BUDGET / 2);
        pool_map_put(known, PLW_KEY_OF(key), both ? both : &too_large);
    }
    return both == &too_large ? NULL : both;
}

static void find_alphabet(language *texts) {
    const plw_pattern *pattern = texts->pattern;
    texts->has_letters = NEW_ARRAY(bool, pattern->class_count);
    for (size_t k = 0; k < COUNT_OF(by_readability); k++) {
        for (size_t i = 0; i < pattern->range_count; i++) {
            letters run = {by_readability[k][0], by_readability[k][1], pattern->range_classes[i]};
            if (pattern->range_starts[i] > run.first)
                run.first = pattern->range_starts[i];
            if (i + 1 < pattern->range_count && pattern->range_starts[i + 1] <= run.last)
                run.last = pattern->range_starts[i + 1] - 1;
            if (run.first <= run.last) {
                PUSH(texts->alphabet, run);
                texts->has_letters[run.column] = true;
            }
        }
    }
}

static void add_row(language *texts, const uint8_t *row) {
    plw_str key = {(const char *)row, texts->pattern->state_count};
    size_t *number = plw_map_get(texts->row_numbers, key);
    if (number) {
        texts->period = texts->finishing.count - *number;
        return;
    }
    number = NEW(size_t);
    *number = texts->finishing.count;
    pool_map_put(texts->row_numbers, key, number);
    PUSH(texts->finishing, row);
}

static language *language_of(const plw_pattern *pattern) {
    static plw_map *known;
    pool_cache(&known);
    language *texts = plw_map_get(known, PLW_KEY_OF(pattern));
    if (!texts) {
        texts = NEW(language);
        *texts = (language){.pattern = pattern, .row_numbers = pool_map()};
        find_alphabet(texts);
        add_row(texts, pattern->accepting);
        pool_map_put(known, PLW_KEY_OF(pattern), texts);
    }
    return texts;
}

static const uint8_t *row_before(const language *texts, const uint8_t *after) {
    const plw_pattern *pattern = texts->pattern;
    size_t width = pattern->class_count;
    uint8_t *row = NEW_ARRAY(uint8_t, pattern->state_count);
    for (size_t state = 0; state < pattern->state_count; state++)
        for (size_t k = 0; k < width && !row[state]; k++)
            row[state] = texts->has_letters[k] && after[pattern->next[state * width + k]];
    budget_spend(1 + pattern->state_count * width / TRANSITIONS_A_STEP);
    return row;
}

/* NULL if the budget ends first. */
static const uint8_t *finishing_in(language *texts, uint64_t length) {
    while (!texts->period && length >= texts->finishing.count) {
        if (budget_obstacle())
            return NULL;
        add_row(texts, row_before(texts, texts->finishing.items[texts->finishing.count - 1]));
    }
    if (length >= texts->finishing.count) {
        size_t start = texts->finishing.count - texts->period;
        length = start + (length - start) % texts->period;
    }
    return texts->finishing.items[length];
}

/* One character of the text that is being spelt. */
typedef struct cursor {
    uint32_t run; /* In the alphabet. */
    uint32_t offset;
    uint16_t state; /* Before it. */
} cursor;

/* Moves to the first character from the cursor's on that leads into `row`. */
static bool seek(const language *texts, cursor *at, const uint8_t *row) {
    const plw_pattern *pattern = texts->pattern;
    for (; at->run < texts->alphabet.count; at->run++, at->offset = 0) {
        letters run = texts->alphabet.items[at->run];
        uint16_t next = pattern->next[at->state * pattern->class_count + run.column];
        if (at->offset <= run.last - run.first && row[next]) {
            at[1] = (cursor){.state = next};
            budget_spend(1 + at->run / TRANSITIONS_A_STEP);
            return true;
        }
    }
    return false;
}

static plw_str spelling(const language *texts, const cursor *path, size_t length) {
    buffer text = {0};
    for (size_t i = 0; i < length; i++)
        buffer_code_point(&text, texts->alphabet.items[path[i].run].first + path[i].offset);
    return buffer_str(&text);
}

/* Counts through the texts like an odometer. No way that it takes is a dead end. */
static solution search_length(language *texts, size_t length,
                              solution (*judge)(void *user, plw_str text), void *user) {
    cursor *path = NEW_ARRAY(cursor, length + 1);
    path[0].state = PLW_PATTERN_START;
    for (size_t at = 0;;) {
        if (at == length) {
            solution result = judge(user, spelling(texts, path, length));
            if (!is_impossible(result))
                return result;
        } else if (seek(texts, &path[at], finishing_in(texts, length - at - 1))) {
            at++;
            continue;
        }
        if (at == 0)
            return IMPOSSIBLE;
        path[--at].offset++;
    }
}

solution language_search(const plw_pattern *pattern, uint64_t least, uint64_t most,
                         solution (*judge)(void *user, plw_str text), void *user) {
    language *texts = language_of(pattern);
    solution result = IMPOSSIBLE;
    size_t barren = 0; /* Lengths in a row without a text. */
    for (uint64_t length = least; length <= most && is_impossible(result); length++) {
        const uint8_t *row = finishing_in(texts, length);
        if (!row)
            return (solution){.obstacle = budget_obstacle()};
        barren = row[PLW_PATTERN_START] ? 0 : barren + 1;
        if (row[PLW_PATTERN_START])
            result =
                length > MAX_WITNESS_SIZE ? TOO_LARGE : search_length(texts, length, judge, user);
        else if (texts->period && barren > texts->finishing.count)
            break;
        else if (length == UINT64_MAX)
            return TOO_LARGE;
    }
    return result;
}
