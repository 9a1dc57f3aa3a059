/* A growing run of bytes on the heap. All zeros is an empty one. */
#ifndef PLUGWIRE_BYTES_H
#define PLUGWIRE_BYTES_H

#include "plugwire/base.h"

typedef struct plw_bytes {
    char *data;
    size_t size;
    size_t capacity;
} plw_bytes;

/* Each is false when memory runs out. After the first, adding that much cannot fail. */
bool plw_bytes_reserve(plw_bytes *bytes, size_t more);
bool plw_bytes_add(plw_bytes *bytes, plw_str more);
plw_str plw_bytes_str(const plw_bytes *bytes);
/* Frees the memory, so that an idle connection holds none. */
void plw_bytes_clear(plw_bytes *bytes);

#endif
