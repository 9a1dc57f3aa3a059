/* Replaces spans of one text. No file is involved. */
#ifndef PLUGWIRE_SPLICE_H
#define PLUGWIRE_SPLICE_H

#include "support/bytes.h"

#include "hivesync_v1.h"

/* Appends the new text to *out. `changes` point into one array, whose order decides between
 * insertions at one place; they are sorted here. Returns NULL, or why it cannot be done. */
const char *splice_text(plw_bytes *out, plw_str text, const hivesync_v1_change **changes,
                        size_t count);

#endif
