/* The vector kernels, written once for blocks of 64 bytes. The file that includes this one defines
 * the types `block` and `marks`, the attributes VECTOR and VECTOR_INLINE, and these operations:
 *
 *   load, store, splat             whole blocks
 *   load_short(at, size)           fewer than 64 bytes and zeros; the 4 before their end exist
 *   either, both, differ           or, and, and exclusive or, byte by byte
 *   average                        of each pair, rounded up
 *   least                          the smaller of each pair
 *   minus                          a difference that stops at 0
 *   equal, signed_greater          marks for the bytes for which it holds
 *   is_control                     the same
 *   is_unusual                     the same for quotes, backslashes, controls and non-ASCII
 *   in_either, but_not, is_none    of marks
 *   SHIFT_RIGHT(a, bits)           only the low four bits of each byte count afterwards
 *   look_up(table, a)              by the low four bits, which must be all there is
 *   look_up_ascii(table, a)        the same for any ASCII; other bytes may give 0 instead
 *   choose(where, a, b)            a where marked, else b
 *   only(where, a)                 a where marked, else 0
 *   PRECEDING(before, a, count)    each byte's predecessor at that distance
 *   bits                           from marks to a mask with a bit for each byte
 *   is_ascii, is_zero, count_bits
 *   squeeze(out, a, kept)          stores the bytes of the mask; may spoil 8 more
 *   widen(out, a, marked)          stores all, with a backslash before those of the mask
 *
 * Source code has an escape every 13 to 27 bytes, so no loop here branches on a common one. */
#ifndef PLUGWIRE_RUNTIME_KERNEL_BLOCKS_H
#define PLUGWIRE_RUNTIME_KERNEL_BLOCKS_H

#define BLOCK 64
#define SHORTEST_LOAD 4

VECTOR_INLINE uint64_t bits_of(block text, char character) {
    return bits(equal(text, splat(character)));
}

/* Only a hint, so it may lie past the text. */
VECTOR_INLINE void fetch_ahead(const char *at) {
    __builtin_prefetch(
        (const void *)((uintptr_t)at + 1024)); /* NOLINT(performance-no-int-to-ptr) */
}

VECTOR_INLINE block low_half(block text) {
    return both(text, splat(0x0F));
}

VECTOR_INLINE uint64_t below_first(uint64_t mask) {
    return (mask - 1) & ~mask;
}

/* Flipping one bit puts the quote behind the control characters, and another makes them lowest. */
VECTOR_INLINE marks is_quote_or_control(block text) {
    return signed_greater(splat((char)(0x80 + ' ' + 1)), differ(text, splat((char)(0x80 | 2))));
}

VECTOR_INLINE marks specials(block text) {
    return in_either(is_quote_or_control(text), equal(text, splat('\\')));
}

/* What can be wrong with two bytes in a row. The method is Keiser and Lemire's: three tables, each
 * asked with four of the bits, must agree on a fault. */
enum {
    CUT_SHORT = 1,   /* A lead, and no continuation. */
    STRAY = 2,       /* ASCII, and a continuation. */
    PADDED_2 = 4,    /* C0 or C1. */
    PADDED_3 = 8,    /* E0, and 80 to 9F. */
    SURROGATE = 16,  /* ED, and A0 to BF. */
    BAD_F_8X = 32,   /* F0, or F5 and up, and 80 to 8F. */
    TOO_HIGH = 64,   /* F4 and up, and 90 to BF. */
    CONTINUED = 128, /* Two continuations, which is right just where a long lead precedes. */
    ANY_LOW = CUT_SHORT | STRAY | CONTINUED,
    NO_LEAD = ANY_LOW | BAD_F_8X | TOO_HIGH,
    CONTINUATION = STRAY | CONTINUED | PADDED_2
};

