/* UTF-8, JSON escapes and positions in JSON text. */
#ifndef PLUGWIRE_INTERNAL_TEXT_H
#define PLUGWIRE_INTERNAL_TEXT_H

#include "plugwire/base.h"

#define PLW_REPLACEMENT_CHARACTER 0xFFFDu

size_t plw_utf8_encode(char out[4], uint32_t code_point);
/* Counts the code points of well-formed text. */
size_t plw_utf8_length(plw_str text);

/* The value of a hexadecimal digit, or -1. */
int plw_hex_value(char digit);

/* By its second byte, what an escape of two bytes means; 0 if there is no such escape. */
extern const char plw_escape_meanings[256];

/* The size of the escape whose backslash is at `at`; 0 if it is malformed. A surrogate pair is
 * one escape, and a lone surrogate gives U+FFFD. */
size_t plw_escape_decode(const char *at, const char *end, uint32_t *code_point);

/* Whether `quoted` is a well-formed JSON string that means `text`. */
bool plw_spells(plw_raw quoted, plw_str text);

/* Fills *err, if given, with the pointer of the token at `offset`. `json` needs to be
 * well-formed only before that byte. Returns `code`. */
plw_status plw_error_locate(plw_error *err, plw_status code, const char *reason, plw_str json,
                            size_t offset);

#endif
