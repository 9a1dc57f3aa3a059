/* The bridge between free-form values and cJSON's mutable tree. Link with plugwire_cjson.
 *
 * cJSON's own parser and printer cut strings at NUL, round numbers and pass malformed text. These
 * two lose nothing: what a cJSON string or number cannot hold becomes a cJSON_Raw item, whose
 * valuestring is its JSON text. */
#ifndef PLUGWIRE_CJSON_H
#define PLUGWIRE_CJSON_H

#include "plugwire/arena.h"

#ifdef __cplusplus
extern "C" {
#endif

struct cJSON;

/* The caller frees *out with cJSON_Delete; it is NULL on failure. A member's name that holds NUL
 * is PLW_ERR_LIMIT. `arena` gives the limits and working memory, and keeps nothing. */
PLW_NODISCARD plw_status plw_raw_to_cjson(struct cJSON **out, plw_raw raw, plw_arena *arena,
                                          plw_error *err);

/* *out lives in `arena`. It refuses what a decoder would: a name given twice, malformed UTF-8 or
 * raw text, an infinity or NaN, and too much depth. */
PLW_NODISCARD plw_status plw_raw_from_cjson(plw_raw *out, const struct cJSON *tree,
                                            plw_arena *arena, plw_error *err);

#ifdef __cplusplus
}
#endif
#endif
