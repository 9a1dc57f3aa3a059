#include "pattern/syntax.h"

#include "plugwire/internal/text.h"

#include <stdlib.h>
#include <string.h>

#define MAX_NESTING 100
#define MAX_REPEAT 100000u
/* Of all Unicode properties in one pattern; `\p{L}` has about 700. */
#define MAX_RANGES 500000
#define STEPS_FOR_A_RANGE 30

static const range digits[] = {{'0', '9'}};
static const range word_characters[] = {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}};
static const range line_ends[] = {{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}};
static const range spaces[] = {
    {'\t', '\r'},     {' ', ' '},       {0xA0, 0xA0},     {0x1680, 0x1680}, {0x2000, 0x200A},
    {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF},
};

/* Of `(?imsx)` and `(?imsx:...)`, in the order of their letters. */
enum {
    IGNORES_CASE = 1,
    BY_LINES = 2,
    DOT_TAKES_ALL = 4,
    IGNORES_SPACE = 8
};

typedef struct parser {
    const char *start;
    const char *at;
    const char *end;
    unsigned depth;
    unsigned flags;
    size_t ranges;
    const char *problem;
} parser;

static const term *parse_either(parser *in);

/* Skips the rest, so that every loop ends. */
static void fail(parser *in, const char *problem) {
    size_t taken = plw_utf8_length((plw_str){in->start, (size_t)(in->at - in->start)});
    if (!in->problem)
        in->problem = format("%s, near character %zu", problem, taken ? taken : 1);
    in->at = in->end;
}

static bool sees(const parser *in, const char *text) {
    return (size_t)(in->end - in->at) >= strlen(text) && !memcmp(in->at, text, strlen(text));
}

static bool take(parser *in, const char *text) {
    bool seen = sees(in, text);
    in->at += seen ? strlen(text) : 0;
    return seen;
}

static bool sees_any(const parser *in, const char *characters) {
    return in->at < in->end && *in->at && strchr(characters, *in->at);
}

static uint32_t take_character(parser *in) {
    uint32_t character = 0;
    if (in->at == in->end)
        fail(in, "the pattern ends too early");
    else
        in->at += plw_utf8_decode(in->at, in->end, &character);
    return character;
}

static term *new_term(int kind) {
    term *made = NEW(term);
    made->kind = kind;
    return made;
}

/* `ranges` ascend by their first character. */
static void add_ranges(range_list *set, const range *ranges, size_t count, bool inverted) {
    uint32_t uncovered = 0;
    for (size_t i = 0; i < count; i++) {
        if (!inverted)
            PUSH(*set, ranges[i]);
        else if (ranges[i].first > uncovered)
            PUSH(*set, ((range){uncovered, ranges[i].first - 1}));
        if (ranges[i].last >= uncovered)
            uncovered = ranges[i].last + 1;
    }
    if (inverted && uncovered <= LAST_CODE_POINT)
        PUSH(*set, ((range){uncovered, LAST_CODE_POINT}));
}

static void count_ranges(parser *in, size_t count) {
    in->ranges += count;
    if (in->ranges > MAX_RANGES)
        fail(in, "it has too many Unicode properties or large classes");
}

static void take_property(parser *in, range_list *set, bool inverted) {
    range_list members = {0};
    plw_str name = {in->at, 0};
    for (; in->at < in->end && *in->at != '}'; in->at++)
        name.size++;
    if (!take(in, "}") || !add_unicode_property(&members, name))
        fail(in, "there is no such Unicode property");
    if (in->flags & IGNORES_CASE)
        add_other_cases(&members);
    count_ranges(in, members.count);
    add_ranges(set, members.items, members.count, inverted);
}

/* Takes \d, \s, \w, \p{...} or an inverse of them. */
static bool take_class_escape(parser *in, range_list *set) {
    if (take(in, "\\p{") || take(in, "\\P{"))
        take_property(in, set, in->at[-2] == 'P');
    else if (take(in, "\\d") || take(in, "\\D"))
        add_ranges(set, digits, COUNT_OF(digits), in->at[-1] == 'D');
    else if (take(in, "\\s") || take(in, "\\S"))
        add_ranges(set, spaces, COUNT_OF(spaces), in->at[-1] == 'S');
    else if (take(in, "\\w") || take(in, "\\W"))
        add_ranges(set, word_characters, COUNT_OF(word_characters), in->at[-1] == 'W');
    else
        return false;
    return true;
}

static uint32_t take_hex(parser *in, size_t fewest, size_t most) {
    uint32_t value = 0;
    size_t count = 0;
    for (; count < most && in->at < in->end && plw_hex_value(*in->at) >= 0; count++)
        value = value << 4 | (uint32_t)plw_hex_value(*in->at++);
    if (count < fewest || value > LAST_CODE_POINT)
        fail(in, "a malformed hexadecimal escape");
    return in->problem ? 0 : value;
}

