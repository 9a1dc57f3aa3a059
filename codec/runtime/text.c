#include "plugwire/internal/text.h"

#include "bits.h"

#include "plugwire/internal/kernels.h"

plw_str plw_str_from(const char *terminated) {
    return (plw_str){terminated, strlen(terminated)};
}

plw_str plw_take_until(plw_str *text, char separator) {
    const char *found = text->size ? memchr(text->data, separator, text->size) : NULL;
    plw_str taken = {text->data, found ? (size_t)(found - text->data) : text->size};
    size_t skipped = taken.size + (found != NULL);
    if (skipped)
        *text = (plw_str){text->data + skipped, text->size - skipped};
    return taken;
}

bool plw_str_equal(plw_str a, plw_str b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static bool is_surrogate(uint32_t code_point) {
    return code_point >= 0xD800 && code_point <= 0xDFFF;
}

size_t plw_utf8_decode(const char *at, const char *end, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)*at;
    *code_point = lead;
    if (lead < 0x80)
        return 1;
    size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC0 || lead > 0xF4 || (size_t)(end - at) < size)
        return 0;
    uint32_t value = lead & (0x7Fu >> size);
    for (size_t i = 1; i < size; i++) {
        unsigned char byte = (unsigned char)at[i];
        if ((byte & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (byte & 0x3Fu);
    }
    if (value < smallest[size] || value > 0x10FFFF || is_surrogate(value))
        return 0;
    *code_point = value;
    return size;
}

size_t plw_utf8_encode(char out[4], uint32_t code_point) {
    static const unsigned char lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t size = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--) {
        out[i] = (char)(0x80 | (code_point & 0x3F));
        code_point >>= 6;
    }
    out[0] = (char)(lead[size] | code_point);
    return size;
}

bool plw_utf8_valid(plw_str text) {
    return plw_kernels_in_use->is_utf8(text);
}

size_t plw_utf8_length(plw_str text) {
    size_t length = text.size;
    size_t done = 0;
    for (; text.size - done >= 8; done += 8) {
        uint64_t word = plw_load_word(text.data + done);
        uint64_t continuations = (word & ~(word << 1)) >> 7 & PLW_EACH_BYTE(1);
        length -= (size_t)(continuations * PLW_EACH_BYTE(1) >> 56);
    }
    for (; done < text.size; done++)
        length -= ((unsigned char)text.data[done] & 0xC0) == 0x80;
    return length;
}

int plw_hex_value(char digit) {
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    int letter = digit | 0x20;
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

static bool read_code_unit(const char *at, const char *end, uint32_t *unit) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return false;
    *unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = plw_hex_value(at[i]);
        if (digit < 0)
            return false;
        *unit = *unit << 4 | (uint32_t)digit;
    }
    return true;
}

const char plw_escape_meanings[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                       ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};

size_t plw_escape_decode(const char *at, const char *end, uint32_t *code_point) {
    if (end - at < 2)
        return 0;
    if (plw_escape_meanings[(unsigned char)at[1]]) {
        *code_point = (unsigned char)plw_escape_meanings[(unsigned char)at[1]];
        return 2;
    }
    if (!read_code_unit(at, end, code_point))
        return 0;
    if (!is_surrogate(*code_point))
        return 6;
    uint32_t low;
    if (*code_point < 0xDC00 && read_code_unit(at + 6, end, &low) && low >= 0xDC00 &&
        low <= 0xDFFF) {
        *code_point = 0x10000 + ((*code_point - 0xD800) << 10) + (low - 0xDC00);
        return 12;
    }
    *code_point = PLW_REPLACEMENT_CHARACTER;
    return 6;
}

bool plw_spells(plw_raw quoted, plw_str text) {
    if (quoted.size < 2 || quoted.data[0] != '"' || quoted.data[quoted.size - 1] != '"')
        return false;
    const char *end = quoted.data + quoted.size - 1;
    size_t matched = 0;
    for (const char *at = quoted.data + 1; at < end;) {
        char meant[4];
        uint32_t character;
        size_t taken = *at == '\\' ? plw_escape_decode(at, end, &character)
                                   : plw_utf8_decode(at, end, &character);
        if (!taken || *at == '"' || (unsigned char)*at < ' ')
            return false;
        size_t size = plw_utf8_encode(meant, character);
        if (size > text.size - matched || memcmp(text.data + matched, meant, size) != 0)
            return false;
        matched += size;
        at += taken;
    }
    return matched == text.size;
}
