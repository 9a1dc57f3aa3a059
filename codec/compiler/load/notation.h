/* The ways in which people write JSON values into files: plainly, with comments, and as YAML. */
#ifndef PLUGWIREC_NOTATION_H
#define PLUGWIREC_NOTATION_H

#include "support/text.h"

typedef enum notation {
    NOTATION_JSON,
    NOTATION_COMMENTED, /* JSON with comments. */
    NOTATION_JSONC,     /* With trailing commas too. */
    NOTATION_YAML
} notation;

/* That of a file's extension, or else `usual`. */
notation notation_of(const char *path, notation usual);

/* As decode_json. Offsets are those of `text`, and the value may also borrow from the pool. */
plw_status decode_notation(plw_value *out, plw_str text, notation written, plw_arena *arena,
                           plw_error *err);
/* The same for one document of YAML 1.2. Only the limits are taken from `arena`. */
plw_status decode_yaml(plw_value *out, plw_str text, const plw_arena *arena, plw_error *err);

/* The JSON Pointer of the value or member that starts at `offset`, or of the last one before. */
const char *pointer_at(const plw_value *root, size_t offset);

#endif
