/* The quick ways between decimals and doubles. Each is false where it cannot be sure. */
#ifndef PLUGWIRE_RUNTIME_DOUBLE_H
#define PLUGWIRE_RUNTIME_DOUBLE_H

#include "bits.h"

/* `value` times ten to the `power`. */
typedef struct plw_digits {
    uint64_t value;
    int power;
} plw_digits;

/* The nearest double. */
bool plw_double_from_digits(plw_digits number, double *out);

/* The finite value's magnitude rounded to 15, 16 or 17 digits: the fewest that read back. */
bool plw_double_to_digits(double value, plw_digits *out);

#endif