VECTOR_INLINE block utf8_faults(block before, block text) {
    /* clang-format off */
    static const unsigned char by_first_high[16] = {
        STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY,
        CONTINUED, CONTINUED, CONTINUED, CONTINUED,
        CUT_SHORT | PADDED_2, CUT_SHORT, CUT_SHORT | PADDED_3 | SURROGATE,
        CUT_SHORT | BAD_F_8X | TOO_HIGH};
    static const unsigned char by_first_low[16] = {
        ANY_LOW | PADDED_2 | PADDED_3 | BAD_F_8X, ANY_LOW | PADDED_2, ANY_LOW, ANY_LOW,
        ANY_LOW | TOO_HIGH, NO_LEAD, NO_LEAD, NO_LEAD,
        NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD,
        NO_LEAD, NO_LEAD | SURROGATE, NO_LEAD, NO_LEAD};
    static const unsigned char by_second_high[16] = {
        CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT,
        CONTINUATION | PADDED_3 | BAD_F_8X, CONTINUATION | PADDED_3 | TOO_HIGH,
        CONTINUATION | SURROGATE | TOO_HIGH, CONTINUATION | SURROGATE | TOO_HIGH,
        CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT};
    /* clang-format on */
    block first = PRECEDING(before, text, 1);
    block faults = both(both(look_up(by_first_high, low_half(SHIFT_RIGHT(first, 4))),
                             look_up(by_first_low, low_half(first))),
                        look_up(by_second_high, low_half(SHIFT_RIGHT(text, 4))));
    block after_long_lead = either(minus(PRECEDING(before, text, 2), splat(0xE0 - CONTINUED)),
                                   minus(PRECEDING(before, text, 3), splat(0xF0 - CONTINUED)));
    return differ(faults, both(after_long_lead, splat((char)CONTINUED)));
}

VECTOR_INLINE block faults_at(plw_str text, size_t place, block next) {
    return utf8_faults(place ? load(text.data + place - BLOCK) : splat(0), next);
}

/* The text has SHORTEST_LOAD bytes at least. Its whole blocks go to `out` and their map to `stops`,
 * as far as `outputs` says. Those that need a check are noted in a mask and checked afterwards,
 * since a branch could not be predicted. */
VECTOR_INLINE bool check_blocks(plw_str text, int outputs, char *out, uint64_t *stops) {
    size_t whole = text.size - text.size % BLOCK;
    /* The zeros behind the rest show a sequence that is cut short. */
    block faults = faults_at(text, whole, load_short(text.data + whole, text.size % BLOCK));
    uint64_t carried = 0;
    for (size_t done = 0; done < whole;) {
        size_t first = done;
        uint64_t foreign = 0;
        uint64_t bit = 1;
        for (; bit && done < whole; bit <<= 1, done += BLOCK) {
            block next = load(text.data + done);
            if (outputs >= 1) {
                fetch_ahead(text.data + done);
                store(out + done, next);
            }
            if (outputs == 2)
                stops[done / BLOCK] = bits(specials(next));
            foreign |= bit & (0 - (uint64_t)!is_ascii(next));
        }
        uint64_t doubted = (foreign | foreign << 1 | carried) & (bit - 1);
        for (; doubted; doubted &= doubted - 1) {
            size_t place = first + BLOCK * (size_t)__builtin_ctzll(doubted);
            faults = either(faults, faults_at(text, place, load(text.data + place)));
        }
        carried = foreign >> 63;
    }
    return is_zero(faults);
}

VECTOR PLW_NOINLINE static bool is_utf8(plw_str text) {
    return text.size < SHORTEST_LOAD ? plw_kernels_portable.is_utf8(text)
                                     : check_blocks(text, 0, NULL, NULL);
}

VECTOR PLW_NOINLINE static bool copy_blocks(char *out, plw_str text, plw_string_map *map,
                                            uint64_t last_stops) {
    map->size = 0;
    if (!map->stops)
        return check_blocks(text, 1, out, NULL);
    PLW_TRY(check_blocks(text, 2, out, map->stops));
    map->size = text.size;
    map->stops[text.size / BLOCK] = last_stops;
    map->stops[text.size / BLOCK + 1] = 0;
    return true;
}

VECTOR PLW_NOINLINE static bool keep_map_if_utf8(plw_str text, plw_string_map *map) {
    bool is_sound = is_utf8(text);
    map->size = is_sound ? text.size : 0;
    return is_sound;
}

/* Copies what follows the whole blocks, and the padding. Returns a block that holds it, and maps
 * it and the NUL. */
VECTOR_INLINE block copy_rest(char *out, plw_str text, uint64_t *stops) {
    store(out + text.size + 1, splat(0));
    if (text.size < BLOCK) {
        block whole = load_short(text.data, text.size);
        store(out, whole);
        *stops = bits(specials(whole));
        return whole;
    }
    block last = load(text.data + text.size - BLOCK);
    store(out + text.size - BLOCK, last);
    out[text.size] = '\0';
    *stops = (bits(specials(last)) >> 1 | UINT64_C(1) << 63) >> (63 - text.size % BLOCK);
    return last;
}

