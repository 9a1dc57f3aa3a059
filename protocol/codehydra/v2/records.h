/* What the host keeps of each workspace while plugins come and go: its config and its metadata. */
#ifndef PLUGWIRE_CODEHYDRA_V2_RECORDS_H
#define PLUGWIRE_CODEHYDRA_V2_RECORDS_H

#include "codehydra_v2.h"

#include "plugwire/internal/map.h"

/* Starts as zeros. Each `path` below is normalised. */
typedef struct records {
    plw_map by_path;
    struct record *all;
    size_t size; /* In bytes. */
} records;

/* The payload of its `config` event; empty if none was set. */
plw_raw plw_records_config(const records *self, plw_str path);
/* The list lives in the arena, and its texts until the next change. False if memory runs out. */
bool plw_records_metadata(const records *self, plw_str path, codehydra_v2_metadata *out,
                          plw_arena *arena);

/* Each returns NULL, or the reason why nothing was changed. A NULL `value` removes the entry. */
const char *plw_records_set_config(records *self, plw_str path, plw_raw payload);
const char *plw_records_set_metadata(records *self, plw_str path, plw_str key,
                                     const plw_str *value);

void plw_records_free(records *self);

#endif
