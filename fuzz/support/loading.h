/* What the targets of the compiler share. */
#ifndef PLUGWIRE_FUZZ_LOADING_H
#define PLUGWIRE_FUZZ_LOADING_H

#include "load/source.h"
#include "plugwire/internal/fuzzing.h"

/* The tables of fuzz/targets/lines.json. */
extern const plw_fuzz_codec plw_fuzz_codec_of_lines;

/* The rest of the first line that starts with `word`, or of the last. No `data` if none does. */
plw_str line_of(plw_str input, const char *word, bool last);

/* Saves the input's first or last `schema` as a.json, `other` as b.json and `protocol` as
 * protocol.json, and loads the last of those if there is one, else the first. NULL if that is
 * refused, which must come with a message. */
const source *load_from(plw_str input, bool last);

/* Takes lines off *input up to its next `value` that is JSON. It lives in the pool. */
bool next_value(plw_str *input, plw_value *out);

#endif