VECTOR static bool copy(char *out, plw_str text, plw_string_map *map) {
    if (text.size < SHORTEST_LOAD)
        return plw_kernels_portable.copy(out, text, map);
    size_t whole = text.size / BLOCK;
    uint64_t stops;
    block all = copy_rest(out, text, &stops);
    if (text.size >= PLW_SHORT_TEXT)
        return copy_blocks(out, text, map, stops);
    uint64_t *words = map->stops;
    map->size = text.size;
    words[whole] = stops;
    words[whole + 1] = 0;
    for (size_t i = 0; i < whole; i++) {
        block next = load(text.data + i * BLOCK);
        store(out + i * BLOCK, next);
        words[i] = bits(specials(next));
        all = either(all, next);
    }
    return is_ascii(all) || keep_map_if_utf8(text, map);
}

/* The backslashes that start an escape: every second one of a run. `carried` is 1 if the block
 * before ended with such a one. */
VECTOR_INLINE uint64_t find_openers(block text, uint64_t carried) {
    const uint64_t even = PLW_EACH_BYTE(0x55);
    uint64_t backslashes = bits_of(text, '\\') & ~carried;
    uint64_t run_starts = backslashes & ~(backslashes << 1);
    /* The addition clears the runs that start at an even place. */
    uint64_t odd_runs = backslashes & (backslashes + (run_starts & even));
    return backslashes & (odd_runs ^ even);
}

/* The letters of escapes each have a slot of their own, but for \u and the rare \b. The 1 keeps NUL
 * from matching. */
#define SLOT(letter) (((letter) + 1) / 2 % 16)
#define BY_SLOT(r, t, n, f)                                                                        \
    {                                                                                              \
        1, [SLOT('"')] = '"', [SLOT('/')] = '/', [SLOT('\\')] = '\\', [SLOT('r')] = (r),           \
           [SLOT('t')] = (t), [SLOT('n')] = (n), [SLOT('f')] = (f)                                 \
    }
static const unsigned char slot_letters[16] = BY_SLOT('r', 't', 'n', 'f');
static const unsigned char slot_meanings[16] = BY_SLOT('\r', '\t', '\n', '\f');

VECTOR_INLINE bool has_slot(char letter) {
    unsigned char byte = (unsigned char)letter;
    return slot_letters[SLOT(byte)] == byte;
}

VECTOR_INLINE block by_slot(const unsigned char table[16], block text) {
    return look_up_ascii(table, average(text, splat(0)));
}

/* Where a string ends or is malformed, and the escapes that have no slot, unless these places are
 * escaped themselves. `next` has each byte's successor. */
VECTOR_INLINE uint64_t find_stops(block text, block next) {
    marks known = equal(by_slot(slot_letters, next), next);
    return bits(in_either(is_quote_or_control(text), but_not(equal(text, splat('\\')), known)));
}

/* How many bytes of padded text precede the first quote, backslash or control character. */
VECTOR_INLINE size_t plain_size(const char *at) {
    for (size_t size = 0;; size += BLOCK) {
        uint64_t found = bits(specials(load(at + size)));
        if (found)
            return size + (size_t)__builtin_ctzll(found);
    }
}

VECTOR_INLINE const char *skip_from(const char *at) {
    for (uint64_t carried = 0;;) {
        block text = load(at);
        uint64_t openers = find_openers(text, carried);
        uint64_t stops = find_stops(text, load(at + 1)) & ~(openers << 1 | carried);
        if (!stops) {
            carried = openers >> (BLOCK - 1);
            at += BLOCK;
            continue;
        }
        at += __builtin_ctzll(stops);
        if (*at != '\\')
            return *at == '"' ? at : NULL;
        do {
            uint32_t ignored;
            size_t size = plw_escape_decode(at, at + PLW_LONGEST_SPELLING, &ignored);
            if (!size)
                return NULL;
            at += size;
        } while (at[0] == '\\' && at[1] == 'u');
        carried = 0;
    }
}

/* Most strings are short, and in ASCII without an escape. Then this is their size. */
VECTOR_INLINE size_t usual_size(block text) {
    uint64_t found = bits(is_unusual(text));
    return found ? (size_t)__builtin_ctzll(found) : BLOCK;
}