static uint32_t take_unicode_escape(parser *in) {
    if (take(in, "{")) {
        uint32_t character = take_hex(in, 1, 8);
        if (!take(in, "}"))
            fail(in, "expected '}'");
        return character;
    }
    const char *backslash = in->at - 2;
    uint32_t character;
    if (plw_escape_decode(backslash, in->end, &character) == 12) {
        in->at = backslash + 12;
        return character;
    }
    return take_hex(in, 4, 4);
}

static bool is_letter(uint32_t character) {
    return (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
}

/* The character that the escape behind a backslash stands for. */
static uint32_t take_escape(parser *in) {
    static const char letters[] = "fnrtv";
    static const char meanings[] = "\f\n\r\t\v";
    if (sees_any(in, letters))
        return (uint32_t)meanings[strchr(letters, *in->at++) - letters];
    if (take(in, "x"))
        return take_hex(in, 2, 2);
    if (take(in, "u"))
        return take_unicode_escape(in);
    if (sees_any(in, "123456789k"))
        fail(in, "back-references are not supported");
    uint32_t character = take_character(in);
    if (character == '0' && !sees_any(in, "0123456789"))
        return 0;
    if (character == 'c' && in->at < in->end && is_letter((unsigned char)*in->at))
        return take_character(in) % 32;
    /* Unicode mode knows fewer identity escapes, but `\-` and the like can mean only one thing. */
    if (is_letter(character) || character == '0')
        fail(in, "ECMAScript has no such escape");
    return character;
}

static uint32_t take_class_character(parser *in) {
    return take(in, "\\b") ? '\b' : take(in, "\\") ? take_escape(in) : take_character(in);
}

static int compare_ranges(const void *left, const void *right) {
    const range *a = left;
    const range *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static void add_span(parser *in, range_list *set, range span) {
    range_list cases = {0};
    PUSH(cases, span);
    if (in->flags & IGNORES_CASE) {
        add_other_cases(&cases);
        /* ICU looks at each character of a range. */
        count_ranges(in, (span.last - span.first) / STEPS_FOR_A_RANGE);
    }
    add_ranges(set, cases.items, cases.count, false);
}

/* Other engines read [[:alpha:]] as letters, and ECMAScript as one of "[:alph" before a "]". */
static void refuse_posix_class(parser *in) {
    parser ahead = *in;
    if (!take(&ahead, "[:"))
        return;
    take(&ahead, "^");
    plw_str name = {ahead.at, 0};
    for (; ahead.at < ahead.end && is_letter((unsigned char)*ahead.at); ahead.at++)
        name.size++;
    if (name.size && take(&ahead, ":]"))
        fail(in, format("ECMAScript has no POSIX class such as [:%.*s:]; list the characters, or "
                        "use \\p{...}",
                        SPAN(name)));
}

static const term *parse_class(parser *in) {
    bool inverted = take(in, "^");
    range_list listed = {0};
    while (in->at < in->end && !sees(in, "]")) {
        refuse_posix_class(in);
        if (take_class_escape(in, &listed)) {
            if (take(in, "-"))
                PUSH(listed, ((range){'-', '-'}));
            continue;
        }
        range span;
        span.first = span.last = take_class_character(in);
        /* In [a-\d] the dash is itself, as outside Unicode mode. */
        if (!sees(in, "-]") && take(in, "-")) {
            if (take_class_escape(in, &listed))
                PUSH(listed, ((range){'-', '-'}));
            else
                span.last = take_class_character(in);
        }
        if (span.last < span.first)
            fail(in, "a range runs backwards");
        else
            add_span(in, &listed, span);
    }
    if (!take(in, "]"))
        fail(in, "a '[' is never closed");
    if (listed.count)
        qsort(listed.items, listed.count, sizeof(range), compare_ranges);
    term *set = new_term(TERM_SET);
    add_ranges(&set->set, listed.items, listed.count, inverted);
    return set;
}

/* `u` asks for Unicode, which every pattern has. */
static void take_flags(parser *in) {
    static const char letters[] = "imsxu";
    for (bool sets = true; sees_any(in, letters) || (sets && sees(in, "-")); in->at++) {
        unsigned flag = *in->at == '-' ? 0 : 1U << (strchr(letters, *in->at) - letters);
        sets &= flag != 0;
        in->flags = sets ? in->flags | flag : in->flags & ~flag;
    }
}

static const term *parse_group(parser *in) {
    term *look = NULL;
    unsigned outer_flags = in->flags;
    if (take(in, "?=") || take(in, "?!") || take(in, "?<=") || take(in, "?<!")) {
        look = new_term(in->at[-2] == '<' ? TERM_BEHIND : TERM_AHEAD);
        look->negated = in->at[-1] == '!';
    } else if (take(in, "?<") || take(in, "?P<")) {
        while (!in->problem && !take(in, ">"))
            take_character(in);
    } else if (take(in, "?P=")) {
        fail(in, "back-references are not supported");
    } else if (take(in, "?")) {
        take_flags(in);
        /* These flags hold to the end of the group around. */
        if (in->at[-1] != '?' && take(in, ")"))
            return new_term(TERM_SEQUENCE);
        if (!take(in, ":"))
            fail(in, "there is no such group or flag");
    }
    if (++in->depth > MAX_NESTING)
        fail(in, "groups are nested too deeply");
    const term *inner = parse_either(in);
    in->depth--;
    in->flags = outer_flags;
    if (!take(in, ")"))
        fail(in, "a '(' is never closed");
    if (!look)
        return inner;
    PUSH(look->parts, inner);
    return look;
}

static bool take_count(parser *in, uint32_t *count) {
    const char *first = in->at;
    for (*count = 0; sees_any(in, "0123456789"); in->at++)
        if (*count <= MAX_REPEAT)
            *count = *count * 10 + (uint32_t)(*in->at - '0');
    return in->at != first;
}

/* A brace that starts no quantifier is an ordinary character. */
static bool take_quantifier(parser *in, uint32_t *min, uint32_t *max) {
    const char *start = in->at;
    if (sees_any(in, "*+?")) {
        *min = *in->at == '+';
        *max = *in->at++ == '?' ? 1 : UNBOUNDED;
        return true;
    }
    if (take(in, "{") && take_count(in, min)) {
        *max = *min;
        if (take(in, ",") && !take_count(in, max))
            *max = UNBOUNDED;
        if (take(in, "}"))
            return true;
    }
    in->at = start;
    return false;
}

static const term *parse_atom(parser *in) {
    uint32_t min;
    uint32_t max;
    if (take(in, "("))
        return parse_group(in);
    if (take(in, "["))
        return parse_class(in);
    term *set = new_term(TERM_SET);
    if (take_quantifier(in, &min, &max)) {
        fail(in, "there is nothing to repeat");
    } else if (take(in, ".")) {
        add_ranges(&set->set, line_ends, in->flags & DOT_TAKES_ALL ? 0 : COUNT_OF(line_ends), true);
    } else if (!take_class_escape(in, &set->set)) {
        uint32_t character = take(in, "\\") ? take_escape(in) : take_character(in);
        add_span(in, &set->set, (range){character, character});
    }
    return set;
}

static const term *spelt_out(const char *assertion) {
    const char *problem;
    return pattern_parse(plw_str_from(assertion), &problem, &(pattern_cost){0});
}

static void skip_space(parser *in) {
    while ((in->flags & IGNORES_SPACE) && sees_any(in, " \t\n\v\f\r#")) {
        for (bool in_comment = *in->at++ == '#'; in_comment && in->at < in->end;)
            in_comment = *in->at++ != '\n';
    }
}

static const term *parse_term(parser *in) {
    if ((in->flags & BY_LINES) && sees_any(in, "^$"))
        return spelt_out(*in->at++ == '^' ? "(?<!.)" : "(?!.)");
    if (take(in, "^") || take(in, "\\A"))
        return new_term(TERM_START);
    if (take(in, "$") || take(in, "\\Z") || take(in, "\\z"))
        return spelt_out("(?![^])");
    if (take(in, "\\b"))
        return spelt_out("(?<=\\w)(?!\\w)|(?<!\\w)(?=\\w)");
    if (take(in, "\\B"))
        return spelt_out("(?<=\\w)(?=\\w)|(?<!\\w)(?!\\w)");
    const term *atom = parse_atom(in);
    term *repeat = new_term(TERM_REPEAT);
    skip_space(in);
    if (!take_quantifier(in, &repeat->min, &repeat->max))
        return atom;
    if (repeat->max < repeat->min)
        fail(in, "a quantifier's bounds run backwards");
    /* Laziness changes what is matched, but not whether something is. */
    take(in, "?");
    PUSH(repeat->parts, atom);
    return repeat;
}

static const term *parse_either(parser *in) {
    term *either = new_term(TERM_EITHER);
    do {
        term *sequence = new_term(TERM_SEQUENCE);
        for (skip_space(in); in->at < in->end && !sees_any(in, "|)"); skip_space(in)) {
            const term *part = parse_term(in);
            PUSH(sequence->parts, part);
        }
        PUSH(either->parts, sequence);
    } while (take(in, "|"));
    return either;
}

const term *pattern_parse(plw_str source, const char **problem, pattern_cost *cost) {
    parser in = {source.data, source.data, source.data + source.size, 0, 0, 0, NULL};
    const term *whole = parse_either(&in);
    if (take(&in, ")"))
        fail(&in, "a ')' closes nothing");
    cost->steps += in.ranges * STEPS_FOR_A_RANGE;
    *problem = in.problem;
    return in.problem ? NULL : whole;
}
