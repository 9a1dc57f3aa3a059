/* Holds each of the kernels to plain byte-by-byte code, with every text against an unreadable page.
 * It needs no CUnit, so that it also runs cross-compiled. */
#ifndef PLUGWIRE_KERNELS_AGREE_H
#define PLUGWIRE_KERNELS_AGREE_H

#include "plugwire/internal/kernels.h"

/* Each returns what differed, or NULL. */
const char *utf8_agrees(const plw_kernels *kernels);
const char *strings_agree(const plw_kernels *kernels, int rounds);
const char *members_agree(const plw_kernels *kernels, int rounds);

#endif
