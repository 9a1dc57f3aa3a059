#include "support/bytes.h"

#include <stdlib.h>
#include <string.h>

bool plw_bytes_reserve(plw_bytes *bytes, size_t more) {
    if (more <= bytes->capacity - bytes->size)
        return true;
    size_t capacity = bytes->size * 2 + more;
    char *data = realloc(bytes->data, capacity);
    if (!data)
        return false;
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

bool plw_bytes_add(plw_bytes *bytes, plw_str more) {
    if (more.size == 0)
        return true;
    if (!plw_bytes_reserve(bytes, more.size))
        return false;
    memcpy(bytes->data + bytes->size, more.data, more.size);
    bytes->size += more.size;
    return true;
}

plw_str plw_bytes_str(const plw_bytes *bytes) {
    return (plw_str){bytes->data ? bytes->data : "", bytes->size};
}

void plw_bytes_clear(plw_bytes *bytes) {
    free(bytes->data);
    *bytes = (plw_bytes){0};
}