VECTOR PLW_NOINLINE static const char *skip_any(const char *body, bool *escaped) {
    const char *at = body + plain_size(body);
    if (*at == '"')
        return at;
    *escaped = true;
    return skip_from(at);
}

VECTOR static const char *skip(const char *body, bool *escaped) {
    const char *at = body + usual_size(load(body));
    return *at == '"' ? at : skip_any(at, escaped);
}

/* Goes on to the next stop. Each backslash is replaced by its escape's meaning, and the letter
 * behind it is dropped. */
VECTOR PLW_NOINLINE static plw_string_ends unescape_blocks(char *at, char *out) {
    block text = load(at);
    block next = load(at + 1);
    for (uint64_t carried = 0;;) {
        uint64_t openers = find_openers(text, carried);
        uint64_t kept = ~(openers << 1 | carried);
        uint64_t stops = find_stops(text, next) & kept;
        block meant = choose(equal(text, splat('\\')), by_slot(slot_meanings, next), text);
        if (PLW_RARELY(stops)) {
            char unread[16];
            at += __builtin_ctzll(stops);
            memcpy(unread, at, sizeof unread);
            out = squeeze(out, meant, kept & below_first(stops));
            memcpy(at, unread, sizeof unread);
            return (plw_string_ends){at, out};
        }
        /* Before the stores, so that the next round need not wait for their addresses. */
        at += BLOCK;
        text = load(at);
        next = load(at + 1);
        out = squeeze(out, meant, kept);
        carried = openers >> (BLOCK - 1);
    }
}

VECTOR PLW_NOINLINE static plw_string_ends unescape_from(char *at) {
    if (*at != '\\')
        at += plain_size(at);
    for (char *out = at;;) {
        while (at[0] == '\\' && !has_slot(at[1])) {
            uint32_t character;
            size_t size = plw_escape_decode(at, at + PLW_LONGEST_SPELLING, &character);
            if (!size)
                return (plw_string_ends){0};
            out += plw_utf8_encode(out, character);
            at += size;
        }
        if (*at == '"' || (unsigned char)*at < ' ')
            return (plw_string_ends){*at == '"' ? at : NULL, out};
        plw_string_ends reached = unescape_blocks(at, out);
        at = reached.quote;
        out = reached.characters;
    }
}

VECTOR static plw_string_ends unescape(char *body, const plw_copy *text) {
    char *at = body + usual_size(load(body));
    (void)text;
    return *at == '"' ? (plw_string_ends){at, at} : unescape_from(at);
}

/* Each bit becomes the parity of itself and those below it. */
VECTOR_INLINE uint64_t running_parity(uint64_t mask) {
    mask ^= mask << 1;
    mask ^= mask << 2;
    mask ^= mask << 4;
    mask ^= mask << 8;
    mask ^= mask << 16;
    return mask ^ mask << 32;
}

/* Where `quoted` may start. What lies past the block might match. */
VECTOR_INLINE uint64_t find_candidates(block text, plw_str quoted) {
    uint64_t others = ~bits_of(text, '"');
    uint64_t unclosed = quoted.size <= BLOCK ? others >> (quoted.size - 1) : 0;
    return ~(others | ~bits_of(text, quoted.data[1]) >> 1 | unclosed);
}

/* The brackets of one block that are outside strings. All zeros stands before the first. */
typedef struct brackets {
    uint64_t carried;
    uint64_t in_string;
    uint64_t quotes;
    uint64_t opening;
    uint64_t closing;
} brackets;

VECTOR_INLINE void find_brackets(brackets *found, block text) {
    uint64_t openers = find_openers(text, found->carried);
    found->quotes = bits_of(text, '"') & ~(openers << 1 | found->carried);
    found->carried = openers >> (BLOCK - 1);
    found->in_string = running_parity(found->quotes) ^ (0 - (found->in_string >> (BLOCK - 1)));
    /* Square brackets differ from curly ones in one bit. */
    block curly = either(text, splat('{' - '['));
    found->opening = bits_of(curly, '{') & ~found->in_string;
    found->closing = bits_of(curly, '}') & ~found->in_string;
}

