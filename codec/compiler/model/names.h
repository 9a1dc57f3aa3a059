/* C names for JSON names. */
#ifndef PLUGWIREC_NAMES_H
#define PLUGWIREC_NAMES_H

#include "support/text.h"

/* Lower-case words joined by '_'; "value" if there are none. Different texts may give the same. */
const char *snake_case(plw_str text);
/* `name` with four hexadecimal digits that follow from `spelling`. */
const char *with_hash(const char *name, plw_str spelling);
/* For a value of an enum or a tag. One that ends in a sign, as `<=` and `c++` do, has a hash: its
 * words alone would not tell it from the others. */
const char *value_name(plw_str value);
const char *upper_case(const char *name);

/* A struct member's name. It depends on `json_name` alone, so no other member can change it: an
 * identifier stays as it is, and anything else is tidied and gets a hash of its spelling. */
const char *member_name(plw_str json_name);

/* Takes `wanted` in `scope`, or a variant of it made from `spelling`. `suffixes`, ended by NULL,
 * are those of the names that come with it; give "" for the name itself. */
const char *claim_name(plw_map *scope, const char *wanted, plw_str spelling,
                       const char *const *suffixes);

bool is_identifier(plw_str text);

#endif
