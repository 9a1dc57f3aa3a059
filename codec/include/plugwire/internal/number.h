/* Exact arithmetic on the text of JSON numbers. Every `number` must be well-formed. Nothing here
 * depends on the locale. */
#ifndef PLUGWIRE_INTERNAL_NUMBER_H
#define PLUGWIRE_INTERNAL_NUMBER_H

#include "plugwire/base.h"

#define PLW_NUMBER_BUFFER 32

int plw_number_compare(plw_str a, plw_str b);
bool plw_number_is_integer(plw_str number);

/* `divisor` is above zero, and has at most PLW_DIVISOR_DIGITS significant digits. */
#define PLW_DIVISOR_DIGITS 72
bool plw_number_is_multiple(plw_str number, plw_str divisor);
size_t plw_number_significant_digits(plw_str number);

/* Each is false when the number does not fit. */
bool plw_number_to_int(plw_str number, int64_t *out);
bool plw_number_to_uint(plw_str number, uint64_t *out);
bool plw_number_to_double(plw_str number, double *out);
/* Whether a double gives the same number back. */
bool plw_number_survives_double(plw_str number);

/* Each returns text inside `buffer`. A double must be finite, and reads back as itself. */
plw_str plw_number_from_int(char buffer[PLW_NUMBER_BUFFER], int64_t value);
plw_str plw_number_from_uint(char buffer[PLW_NUMBER_BUFFER], uint64_t value);
plw_str plw_number_from_double(char buffer[PLW_NUMBER_BUFFER], double value);

#endif