VECTOR static const char *pass_container(const char *at, const char *end) {
    brackets found = {0};
    for (size_t depth = 0; at < end; at += BLOCK) {
        find_brackets(&found, load(at));
        size_t closed = 0;
        for (uint64_t left = count_bits(found.closing) >= depth ? found.closing : 0; left;
             left &= left - 1) {
            const char *behind = at + __builtin_ctzll(left) + 1;
            if (++closed == depth + count_bits(found.opening & below_first(left)))
                return behind <= end ? behind : NULL;
        }
        depth += count_bits(found.opening) - count_bits(found.closing);
    }
    return NULL;
}

VECTOR_INLINE const char *find_in(const char *object, const char *end, plw_str quoted,
                                  bool is_whole) {
    brackets found = {0};
    size_t depth = 0;
    for (const char *at = object; at < end; at += BLOCK) {
        block text = load(at);
        find_brackets(&found, text);
        uint64_t opening = found.opening;
        uint64_t closing = found.closing;
        uint64_t left = find_candidates(text, quoted) | (is_whole ? 0 : closing);
        for (; left; left &= left - 1) {
            uint64_t passed = below_first(left);
            size_t level = depth + count_bits(opening & passed) - count_bits(closing & passed);
            if (level != 1 || !((closing | (found.quotes & found.in_string)) & (passed + 1)))
                continue;
            if (closing & (passed + 1))
                return NULL;
            const char *value = plw_value_of_member(at + __builtin_ctzll(left), end, quoted);
            if (value)
                return value;
        }
        depth += count_bits(opening) - count_bits(closing);
    }
    return NULL;
}

VECTOR static const char *find_member(const char *object, const char *end, plw_str quoted,
                                      bool is_whole) {
    return is_whole ? find_in(object, end, quoted, true) : find_in(object, end, quoted, false);
}

/* Writes the short escapes but for the rare \f, and leaves other control characters as they are.
 * Returns the block with letters in place of the escaped characters. */
VECTOR_INLINE block escape_block(char **out, block text) {
    /* By their low four bits. The 1 keeps NUL from matching. */
    static const unsigned char escaped[16] = {1,
                                              ['"' & 15] = '"',
                                              ['\b'] = '\b',
                                              ['\t'] = '\t',
                                              ['\n'] = '\n',
                                              ['\\' & 15] = '\\',
                                              ['\r'] = '\r'};
    static const unsigned char to_letter[16] = {
        ['\b'] = '\b' ^ 'b', ['\t'] = '\t' ^ 't', ['\n'] = '\n' ^ 'n', ['\r'] = '\r' ^ 'r'};
    marks found = equal(look_up_ascii(escaped, text), text);
    block spelt = differ(text, only(found, look_up_ascii(to_letter, text)));
    *out = widen(*out, spelt, bits(found));
    return spelt;
}

typedef struct utf8_check {
    block before;
    block faults;
} utf8_check;

/* A text's last block must end in a zero. */
VECTOR_INLINE void check_next(utf8_check *check, block next) {
    if (PLW_RARELY(!is_ascii(either(check->before, next))))
        check->faults = either(check->faults, utf8_faults(check->before, next));
    check->before = next;
}

VECTOR PLW_NOINLINE static char *escape_blocks(char *start, plw_str text) {
    size_t left = text.size % BLOCK;
    const char *at = text.data;
    const char *last = at + (text.size - left);
    char *out = start;
    block rest = load_short(last, left);
    block lowest = splat(' ');
    utf8_check check = {splat(0), splat(0)};
    for (; at < last && is_none(specials(load(at))); at += BLOCK, out += BLOCK) {
        store(out, load(at));
        check_next(&check, load(at));
    }
    for (; at < last; at += BLOCK) {
        block next = load(at);
        fetch_ahead(at);
        check_next(&check, next);
        lowest = least(lowest, escape_block(&out, next));
    }
    check_next(&check, rest);
    uint64_t controls = bits(is_control(escape_block(&out, rest))) & ((UINT64_C(1) << left) - 1);
    if (PLW_RARELY(controls || !is_none(is_control(lowest))))
        return plw_kernels_portable.escape(start, text);
    return is_zero(check.faults) ? out - (BLOCK - left) : NULL;
}

VECTOR static char *escape(char *out, plw_str text) {
    if (text.size < SHORTEST_LOAD)
        return plw_kernels_portable.escape(out, text);
    if (text.size < BLOCK) {
        block whole = load_short(text.data, text.size);
        store(out, whole);
        /* The first of the zeros behind it counts as unusual. */
        if (usual_size(whole) == text.size)
            return out + text.size;
    }
    return escape_blocks(out, text);
}

#endif
